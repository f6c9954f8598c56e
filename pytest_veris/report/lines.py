"""Excerpts as numbered lines of safe text, for the terminal and the page alike."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pytest_veris.results.case import Evidence, Excerpt
from pytest_veris.text import quoted, size, visible

Span = tuple[int, int]
PLAIN = re.compile(rb"[ -~]*")


class Piece(NamedTuple):
    text: str
    is_marked: bool = False
    """A marked piece without text is a place where something is missing."""
    is_escape: bool = False
    """It stands for characters that cannot be shown, so it must not look like the same text typed out."""


class Line(NamedTuple):
    number: int
    data: bytes
    marks: tuple[Span, ...] = ()
    is_cut_before: bool = False
    is_cut_after: bool = False

    @property
    def is_marked_empty(self) -> bool:
        return bool(self.marks) and self.data in (b"", b"\n")

    @property
    def pieces(self) -> list[Piece]:
        pieces, position = [], 0
        for left, right in self.marks:
            pieces += [*pieces_of(self.data[position:left]), *pieces_of(self.data[left:right], is_marked=True)]
            position = right
        return [piece for piece in [*pieces, *pieces_of(self.data[position:])] if piece.text or piece.is_marked]


def pieces_of(data: bytes, is_marked: bool = False) -> Iterator[Piece]:
    if PLAIN.fullmatch(data):
        yield Piece(data.decode(), is_marked)
        return
    for is_printable, run in groupby(data.decode(errors="surrogateescape"), str.isprintable):
        yield Piece(quoted("".join(run)), is_marked, not is_printable)


def lines_of(excerpt: Excerpt) -> list[Line]:
    """A line keeps its ending only where that is marked."""
    data, lines, start = excerpt.data, [], 0
    marks_from = defaultdict(list)
    for left, right in excerpt.marks:
        line_start = data.rfind(b"\n", 0, left) + 1
        marks_from[line_start].append((left - line_start, right - line_start))
    for number, found in enumerate(re.findall(rb"[^\n]*\n|[^\n]+", data), excerpt.line):
        marks = tuple(marks_from.get(start, ()))
        has_ending = found.endswith(b"\n")
        length = max(len(found) - has_ending - found.endswith(b"\r\n"), marks[-1][1] if marks else 0)
        is_cut_before = not start and excerpt.starts_mid_line
        lines.append(Line(number, found[:length], marks, is_cut_before, not has_ending and goes_on(excerpt)))
        start += len(found)
    return lines


def goes_on(excerpt: Excerpt) -> bool:
    return excerpt.offset + len(excerpt.data) < excerpt.size


def extent(excerpt: Excerpt, first: int, last: int) -> str:
    """What is shown of a file that is not shown whole, given the numbers of the first line and the last."""
    if first == 1 and not excerpt.offset:
        return f"the start of {size(excerpt.size)}"
    return f"{f'lines {first:,} to {last:,}' if last > first else f'part of line {first:,}'} of {size(excerpt.size)}"


def kept_part(evidence: Evidence, part: str) -> tuple[str, Excerpt | None]:
    """The path of the whole file, if there is one, and the excerpt."""
    return {
        "input": (evidence.input_path, evidence.input),
        "expected": (evidence.answer_path, evidence.answer),
        "output": (evidence.output_path, evidence.output),
        "stderr": (evidence.stderr_path, Excerpt(evidence.stderr, len(evidence.stderr))),
    }[part]


def is_kept(evidence: Evidence, part: str) -> bool:
    """Whether `veris show` can print all of it."""
    path, excerpt = kept_part(evidence, part)
    return bool(path or (excerpt and excerpt.is_whole))


def transcript_lines(transcript: tuple[tuple[str, bytes], ...]) -> list[tuple[str, str]]:
    """Each line with its speaker. A pipe may have carried it in parts, or several at once."""
    turns = groupby(transcript, key=lambda message: message[0])
    return [(speaker, visible(line)) for speaker, run in turns for line in b"".join(x for _, x in run).splitlines()]
