"""What every checker is given, and what it returns."""

from pathlib import Path
from typing import ClassVar, Protocol

from msgspec import Struct

from ..cases import Case
from ..results import Excerpt, Verdict


class Decision(Struct, frozen=True):
    verdict: Verdict
    message: str = ""
    hint: str = ""
    score: float | None = None
    score_multiplier: float | None = None
    excerpts: tuple[Excerpt, Excerpt] | None = None
    """The answer and the output, around their first difference."""


ACCEPTED = Decision(Verdict.AC)


class Checker(Protocol):
    @property
    def needs_answer(self) -> bool: ...

    def check(self, case: Case, output: Path) -> Decision: ...


class NoChecker(Struct, frozen=True):
    """Accepts anything, so that only the limits and the exit code count."""

    needs_answer: ClassVar = False

    def check(self, case: Case, output: Path) -> Decision:
        return ACCEPTED
