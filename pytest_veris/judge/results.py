"""The records that judging produces, and that every report is a view of."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, field


class Verdict(StrEnum):
    AC = "AC"
    WA = "WA"
    TLE = "TLE"
    RE = "RE"
    MLE = "MLE"
    OLE = "OLE"
    IE = "IE"
    CE = "CE"


def final_verdict(in_case_order: Iterable[Verdict]) -> Verdict:
    failures = [verdict for verdict in in_case_order if verdict is not Verdict.AC]
    return Verdict.IE if Verdict.IE in failures else next(iter(failures), Verdict.AC)


class Excerpt(Struct, frozen=True, gc=False, array_like=True):
    """A bounded part of a file."""

    data: bytes = b""
    size: int = 0
    """Of the whole file."""
    offset: int = 0
    line: int = 1
    """The number of the line in which `data` starts."""
    starts_mid_line: bool = False
    marks: tuple[tuple[int, int], ...] = ()
    """The spans of `data` that the checker rejects. An empty span marks a place where something is missing."""

    @property
    def is_whole(self) -> bool:
        return len(self.data) == self.size


class Evidence(Struct, frozen=True, kw_only=True, gc=False, array_like=True):
    """What a person needs in order to understand a verdict."""

    input: Excerpt | None = None
    output: Excerpt | None = None
    answer: Excerpt | None = None
    stderr: bytes = b""
    """Its start and its end, if it is long."""
    transcript: tuple[tuple[str, bytes], ...] = ()
    input_path: str = ""
    answer_path: str = ""
    output_path: str = ""
    stderr_path: str = ""
    """These two are set where the record does not hold it all, and there was room to keep the rest."""


class CaseResult(Struct, frozen=True, kw_only=True, array_like=True):
    name: str
    verdict: Verdict
    time: float = 0.0
    memory: int = 0
    message: str = ""
    hint: str = ""
    """The likely cause, or the option that would help."""
    elapsed: float = 0.0
    """What the time limit was applied to: `time`, or more if the solution was idle."""
    was_stopped: bool = False
    """The run was cut short, so its time is a lower bound."""
    score: float | None = None
    score_multiplier: float | None = None
    cached: bool = False
    cleaned: bool = False
    """The input had been saved on Windows."""
    evidence: Evidence = Evidence()


class Build(Struct, frozen=True, kw_only=True):
    ok: bool
    output: str = ""
    hint: str = ""
    seconds: float = 0.0
    cached: bool = False
    fingerprint: str = ""
    """Changes whenever anything that the program is built from does."""
    files: tuple[str, ...] = ()
    """The files that it was built from."""


class Finding(Struct, frozen=True, kw_only=True):
    """What one pytest item found. It holds plain values only, so that it can cross between processes."""

    outcome: Literal["passed", "failed", "error", "skipped"]
    message: str = ""
    """One line."""
    details: str = ""
    """Plain text, shown under the message."""
    solution: str = ""
    """The `path` of the solution that `build` and `cases` belong to."""
    build: Build | None = None
    cases: list[CaseResult] = []
    shown: int | None = None
    """The place in `cases` of the one whose evidence explains the outcome."""
    extra: Any = None
    """For the suite's own use."""

    @classmethod
    def of_case(cls, solution: str, case: CaseResult, build: Build | None = None) -> "Finding":
        outcome: Any = {Verdict.AC: "passed", Verdict.IE: "error"}.get(case.verdict, "failed")
        message = f"{case.verdict}: {case.message}".partition("\n")[0].removesuffix(": ")
        return cls(outcome=outcome, message=message, solution=solution, build=build, cases=[case], shown=0)

    @classmethod
    def of_failed_build(cls, solution: str, build: Build) -> "Finding":
        details = f"{build.output}\n\n{build.hint}".strip()
        return cls(
            outcome="error", message=f"CE: {solution} does not compile", details=details, solution=solution, build=build
        )

    @property
    def case(self) -> CaseResult | None:
        return None if self.shown is None else self.cases[self.shown]


class Standing(Struct, frozen=True, kw_only=True):
    """A final verdict, as it is remembered between runs."""

    verdict: Verdict
    fingerprint: str
    score: float | None = None


class SolutionResult(Struct, kw_only=True):
    """A solution's part in a run. It fills as the run goes."""

    path: str
    language: str = ""
    case_names: list[str] = []
    """Every case, run or not, in case order. A case's number is its place here, from 1."""
    time_limit: float | None = None
    build: Build | None = None
    results: dict[str, CaseResult] = field(default_factory=dict)
    verdict: Verdict | None = None
    """The standing final verdict."""
    complete: bool = False
    """This run awarded `verdict`."""
    is_for_earlier_source: bool = False
    score: float | None = None
    expected: bool | None = None

    @property
    def cases(self) -> list[CaseResult]:
        """The cases that were run, in case order."""
        return [self.results[name] for name in self.case_names if name in self.results]

    @property
    def total_time(self) -> float:
        return sum(case.time for case in self.results.values())

    @property
    def slowest(self) -> CaseResult | None:
        return max(self.cases, key=lambda case: case.time, default=None)


class RunResult(Struct, kw_only=True):
    solutions: list[SolutionResult] = []
    notes: list[str] = []
    """Things that the summary says once."""
    inputs: list[str] = []
    """The files and folders that the run read, besides those that its solutions were built from."""
