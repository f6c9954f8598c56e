"""Templates, in which every value is text."""

import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ...judge.visible import visible
from ..style import LOOKS, plural, seconds, size


def render(template: Path, **values: Any) -> str:
    """Fill a Jinja template. Values are escaped, and their control characters made visible."""
    return _environment(template.parent).get_template(template.name).render(values)


@functools.cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
    )
    environment.filters |= {"seconds": seconds, "size": size, "plural": plural}
    environment.globals["looks"] = LOOKS
    return environment


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str | bytes) and not isinstance(value, Markup) else value
