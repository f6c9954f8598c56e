"""Changed copies of real files, to try validators and checkers with."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from pytest_veris.problem.cases import Case
from pytest_veris.text import quoted

PROBES, SMALL_BYTES, MOST_BYTES = 3, 1 << 14, 1 << 22
SHOWN_AROUND = 16
NUMBER = rb"(?<!\S)(?=[1-9][0-9]*\s)"
SPACE = rb"(?<=[0-9]) (?=\S)|(?<=\S) (?=[0-9])"
"""Beside a number, since between words it may be part of a free text."""
END = rb"(?<=\S)(?=\s*\Z)"


class Alteration(Struct, frozen=True):
    name: str
    pattern: bytes
    replacement: bytes
    place: slice | None = None
    """Which of the matches are replaced; None is the first."""
    unless: bytes | None = None
    """A real file that matches this shows that the format allows such a thing."""

    def apply(self, text: bytes) -> bytes | None:
        """None if it does not apply."""
        if self.unless and re.search(self.unless, text):
            return None
        pieces, done = [], 0
        for found in [*re.finditer(self.pattern, text)][self.place or slice(1)]:
            pieces += [text[done : found.start()], self.replacement]
            done = found.end()
        return copy if (copy := b"".join([*pieces, text[done:]])) != text else None


LAST, ALL = slice(-1, None), slice(None)
EMPTIED = Alteration("nothing at all", rb"(?s)\A.*\S.*", b"")
LOST = (
    Alteration("the last token cut off", rb"(?<=\S)\s+\S+(?=\s*\Z)", b""),
    Alteration("a word after the end", rb"(?<=\n)\Z", b"garbage\n"),
    Alteration("a number after the end", END, b" 7"),
)
"""No valid file is left after these, unless the format is free in length."""
RESPACED = (
    Alteration("no final newline", rb"(?<=\S)\n\Z", b""),
    Alteration("a space at the end of a line", END, b" ", unless=rb" \n"),
    Alteration("a blank line at the end", rb"(?<=\S\n)\Z", b"\n"),
    Alteration("Windows line ends", rb"\n", b"\r\n", ALL, unless=rb"\r"),
)
"""A validator should reject these, and a checker should not mind them."""
MISSPELT = (
    Alteration("a leading zero", NUMBER, b"0", unless=rb"(?<!\S)0[0-9]"),
    Alteration("a leading zero in the last number", NUMBER, b"0", LAST, unless=rb"(?<!\S)0[0-9]"),
    Alteration("a plus sign", NUMBER, b"+", unless=rb"\+"),
    Alteration("minus zero", rb"(?<!\S)(?=0\s)", b"-", unless=rb"-0\s"),
    Alteration("a double space", SPACE, b"  ", unless=rb"  "),
    Alteration("a double space in the last line", SPACE, b"  ", LAST, unless=rb"  "),
    Alteration("a space at the start", rb"\A(?=\S)", b" ", unless=rb"\n "),
)


def probes(cases: Iterable[Case], size: Callable[[Case], int]) -> list[Case]:
    """A few cases to damage, of different sizes: small ones, which are quick to run and to read."""
    by_size = {size(case): case for case in reversed([*cases])}
    sizes = sorted(each for each in by_size if 0 < each <= MOST_BYTES)
    sizes = [each for each in sizes if each <= SMALL_BYTES] or sizes[:1]
    return [by_size[each] for each in sizes[:: max(1, len(sizes) // (2 * PROBES))][:PROBES]]


def shown(original: bytes, copy: bytes) -> str:
    """The copy, around the place where it first differs."""
    place = next((at for at in range(len(copy)) if copy[at : at + 1] != original[at : at + 1]), len(copy))
    start, end = max(0, place - SHOWN_AROUND), place + SHOWN_AROUND
    return f'{"..." * (start > 0)}"{quoted(copy[start:end])}"{"..." * (end < len(copy))}'
