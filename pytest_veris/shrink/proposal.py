"""What the passes have in common: they offer edits, coarse ones first, and never learn what became of them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from .document import Edits

Proposal = Callable[[], Edits]
"""Edits that are worked out only if they are needed."""

T = TypeVar("T")


def spans(things: Sequence[T], size: Callable[[T], int]) -> Iterator[tuple[T, range]]:
    """The halves of every thing, then the quarters of every thing, down to each three, two and one in a row."""
    for level in zip_longest(*(_lengths(size(thing)) for thing in things)):
        for thing, length in zip(things, level, strict=True):
            if length:
                for start in range(size(thing) - length, -length, -length if length > 3 else -1):
                    if start >= 0 or length > 3:
                        yield thing, range(max(start, 0), start + length)


def _lengths(size: int) -> list[int]:
    halves = [size >> shift for shift in range(1, size.bit_length() - 2)]
    return halves + [length for length in (3, 2, 1) if length <= size]
