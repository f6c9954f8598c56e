"""The token checker."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from pytest_veris.files.cleaning import read_chunks
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict

from . import streams
from .base import ACCEPTED
from .differences import Place, reject_token

TO_SPACING = bytes(byte + 64 if byte in streams.WHITESPACE else b" "[0] for byte in range(256))
"""Each kind of whitespace becomes a letter, and all else a space."""


class TokenChecker(Struct, frozen=True, kw_only=True):
    ignore_case: bool = False
    exact_spacing: bool = False
    """Kattis's `space_change_sensitive`."""

    needs_answer: ClassVar = True

    def check(self, case: Case, output: Path) -> Decision:
        assert case.answer
        if streams.are_identical(case.answer, output):
            return ACCEPTED
        if place := self.first_wrong_token(case.answer, output):
            return reject_token(case.answer, output, place, self.matches)
        if (
            self.exact_spacing
            and (shared := streams.common_prefix(_spacing(case.answer), _spacing(output))) is not None
        ):
            tokens, _ = streams.count_before(_spacing(output), shared, b" ")
            return Decision(Verdict.WA, f"the whitespace after token {tokens} differs")
        return ACCEPTED

    def first_wrong_token(self, answer: Path, output: Path) -> Place | None:
        table = streams.TO_SPACES_AND_LOWER if self.ignore_case else streams.TO_SPACES
        # Squeezing costs twice as much as the rest, so it begins only where the spacing differs.
        alike = streams.common_prefix(read_chunks(answer), read_chunks(output), table)
        if alike is None:
            return None
        start = streams.token_start(answer, alike)
        shared = streams.common_prefix(
            streams.token_stream(answer, table, start), streams.token_stream(output, table, start)
        )
        if shared is None:
            return None
        return Place(start, streams.count_before(streams.token_stream(answer, table, start), shared, b" ")[0])

    def matches(self, expected: bytes, actual: bytes) -> bool:
        return expected == actual or (self.ignore_case and expected.lower() == actual.lower())


def _spacing(path: Path) -> Iterator[bytes]:
    return streams.squeeze(streams.translated(path, TO_SPACING), after_space=False)
