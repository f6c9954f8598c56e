"""Bounded parts of files: the start, or the surroundings of a place."""

import os
from pathlib import Path

from pytest_veris.files.cleaning import read_chunks
from pytest_veris.results.case import Excerpt

START_BYTES = 1000
BYTES_BEFORE, BYTES_AFTER = 300, 700
LINES_BEFORE, LINES_AFTER = 3, 6


def start_of(path: Path) -> Excerpt:
    with open(path, "rb", buffering=0) as file:
        data = file.read(START_BYTES)
        return Excerpt(data, len(data) if len(data) < START_BYTES else os.fstat(file.fileno()).st_size)


def around(path: Path, offset: int) -> Excerpt:
    with open(path, "rb") as file:
        start = file.seek(max(0, offset - BYTES_BEFORE))
        lines_before = file.read(offset - start).split(b"\n")
        lines_after = file.read(BYTES_AFTER).split(b"\n")
        size = os.fstat(file.fileno()).st_size
    if start and len(lines_before) > 1:
        del lines_before[0]  # it is only the end of a line
    before = b"\n".join(lines_before[-LINES_BEFORE - 1 :])
    after = b"\n".join(lines_after[: LINES_AFTER + 1]) + b"\n" * (len(lines_after) > LINES_AFTER + 1)
    line = 1 + sum(chunk.count(b"\n") for chunk in read_chunks(path, offset - len(before)))
    return Excerpt(before + after, size, offset - len(before), line, bool(start) and len(before) == offset - start)
