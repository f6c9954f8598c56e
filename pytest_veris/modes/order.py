"""Starting long cases early, so that no core is left to finish one alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from pytest_veris.files.cache import Cache, digest
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.problem.cases import Case
from pytest_veris.results.solution import SolutionResult

LONG = 0.05
"""Seconds. A shorter case is not worth moving."""
OPENING_SHARE = 0.05
"""Of the whole time. The first cases keep their place for so long, since they give the first news."""


def long_first(cases: Sequence[Case], times: Mapping[str, float], jobs: int) -> list[Case]:
    """The order in which to start them. They are reported in their own."""
    took = [times.get(case.name, 0.0) for case in cases]
    total = sum(took)
    kept = sum(spent <= OPENING_SHARE * total for spent in accumulate(took))
    least = max(LONG, total / jobs / 4)  # a shorter one delays the end too little
    places = sorted(range(kept, len(cases)), key=lambda at: -took[at] if jobs > 1 and took[at] > least else 0)
    return [*cases[:kept], *(cases[at] for at in places)]


def recall_times(cache: Cache, key: str) -> dict[str, float]:
    with suppress(ValueError):
        return unpack(cache.read(digest("times", key)) or b"", dict[str, float])
    return {}


def remember_times(cache: Cache, key: str, solution: SolutionResult) -> None:
    """Not after a failure: then the cases before it are the ones to wait for."""
    times = {} if solution.failures else {name: case.elapsed for name, case in solution.results.items()}
    if solution.complete and (max(times.values(), default=0) > LONG or recall_times(cache, key)):
        cache.write(digest("times", key), pack(times))
