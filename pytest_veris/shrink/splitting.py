"""Telling apart the t tests of one input."""

import time
from collections.abc import Sequence

from .document import Node, Repetition, render
from .inference import infer
from .layout import read

SECONDS = 1


def split_tests(text: bytes, samples: Sequence[bytes]) -> list[bytes]:
    """Each test's lines, if the input is a count and then so many parts that are alike. `samples` are other inputs."""
    inputs = [[line.split() for line in each.rstrip().splitlines()] for each in (text, *samples)]
    # Other inputs rule out chance readings, but one of them may be malformed.
    for studied in (inputs, inputs[:1])[: 1 + bool(samples)]:
        layout = infer(studied, True, time.monotonic() + SECONDS)
        if layout and (document := read(layout, inputs[0])):
            tests = document.children[-1]
            if len(document.children) != 2 or not isinstance(tests, Repetition):
                return []
            lines, parts = iter(text.splitlines()[1:]), []
            for test in tests.children:
                count = render(Node((), [test], b"\n"), {}).count(b"\n") + 1
                parts.append(b"".join(next(lines) + b"\n" for _ in range(count)))
            return parts if [b"%d" % len(parts)] == inputs[0][0] else []
    return []
