"""What verifying one package found."""

from typing import Literal

from msgspec import Struct

from pytest_veris.text import seconds

from .case import CaseResult
from .solution import GroupOutline, SolutionResult


class TimeLimit(Struct, frozen=True):
    seconds: float
    origin: Literal["given", "derived", "overridden", "assumed"]
    """It is assumed when no submission gave one."""


class Bound(Struct, frozen=True):
    """A run that bounds the time limit, from below or from above."""

    submission: str
    case: CaseResult
    margin: float
    """The factor by which it has to stay clear of the limit."""

    @property
    def took(self) -> str:
        return seconds(self.case.time_taken) + "+" * self.case.was_stopped

    @property
    def run(self) -> str:
        return f"{self.submission} on {self.case.name}"


class PackageResult(Struct, kw_only=True):
    path: str
    format: str
    is_scored: bool
    outline: list[GroupOutline]
    time_limit: TimeLimit | None = None
    warnings: list[str] = []
    submissions: list[SolutionResult] = []
    """Those that were judged."""
    slowest_accepted: Bound | None = None
    fastest_too_slow: Bound | None = None
