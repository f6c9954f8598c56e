"""Excerpts as numbered lines of safe text, for the terminal and the page alike."""

from typing import NamedTuple

from pytest_veris.results.case import Excerpt
from pytest_veris.text import visible


class Piece(NamedTuple):
    text: str
    is_marked: bool = False
    """A marked piece without text is a place where something is missing."""


class Line(NamedTuple):
    number: int
    pieces: list[Piece]
    is_cut_before: bool = False
    is_cut_after: bool = False

    @property
    def is_marked(self) -> bool:
        return any(piece.is_marked for piece in self.pieces)


def lines_of(excerpt: Excerpt) -> list[Line]:
    data, lines, start = excerpt.data, [], 0
    goes_on = excerpt.offset + len(data) < excerpt.size
    for number, text in enumerate(data.split(b"\n"), excerpt.line):
        end = start + len(text)
        marks = [(left, right) for left, right in excerpt.marks if start <= left <= end]
        shown_end = (
            end - 1 if text.endswith(b"\r") and end < len(data) and all(right < end for _, right in marks) else end
        )
        pieces, position = [], start
        for left, right in marks:
            pieces += [Piece(visible(data[position:left])), Piece(visible(data[left:right]), True)]
            position = right
        pieces.append(Piece(visible(data[position:shown_end])))
        if text or marks or end < len(data):
            lines.append(Line(number, pieces, not start and excerpt.starts_mid_line, end == len(data) and goes_on))
        start = end + 1
    return lines


def side_by_side(answer: Excerpt, output: Excerpt) -> list[tuple[Line | None, Line | None]]:
    """Rows in which the two first differences stand level."""
    sides: list[list[Line | None]] = [[*lines_of(answer)], [*lines_of(output)]]
    firsts = [next((row for row, line in enumerate(side) if line and line.is_marked), 0) for side in sides]
    sides = [[None] * (max(firsts) - first) + side for side, first in zip(sides, firsts, strict=True)]
    height = max(map(len, sides))
    left, right = (side + [None] * (height - len(side)) for side in sides)
    return list(zip(left, right, strict=True))


def transcript_lines(transcript: tuple[tuple[str, bytes], ...]) -> list[tuple[str, str]]:
    """Each line with its speaker. A pipe may have carried it in parts, or several at once."""
    turns: list[tuple[str, bytes]] = []
    for speaker, said in transcript:
        if turns and turns[-1][0] == speaker:
            said = turns.pop()[1] + said
        turns.append((speaker, said))
    return [(speaker, visible(line)) for speaker, said in turns for line in said.splitlines()]
