"""The templates, which escape every value and make its control characters visible."""

import functools
import os
import re
from contextlib import suppress
from pathlib import Path

import jinja2
from markupsafe import Markup

from pytest_veris.files.cache import digest
from pytest_veris.files.directories import cache_home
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
        bytecode_cache=_compiled_templates(),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: prose(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters |= {"seconds": seconds, "plural": plural, "plain": plain, "figure": figure, "path": _breakable}
    environment.globals["asset"] = functools.cache(lambda name: Markup((TEMPLATES / name).read_text("utf-8")))
    return environment


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Compiling takes longer than drawing hundreds of cases. Jinja checks the sources, but not our settings."""
    folder = cache_home() / "templates"
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
    pattern = f"{digest(jinja2.__version__, Path(__file__).read_text('utf-8'))}-%s"
    return jinja2.FileSystemBytecodeCache(str(folder), pattern) if os.access(folder, os.W_OK) else None


def _breakable(path: str) -> Markup:
    """So that a long name wraps between its words."""
    return Markup(re.sub(r"(?<=[/_])", "<wbr>", text(path)))
