"""The records of one pytest item and of a whole run."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .case import Build, CaseResult, Verdict
from .gradebook import ClassResult, Mark
from .holes import HoleReport
from .objective import Scores
from .package import Findings, PackageResult, TimeLimit
from .solution import GroupScores, SolutionResult
from .stress import StressResult

Outcome = Literal["passed", "failed", "error", "skipped"]
OUTCOMES: dict[Verdict, Outcome] = {Verdict.AC: "passed", Verdict.IE: "error", Verdict.UNCHECKED: "skipped"}


class ItemResult(Struct, frozen=True, kw_only=True):
    outcome: Outcome
    message: str = ""
    """One line. It is empty where `case` says it all."""
    details: str = ""
    """Plain text, shown under the message."""
    solution: str = ""
    """The `path` of the solution that `build` and `cases` belong to."""
    build: Build | None = None
    cases: list[CaseResult] = []
    shown: int | None = None
    """The place in `cases` of the one whose evidence explains the outcome."""
    ends_run: str = ""
    """Why no further item can tell the user anything."""
    warnings: list[str] = []
    time_limit: TimeLimit | None = None
    findings: Findings | None = None
    groups: GroupScores = {}
    stress: StressResult | None = None
    holes: HoleReport | None = None
    mark: Mark | None = None

    @classmethod
    def of_text(cls, outcome: Outcome, text: object) -> "ItemResult":
        message, _, details = str(text).partition("\n")
        return cls(outcome=outcome, message=message, details=details)

    @classmethod
    def of_case(cls, solution: str, case: CaseResult, build: Build | None = None) -> "ItemResult":
        return cls(outcome=OUTCOMES.get(case.verdict, "failed"), solution=solution, build=build, cases=[case], shown=0)

    @classmethod
    def of_failed_build(cls, solution: str, build: Build) -> "ItemResult":
        text = f"CE: {solution} does not compile\n{build.output}\n\n{build.hint}".strip()
        return replace(cls.of_text("error", text), solution=solution, build=build)

    @property
    def case(self) -> CaseResult | None:
        return None if self.shown is None else self.cases[self.shown]

    @property
    def verdict(self) -> Verdict | None:
        if self.case:
            return self.case.verdict
        return Verdict.CE if self.build and not self.build.ok else None

    @property
    def reason(self) -> str:
        return self.message or (self.case.message.partition("\n")[0] if self.case else "")

    @property
    def headline(self) -> str:
        return self.message or f"{self.verdict}: {self.reason}".removesuffix(": ")


class RunResult(Struct, kw_only=True):
    solutions: list[SolutionResult] = []
    notes: list[str] = []
    """Things that the summary says once."""
    inputs: list[str] = []
    """The files and folders that the run read, besides those that its solutions were built from."""
    is_judging: bool = False
    """Each item is one case of one solution, and each solution gets a final verdict."""
    is_contest: bool = False
    """The solutions are of several problems."""
    left_out: dict[str, list[str]] = {}
    """What a contest's folder holds that was not judged, by the reason."""
    scores: list[Scores] = []
    """Of each problem that has an objective."""
    packages: list[PackageResult] = []
    holes: list[HoleReport] = []
    graded: ClassResult | None = None
