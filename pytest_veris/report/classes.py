"""A class in words, for the terminal and the page alike."""

import statistics
from bisect import bisect_right
from collections import Counter
from decimal import Decimal

from pytest_veris.results.figures import figure
from pytest_veris.results.gradebook import ClassResult, Grade, plain
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural

BARS = 10


def needing_a_look(graded: ClassResult) -> dict[str, str]:
    """By student, why they have no total though all their tests were asked for."""
    looks = {}
    for grade, solution in graded.rows:
        if grade.total is None and solution.complete and not graded.book.faults:
            earned = sum((mark.points for mark in graded.marks[grade.student.id].values()), Decimal(0))
            looks[grade.student.id] = grade.withheld + f" (other tests earned {plain(earned)})" * bool(earned)
    return looks


def remark(grade: Grade, solution: SolutionResult) -> str:
    if not solution.complete and solution.score is not None:
        age = ", for earlier work or tests" * solution.is_for_earlier_source
        return f"partial run; {figure(solution.score)} still stands{age}"
    skipped = len(solution.case_names) - len(solution.results)
    return grade.withheld or f"{skipped} skipped" * bool(skipped)


def class_facts(graded: ClassResult) -> list[str]:
    skeleton, book, totals = graded.skeleton, graded.book, graded.totals
    phrases = [f"{len(totals):,} of {plural(len(book.grades), 'student')} graded"]
    if looks := len(needing_a_look(graded)):
        phrases.append(f"{looks:,} {'needs' if looks == 1 else 'need'} a look")
    if totals:
        mean, median = round(statistics.mean(totals), 1), statistics.median(totals)
        typed = " plus typed scores" * any(check.prompt_for_score for check in skeleton.tests)
        phrases += [f"mean {plain(mean)}", f"median {plain(median)}", f"out of {plain(skeleton.full_marks)}{typed}"]
    return phrases + ["disarmed"] * book.disarm


def distribution(graded: ClassResult) -> list[tuple[str, int]]:
    """Equal ranges and their counts. A range holds its lower end, and the last its upper end too."""
    if not (totals := graded.totals):
        return []
    low, high = min(Decimal(0), *totals), max(graded.skeleton.full_marks, *totals)
    edges = [low + ((high - low) or BARS) * step / Decimal(BARS) for step in range(BARS + 1)]
    counts = Counter(bisect_right(edges[1:-1], total) for total in totals)
    return [(" to ".join(plain(round(end, 2)) for end in edges[bar : bar + 2]), counts[bar]) for bar in range(BARS)]
