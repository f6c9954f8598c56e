"""The templates, which escape every value and make its control characters visible."""

import functools
import re
from pathlib import Path

import jinja2
from markupsafe import Markup

from pytest_veris.results.figures import figure
from pytest_veris.results.gradebook import plain
from pytest_veris.text import plural, prose, seconds

from .panels import text

TEMPLATES = Path(__file__).with_name("templates")


def render(name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: prose(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters |= {"seconds": seconds, "plural": plural, "plain": plain, "figure": figure, "path": _breakable}
    environment.globals["asset"] = functools.cache(lambda name: Markup((TEMPLATES / name).read_text("utf-8")))
    return environment


def _breakable(path: str) -> Markup:
    """So that a long name wraps between its words."""
    return Markup(re.sub(r"(?<=[/_])", "<wbr>", text(path)))
