"""Grades for others: the CSV that Canvas's gradebook imports, Gradescope's results.json, and students' pages."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.files.cache import file_digest
from pytest_veris.files.saving import save
from pytest_veris.results.case import Verdict
from pytest_veris.results.gradebook import ClassResult, Grade, Student, output_of, plain
from pytest_veris.results.run import RunResult
from pytest_veris.settings import Settings

from .feedback import Feedback, feedback_on, page_name, why_withheld

# Canvas's importer offers to make an assignment of any other column, but passes over those with these words.
TEST_COLUMN, LATE_COLUMN = "{} Current Points", "Late (not in Final Score)"


def write_class_files(run: RunResult, settings: Settings, label: Callable[[Path], str]) -> None:
    """Before the JSON report, which names the pages."""
    assert run.graded
    for path, export in ((settings.csv, gradebook_csv), (settings.gradescope, gradescope_results)):
        if path and (data := export(run.graded)):
            save(path, data)
        elif path:
            run.notes.append(f"{label(path)} was not written: this run did not finish grading.")
    if settings.feedback and run.graded.is_settled:
        run.graded = _with_pages(run.graded, settings.feedback)
    elif settings.feedback:
        run.notes.append(f"{label(settings.feedback)} was not written: this run did not finish grading.")


def gradebook_csv(graded: ClassResult) -> bytes | None:
    """Students without a total get no row, as Canvas takes a blank cell for a change of grade."""
    book = graded.book
    if not graded.is_settled:
        return None
    column = f"{book.origin.title} ({book.origin.assignment})" if book.origin else book.descriptor
    details = [*(TEST_COLUMN.format(check.name) for check in graded.skeleton.tests), LATE_COLUMN]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *map(_inert, [column, *details])])
    for grade in book.grades:
        if grade.total is not None:
            student, points = grade.student, [grade.total, *(each.points for each in grade.tests.values())]
            login = "" if student.canvas_id else student.id
            who = [_inert(student.name), student.canvas_id, "", _inert(login), ""]
            writer.writerow([*who, *map(plain, points), _lateness(student)])
    return text.getvalue().encode()


def gradescope_results(graded: ClassResult) -> bytes | None:
    skeleton, [grade], [solution] = graded.skeleton, graded.book.grades, graded.students.values()
    if grade.total is None:
        return _not_graded(graded, grade) if graded.is_settled else None
    tests = [
        {
            "name": test.name,
            "number": str(number),
            "status": "passed" if test.verdict is Verdict.AC else "failed",
            "score": float(test.points),
            "max_score": float(test.out_of),
            "output": "\n".join(filter(None, _said(test))) if test.verdict else "skipped",
            "output_format": "text",
            "visibility": "hidden" if test.is_hidden else "visible",
        }
        for number, test in enumerate(feedback_on(graded, grade), 1)
    ]
    results = {"score": solution.score, "execution_time": round(solution.total_time, 3), "tests": tests}
    messages = "\n".join([*grade.repairs, *(notice.body for notice in grade.notices.values() if not skeleton.disarm)])
    return json.dumps(results | {"output": messages, "output_format": "text"}, indent=1).encode()


def _not_graded(graded: ClassResult, grade: Grade) -> bytes:
    """Gradescope takes results without a score for a broken autograder, and shows the student no reason."""
    reason = why_withheld(graded, grade)
    output = (
        f"Not graded{f': {reason}' * bool(reason)}.\n"
        "The 0 is not a grade. Submit again, or ask your teacher to look at this submission."
    )
    results = {"score": 0, "output": output, "output_format": "text", "extra_data": {"withheld": True}}
    return json.dumps(results, indent=1).encode()


def _said(test: Feedback) -> Iterator[str]:
    yield from (case.message if case.name == test.name else f"{case.name}: {case.message}" for case in test.failures)
    yield from test.remarks
    yield from map(output_of, test.failures[:1])


def _with_pages(graded: ClassResult, folder: Path) -> ClassResult:
    from .html.feedback import feedback_page

    grades = []
    for grade in graded.book.grades:
        save(path := folder / page_name(grade), feedback_page(graded, grade))
        grades.append(replace(grade, feedback=str(path), feedback_digest=file_digest(path)))
    return replace(graded, book=replace(graded.book, grades=tuple(grades)))


def _lateness(student: Student) -> str:
    return f"{student.seconds_late / 3600:.1f} hours" if student.seconds_late else "yes" * student.late


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
