"""What verifying one package found."""

from typing import Literal

from msgspec import Struct

from pytest_veris.text import seconds

from .case import CaseResult
from .solution import GroupOutline, SolutionResult


class TimeLimit(Struct, frozen=True):
    seconds: float
    origin: Literal["given", "contest", "derived", "overridden", "assumed"]
    """It is assumed when no submission gave one."""


class Bound(Struct, frozen=True):
    """A run that bounds the time limit, from below or from above."""

    submission: str
    case: CaseResult
    margin: float
    """The factor by which it has to stay clear of the limit."""
    time_factor: float = 1
    """Its language's, by which its own limit is longer."""

    @property
    def time(self) -> float:
        """As it compares with the problem's limit."""
        return self.case.time_taken / self.time_factor

    @property
    def took(self) -> str:
        factor = f" (time factor {self.time_factor:g})" * (self.time_factor != 1)
        return seconds(self.case.time_taken) + "+" * self.case.was_stopped + factor

    @property
    def run(self) -> str:
        return f"{self.submission} on {self.case.name}"


class Variable(Struct, frozen=True, kw_only=True):
    """A number that an input validator reads: its bounds, and how near the cases come. None is unknown."""

    name: str
    low: int | float | None = None
    high: int | float | None = None
    smallest: int | float | None = None
    largest: int | float | None = None
    reaches_low: bool
    reaches_high: bool

    @property
    def missed(self) -> list[str]:
        return [side for side, hit in (("lower", self.reaches_low), ("upper", self.reaches_high)) if not hit]


class Findings(Struct, frozen=True):
    """What one item adds to its package's result."""

    variables: list[Variable] = []
    interpreter: str = ""
    time_factor: float = 1


class PackageResult(Struct, kw_only=True):
    path: str
    format: str
    is_scored: bool
    outline: list[GroupOutline]
    time_limit: TimeLimit | None = None
    warnings: list[str] = []
    submissions: list[SolutionResult] = []
    """Those that were judged."""
    interpreters: dict[str, str] = {}
    """The Python that ran each submission, by the submission's name."""
    variables: dict[str, list[Variable]] = {}
    """By the item of their validator."""
    slowest_accepted: Bound | None = None
    fastest_too_slow: Bound | None = None
