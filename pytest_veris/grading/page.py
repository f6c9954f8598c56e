"""A class in the HTML report: the distribution of scores, and each student's tests."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from ..judge.results import SolutionResult
from ..report.html import render
from . import views
from .grades import Gradebook, plain
from .matching import output_of
from .skeleton import Skeleton

BARS = 10


def section(skeleton: Skeleton, book: Gradebook, solutions: Sequence[SolutionResult]) -> str:
    totals = [grade.total for grade in book.grades if grade.total is not None]
    return render(
        Path(__file__).with_name("class.html"),
        book=book,
        rows=[pair for pair in zip(book.grades, solutions, strict=True) if pair[1].results],
        figures=views.figures(skeleton, book),
        bars=distribution(totals, skeleton.full_marks),
        views=views,
        plain=plain,
        output_of=output_of,
    )


def distribution(totals: Sequence[Decimal], full_marks: Decimal) -> list[tuple[str, int]]:
    """Equal ranges and their counts. A range holds its lower end, and the last its upper end too."""
    if not totals:
        return []
    low, high = min(Decimal(0), *totals), max(full_marks, *totals)
    edges = [low + ((high - low) or BARS) * step / Decimal(BARS) for step in range(BARS + 1)]
    counts = Counter(bisect_right(edges[1:-1], total) for total in totals)
    return [(" to ".join(plain(round(end, 2)) for end in edges[bar : bar + 2]), counts[bar]) for bar in range(BARS)]
