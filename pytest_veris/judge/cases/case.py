"""Cases, and their order."""

import re
from pathlib import Path

from msgspec import Struct

DIGITS = re.compile(r"([0-9]+)")


class Case(Struct, frozen=True, kw_only=True):
    name: str
    input: Path
    answer: Path | None = None
    args: tuple[str, ...] = ()
    """For the solution."""
    checker_args: tuple[str, ...] = ()
    """For a checker program or an interactor."""
    files: Path | None = None
    """A folder whose contents are copied into the solution's working folder."""
    feedback: Path | None = None
    """The folder that a Kattis validator keeps from one pass to the next. The judge sets it."""


class DataSet(Struct, kw_only=True):
    cases: list[Case]
    notes: list[str] = []
    answers_to_write: dict[str, Path] = {}
    """For each case without an answer, where the layout would have it."""
    time_limit: float | None = None
    memory_limit: float | None = None
    """These two are set where the data itself states them, in seconds and MiB."""


def natural_key(name: str) -> tuple[str, str]:
    """Sorts 2 before 10, and a folder's cases together."""
    # Behind its length, a number sorts as text.
    numbered = DIGITS.sub(lambda digits: f"0{chr(len(value := digits[0].lstrip('0')) + 48)}{value}", name)
    return numbered.lower().replace("/", "\0"), name
