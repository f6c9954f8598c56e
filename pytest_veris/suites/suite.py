"""The interface between a use of veris and the plugin."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from ..judge.build import Program
from ..judge.errors import SetupError
from ..judge.results import CaseResult, Finding, RunResult, SolutionResult, Standing, Verdict, final_verdict
from ..judge.workshop import Workshop
from ..report.style import Style
from .settings import Settings

if TYPE_CHECKING:
    from ..judge.solution import Solution


class Console(Protocol):
    """The user's terminal, whatever pytest is capturing."""

    @property
    def can_ask(self) -> bool: ...

    def say(self, text: str) -> None:
        """Print text, from the main thread. It is made safe first."""

    def ask(self, prompt: str) -> str:
        """Read a line, from the main thread, if `can_ask`. A job that asks needs a `timeout` of 0."""

    def progress(self, text: str) -> None:
        """Set the live line, from any thread."""


class Context(Struct, frozen=True, kw_only=True):
    settings: Settings
    workshop: Workshop
    console: Console
    folder: Path
    """Where pytest was started."""
    has_own_tests: bool = False
    """The user named tests of their own, so finding no case is not an error."""
    is_worker: bool = False
    """This is an xdist worker. Its controller makes the same suite, and is the one to `absorb` and `conclude`."""

    def label(self, path: Path) -> str:
        """A path as the user would type it."""
        is_near = path.is_relative_to(self.folder) or path.parts[:2] == self.folder.parts[:2]
        return Path(os.path.relpath(path, self.folder)).as_posix() if is_near else os.fspath(path)


class Job(Struct, kw_only=True, eq=False):
    """One pytest item, `group::name`."""

    group: str
    name: str
    work: Callable[[], Finding]
    """Called on the main thread, in pytest's order. It may raise JudgeError, which is an error of the item."""
    timeout: float
    """Seconds, for pytest-timeout, the backstop; 0 for none."""


class Ending(Struct, frozen=True, kw_only=True):
    is_filtered: bool
    """Some jobs may have been left out on purpose: by -k, -m, --lf, --deselect or --veris-case."""
    was_interrupted: bool
    standings: dict[str, Standing]
    """Final verdicts from earlier runs. Changes are stored."""


class Suite:
    """Its constructor raises SetupError for anything that is wrong with the request, and fills `jobs` and `run`."""

    shows_grid = False
    """Each job is one case of one solution, and the terminal shows them as a grid."""
    is_repeatable = True
    """A bare `pytest --lf` repeats this run's settings."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings = context.settings
        self.workshop = context.workshop
        self.jobs: list[Job] = []
        self.run = RunResult()
        self._by_path: dict[str, SolutionResult] = {}

    def select(self, jobs: list[Job]) -> list[Job]:
        """The jobs that the suite's own options keep, in the order to run them. pytest's options come after."""
        return jobs

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        """These jobs will run, in this order. With `ahead`, queue their work now; under xdist, wait to be asked."""

    def prepare(self) -> None:
        """The session fixture: called once, before the first job, with no time limit."""

    def is_hopeless(self) -> bool:
        """Asked after an error: whether no further job can tell the user anything."""
        return False

    def abandon(self, job: Job) -> None:
        """The backstop has fired. End the job's processes, and others too if they cannot be told apart."""
        self.workshop.runner.interrupt()

    def absorb(self, job: Job, finding: Finding) -> None:
        """Take a job's finding into `run`. Under xdist, findings come from other processes, in any order."""
        if len(self._by_path) != len(self.run.solutions):
            self._by_path = {solution.path: solution for solution in self.run.solutions}
        if solution := self._by_path.get(finding.solution or job.group):
            solution.build = finding.build or solution.build
            solution.results.update((case.name, case) for case in finding.cases)
            if finding.outcome == "error" and not finding.solution and job.name in solution.case_names:
                solution.results[job.name] = CaseResult(name=job.name, verdict=Verdict.IE, message=finding.message)

    def snapshot(self, solution: SolutionResult) -> SolutionResult:
        """A solution as it is now, for the thread that draws the grid."""
        return replace(solution, results=dict(solution.results))

    def conclude(self, ending: Ending) -> None:
        """Settle the verdicts and scores in `run`, and write the files that the user asked for."""

    def summary(self, style: Style) -> Iterable[str]:
        """The last lines in the terminal. Users' text in them has to pass through `visible`."""
        return ()

    def html(self) -> Iterable[str]:
        """Sections of the HTML report, after its matrix, already escaped."""
        return ()

    def json(self, report: dict[str, Any]) -> None:
        """Add keys to the JSON report."""

    def rerun_options(self, job: Job) -> list[str] | None:
        """What to add to this run's command to run one job alone."""
        return None

    def solution(self, path: Path) -> "Solution | None":
        """For the public fixture."""
        return None

    def close(self) -> None:
        """Called last, however the run ends."""


def await_builds(builds: Iterable[Future[Program]]) -> None:
    """Raises the first SetupError. Any other failure is left for the jobs that need the build to report."""
    for building in builds:
        if isinstance(error := building.exception(), SetupError):
            raise error


def standing_key(solution: Path, data: Path) -> str:
    return f"{solution} on {data}"


def backstop(time_limit: float) -> float:
    """A job may wait for its own run, its neighbours' and a confirmation, all on an overloaded machine."""
    return 180 + 60 * time_limit


def award(solution: SolutionResult, key: str, ending: Ending) -> None:
    """Give the solution its final verdict if this run was a full judging, and otherwise the one that stands."""
    verdicts = []
    for name in solution.case_names:
        if name not in solution.results:
            break
        verdicts.append(solution.results[name].verdict)
    verdict = final_verdict([*verdicts, *(Verdict.IE for case in solution.cases if case.verdict is Verdict.IE)])
    is_decided = len(verdicts) == len(solution.case_names) or final_verdict(verdicts) is not Verdict.AC
    if solution.build and not solution.build.ok:
        verdict, is_decided = Verdict.CE, True
    fingerprint = solution.build.fingerprint if solution.build else None
    solution.complete = is_decided and not ending.is_filtered and not ending.was_interrupted
    if solution.complete:
        ending.standings[key] = Standing(verdict=verdict, fingerprint=fingerprint or "", score=solution.score)
    standing = ending.standings.get(key)
    solution.verdict, solution.score = (standing.verdict, standing.score) if standing else (None, None)
    solution.is_for_earlier_source = bool(standing and fingerprint and standing.fingerprint != fingerprint)
