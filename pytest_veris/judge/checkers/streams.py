"""Files as streams of chunks, normalised so that "equal" is a plain comparison of bytes."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..cleaning import read_chunks

WHITESPACE = b" \t\n\v\f\r"
TO_SPACES = bytes.maketrans(WHITESPACE, b" " * len(WHITESPACE))
TO_SPACES_AND_LOWER = TO_SPACES.lower()
TOKEN = re.compile(rb"\S+")


def translated(path: Path, table: bytes, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    return (chunk.translate(table) for chunk in read_chunks(path, end, start))


def squeeze(pieces: Iterable[bytes], mark: bytes, after_mark: bool) -> Iterator[bytes]:
    """Cut each run of `mark` down to one."""
    for piece in pieces:
        while len(shorter := piece.replace(mark * 2, mark)) < len(piece):
            piece = shorter
        if after_mark:
            piece = piece.removeprefix(mark)
        after_mark = piece.endswith(mark) if piece else after_mark
        yield piece


def token_stream(path: Path, table: bytes, start: int) -> Iterator[bytes]:
    """The tokens from an offset on, each followed by one space."""
    return squeeze(itertools.chain(translated(path, table, start), [b" "]), b" ", after_mark=True)


def common_prefix(ones: Iterable[bytes], others: Iterable[bytes]) -> int | None:
    """How many bytes two streams share before they differ; None if they never do."""
    ones, others = filter(None, ones), filter(None, others)
    one = other = b""
    shared = 0
    while True:
        one, other = one or next(ones, b""), other or next(others, b"")
        size = min(len(one), len(other))
        if not size:
            return shared if one or other else None
        if one[:size] != other[:size]:
            return shared + first_difference(one[:size], other[:size])
        shared += size
        one, other = one[size:], other[size:]


def first_difference(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if one[low : middle + 1] == other[low : middle + 1] else (low, middle)
    return low


def are_identical(one: Path, other: Path) -> bool:
    return common_prefix(read_chunks(one), read_chunks(other)) is None


def count_before(stream: Iterable[bytes], size: int, mark: bytes) -> tuple[int, int]:
    """How many marks the first `size` bytes hold, and how many bytes follow the last of them."""
    count = since = 0
    for piece in stream:
        part = piece[:size]
        count += part.count(mark)
        since = len(part) - part.rindex(mark) - 1 if mark in part else since + len(part)
        size -= len(part)
        if not size:
            break
    return count, since


def token_offset(path: Path, index: int) -> int:
    """Where the token with this index starts; the file's size if there are not that many."""
    offset, in_token = 0, False
    for chunk in read_chunks(path):
        # A token starts wherever a space is followed by anything else.
        shape = (b"x" if in_token else b" ") + chunk.translate(_TO_SHAPE)
        starts = shape.count(b" x")
        if index < starts:
            return offset + next(itertools.islice(re.finditer(b" x", shape), index, None)).start()
        index -= starts
        offset, in_token = offset + len(chunk), shape.endswith(b"x")
    return offset


def line_offset(path: Path, index: int) -> int:
    """Where the line with this index starts; the file's size if there are not that many."""
    offset = 0
    for chunk in read_chunks(path):
        if index <= (count := chunk.count(b"\n")):
            return offset + len(chunk) - len(chunk.split(b"\n", index)[-1])
        index -= count
        offset += len(chunk)
    return offset


_TO_SHAPE = bytes(b" "[0] if byte in WHITESPACE else b"x"[0] for byte in range(256))
