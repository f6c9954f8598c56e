"""The record of one solution, submission or student."""

from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct, field

from .case import Build, CaseResult, Verdict
from .stress import StressResult


class GroupScore(Struct, frozen=True):
    verdict: Verdict
    score: float = 0
    note: str = ""
    """What is at fault, for IE; or the group that this one needed and did not get."""


GroupScores = dict[str, GroupScore]
"""By the name of the group."""


class GroupOutline(Struct, frozen=True):
    """A group that holds cases, as reports show it."""

    name: str
    title: str
    cases: list[str]
    best: float


class LastVerdict(Struct, frozen=True, kw_only=True):
    """A final verdict, as it is remembered between runs."""

    verdict: Verdict
    fingerprint: str
    score: float | None = None


class SolutionResult(Struct, kw_only=True):
    """A solution's part in a run. It fills as the run goes."""

    path: str
    name: str = ""
    """A submission's within its package, or a student's."""
    language: str = ""
    data: str = ""
    """Which cases it is judged on, for display."""
    settings: list[str] = []
    """The files whose settings apply."""
    errors: list[str] = []
    """Why it cannot be judged on all of its data. They make the final verdict IE."""
    case_names: list[str] = []
    """Every case, run or not, in case order. A case's number is its place here, from 1."""
    time_limit: float | None = None
    build: Build | None = None
    results: dict[str, CaseResult] = field(default_factory=dict)
    verdict: Verdict | None = None
    """The standing final verdict."""
    complete: bool = False
    """This run awarded `verdict`."""
    is_debug: bool = False
    is_for_earlier_source: bool = False
    score: float | None = None
    expected: bool | None = None
    groups: GroupScores = {}
    outline: list[GroupOutline] = []
    stress: StressResult | None = None

    @property
    def cases(self) -> list[CaseResult]:
        """The cases that were run, in case order."""
        return [self.results[name] for name in self.case_names if name in self.results]

    def leading_cases(self) -> Iterator[CaseResult]:
        """Up to the first that has not run. A failure among them decides the final verdict."""
        return (self.results[name] for name in takewhile(self.results.__contains__, self.case_names))

    @property
    def total_time(self) -> float:
        return sum(case.time for case in self.results.values())

    @property
    def slowest(self) -> CaseResult | None:
        return max(self.cases, key=lambda case: case.time_taken, default=None)

    @property
    def failures(self) -> list[CaseResult]:
        return [case for case in self.cases if case.verdict.is_failure]
