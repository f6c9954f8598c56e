"""What goes into a build, and what comes out."""

import functools
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from pytest_veris.judge.run import MIB, Limits
from pytest_veris.results.case import Build

from .languages import Language, fill

SUPPORT = Path(__file__).parents[1] / "support"
RUNTIME_MIB = 56
BINARY = "program.exe" if sys.platform == "win32" else "program"


class Source(Struct, frozen=True, kw_only=True):
    path: Path
    """A file or a folder. A folder with a `build` or `run` script is in the language `executable`."""
    language: Language
    flags: tuple[str, ...] = ()
    """After the language's own flags."""
    overlay: Mapping[str, Path] = {}
    """Further files, by their names in the build, such as a grader. They win a clash of names."""
    entry: str = ""
    """The main file or class, where it cannot be found or should not be."""
    substitutions: Mapping[str, str] = {}
    """Text to replace in every file."""
    debug: bool = False
    time_limit: float = 60.0
    is_untrusted: bool = False
    """It is built and run in the sandbox, if there is one."""


class Program:
    """A source, and the result of building it. It can be run only if `build.ok`."""

    def __init__(self, source: Source, build: Build, folder: Path, values: Mapping[str, str | list[str]]) -> None:
        self.source = source
        self.language = source.language
        self.build = build
        self.folder = folder
        self._values = values
        self.environment = {name: value.format_map(values) for name, value in self.language.environment.items()}
        self._argv = functools.cache(self._fill)

    @property
    def main(self) -> str:
        return str(self._values["main"])

    def argv(self, limits: Limits) -> list[str]:
        return list(self._argv(limits.memory))

    def shorten(self, printed: bytes) -> bytes:
        """Its messages, with LF for CRLF, and without the cache's path before its files' names."""
        return printed and printed.replace(os.fsencode(f"{self.folder}{os.sep}"), b"").replace(b"\r\n", b"\n")

    def _fill(self, memory: int) -> list[str]:
        stack = min(memory, 1024 * MIB)  # the most that a JVM takes
        sizes = {
            "memory_mib": str(memory // MIB),
            # With a heap as large as the limit, garbage alone could take a program past it.
            "heap_mib": str(max(16, memory // MIB // 2, memory // MIB - RUNTIME_MIB)),
            "stack_mib": str(max(1, stack // MIB)),
            "stack_kib": str(stack * 9 // 10 // 1024),  # a runtime needs some of the stack for itself
        }
        language = self.language
        run_flags = shlex.split(f"{language.run_flags} {language.debug_run_flags if self.source.debug else ''}")
        return fill(language.run, {**self._values, **sizes, "run_flags": run_flags})
