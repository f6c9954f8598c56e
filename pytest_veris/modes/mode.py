"""The interface between a mode and the plugin."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.judge.build import Program
from pytest_veris.judge.environment import Environment
from pytest_veris.results.case import CaseResult, Verdict, final_verdict
from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.results.solution import LastVerdict, SolutionResult
from pytest_veris.settings import Settings

if TYPE_CHECKING:
    from pytest_veris.judge.evaluator import Evaluator

SHORTEST_BACKSTOP, LONGEST_BACKSTOP = 180, 7 * 86400


class Console(Protocol):
    """The user's terminal, whatever pytest is capturing."""

    @property
    def can_ask(self) -> bool: ...

    def say(self, text: str) -> None:
        """Print text, from the main thread. It is made safe first."""

    def ask(self, prompt: str) -> str:
        """Read a line, from the main thread, if `can_ask`."""

    def progress(self, text: str) -> None:
        """Set the live line, from any thread."""


class Context(Struct, frozen=True, kw_only=True):
    settings: Settings
    environment: Environment
    console: Console
    folder: Path
    """Where pytest was started."""
    has_own_tests: bool = False
    """The user named tests of their own, so finding no case is not an error."""
    is_worker: bool = False
    """This is an xdist worker. Its controller makes the same mode, and is the one to `record` and `conclude`."""
    only_lists: bool = False
    """No job will run, as with --collect-only."""
    ini: Path | None = None
    """The file that some of the settings come from."""
    own_settings: Callable[[Path], tuple[Settings, Path | None]] | None = None
    """A solution's settings, and the ini file of its problem."""
    command_folder: Path = Path()
    """Where --veris-command was given."""

    def for_solution(self, path: Path, home: Path | None = None) -> "Context":
        """With this one solution, under the settings of its own problem, which lies in `home` if not around it."""
        settings, ini = self.own_settings(home or path) if self.own_settings else (self.settings, self.ini)
        return replace(self, settings=replace(settings, solution=(path,)), ini=ini)

    def label(self, path: Path) -> str:
        """A path as the user would type it. The current folder goes by its name."""
        if path == self.folder:
            return path.name
        is_near = path.is_relative_to(self.folder) or path.parts[:2] == self.folder.parts[:2]
        return Path(os.path.relpath(path, self.folder)).as_posix() if is_near else os.fspath(path)


class Job(Struct, kw_only=True, eq=False):
    """One pytest item, `group::name`."""

    group: str
    name: str
    work: Callable[[], ItemResult]
    """Called on the main thread, in pytest's order. A JudgeError or a SetupError is an error of the item."""
    timeout: float = SHORTEST_BACKSTOP
    """Seconds, for pytest-timeout, the backstop."""
    is_chosen: bool = True
    """The mode's own options keep it. pytest's options come after."""
    rerun: tuple[str, ...] = ()
    """What to add to this run's command to run it alone."""


class Ending(Struct, frozen=True, kw_only=True):
    is_filtered: bool
    """Some jobs may have been left out on purpose: by -k, -m, --lf, --deselect or --veris-case."""
    was_interrupted: bool
    last_verdicts: dict[str, LastVerdict]
    """Final verdicts from earlier runs. Changes are stored."""


class Mode:
    """Its constructor raises SetupError for anything that is wrong with the request, and fills `jobs` and `run`."""

    def __init__(self, context: Context) -> None:
        self.context, self.settings, self.environment = context, context.settings, context.environment
        self.jobs: list[Job] = []
        self.run = RunResult()
        self.solutions: dict[str, SolutionResult] = {}
        """By path."""
        self.builds: list[Future[Program]] = []
        """They are awaited before the first job, so that its backstop does not have to allow for them."""

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        """These jobs will run, in this order. With `ahead`, queue their work now; under xdist, wait to be asked."""

    def record(self, job: Job, result: ItemResult) -> None:
        """Take a job's result into `run`. Under xdist, results come from other processes, in any order."""
        if solution := self.solutions.get(result.solution or job.group):
            solution.build = result.build or solution.build
            solution.results.update((case.name, case) for case in result.cases)
            if result.outcome == "error" and not result.solution and job.name in solution.case_names:
                solution.results[job.name] = CaseResult(name=job.name, verdict=Verdict.IE, message=result.message)

    def conclude(self, ending: Ending) -> None:
        """Settle the verdicts and scores in `run`."""

    def evaluator(self, solution: Path) -> "Evaluator | None":
        """For the public fixture."""
        return None

    def add(self, solution: SolutionResult) -> SolutionResult:
        self.solutions[solution.path] = solution
        self.run.solutions.append(solution)
        return solution


def backstop(seconds: float) -> float:
    """For work of so many seconds. It may wait for its neighbours' and a confirmation, on an overloaded machine."""
    return min(SHORTEST_BACKSTOP + 60 * seconds, LONGEST_BACKSTOP)


def award(solution: SolutionResult, key: str, ending: Ending, fingerprint: str = "") -> None:
    """Give the solution its final verdict if this run was a full judging, and otherwise the one that stands."""
    verdicts = [case.verdict for case in solution.leading_cases()]
    verdict = final_verdict([*verdicts, *(Verdict.IE for case in solution.cases if case.verdict is Verdict.IE)])
    has_failed = final_verdict(verdicts).is_failure
    is_decided = has_failed or len(verdicts) == len(solution.case_names)
    if solution.errors or (verdict is Verdict.IE and solution.build is None):
        verdict, is_decided = Verdict.IE, True
    if solution.build and not solution.build.ok:
        verdict, is_decided = Verdict.CE, True
    fingerprint = solution.build.version if solution.build else fingerprint
    solution.complete = is_decided and not ending.is_filtered and (has_failed or not ending.was_interrupted)
    if solution.complete:
        ending.last_verdicts[key] = LastVerdict(verdict=verdict, fingerprint=fingerprint, score=solution.score)
    last = ending.last_verdicts.get(key)
    solution.verdict, solution.score = (last.verdict, last.score) if last else (None, None)
    solution.is_for_earlier_source = bool(last and fingerprint and last.fingerprint != fingerprint)
