"""Verifying packages: one group of items for each, and all their work on one queue."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.formats.reading import read_package
from pytest_veris.judge.jury.loaded import Once
from pytest_veris.modes.mode import Context, Ending, Job, Mode, backstop
from pytest_veris.modes.overrides import with_limits
from pytest_veris.modes.packages import packages_at, skipped_languages
from pytest_veris.problem.cases import ROOT
from pytest_veris.problem.model import Problem
from pytest_veris.problem.scoring import outline, points
from pytest_veris.problem.timing import as_verified, fastest_too_slow, slowest_in_time
from pytest_veris.results.case import Verdict
from pytest_veris.results.package import Findings, PackageResult
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult

from .flags import FlagRules
from .items import CONFIGURATION, Verification
from .submissions import CEILING


class PackageRun:
    """One package's items, and the result that they add up to."""

    def __init__(self, seen_at: Path, problem: Problem, context: Context, skipped: Collection[str]) -> None:
        self._problem, self._verification = problem, Verification(problem, context, skipped)
        self._lock = threading.RLock()
        self.items = {name: Once(work) for name, work in self._verification.items()}
        self.result = PackageResult(
            path=context.label(seen_at), format=problem.format, is_scored=problem.scoring, outline=outline(problem)
        )
        self.has_results = False
        self._time_factors: dict[str, float] = {}
        names = [case.name for case in problem.cases]
        self._submissions = {
            each.name: SolutionResult(
                path=context.label(seen_at / each.source.path.relative_to(problem.root)),
                name=each.name,
                language=language,
                case_names=names,
            )
            for each, language in self._verification.languages.items()
        }

    def select(self, items: list[str]) -> None:
        self._verification.select(set(items))

    def run_ahead(self, items: list[str]) -> None:
        """What an item finds or raises is kept until pytest asks for it."""
        with self._lock:
            self._verification.begin(set(items))
        for item in items:
            with self._lock, suppress(SetupError, JudgeError, OSError):
                self.items[item]()

    def finish(self, item: str) -> ItemResult:
        with nullcontext() if self.items[item].is_done else self._lock:
            result = self.items[item]()
        return replace(result, solution=self._submissions[item].path) if result.solution else result

    def record(self, item: str, result: ItemResult) -> None:
        self.has_results = True
        self.result.warnings += result.warnings
        self.result.time_limit = result.time_limit or self.result.time_limit
        findings = result.findings or Findings()
        self._time_factors[item] = findings.time_factor
        if findings.variables:
            self.result.variables[item] = findings.variables
        if findings.interpreter:
            self.result.interpreters[item] = findings.interpreter
        if (solution := self._submissions.get(item)) and result.outcome != "skipped":
            final = result.groups.get(ROOT)
            solution.build, solution.groups = result.build, result.groups
            solution.results = {case.name: case for case in result.cases}
            solution.verdict = final.verdict if final else result.verdict or Verdict.IE
            solution.score = points(self._problem, final) if final and self._problem.scoring else None
            solution.complete, solution.expected = True, result.outcome == "passed"
            solution.time_limit = result.time_limit.seconds * findings.time_factor if result.time_limit else None

    def concluded(self) -> PackageResult:
        judged = [
            (each, self._submissions[each.name].results, self._time_factors.get(each.name, 1))
            for each in self._verification.languages
        ]
        return replace(
            self.result,
            submissions=[solution for solution in self._submissions.values() if solution.complete],
            slowest_accepted=slowest_in_time(self._problem.timing, judged),
            fastest_too_slow=fastest_too_slow(self._problem.timing, judged),
        )


class VerifyMode(Mode):
    def __init__(self, context: Context, shared_flags: FlagRules | None = None) -> None:
        """With `shared_flags`, other packages are in the run too, so it is for the caller to refuse an unused rule."""
        super().__init__(context)
        path = self.settings.package
        assert path
        found = packages_at(path, context)
        self._skipped = skipped_languages(context)
        self._packages: dict[str, PackageRun] = {}
        self._flags = shared_flags or FlagRules(self.settings.flags_for)
        seconds = sum(self._add_package(seen_at, root) for seen_at, root in found.items())
        if not shared_flags:
            self._flags.refuse_unused()
        for job in self.jobs:
            job.timeout = backstop(seconds)  # an item may wait for any work on the queue
        self.run.inputs.append(str(path))

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        selected = defaultdict(list)
        for job in jobs:
            if job.group in self._packages:
                selected[job.group].append(job.name)
        for name, items in selected.items():
            self._packages[name].select(items)
            if ahead:
                self.environment.scheduler.coordinate(partial(self._packages[name].run_ahead, items))

    def record(self, job: Job, result: ItemResult) -> None:
        if package := self._packages.get(job.group):
            package.record(job.name, result)

    def conclude(self, ending: Ending) -> None:
        self.run.packages = [package.concluded() for package in self._packages.values() if package.has_results]
        self.run.solutions = [solution for package in self.run.packages for solution in package.submissions]
        if any(0 < len(each.results) < len(each.case_names) for each in self.run.solutions):
            self.run.notes.append("Some submissions stopped once they had failed. --veris-all-cases runs the rest.")
        if any(case.cached for solution in self.run.solutions for case in solution.results.values()):
            self.run.notes.append("Some results are remembered from earlier runs. --veris-rejudge runs everything.")

    def _add_package(self, seen_at: Path, root: Path) -> float:
        """Returns how many seconds one program may take on its cases."""
        name = self.context.label(seen_at)
        try:
            problem = with_limits(read_package(root), self.settings)
        except SetupError as error:
            self.jobs.append(Job(group=name, name=CONFIGURATION, work=partial(ItemResult.of_text, "failed", error)))
            return 0
        problem = self._flags.applied(replace(problem, timing=as_verified(problem.timing)))
        package = self._packages[name] = PackageRun(seen_at, problem, self.context, self._skipped)
        self.jobs += [Job(group=name, name=item, work=partial(self._finish, name, item)) for item in package.items]
        return len(problem.cases) * (
            problem.timing.override or problem.timing.given or problem.timing.contest or CEILING
        )

    def _finish(self, package: str, item: str) -> ItemResult:
        self.context.console.progress(f"{package}: {item}")
        return self._packages[package].finish(item)
