"""A student's own page."""

from markupsafe import Markup

from pytest_veris.report.feedback import feedback_on, why_withheld
from pytest_veris.results.case import CaseResult
from pytest_veris.results.gradebook import ClassResult, Grade

from .panels import case_fragments
from .rendering import render


def feedback_page(graded: ClassResult, grade: Grade) -> bytes:
    tests, reason = list(feedback_on(graded, grade)), why_withheld(graded, grade)
    page = render("feedback.html", skeleton=graded.skeleton, grade=grade, tests=tests, reason=reason, shown=_shown)
    return page.encode()


def _shown(case: CaseResult) -> Markup:
    return Markup("".join(case_fragments(case, way=lambda part: "", output_title="Your output")))
