"""The mistakes that contestants make, whatever the language, and a source with one of them."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Literal

from msgspec import Struct

Form = Literal["expression", "statement", "fixed"]
"""What is fixed, such as a type or an array's size, cannot be switched while the program runs."""
SHOWN = 160


class Mistake(StrEnum):
    COMPARISON = "a wrong comparison"
    OFF_BY_ONE = "an off-by-one"
    SPECIAL_CASE = "a missing special case"
    CONDITION = "a missing condition"
    MODULUS = "a missing modulus"
    RESET = "state that is not reset"
    STEP = "a missing step"
    NARROW = "a narrower type"
    SHORT = "a short array or a low bound"
    INFINITY = "a small infinity"
    TOLERANCE = "a wrong tolerance"
    OPERATION = "a wrong operation"
    VARIABLE = "a wrong variable"
    OVERFLOW = "an overflow"
    PRECISION = "too little precision"
    EARLY = "a loop that ends early"


COMPARISONS = {"<": ["<="], "<=": ["<", "=="], ">": [">="], ">=": [">", "=="], "==": ["<=", ">="], "!=": ["<", ">"]}
OPERATIONS = {"+": "-", "-": "+"}
NEAR_NAMES = {
    "lower_bound": "upper_bound",
    "upper_bound": "lower_bound",
    "bisect_left": "bisect_right",
    "bisect_right": "bisect_left",
    "bisect": "bisect_left",
    "stable_sort": "sort",
    "ceil": "floor",
    "floor": "ceil",
    "round": "floor",
    "min": "max",
    "max": "min",
}
NEEDLESS_CALLS = {"min", "max", "abs", "fabs", "llabs", "round", "sorted", "reversed", "set"}
"""One of the arguments often does as well."""
FEW = (3, 10, 100)
"""How many candidates a contestant who is short of time may try."""
DECIMALS = re.compile(rb"(?<=[%:]\.)\d\d?(?=[lL]?f)|(?<=precision\()\d\d?(?=\))")
TOO_FEW_DECIMALS = (2, 3, 4, 6)
RESETS = {"clear", "memset", "fill", "assign"}


class Mutation(Struct, frozen=True):
    """`text` takes the place of the source's bytes from `start` to `end`."""

    start: int
    end: int
    text: bytes
    mistake: Mistake
    form: Form = "expression"
    in_schema: bytes = b""
    """What stands for the text there, if the text would change the expression's type."""

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.text + source[self.end :]

    def overlaps(self, other: "Mutation") -> bool:
        return self.start < other.end and other.start < self.end

    def lines(self, source: bytes) -> tuple[int, str, str]:
        """The number of the first line that differs, and the lines that differ, before and after."""
        old, new = source[self.start : self.end], self.text
        head = len(os.path.commonprefix([old, new]))  # noqa: RUF071
        tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
        first = max(source.rfind(b"\n", 0, self.start + head) + 1, self.start + head - SHOWN // 2)
        rest = len(b"".join(source[self.end - tail :].partition(b"\n")[1:]))
        before, after = (_one_line(text[first : len(text) - rest]) for text in (source, self.applied(source)))
        return source.count(b"\n", 0, first) + 1, before, after


def other_numbers(value: float) -> Iterator[tuple[float, Mistake]]:
    if 0 < value < 1e-4:
        yield from ((other, Mistake.TOLERANCE) for other in (0.0, 1e-3))
    elif abs(value) >= 1e8:
        smaller = 10**9 if abs(value) > 1e10 else 10**6
        yield type(value)(smaller if value > 0 else -smaller), Mistake.INFINITY
    elif value >= 100 and value == int(value):
        rounded = int(float(f"{value:.1e}"))  # 100005 has room to spare, and 100000 has none
        for other in (rounded if rounded < value else value - 1, value // 2):
            yield type(value)(other), Mistake.SHORT
    elif value == int(value):
        yield from ((other, Mistake.OFF_BY_ONE) for other in (value + 1, value - 1) if value or other > 0)


def fewer_decimals(text: bytes) -> Iterator[bytes]:
    """For a format, or a call that sets a stream's precision."""
    most = max(map(int, DECIMALS.findall(text)), default=0)
    return (DECIMALS.sub(b"%d" % count, text) for count in TOO_FEW_DECIMALS if count < most)


def _one_line(text: bytes) -> str:
    line = " ".join(text.decode(errors="replace").split())
    return line if len(line) <= SHOWN else f"{line[:SHOWN]}..."
