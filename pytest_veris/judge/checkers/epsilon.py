"""The epsilon checker: tokens, with a tolerance on numbers."""

import hashlib
import math
import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

from ..cleaning import read_chunks
from .streams import TOKEN
from .tokens import TokenChecker

NUMBER = re.compile(rb"[+-]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
LONGEST_NUMBER = 1 << 20
"""A longer token compares as text, so that it need not be held in memory. No chunk is this long."""
WORTH_NUMPY = 1 << 18
"""Bytes of answer from which arrays repay the import of NumPy."""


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

    def first_wrong_token(self, answer: Path, output: Path) -> int | None:
        find_wrong = self._find_wrong_in_bulk if answer.stat().st_size >= WORTH_NUMPY else self._find_wrong
        answers, outputs = (filter(None, _batches(path, self.ignore_case)) for path in (answer, output))
        expected: list[bytes] = []
        actual: list[bytes] = []
        passed = 0
        while True:
            expected, actual = expected or next(answers, []), actual or next(outputs, [])
            size = min(len(expected), len(actual))
            if not size:
                return passed if expected or actual else None
            if (index := find_wrong(expected[:size], actual[:size])) is not None:
                return passed + index
            passed += size
            del expected[:size], actual[:size]

    def _find_wrong(self, expected: list[bytes], actual: list[bytes]) -> int | None:
        return next((index for index, ok in enumerate(map(self.matches, expected, actual)) if not ok), None)

    def _find_wrong_in_bulk(self, expected: list[bytes], actual: list[bytes]) -> int | None:
        """It only ever accepts. A batch that it cannot accept goes to `_find_wrong`."""
        if expected == actual:
            return None
        import numpy
        from fastnumbers import try_array

        wanted, got = (try_array(tokens, on_fail=math.nan, inf=math.nan) for tokens in (expected, actual))
        with numpy.errstate(all="ignore"):
            error = wanted - got
            is_close = (abs(error) <= self.absolute) | ((wanted != 0) & (abs(error / wanted) <= self.relative))
        rest = (~(is_close & numpy.isfinite(wanted) & numpy.isfinite(got))).tobytes()
        if 1 not in rest or list(compress(expected, rest)) == list(compress(actual, rest)):
            return None
        return self._find_wrong(expected, actual)


def number(token: bytes) -> float | None:
    return value if NUMBER.fullmatch(token) and math.isfinite(value := float(token)) else None


def _batches(path: Path, ignore_case: bool) -> Iterator[list[bytes]]:
    unfinished = _Unfinished()
    for chunk in read_chunks(path):
        tokens = (chunk.lower() if ignore_case else chunk).split()
        if unfinished and TOKEN.match(chunk, 0, 1):
            unfinished.add(tokens.pop(0))
            if not tokens and not chunk[-1:].isspace():
                continue
        if unfinished:
            tokens.insert(0, unfinished.take())
        if not chunk[-1:].isspace():
            unfinished.add(tokens.pop())
        yield tokens
    if unfinished:
        yield [unfinished.take()]


class _Unfinished:
    """A token that goes on in the next chunk. Past LONGEST_NUMBER, its hash stands in for it."""

    def __init__(self) -> None:
        self._start = b""
        self._hash = hashlib.sha256()

    def __bool__(self) -> bool:
        return bool(self._start)

    def add(self, part: bytes) -> None:
        self._hash.update(part)
        if len(self._start) <= LONGEST_NUMBER:
            self._start += part

    def take(self) -> bytes:
        token = self._start if len(self._start) <= LONGEST_NUMBER else b"long " + self._hash.hexdigest().encode()
        self._start, self._hash = b"", hashlib.sha256()
        return token
