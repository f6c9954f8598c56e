"""The epsilon checker: tokens, with a tolerance on numbers."""

import hashlib
import operator
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import compress
from pathlib import Path

from ..cleaning import read_chunks
from .differences import Place
from .numbers import doubles, number
from .streams import WHITESPACE
from .tokens import TokenChecker

LONGEST_NUMBER = 1 << 20
"""A longer token compares as text, so that it need not be held in memory. No chunk is this long."""
WORTH_NUMPY = 1 << 18
"""Bytes of answer from which arrays repay the import of NumPy."""
ONE_AT_A_TIME = threading.Lock()
"""Large comparisons hold the GIL anyway. Taking turns, the first ends sooner, and its core starts the next case."""
DOUBLE = 8


class EpsilonChecker(TokenChecker, frozen=True, kw_only=True):
    absolute: float = 1e-6
    relative: float = 1e-6

    def matches(self, expected: bytes, actual: bytes) -> bool:
        if super().matches(expected, actual):
            return True
        wanted, got = number(expected), number(actual)
        if wanted is None or got is None:
            return False
        return abs(wanted - got) <= self.absolute or (wanted != 0 and abs((wanted - got) / wanted) <= self.relative)

    def first_wrong_token(self, answer: Path, output: Path) -> Place | None:
        in_bulk = answer.stat().st_size >= WORTH_NUMPY
        with ONE_AT_A_TIME if in_bulk else nullcontext():
            index = self._compare(answer, output, in_bulk)
        return None if index is None else Place(0, index)

    def _compare(self, answer: Path, output: Path, in_bulk: bool) -> int | None:
        answers, outputs = (_Tokens(_blocks(path, self.ignore_case), in_bulk) for path in (answer, output))
        passed = 0
        while size := min(answers.available(), outputs.available()):
            if not self._are_close(answers.doubles(size), outputs.doubles(size)):
                index = self._find_wrong(answers.tokens(size), outputs.tokens(size), in_bulk)
                if index is not None:
                    return passed + index
            passed += size
            answers.used += size
            outputs.used += size
        return passed if answers.available() or outputs.available() else None

    def _find_wrong(self, expected: list[bytes], actual: list[bytes], in_bulk: bool) -> int | None:
        if in_bulk:  # the words among the numbers are equal, if all is well
            differs = bytes(map(operator.ne, expected, actual))
            if self._are_close(*(doubles(b" ".join(compress(tokens, differs))) for tokens in (expected, actual))):
                return None
        return next((index for index, ok in enumerate(map(self.matches, expected, actual)) if not ok), None)

    def _are_close(self, expected: bytes | None, actual: bytes | None) -> bool:
        """`matches`, over arrays. Its yes is final; its no is not."""
        if expected is None or actual is None:
            return False
        import numpy

        wanted, got = numpy.frombuffer(expected), numpy.frombuffer(actual)
        with numpy.errstate(all="ignore"):  # an infinity, or a division by 0, gives a no
            error = wanted - got
            return bool(((abs(error) <= self.absolute) | (abs(error / wanted) <= self.relative)).all())


class _Tokens:
    """A file's tokens, a block at a time. They are split apart only if the block's numbers do not settle it."""

    def __init__(self, blocks: Iterator[bytes], in_bulk: bool) -> None:
        self._blocks, self._in_bulk = blocks, in_bulk
        self._text, self._count, self.used = b"", 0, 0
        self._doubles: bytes | None = None
        self._split: list[bytes] = []

    def available(self) -> int:
        """How many of this block's are unused; 0 at the end of the file."""
        while self.used == self._count and (text := next(self._blocks, None)) is not None:
            self._text, self._doubles, self.used = text, doubles(text) if self._in_bulk else None, 0
            self._split = text.split() if self._doubles is None else []
            self._count = len(self._split) if self._doubles is None else len(self._doubles) // DOUBLE
        return self._count - self.used

    def doubles(self, size: int) -> bytes | None:
        return self._doubles and self._doubles[self.used * DOUBLE : (self.used + size) * DOUBLE]

    def tokens(self, size: int) -> list[bytes]:
        self._split = self._split or self._text.split()
        return self._split[self.used : self.used + size]


def _blocks(path: Path, ignore_case: bool) -> Iterator[bytes]:
    """The file in pieces that end between tokens."""
    unfinished = _Unfinished()
    for chunk in read_chunks(path):
        chunk = chunk.lower() if ignore_case else chunk
        if end := max(map(chunk.rfind, WHITESPACE)) + 1:
            start = min(place for place in map(chunk.find, WHITESPACE) if place >= 0)
            unfinished.add(chunk[:start])
            yield unfinished.take() + chunk[start:end]
        unfinished.add(chunk[end:])
    yield unfinished.take()


class _Unfinished:
    """A token that goes on in the next chunk. Past LONGEST_NUMBER, its start and its hash stand in for it."""

    def __init__(self) -> None:
        self._start, self._hash = b"", hashlib.sha256()

    def add(self, part: bytes) -> None:
        self._hash.update(part)
        self._start += part[: LONGEST_NUMBER + 1 - len(self._start)]

    def take(self) -> bytes:
        start, whole = self._start, self._hash
        self._start, self._hash = b"", hashlib.sha256()
        return start if len(start) <= LONGEST_NUMBER else b"%b#%b" % (start, whole.hexdigest().encode())
