"""The time limit: deriving it, and the margins that it leaves on both sides."""

import math
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.package import Bound, TimeLimit

from .model import Submission, Timing

Judged = Iterable[tuple[Submission, Mapping[str, CaseResult], float]]
"""Submissions with their results, by the name of the case, and their languages' time factors."""
CONTEST_MARGIN = 2


def as_verified(timing: Timing) -> Timing:
    """A contest's limit was chosen by hand, so the wide margin that a legacy limit is derived with does not apply."""
    is_contests = timing.contest and not (timing.override or timing.given)
    return replace(timing, below=min(timing.below, CONTEST_MARGIN)) if is_contests else timing


def stated(timing: Timing) -> TimeLimit | None:
    if timing.override:
        return TimeLimit(timing.override, "overridden")
    if timing.given:
        return TimeLimit(timing.given, "given")
    return TimeLimit(timing.contest, "contest") if timing.contest else None


def slowest_in_time(timing: Timing, judged: Judged) -> Bound | None:
    """A run that broke its rule by taking too long is its submission's failure, and moves no limit."""
    return max(_bounds(judged, "lower", {Verdict.TLE, Verdict.IE}, timing.below), key=_time, default=None)


def fastest_too_slow(timing: Timing, judged: Judged) -> Bound | None:
    """Likewise, a submission that is not too slow at all is left to its own item."""
    return min(_bounds(judged, "upper", set(Verdict) - {Verdict.TLE}, timing.above), key=_time, default=None)


def _bounds(judged: Judged, side: str, left_out: set[Verdict], margin: float) -> Iterator[Bound]:
    """For each expectation, the slowest case that it covers."""
    for submission, results, time_factor in judged:
        for rule in submission.expectations:
            counted = [case for name, case in results.items() if rule.covers(name) and case.verdict not in left_out]
            if rule.bound == side and counted:
                yield max((Bound(submission.name, case, margin, time_factor) for case in counted), key=_time)


def _time(bound: Bound) -> float:
    return bound.time


def derive(timing: Timing, slowest: float) -> float:
    """The smallest multiple of the resolution that keeps the margin."""
    steps = max(1, math.ceil(round(slowest * timing.below / timing.resolution, 9)))
    return round(steps * timing.resolution, 9)


def too_tight(limit: float, lower: Bound | None) -> str | None:
    if lower and _time(lower) * lower.margin > limit:
        return f"the limit of {limit:g} s should be at least {lower.margin:g} times the {lower.took} of {lower.run}"
    return None


def too_loose(limit: float, upper: Bound | None) -> str | None:
    if upper and not upper.case.was_stopped and _time(upper) < limit * upper.margin:
        return f"{upper.run} should take at least {upper.margin:g} times the {limit:g} s limit, but took {upper.took}"
    return None


def at_odds(timing: Timing) -> str | None:
    if timing.given and timing.contest and timing.given != timing.contest:
        return f"the package's time limit of {timing.given:g} s is used, but DOMjudge's file says {timing.contest:g} s"
    return None


def off_grid(timing: Timing) -> str | None:
    steps = (timing.given or 0) / timing.resolution
    if not math.isclose(steps, round(steps)):
        return f"time_limit {timing.given:g} is no multiple of time_resolution, which is {timing.resolution:g}"
    return None
