"""A class's table, its repairs, and the students who need a look."""

from collections.abc import Iterator

from pytest_veris.report.classes import class_facts, needing_a_look, remark
from pytest_veris.report.style import Style, table
from pytest_veris.results.gradebook import ClassResult, Grade, plain
from pytest_veris.text import quoted

WIDEST_NAME = 40


def class_lines(graded: ClassResult, style: Style) -> Iterator[str]:
    def name(grade: Grade) -> str:
        return style.clip(quoted(grade.student.label), WIDEST_NAME)

    looks = needing_a_look(graded)
    rows = [[style.dim(title) for title in ("Student", " Points", "Failed tests")]]
    for grade, solution in graded.rows:
        failed = [style.tint(f"{quoted(case.name)} {case.verdict}", case.verdict) for case in solution.failures]
        remarks = style.join(", ".join(failed), style.dim(quoted(remark(grade, solution))))
        if grade.student.id not in looks:
            rows.append([name(grade), style.bold("-" if grade.total is None else plain(grade.total)), remarks])
    yield from [style.bold(quoted(graded.book.descriptor)), *(table(rows, right=[1]) if rows[1:] else ())]
    if repaired := [[name(grade), quoted("; ".join(grade.repairs))] for grade, _ in graded.rows if grade.repairs]:
        yield from [style.bold("Repaired"), *table(repaired)]
    if waiting := [
        [name(grade), quoted(looks[grade.student.id])] for grade, _ in graded.rows if grade.student.id in looks
    ]:
        yield from [style.paint("Needs a look", "1;33"), *table(waiting)]
    yield style.join(*class_facts(graded))
    for fault in graded.book.faults:
        yield style.paint(f"{quoted(fault)} Until then there are no totals, and nothing can be uploaded.", "1;31")
