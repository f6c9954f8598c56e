"""What goes into a build, and what comes out."""

import functools
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from pytest_veris.errors import JudgeError
from pytest_veris.files.cache import DRAFT_PREFIX
from pytest_veris.files.saving import save
from pytest_veris.judge.run import MIB, Limits
from pytest_veris.results.case import Build

from .dependencies import stamp
from .instances import Instances
from .languages import Language, fill

SUPPORT = Path(__file__).parents[1] / "support"
RUNTIME_MIB = 56
BINARY = "program.exe" if sys.platform == "win32" else "program"
EMPTY_LEVEL = "_"
"""The name of each folder above those that hold a build's files. It is short, for Windows' limit on paths."""

Values = dict[str, str | list[str]]


class Source(Struct, frozen=True, kw_only=True):
    path: Path
    """A file or a folder. A folder with a `build` or `run` script is in the language `executable`."""
    language: Language
    flags: tuple[str, ...] = ()
    """After the language's own flags."""
    overlay: Mapping[str, Path] = {}
    """Further files, by their names in the build, such as a grader. They win a clash of names."""
    included: Mapping[str, Path] = {}
    """The same, from a package. A driver among them is known by its name alone."""
    entry: str = ""
    """The main file or class, where it cannot be found or should not be."""
    substitutions: Mapping[str, str] = {}
    """Text to replace in every file."""
    debug: bool = False
    time_limit: float = 60.0
    is_untrusted: bool = False
    """It is built and run in the sandbox, if there is one."""
    stands_alone: bool = False
    """If it is one file, its neighbours are other programs, and not its modules."""
    brings_files: bool = False
    """It finds those of its files that are not code in its working folder."""


class Layout(Struct, frozen=True, kw_only=True):
    """Where the parts of a build are. Names are absolute, or relative to `home`."""

    home: str = "."
    """The folder that stands for the source's own, within the build's."""
    main: str
    sources: list[str] = []
    main_class: str = ""
    search: dict[str, list[str]] = {}
    """The entries of the language's search variables."""
    live: list[str] = []
    """The user's own files that a run opens."""

    def values(self, top: Path) -> Values:
        home = top / self.home
        sources = [str(home / name) for name in self.sources]
        own = {"build": str(home), "binary": str(home / BINARY), "main": str(home / self.main)}
        return {**own, "sources": sources, "class": self.main_class}

    def variables(self, top: Path) -> dict[str, str]:
        return {
            name: os.pathsep.join(os.path.normpath(top / self.home / entry) for entry in entries)
            for name, entries in self.search.items()
        }


class Program:
    """A source, and the result of building it. It can be run only if `build.ok`.

    `argv` readies a copy for the calling thread. From then on, that thread's paths lead into the copy.
    """

    def __init__(
        self,
        source: Source,
        build: Build,
        instances: Instances,
        layout: Layout,
        values: Values,
        working_files: Mapping[str, bytes] = {},
    ) -> None:
        self.source, self.language, self.build = source, source.language, build
        self._instances, self._layout, self._values, self._working_files = instances, layout, values, working_files
        self.grounds: Callable[[], Iterable[str]] | None = None
        """Gives the paths at which a change could outdate the build, besides `build.files`, if they are known."""
        self._live = {path: stamp(path) for path in layout.live}
        self._argv, self._environment = functools.lru_cache(self._fill), functools.lru_cache(self._variables)

    @property
    def top(self) -> Path:
        """Of all its files, its libraries included."""
        return self._instances.current()

    @property
    def folder(self) -> Path:
        """The one that stands for the source's own."""
        return self.top / self._layout.home

    @property
    def main(self) -> str:
        return str(self.folder / self._layout.main)

    @property
    def environment(self) -> dict[str, str]:
        return self._environment(self.top)

    def argv(self, limits: Limits) -> list[str]:
        """Raises JudgeError if the program is no longer the one that was built."""
        if changed := next((path for path, old in self._live.items() if stamp(path) != old), None):
            raise JudgeError(f"{changed} changed during the run, so the cases would judge two versions. Run again.")
        return list(self._argv(self._instances.pristine(), limits.memory))

    def bring_files(self, folder: Path) -> None:
        """Put what it expects into its working folder."""
        for name, data in self._working_files.items():
            save(folder / name, data)

    def shorten(self, printed: bytes) -> bytes:
        """Its messages, with LF for CRLF, and without the cache's path before its files' names."""
        if printed:
            empty = takewhile(EMPTY_LEVEL.__eq__, Path(self._layout.home).parts)
            for folder in (self.folder, self.top.joinpath(*empty)):
                printed = printed.replace(os.fsencode(f"{folder}{os.sep}"), b"")
            if self.source.debug:  # a stack trace names the folder in which it was built
                ends = self._instances.cache.root / DRAFT_PREFIX, f"{os.sep}{self._layout.home}{os.sep}"
                printed = re.sub(rb"\w+".join(re.escape(os.fsencode(end)) for end in ends), b"", printed)
        return printed.replace(b"\r\n", b"\n")

    def _variables(self, top: Path) -> dict[str, str]:
        values = self._values | self._layout.values(top)
        own = {name: value.format_map(values) for name, value in self.language.environment.items()}
        return self._layout.variables(top) | own

    def _fill(self, top: Path, memory: int) -> list[str]:
        stack = min(memory, 1024 * MIB)  # the most that a JVM takes
        sizes = {
            "memory_mib": str(memory // MIB),
            # With a heap as large as the limit, garbage alone could take a program past it.
            "heap_mib": str(max(16, memory // MIB // 2, memory // MIB - RUNTIME_MIB)),
            "stack_mib": str(max(1, stack // MIB)),
            "stack_kib": str(stack * 9 // 10 // 1024),  # a runtime needs some of the stack for itself
        }
        language = self.language
        own = shlex.split(f"{language.run_flags} {language.debug_run_flags if self.source.debug else ''}")
        run_flags = [*self._values.get("run_flags", []), *own]
        return fill(language.run, {**self._values, **self._layout.values(top), **sizes, "run_flags": run_flags})
