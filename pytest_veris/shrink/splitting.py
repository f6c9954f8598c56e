"""Telling apart the t tests of one input."""

import time
from collections.abc import Sequence
from itertools import islice

from .document import Node, Repetition, render
from .inference import infer
from .layout import Lines, read

SECONDS = 3


def split_tests(text: bytes, samples: Sequence[bytes]) -> list[bytes]:
    """Each test's lines, if the input is a count and then so many parts that are alike. `samples` are other inputs."""
    inputs = [[line.split() for line in each.rstrip().splitlines()] for each in (text, *samples)]
    deadline = time.monotonic() + SECONDS
    lengths = _inferred_lengths(inputs, deadline) or _equal_lengths(inputs[0]) * (time.monotonic() < deadline)
    lines = iter(text.splitlines()[1:])
    return [b"".join(line + b"\n" for line in islice(lines, length)) for length in lengths]


def _inferred_lengths(inputs: Sequence[Lines], deadline: float) -> list[int]:
    layout = infer(inputs, True, deadline)
    document = layout and read(layout, inputs[0])
    if not document or len(document.children) != 2 or not isinstance(tests := document.children[1], Repetition):
        return []
    lengths = [render(Node((), [test], b"\n"), {}).count(b"\n") + 1 for test in tests.children]
    return lengths if [b"%d" % len(lengths)] == inputs[0][0] else []


def _equal_lengths(lines: Lines) -> list[int]:
    """Most often every test has as many lines as the others, and starts as they do."""
    count = int(lines[0][0])
    length, rest = divmod(len(lines) - 1, count)
    return [length] * count if length and not rest and len({*map(len, lines[1::length])}) == 1 else []
