"""Bounded parts of files: a small one whole, and of a large one the start, or the surroundings of a place."""

import os
import re
from itertools import islice, zip_longest
from pathlib import Path

from pytest_veris.files.cleaning import read_chunks
from pytest_veris.results.case import Excerpt
from pytest_veris.text import character_start

WHOLE_BYTES, START_BYTES = 4000, 1000
WHOLE_TOKENS = 500
"""Around a difference each token is compared, and may be marked, which would slow a run with many failures."""
BYTES_BEFORE, BYTES_AFTER = 300, 700
LINES_AFTER = 30
LINE = re.compile(rb"(?=.)([^\n]*)\n?", re.DOTALL)


def start_of(path: Path) -> Excerpt:
    with open(path, "rb", buffering=0) as file:
        data = file.read(WHOLE_BYTES + 1)
        return of_bytes(data, len(data) if len(data) <= WHOLE_BYTES else os.fstat(file.fileno()).st_size)


def of_bytes(data: bytes, size: int = 0) -> Excerpt:
    """`size` is that of the whole, if `data` is only its start."""
    return Excerpt(data if len(data) <= WHOLE_BYTES else data[: character_start(data, START_BYTES)], size or len(data))


def around(path: Path, offset: int) -> Excerpt:
    with open(path, "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) <= WHOLE_BYTES and len(
            (data := file.read()).split()
        ) <= WHOLE_TOKENS:
            return Excerpt(data, size)
        base = file.seek(max(0, offset - BYTES_BEFORE - 4))
        data = file.read(offset - base + BYTES_AFTER + 1)
    start, end = _window(data, offset - base)
    line = 1 + sum(chunk.count(b"\n") for chunk in read_chunks(path, base + start))
    return Excerpt(data[start:end], size, base + start, line, data[start - 1 : start] not in (b"", b"\n"))


def at_difference(answer: bytes, output: bytes, whole: int = WHOLE_BYTES) -> tuple[Excerpt, Excerpt]:
    """Of two texts that have to be equal. The first character that differs is marked, and each later line that does."""
    place = next((i for i, pair in enumerate(zip_longest(answer, output)) if pair[0] != pair[1]), len(answer))
    place = min(character_start(answer, place), character_start(output, place))

    def marked(data: bytes, other: bytes) -> Excerpt:
        start, end = (0, len(data)) if len(data) <= whole else _window(data, place)
        width = len(data[place : place + 4].decode(errors="surrogateescape")[:1].encode(errors="surrogateescape"))
        lines, others = LINE.finditer(data, place, end), LINE.finditer(other, place)
        pairs = ((found, next(others, None)) for found in lines)
        later = [one.span(1) for one, two in islice(pairs, 1, None) if not two or not two[0].startswith(one[0])]
        marks = tuple((left - start, right - start) for left, right in [(place, place + width), *later])
        line, is_mid_line = 1 + data.count(b"\n", 0, start), data[start - 1 : start] not in (b"", b"\n")
        return Excerpt(data[start:end], len(data), start, line, is_mid_line, marks)

    return marked(answer, output), marked(output, answer)


def _window(data: bytes, place: int) -> tuple[int, int]:
    """It starts with a whole line if one starts in reach, and it splits no character."""
    start = character_start(data, max(0, place - BYTES_BEFORE))
    start = start and (data.find(b"\n", start, place) + 1 or start)
    *lines, rest = data[place : character_start(data, place + BYTES_AFTER)].split(b"\n", LINES_AFTER)
    return start, place + sum(len(line) + 1 for line in lines) + len(rest) * (len(lines) < LINES_AFTER)
