"""A student's own page."""

import functools
from pathlib import Path

import jinja2

from pytest_veris.report.feedback import feedback_on, why_withheld
from pytest_veris.report.lines import lines_of
from pytest_veris.results.gradebook import ClassResult, Grade, plain
from pytest_veris.text import visible


def feedback_page(graded: ClassResult, grade: Grade) -> bytes:
    tests, reason = list(feedback_on(graded, grade)), why_withheld(graded, grade)
    return _template().render(skeleton=graded.skeleton, grade=grade, tests=tests, reason=reason).encode()


@functools.cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: (
            value if hasattr(value, "__html__") or not isinstance(value, str | bytes) else visible(value)
        ),
    )
    templates.filters |= {"plain": plain, "lines": lines_of}
    return templates.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
