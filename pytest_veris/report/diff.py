"""An answer and an output side by side.

A checker compares by position, so after a missing line or token it marks all that follows. Here the gap is found, and
what comes after it is marked anew.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from pytest_veris.results.case import Excerpt

from .lines import Line, Span, goes_on, lines_of

Pair = tuple[int | None, int | None]
TOKEN = re.compile(rb"\S+")
DECIMAL = re.compile(rb"-?\d+\.\d+")
LONGEST_GAP = 100
GUESSED = "A checker judged this. The marks show only where the output and the answer differ."


class Row(NamedTuple):
    """Beside a marked line, None is a line that is missing. Beside any other, it only fills the row."""

    expected: Line | None
    output: Line | None

    @property
    def differs(self) -> bool:
        return any(line and line.marks for line in self)


def look_alike(answer: Excerpt, output: Excerpt) -> bool:
    """Then one panel says it all."""
    return not output.marks and (answer.data == output.data or answer.data.split() == output.data.split())


def likeness(answer: Excerpt, output: Excerpt) -> str:
    if not (answer.is_whole and output.is_whole):
        return "The expected output starts the same."
    return "The expected output is the same" + ", but for whitespace" * (answer.data != output.data) + "."


def absence(side: int) -> str:
    """What stands in a row for a line that only the other side has."""
    return ("no such line", "missing line")[side]


def side_by_side(answer: Excerpt, output: Excerpt) -> list[Row]:
    ones, others = lines_of(answer), lines_of(output)
    left, right, are_marks_level = _first_rows(answer, output)
    above = [Row(*pair) for pair in zip_longest(ones[:left][::-1], others[:right][::-1])][::-1]
    ones, others, ends = ones[left:], others[right:], (not goes_on(answer), not goes_on(output))
    keys = [[tuple(map(_key, line.data.split())) for line in side] for side in (ones, others)]
    pairs = _aligned(keys[0], keys[1], ends)
    has_same_layout = answer.line + left == output.line + right and (len(ones) == len(others) or not all(ends))
    rows = []
    for i, j in pairs:
        row = Row(None if i is None else ones[i], None if j is None else others[j])
        if row.expected and row.output:
            if not are_marks_level or (has_same_layout and row.differs):
                anew, has_gap = _compared(row.expected, row.output, from_marks=are_marks_level)
                are_marks_level &= not has_gap
                row = row if are_marks_level else anew
        elif row.differs or (not are_marks_level and any(line and line.data.strip() for line in row)):
            row = Row(*(line and line._replace(marks=((0, len(line.data)),)) for line in row))
            are_marks_level = False
        rows.append(row)
    return above + rows


def near_difference(rows: list[Row], most: int) -> list[Row]:
    first = next((place for place, row in enumerate(rows) if row.differs), 0)
    start = max(0, min(first - most // 4, len(rows) - most))
    return rows[start : start + most]


def _first_rows(answer: Excerpt, output: Excerpt) -> tuple[int, int, bool]:
    """On each side, the line at which the difference begins; and whether the checker's marks stand level there."""
    if not answer.marks or not output.marks:
        return 0, 0, False
    before = [side.data[: side.marks[0][0]] for side in (answer, output)]
    left, right = (text.count(b"\n") for text in before)
    is_mid_line = [bool(text.rpartition(b"\n")[2].strip()) for text in before]
    # Where a line ends too soon, the checker has gone on to the next.
    lead = (answer.line + left) - (output.line + right)
    if lead == -1 and is_mid_line == [True, False] and right:
        return left, right - 1, False
    if lead == 1 and is_mid_line == [False, True] and left:
        return left - 1, right, False
    return left, right, True


def _compared(one: Line, other: Line, from_marks: bool) -> tuple[Row, bool]:
    """Two lines marked token by token, and whether either lacks a token."""
    tokens = [_tokens(line, from_marks) for line in (one, other)]
    keys = [[_key(found[0]) for found in side] for side in tokens]
    pairs = _aligned(keys[0], keys[1], (not one.is_cut_after, not other.is_cut_after))
    marks: tuple[list[Span], list[Span]] = [], []
    positions = [side[0].start() if side else len(line.data) for side, line in zip(tokens, (one, other), strict=True)]
    for pair in pairs:
        for side, index in enumerate(pair):
            span = (positions[side],) * 2 if index is None else tokens[side][index].span()
            positions[side] = span[1]
            if _differ(keys[0], keys[1], pair) and marks[side][-1:] != [span]:
                marks[side].append(span)
    row = Row(one._replace(marks=tuple(marks[0])), other._replace(marks=tuple(marks[1])))
    return row, any(None in pair for pair in pairs)


def _tokens(line: Line, from_marks: bool) -> list[re.Match[bytes]]:
    start = line.marks[0][0] if from_marks and line.marks else 0
    tokens = [found for found in TOKEN.finditer(line.data) if found.end() >= start]
    return tokens[:-1] if line.is_cut_after else tokens


def _key(token: bytes) -> bytes:
    """Equal for tokens that a lenient checker takes for the same."""
    return b"%.6g" % float(token) if DECIMAL.fullmatch(token) else token.lower()


def _aligned(ones: Sequence[object], others: Sequence[object], ends: tuple[bool, bool]) -> list[Pair]:
    """Pairs of places. `ends` says of each side whether it is known to end there."""

    def known(pairs: list[Pair]) -> list[Pair]:
        while pairs and any(index is None and not end for index, end in zip(pairs[-1], ends, strict=True)):
            pairs.pop()
        return pairs

    def cost(pairs: list[Pair]) -> int:
        return sum(_differ(ones, others, pair) for pair in pairs)

    level = known([*zip_longest(range(len(ones)), range(len(others)))])
    surplus = len(ones) - len(others)
    if all(ends) and not surplus:
        return level
    spare = (max(0, surplus), max(0, -surplus)) if all(ends) else (len(ones), len(others))
    swapped = [(i, j) for j, i in _with_gaps(others, ones, spare[1])]
    shifted = min(known(_with_gaps(ones, others, spare[0])), known(swapped), key=cost)
    # Without the ends, any two runs of YES and NO can be made to fit, so a shift has to explain far more.
    return shifted if cost(shifted) * (1 if all(ends) else 4) < cost(level) else level


def _with_gaps(longer: Sequence[object], shorter: Sequence[object], spare: int) -> list[Pair]:
    """In linear time, which difflib does not promise."""
    pairs: list[Pair] = []
    place = 0
    for index, key in enumerate(shorter):
        ahead = longer[place : place + 1 + min(spare, LONGEST_GAP)]
        gap = ahead.index(key) if key in ahead else 0
        pairs += [(skipped, None) for skipped in range(place, place + gap)]
        pairs.append((place + gap if ahead else None, index))
        place, spare = place + gap + 1, spare - gap
    return [*pairs, *((rest, None) for rest in range(place, len(longer)))]


def _differ(ones: Sequence[object], others: Sequence[object], pair: Pair) -> bool:
    return pair[0] is None or pair[1] is None or ones[pair[0]] != others[pair[1]]
