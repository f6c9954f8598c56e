"""Many small runs for one request, as a search makes them: a generator, and the programs that read what it printed."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Facts = dict[str, Any]

assert sys.platform == "linux"

LONGEST_TEXT = 256 << 10


def run_batch(run: Callable[[dict[str, Any]], Facts], request: dict[str, Any]) -> list[list[tuple[Facts, bytes]]]:
    """A round for each list of arguments, with the facts and the output of each program.

    A program that fails ends the batch. One that prints much, or leaves a file, ends it and is left out.
    """
    generator, folder = request["generator"], request["generator"]["folder"]
    files = [os.memfd_create("printed") for _ in range(2)]
    given, printed = (f"/proc/self/fd/{file}" for file in files)
    readers = [(command | {"stdin": given, "stdout": printed}, files[1]) for command in request["readers"]]
    rounds: list[list[tuple[Facts, bytes]]] = []
    try:
        for args in request["arguments"]:
            rounds.append([])
            first = generator | {"argv": generator["argv"] + args, "stdout": given}
            for command, file in [(first, files[0]), *readers]:
                facts, size = run(command), os.fstat(file).st_size
                if size > LONGEST_TEXT or os.listdir(folder):
                    return rounds
                rounds[-1].append((facts, os.pread(file, size, 0)))
                if facts["status"] or facts["stopped_by"]:
                    return rounds
        return rounds
    finally:
        for file in files:
            os.close(file)
