"""What a student is told of their own tests. Nothing of a hidden test is in it, besides its name and points."""

import re
from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.results.case import CaseResult, Evidence, Verdict
from pytest_veris.results.gradebook import ClassResult, Grade, Mark

from .style import LOOKS

MOST_PARTS = 10
LIMITS = (Verdict.TLE, Verdict.MLE, Verdict.OLE)


class Feedback(Struct, frozen=True):
    """On one test. `verdict` is None if an earlier test stopped it."""

    name: str
    verdict: Verdict | None
    points: Decimal
    out_of: Decimal
    is_hidden: bool
    remarks: tuple[str, ...] = ()
    failures: tuple[CaseResult, ...] = ()
    """The test itself, or the first of its cases or unit tests that failed."""


def feedback_on(graded: ClassResult, grade: Grade) -> Iterator[Feedback]:
    results, marks = graded.students[grade.student.id].results, graded.marks[grade.student.id]
    for check in graded.skeleton.tests:
        case, mark = results.get(check.name), marks.get(check.name, Mark())
        told = Feedback(
            check.name, case.verdict if case else None, mark.points, max(check.point_val, Decimal(0)), check.hidden
        )
        if case and case.verdict is not Verdict.AC and not check.hidden:
            shown = [*map(_steady, mark.parts[:MOST_PARTS] or [case])]
            counts = case.message.partition(";")[0] if mark.parts and case.verdict is not Verdict.IE else ""
            told = replace(told, remarks=tuple(filter(None, (counts, check.fail_comment))), failures=tuple(shown))
        yield told


def why_withheld(graded: ClassResult, grade: Grade) -> str:
    """The reason, unless it comes from a hidden test."""
    results = graded.students[grade.student.id].results
    told = (results[each.name].message for each in graded.skeleton.tests if not each.hidden and each.name in results)
    return grade.withheld if grade.withheld in told else ""


def page_name(grade: Grade) -> str:
    student = grade.student
    name = student.id if student.name == student.id else f"{student.name[:60]}_{student.id}"
    return re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name) + ".html"


def _steady(case: CaseResult) -> CaseResult:
    """Without times, so that the same files give the same page."""
    if case.verdict not in LIMITS:
        return case
    evidence = Evidence(input=case.evidence.input, answer=case.evidence.answer)
    return replace(case, message=LOOKS[case.verdict].title, evidence=evidence)
