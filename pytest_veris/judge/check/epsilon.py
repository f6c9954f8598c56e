"""The epsilon checker: tokens, with a tolerance on numbers."""

import hashlib
import math
import operator
import threading
from collections.abc import Iterator
from itertools import compress, repeat
from pathlib import Path

from pytest_veris.files.cleaning import read_chunks

from .differences import Place
from .numbers import doubles, number
from .streams import WHITESPACE
from .tokens import TokenChecker

LONGEST_NUMBER = 1 << 20
"""A longer token compares as text, so that it need not be held in memory. No chunk is this long."""
SLICE = 128
ONE_AT_A_TIME = threading.Lock()
"""Large comparisons hold the GIL anyway. Taking turns, the first ends sooner, and its core starts the next case."""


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
        answers, outputs = (_Tokens(_blocks(path, self.ignore_case)) for path in (answer, output))
        passed = 0
        with ONE_AT_A_TIME:
            while size := min(answers.available(), outputs.available()):
                if not self._are_close(answers.doubles(size), outputs.doubles(size)):
                    index = self._find_wrong(answers.tokens(size), outputs.tokens(size))
                    if index is not None:
                        return Place(0, passed + index)
                passed += size
                answers.used += size
                outputs.used += size
            return Place(0, passed) if answers.available() or outputs.available() else None

    def _find_wrong(self, expected: list[bytes], actual: list[bytes]) -> int | None:
        differs = bytes(map(operator.ne, expected, actual))  # the words among the numbers are equal, if all is well
        if self._are_close(*(doubles(b" ".join(compress(tokens, differs))) for tokens in (expected, actual))):
            return None
        return next((index for index, ok in enumerate(map(self.matches, expected, actual)) if not ok), None)

    def _are_close(self, expected: list[float] | None, actual: list[float] | None) -> bool:
        """`matches`, over whole lists. Its yes is final; its no is not."""
        if expected is None or actual is None:
            return False
        # No pair is farther apart than the lists are. The factor leaves room for rounding.
        slices = (slice(start, start + SLICE) for start in range(0, len(expected), SLICE))
        if all(math.dist(expected[part], actual[part]) < 0.99 * self.absolute for part in slices):
            return True
        errors = list(map(abs, map(operator.sub, expected, actual)))
        is_far = bytes(map(operator.gt, errors, repeat(self.absolute)))
        ratios = map(operator.truediv, compress(errors, is_far), compress(expected, is_far))
        try:
            return max(map(abs, ratios), default=0) <= self.relative
        except ZeroDivisionError:
            return False


class _Tokens:
    """A file's tokens, a block at a time. They are split apart only if the block's numbers do not settle it."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._text, self._count, self.used = b"", 0, 0
        self._doubles: list[float] | None = None
        self._split: list[bytes] = []

    def available(self) -> int:
        """How many of this block's are unused; 0 at the end of the file."""
        while self.used == self._count and (text := next(self._blocks, None)) is not None:
            self._text, self._doubles, self.used = text, doubles(text), 0
            self._split = text.split() if self._doubles is None else []
            self._count = len(self._doubles or self._split)
        return self._count - self.used

    def doubles(self, size: int) -> list[float] | None:
        return self._doubles and self._doubles[self.used : self.used + size]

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
