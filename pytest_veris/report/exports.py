"""Grades for other systems: the CSV that Canvas's gradebook imports, and Gradescope's results.json.

Each is None if the run does not settle the grades.
"""

import csv
import io
import json

from pytest_veris.results.case import Verdict
from pytest_veris.results.gradebook import ClassResult, output_of, plain


def gradebook_csv(graded: ClassResult) -> bytes | None:
    """Students without a total get no row, as Canvas takes a blank cell for a change of grade."""
    book = graded.book
    if book.faults or not all(solution.complete for solution in graded.students.values()):
        return None
    column = f"{book.origin.title} ({book.origin.assignment})" if book.origin else book.descriptor
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", _inert(column)])
    for grade in book.grades:
        if grade.total is not None:
            student = grade.student
            login = "" if student.canvas_id else student.id
            writer.writerow([_inert(student.name), student.canvas_id, "", _inert(login), "", plain(grade.total)])
    return text.getvalue().encode()


def gradescope_results(graded: ClassResult) -> bytes | None:
    skeleton, [grade], [solution] = graded.skeleton, graded.book.grades, graded.students.values()
    if grade.total is None:
        return None
    tests = []
    for number, check in enumerate(skeleton.tests, 1):
        case = solution.results.get(check.name)
        passed = case is not None and case.verdict is Verdict.AC
        lines = [case.message, None if passed else check.fail_comment, output_of(case)] if case else ["skipped"]
        tests.append(
            {
                "name": check.name,
                "number": str(number),
                "status": "passed" if passed else "failed",
                "score": (case and case.score) or 0,
                "max_score": max(float(check.point_val), 0),
                "output": "\n".join(filter(None, lines)),
                "output_format": "text",
            }
        )
    results = {"score": solution.score, "execution_time": round(solution.total_time, 3), "tests": tests}
    messages = "\n".join(notice.body for notice in grade.notices.values() if not skeleton.disarm)
    return json.dumps(results | {"output": messages, "output_format": "text"}, indent=1).encode()


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
