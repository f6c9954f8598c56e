"""The time limit: deriving it, and the margins that it leaves on both sides."""

import math
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from ..judge.results import CaseResult, Verdict
from ..report.style import seconds
from .model import Submission, Timing

Judged = Iterable[tuple[Submission, Mapping[str, CaseResult]]]
"""Submissions with their results, by the name of the case."""


class Bound(Struct, frozen=True):
    """The slowest case among those that a rule covers."""

    submission: str
    case: CaseResult

    @property
    def took(self) -> str:
        return seconds(self.time) + "+" * self.case.was_stopped

    @property
    def run(self) -> str:
        return f"{self.submission} on {self.case.name}"

    @property
    def time(self) -> float:
        return time_taken(self.case)


def time_taken(case: CaseResult) -> float:
    """The formats count CPU time, but a run may also have been too slow by being idle."""
    return case.elapsed if case.verdict is Verdict.TLE else case.time


def slowest_in_time(judged: Judged) -> Bound | None:
    """A run that broke its rule by taking too long is its submission's failure, and moves no limit."""
    return max(_bounds(judged, "lower", {Verdict.TLE, Verdict.IE}), key=lambda bound: bound.time, default=None)


def fastest_too_slow(judged: Judged) -> Bound | None:
    """Likewise, a submission that is not too slow at all is left to its own item."""
    return min(_bounds(judged, "upper", set(Verdict) - {Verdict.TLE}), key=lambda bound: bound.time, default=None)


def _bounds(judged: Judged, side: str, left_out: set[Verdict]) -> Iterator[Bound]:
    for submission, results in judged:
        for rule in submission.rules:
            if rule.bound == side:
                counted = (case for name, case in results.items() if rule.covers(name) and case.verdict not in left_out)
                bounds = [Bound(submission.name, case) for case in counted]
                yield from sorted(bounds, key=lambda bound: bound.time)[-1:]


def derive(timing: Timing, slowest: float) -> float:
    """The smallest multiple of the resolution that keeps the margin."""
    steps = max(1, math.ceil(round(slowest * timing.below / timing.resolution, 9)))
    return round(steps * timing.resolution, 9)


def too_tight(timing: Timing, limit: float, lower: Bound | None) -> str | None:
    if lower and lower.time * timing.below > limit:
        return f"the limit of {limit:g} s has to be {timing.below:g} times the {lower.took} of {lower.run}"
    return None


def too_loose(timing: Timing, limit: float, upper: Bound | None) -> str | None:
    if upper and not upper.case.was_stopped and upper.time < limit * timing.above:
        return f"{upper.run} has to take {timing.above:g} times the limit of {limit:g} s, but took {upper.took}"
    return None


def off_grid(timing: Timing) -> str | None:
    steps = (timing.given or 0) / timing.resolution
    if not math.isclose(steps, round(steps)):
        return f"time_limit {timing.given:g} is no multiple of time_resolution, which is {timing.resolution:g}"
    return None
