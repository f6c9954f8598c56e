"""What to run, and what happened."""

import os
from typing import Literal

from msgspec import Struct

MIB = 1 << 20

StrPath = str | os.PathLike[str]
Recording = Literal["whole", "short", "none"]
"""Of a dialogue. With the last two, one that turns out too long for that choice is stopped by its "length"."""


class Limits(Struct, frozen=True, kw_only=True):
    """Seconds and bytes."""

    time: float = 60.0
    """CPU time, and also CPU time plus idleness. Waiting for a core does not count."""
    counts_threads: bool = True
    """If false, threads that work at the same time are charged once, as by a clock."""
    margin: float = 1.0
    """A run is stopped at `time` times this."""
    wall: float = 0.0
    """By the clock on the wall, however busy the machine; 0 for no limit."""
    memory: int = 2048 * MIB
    stack: int = 0
    """0 lets the stack grow to `memory`."""
    output: int = 64 * MIB
    """Standard output. Any one file may be as large as this, or as `disk`."""
    counts_stderr: bool = False
    """Standard error counts towards `output`."""
    disk: int = 0
    """All the files in the working folder together; 0 for no limit."""
    ticks: int = 1
    """It is held against these limits once in so many of the supervisor's ticks."""


class Command(Struct, frozen=True, kw_only=True):
    argv: list[str]
    folder: StrPath
    limits: Limits = Limits()
    stdin: StrPath | None = None
    """The program gets its content, and no way to change it."""
    stdout: StrPath | None = None
    printing: Literal["direct", "guarded", "piped"] = "direct"
    """On Linux, to open /dev/stdout again empties a file. That stops a guarded run, and does a piped one no harm."""
    merge_stderr: bool = False
    environment: dict[str, str] = {}
    """Added to the judge's own environment."""
    copies: dict[str, dict[str, str]] = {}
    """Folders that exist for this run only, each with the paths of its files and what they are copies of."""
    launcher: str = ""
    """Starts the program, so that its peak memory is its own."""
    is_confined: bool = False
    """`argv` starts the sandbox, which may change user, and reports a signal as a shell does."""
    keeper: tuple[list[str], list[str]] | None = None
    """A quicker way to the same: the words that start a sandbox which lasts, and those of the command in it."""


class Run(Struct, frozen=True):
    status: int
    """The exit code, or minus the signal's number."""
    cpu: float
    idle: float
    wall: float
    memory: int
    printed: int
    """Bytes that count towards the output limit."""
    stderr: bytes
    """Its start and its end, if it was long."""
    stopped_by: Literal["", "time", "wall", "memory", "output", "interactor", "reopening", "length"]

    @property
    def elapsed(self) -> float:
        """What the time limit applies to: CPU time, or more if the program slept or blocked."""
        return max(self.cpu, min(self.wall, self.cpu + self.idle))

    def charged(self, limits: Limits) -> float:
        return self.elapsed if limits.counts_threads else min(self.wall, self.cpu + self.idle)

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.stopped_by


class Dialogue(Struct, frozen=True):
    solution: Run
    interactor: Run
    interactor_first: bool
    """The interactor ended without having seen the end of the solution's output."""
    transcript: list[tuple[str, bytes]]
    """Who spoke ("solution", "interactor", or "gap" for an omission), and what was said."""
