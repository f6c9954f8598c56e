"""The outcome of pairing."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.problem.cases import natural_key
from pytest_veris.text import some

NAMES_SHOWN = 5
PATTERNS = "--veris-input-pattern and --veris-answer-pattern"


class Pairs(Struct):
    answers: dict[str, str | None] = {}
    """Each input's answer."""
    wanted: dict[str, str] = {}
    """For an input without an answer, the name that the answer would have."""
    suspects: dict[str, tuple[str, str]] = {}
    """For an input without an answer, a file that may be its answer, and what to tell the user about it."""
    overruled: dict[str, str] = {}
    """For an input with two answers, the weaker."""
    remarks: dict[str, str] = {}
    """A note for whoever is judged on that input."""
    orphans: list[str] = []
    """Files that are named like answers and have no input."""
    unpaired: dict[str, str] = {}
    """Data that is part of no case, and what is wrong with it."""
    places: dict[str, Path] = {}
    """Where the files lie that had to be unpacked."""
    notes: list[str] = []
    errors: list[str] = []

    def narrowed(self, paths: Collection[str]) -> "Pairs":
        return replace(
            self,
            answers={path: self.answers[path] for path in paths if path in self.answers},
            unpaired={path: self.unpaired[path] for path in paths if path in self.unpaired},
            overruled={path: self.overruled[path] for path in paths if path in self.overruled},
            remarks={path: self.remarks[path] for path in paths if path in self.remarks},
        )


def listed(names: Collection[str], most: int = NAMES_SHOWN) -> str:
    return some(sorted(names, key=natural_key), most)
