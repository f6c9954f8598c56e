"""Signs that the skeleton is broken, or is another assignment's. Each stops an upload until it is said to be meant."""

from collections.abc import Iterator, Sequence

from pytest_veris.results.gradebook import Gradebook, plain

from .plan import Change
from .shapes import Assignment

FEWEST_TO_DOUBT = 3


def doubts(book: Gradebook, assignment: Assignment, changes: Sequence[Change]) -> Iterator[str]:
    yield from book.doubts
    totals = [grade.total for grade in book.grades if grade.total is not None]
    if len(totals) >= FEWEST_TO_DOUBT and max(totals) <= 0:
        yield "No student earned a point."
    if totals and (possible := assignment.points_possible) is not None:
        best = max(*totals, book.full_marks or totals[0])
        if best > possible or (book.full_marks is not None and best < possible / 2):
            yield f"The skeleton gives up to {plain(best)} points, and {assignment.name} is out of {plain(possible)}."
    regraded = [change for change in changes if not change.team.work.ungraded]
    lowered = sum(change.sets_score and change.score < (change.team.work.entered_score or 0) for change in regraded)
    if lowered >= FEWEST_TO_DOUBT and 2 * lowered > len(regraded):
        yield f"The regrade lowers {lowered} of {len(regraded)} grades."
