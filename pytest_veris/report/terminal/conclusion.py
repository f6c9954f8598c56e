"""The last lines of a run."""

from collections.abc import Iterator

from pytest_veris.report.classes import class_facts, remark, student_label
from pytest_veris.report.stress import stress_facts, stress_story
from pytest_veris.report.style import Style, table
from pytest_veris.report.summary import facts, group_rows, last_verdict
from pytest_veris.results.gradebook import ClassResult, plain
from pytest_veris.results.run import RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import quoted, visible

from .packages import package_lines

WIDEST_NAME = 40


def conclusion_lines(run: RunResult, style: Style) -> Iterator[str]:
    yield from (style.paint(f"note: {visible(note)}", "33") for note in run.notes)
    for number, package in enumerate(run.packages):
        yield from [""] * bool(number) + [*package_lines(package, style)]
    if run.graded:
        yield from _class_lines(run.graded, style)
    for solution in run.solutions:
        if rows := [
            [quoted(name), style.badge(got), score, quoted(note)] for name, got, score, note in group_rows(solution)
        ]:
            yield from [style.bold(f"{quoted(solution.path)}, by group"), *table(rows, indent="  ")]
        if test := solution.stress:
            phrases = style.join(*map(quoted, stress_facts(test)))
            yield f"{style.bold(quoted(solution.path))}  stress test {style.badge(test.verdict)}  {phrases}"
            yield from (f"  {quoted(line)}" for line in stress_story(test))
    if run.is_judging:
        yield from table([row for solution in run.solutions for row in _verdict_rows(solution, style)])


def _verdict_rows(solution: SolutionResult, style: Style) -> list[tuple[str, str]]:
    name = style.bold(quoted(solution.path))
    if solution.complete and solution.verdict:
        return [(name, f"final verdict {style.badge(solution.verdict)}  {style.join(*facts(solution))}")]
    return [(name, style.join("partial run", *facts(solution))), ("", last_verdict(solution))]


def _class_lines(graded: ClassResult, style: Style) -> Iterator[str]:
    rows = [[style.dim(title) for title in ("Student", " Points", "Failed tests")]]
    for grade, solution in graded.rows:
        failed = [style.tint(f"{quoted(case.name)} {case.verdict}", case.verdict) for case in solution.failures]
        remarks = style.join(", ".join(failed), style.dim(quoted(remark(grade, solution))))
        total = "-" if grade.total is None else plain(grade.total)
        rows.append([style.clip(quoted(student_label(grade)), WIDEST_NAME), style.bold(total), remarks])
    yield from [style.bold(quoted(graded.book.descriptor)), *table(rows, right=[1]), style.join(*class_facts(graded))]
    for fault in graded.book.faults:
        yield style.paint(f"{quoted(fault)} Until then there are no totals, and nothing can be uploaded.", "1;31")
