"""Files as streams of chunks, normalised so that "equal" is a plain comparison of bytes."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_veris.files.cleaning import read_chunks

WHITESPACE = b" \t\n\v\f\r"
TO_SPACES = bytes.maketrans(WHITESPACE, b" " * len(WHITESPACE))
TO_SPACES_AND_LOWER = TO_SPACES.lower()
TO_SHAPE = bytes(b" "[0] if byte in WHITESPACE else b"x"[0] for byte in range(256))
LOOK_BACK = 4096
TOKEN = re.compile(rb"\S+")


def translated(path: Path, table: bytes, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    return (chunk.translate(table) for chunk in read_chunks(path, end, start))


def squeeze(pieces: Iterable[bytes], after_space: bool) -> Iterator[bytes]:
    """Cut each run of spaces down to one. The pieces hold no other whitespace."""
    for piece in pieces:
        if b"  " in piece:
            piece = b" ".join((b"<%b>" % piece).split())[1:-1]  # the brackets keep a space at either end
        if after_space:
            piece = piece.removeprefix(b" ")
        after_space = piece.endswith(b" ") if piece else after_space
        yield piece


def token_stream(path: Path, table: bytes, start: int) -> Iterator[bytes]:
    """The tokens from an offset on, each followed by one space."""
    return squeeze(itertools.chain(translated(path, table, start), [b" "]), after_space=True)


def common_prefix(ones: Iterable[bytes], others: Iterable[bytes], table: bytes | None = None) -> int | None:
    """How many bytes two streams share before they differ, once translated by `table`; None if they never do."""
    ones, others = filter(None, ones), filter(None, others)
    one = other = b""
    shared = 0
    while True:
        one, other = one or next(ones, b""), other or next(others, b"")
        size = min(len(one), len(other))
        if not size:
            return shared if one or other else None
        # Translating costs most, so it is done only as far as it takes to make them equal.
        left, right = one[:size], other[:size]
        if left != right and (left := left.translate(table)) != right and left != (right := right.translate(table)):
            return shared + first_difference(left, right)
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


def token_start(path: Path, offset: int) -> int:
    """The offset just past the last whitespace before this one."""
    with open(path, "rb") as file:
        while offset:
            size = min(offset, LOOK_BACK)
            offset = file.seek(offset - size)
            if past := file.read(size).translate(TO_SPACES).rfind(b" ") + 1:
                return offset + past
    return 0


def token_offset(path: Path, start: int, skipped: int) -> int:
    """Where the token starts that follows `skipped` others from `start` on; the file's size if there is none."""
    for shape in _shapes(path, start):
        if skipped < (count := shape.count(b" x")):
            return start + next(itertools.islice(re.finditer(b" x", shape), skipped, None)).start()
        skipped -= count
        start += len(shape) - 1
    return start


def count_tokens(path: Path, end: int) -> int:
    return sum(shape.count(b" x") for shape in _shapes(path, 0, end))


def _shapes(path: Path, start: int, end: int | None = None) -> Iterator[bytes]:
    """Chunks in which " x" marks the start of a token. Each repeats the last byte of the one before."""
    shape = b" "
    for piece in translated(path, TO_SHAPE, start, end):
        yield (shape := shape[-1:] + piece)


def line_offset(path: Path, index: int) -> int:
    """Where the line with this index starts; the file's size if there are not that many."""
    offset = 0
    for chunk in read_chunks(path):
        if index <= (count := chunk.count(b"\n")):
            return offset + len(chunk) - len(chunk.split(b"\n", index)[-1])
        index -= count
        offset += len(chunk)
    return offset
