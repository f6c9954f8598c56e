"""Saying where and how an output differs from the answer."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_veris.files.cleaning import read_chunks
from pytest_veris.judge import excerpts
from pytest_veris.results.case import Decision, Excerpt, Verdict
from pytest_veris.text import character_start, quoted

from . import streams

Span = tuple[int, int]
SHOWN_BYTES = 40
LINE = re.compile(rb"([^\n]*?)(?:\r?\n|\Z)")


class Place(NamedTuple):
    """A token, by how many come between it and an offset up to which both files have the same tokens."""

    start: int
    skipped: int


def reject_token(answer: Path, output: Path, place: Place, matches: Callable[[bytes, bytes], bool]) -> Decision:
    (expected, wanted), (actual, got) = (_tokens_from(*each) for each in _token_places(answer, output, place))
    index = streams.count_tokens(answer, place.start) + place.skipped
    wrong = [
        (one, other)
        for order, (one, other) in enumerate(zip_longest(wanted, got))
        if order == 0 or _differs(expected, one, actual, other, matches)
    ]
    if not got:
        message = f"output is missing from token {index + 1}: expected {_show(expected, wanted[0])}"
        message = message if index else f"no output: expected {_show(expected, wanted[0])}"
    elif not wanted:
        message = f"extra output from token {index + 1}: got {_show(actual, got[0])}"
    else:
        column = streams.first_difference(expected.data[slice(*wanted[0])], actual.data[slice(*got[0])])
        message = f"token {index + 1}: {_contrast(expected, wanted[0], actual, got[0], column)}"
    return _rejection(message, expected, actual, wrong)


def reject_line(answer: Path, output: Path, index: int, column: int, trim: Callable[[bytes], bytes]) -> Decision:
    (expected, wanted), (actual, got) = (_lines_from(path, index, column) for path in (answer, output))
    wrong = [
        _narrowed(expected, one, actual, other)
        for order, (one, other) in enumerate(zip_longest(wanted, got))
        if order == 0 or _differs(expected, one, actual, other, lambda one, other: trim(one) == trim(other))
    ]
    if not index:  # an empty file is one empty line
        wanted, got = wanted or [(0, 0)], got or [(0, 0)]
    if not got:
        message = f"output is missing from line {index + 1}: expected {_show(expected, wanted[0], quote=True)}"
    elif not wanted:
        message = f"extra output from line {index + 1}: got {_show(actual, got[0], quote=True)}"
    else:
        column = min(column, excerpts.BYTES_BEFORE)
        message = f"line {index + 1}: {_contrast(expected, wanted[0], actual, got[0], column, quote=True)}"
    return _rejection(message, expected, actual, wrong)


def _token_places(answer: Path, output: Path, place: Place) -> list[tuple[Path, int, int]]:
    """In each file: where the token starts, and how far into it to look."""
    offsets = [streams.token_offset(path, *place) for path in (answer, output)]
    shared = streams.common_prefix(_token_at(answer, offsets[0]), _token_at(output, offsets[1])) or 0
    column = shared if shared > excerpts.BYTES_BEFORE else 0
    return [(answer, offsets[0], column), (output, offsets[1], column)]


def _token_at(path: Path, offset: int) -> Iterator[bytes]:
    for chunk in read_chunks(path, start=offset):
        part, space, _ = chunk.translate(streams.TO_SPACES).partition(b" ")
        yield part
        if space:
            return


def _tokens_from(path: Path, offset: int, column: int) -> tuple[Excerpt, list[Span]]:
    excerpt = excerpts.around(path, offset + column)
    return excerpt, [token.span() for token in streams.TOKEN.finditer(excerpt.data, _start(excerpt, offset, column))]


def _lines_from(path: Path, index: int, column: int) -> tuple[Excerpt, list[Span]]:
    offset = streams.line_offset(path, index)
    excerpt = excerpts.around(path, offset + column)
    lines = LINE.finditer(excerpt.data, _start(excerpt, offset, column))
    return excerpt, [line.span(1) for line in lines if line[0]]


def _start(excerpt: Excerpt, offset: int, column: int) -> int:
    """Of a long token or line, both sides look back equally far, though one excerpt may hold more."""
    start = max(0, offset + max(0, column - excerpts.BYTES_BEFORE) - excerpt.offset)
    return character_start(excerpt.data, start) if column > excerpts.BYTES_BEFORE else start


def _differs(
    expected: Excerpt, one: Span | None, actual: Excerpt, other: Span | None, matches: Callable[[bytes, bytes], bool]
) -> bool:
    """Whether the checker would reject this pair too. What an excerpt cuts off is not known to be wrong."""
    for excerpt, span in ((expected, one), (actual, other)):
        is_cut = excerpt.offset + len(excerpt.data) < excerpt.size
        if is_cut and (span is None or span[1] == len(excerpt.data)):
            return False
    if one is None or other is None:
        return not matches(b"", expected.data[slice(*one)] if one else actual.data[slice(*other)] if other else b"")
    return not matches(expected.data[slice(*one)], actual.data[slice(*other)])


def _narrowed(
    expected: Excerpt, one: Span | None, actual: Excerpt, other: Span | None
) -> tuple[Span | None, Span | None]:
    """Two lines, less the start and the end that they share."""
    if one is None or other is None:
        return one, other
    wanted, got = expected.data[slice(*one)], actual.data[slice(*other)]
    start = character_start(wanted, streams.first_difference(wanted, got))
    end = streams.first_difference(wanted[start:][::-1], got[start:][::-1])
    while end and wanted[-end] & 0xC0 == 0x80:  # keep a character whole
        end -= 1
    return (one[0] + start, one[1] - end), (other[0] + start, other[1] - end)


def _rejection(
    message: str, expected: Excerpt, actual: Excerpt, wrong: list[tuple[Span | None, Span | None]]
) -> Decision:
    def marked(excerpt: Excerpt, spans: list[Span | None]) -> Excerpt:
        end = len(excerpt.data)
        return replace(excerpt, marks=tuple(filter(None, spans)) or ((end, end),))

    sides = marked(expected, [one for one, _ in wrong]), marked(actual, [other for _, other in wrong])
    return Decision(Verdict.WA, message, excerpts=sides)


def _contrast(expected: Excerpt, one: Span, actual: Excerpt, other: Span, column: int, quote: bool = False) -> str:
    sides = (expected, one), (actual, other)
    shown = [_show(*side, column, quote) for side in sides]
    if shown[0] == shown[1]:  # as a NUL and a backslash before a zero are
        shown = [_show(*side, column, quote, backslash=rb"\\") for side in sides]
    return f"expected {shown[0]}, got {shown[1]}"


def _show(excerpt: Excerpt, span: Span, column: int = 0, quote: bool = False, backslash: bytes = b"\\") -> str:
    """A token or a line, cut down to the part around `column`."""
    data = excerpt.data[slice(*span)]
    start = character_start(data, max(0, column - SHOWN_BYTES // 2) if len(data) > SHOWN_BYTES else 0)
    end = character_start(data, start + SHOWN_BYTES)
    text = "..." * (start > 0) + quoted(data[start:end].replace(b"\\", backslash)) + "..." * (end < len(data))
    return f'"{text}"' if quote else text
