"""The diff checker."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from pytest_veris.files import cleaning
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision

from . import streams
from .base import ACCEPTED
from .differences import reject_line

BLANKS = streams.WHITESPACE.replace(b"\n", b"")


class DiffChecker(Struct, frozen=True, kw_only=True):
    ignore_trailing_whitespace: bool = False
    ignore_trailing_blank_lines: bool = False

    needs_answer: ClassVar = True

    def check(self, case: Case, output: Path) -> Decision:
        assert case.answer
        if streams.are_identical(case.answer, output):
            return ACCEPTED
        shared = streams.common_prefix(self._lines(case.answer), self._lines(output))
        if shared is None:
            return ACCEPTED
        line, column = streams.count_before(self._lines(output), shared, b"\n")
        return reject_line(case.answer, output, line, column, self._trim)

    def _lines(self, path: Path) -> Iterator[bytes]:
        """The lines that count, each with an LF. An empty file is one empty line that lacks it."""
        end = _end_of_text(path) if self.ignore_trailing_blank_lines else None
        stream = _with_final_newline(cleaning.without_crlf(cleaning.read_chunks(path, end)))
        return _without_trailing_blanks(stream) if self.ignore_trailing_whitespace else stream

    def _trim(self, line: bytes) -> bytes:
        return line.rstrip() if self.ignore_trailing_whitespace else line


def _with_final_newline(chunks: Iterable[bytes]) -> Iterator[bytes]:
    last = b""
    for last in filter(None, chunks):
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def _without_trailing_blanks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    # Blanks at a chunk's end wait until it is known what follows them. There may be any number.
    with tempfile.SpooledTemporaryFile(cleaning.CHUNK) as waiting:
        for chunk in chunks:
            if body := chunk.rstrip(BLANKS):
                if waiting.tell() and not body.lstrip(BLANKS).startswith(b"\n"):
                    waiting.seek(0)
                    yield from iter(partial(waiting.read, cleaning.CHUNK), b"")
                waiting.seek(0)
                waiting.truncate()
                yield b"\n".join(map(bytes.rstrip, body.split(b"\n"))) if _may_have_blanks(body) else body
            waiting.write(chunk[len(body) :])


def _may_have_blanks(chunk: bytes) -> bool:
    return any(blank in chunk and bytes([blank]) + b"\n" in chunk for blank in BLANKS)


def _end_of_text(path: Path) -> int:
    """The offset just past the last line that is not blank."""
    end = position = path.stat().st_size
    with open(path, "rb") as file:
        while position:
            size = min(position, cleaning.CHUNK)
            position = file.seek(position - size)
            chunk = file.read(size)
            text = len(chunk.rstrip())
            if (newline := chunk.find(b"\n", text)) >= 0:
                end = position + newline + 1
            if text:
                return end
    return 0
