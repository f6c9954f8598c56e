"""A class in the terminal: a row for each student."""

import statistics
from collections.abc import Iterator, Sequence

from ..judge.results import CaseResult, SolutionResult, Verdict
from ..judge.visible import quoted
from ..report.style import Style, pad, plural, width_of
from .grades import Grade, Gradebook, plain
from .skeleton import Skeleton

WIDEST_NAME = 40
FEWEST_TO_SUSPECT = 3


def table(skeleton: Skeleton, book: Gradebook, solutions: Sequence[SolutionResult], style: Style) -> Iterator[str]:
    rows = [pair for pair in zip(book.grades, solutions, strict=True) if pair[1].results]
    names = [style.clip(quoted(label(grade)), WIDEST_NAME) for grade, _ in rows]
    width = max(map(width_of, ["Student", *names]))
    yield style.bold(quoted(book.descriptor))
    yield style.dim(f"{pad('Student', width)}  {'Points':>7}  Failed tests")
    for name, (grade, solution) in zip(names, rows, strict=True):
        points = f"{'-' if grade.total is None else plain(grade.total):>7}"
        failed = [style.tint(f"{quoted(case.name)} {case.verdict}", case.verdict) for case in failures(solution)]
        remarks = style.join(", ".join(failed), style.dim(quoted(remark(grade, solution))))
        yield f"{pad(name, width)}  {style.bold(points)}  {remarks}".rstrip()
    yield style.join(*figures(skeleton, book))
    for fault in book.faults:
        yield style.paint(f"{quoted(fault)} Until then there are no totals, and nothing can be uploaded.", "1;31")


def label(grade: Grade) -> str:
    student = grade.student
    return student.name if student.name == student.id else f"{student.name} ({student.id})"


def failures(solution: SolutionResult) -> list[CaseResult]:
    return [case for case in solution.cases if case.verdict is not Verdict.AC]


def remark(grade: Grade, solution: SolutionResult) -> str:
    if not solution.complete and solution.score is not None:
        age = ", for earlier work or tests" * solution.is_for_earlier_source
        return f"partial run; {solution.score:g} still stands{age}"
    skipped = len(solution.case_names) - len(solution.results)
    return grade.withheld or f"{skipped} skipped" * bool(skipped)


def figures(skeleton: Skeleton, book: Gradebook) -> list[str]:
    totals = [grade.total for grade in book.grades if grade.total is not None]
    phrases = [f"{len(totals):,} of {plural(len(book.grades), 'student')} graded"]
    if totals:
        mean, median = round(statistics.mean(totals), 1), statistics.median(totals)
        typed = " plus typed scores" * any(check.prompt_for_score for check in skeleton.tests)
        phrases += [f"mean {plain(mean)}", f"median {plain(median)}", f"out of {plain(skeleton.full_marks)}{typed}"]
    return phrases + ["disarmed"] * book.disarm


def notes(skeleton: Skeleton, solutions: Sequence[SolutionResult]) -> Iterator[str]:
    """A test that everybody fails is more often wrong than hard."""
    for check in skeleton.tests if all(solution.complete for solution in solutions) else ():
        verdicts = [each.results[check.name].verdict for each in solutions if check.name in each.results]
        if check.point_val > 0 and len(verdicts) >= FEWEST_TO_SUSPECT and not {Verdict.AC, Verdict.IE} & {*verdicts}:
            yield f'No student passed "{check.name}". Look at its output before you upload.'
