"""What the audits share: their outcome, and remembered runs on the queue."""

from collections.abc import Callable, Container
from concurrent.futures import Future

from msgspec import Struct

from pytest_veris.judge.environment import Environment
from pytest_veris.judge.result_cache import ResultCache, renamed
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.package import Findings
from pytest_veris.text import some

NAMES_SHOWN = 10
DECIDED = (Verdict.AC, Verdict.WA)


class Audit(Struct):
    """An error proves the package unsound. A warning is about what is only suspect."""

    errors: list[str] = []
    warnings: list[str] = []
    case: CaseResult | None = None
    """The one that shows the first error."""
    findings: Findings | None = None

    def fail(self, text: str, results: list[CaseResult]) -> None:
        """An error, if there are any such results."""
        if results:
            self.errors.append(listed(text, results))
            self.case = self.case or results[0]


Pending = Callable[[], Audit]
"""It waits for the audit's runs."""


class Sweep:
    """Runs each distinct piece of work that is not remembered."""

    def __init__(self, environment: Environment, cache: ResultCache, kept: Container[Verdict] = DECIDED) -> None:
        self._scheduler, self._cache, self._kept = environment.scheduler, cache, kept
        self._known = cache.recall()
        self._cases: list[tuple[str, Case]] = []
        self._running: dict[str, Future[CaseResult]] = {}

    def queue(self, case: Case, work: Callable[[Case], CaseResult], variant: str = "") -> None:
        """`variant` tells apart different work on the same case."""
        key = self._cache.key(case) + variant
        self._cases.append((key, case))
        if key not in self._known and key not in self._running:
            self._running[key] = self._scheduler.submit(work, case)

    def results(self) -> list[CaseResult]:
        """In the order of queueing."""
        known = self._known | {key: future.result() for key, future in self._running.items()}
        kept = {key: known[key] for key, _ in self._cases if known[key].verdict in self._kept}
        if kept != self._known:
            self._cache.keep(kept)
        return [renamed(known[key], case) for key, case in self._cases]


def having(verdict: Verdict, results: list[CaseResult]) -> list[CaseResult]:
    return [result for result in results if result.verdict is verdict]


def rejected(results: list[CaseResult]) -> list[CaseResult]:
    return [result for result in results if result.verdict is not Verdict.AC]


def listed(text: str, results: list[CaseResult]) -> str:
    return f"{text}: {some([result.name for result in results], NAMES_SHOWN)}"
