"""What a reader is asked for."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache
from pytest_veris.files.suffixes import is_archive

from .listing import Listing

T = TypeVar("T")


class NoCasesError(SetupError):
    pass


class UnclearDataError(SetupError):
    """There is data, but it cannot be paired, or could be another problem's."""


class Request(Struct, kw_only=True, dict=True):
    path: Path
    cache: Cache
    was_named: bool = True
    """The user named it as the data; it is not just the solution's folder."""
    package: Path | None = None
    solutions: Sequence[Path] = ()
    regex: str | None = None
    patterns: tuple[str, str] | None = None
    needs_answers: bool = True
    writes_answers: bool = False
    source_extensions: Collection[str] = ()
    label: Callable[[Path], str] = str
    """Writes a path as the user would."""
    overridden: Collection[str] = ()
    """The settings that options replace: `checker`, `time` and `memory`."""
    contest: Path | None = None
    """The folder in which the solution was found, if the user did not name the solution itself."""
    only: tuple[str, ...] = ()
    is_shallow: bool = False
    """Both narrow the listing."""
    memory: dict[Hashable, Any] = {}
    """The requests of one run share it, so that a folder is read once for all of its solutions."""

    @cached_property
    def root(self) -> Path:
        """The folder, which for a zip lies in the cache."""
        if self.path.is_dir():
            return self.path
        if not is_archive(self.path):
            cure = "To judge one case, name its folder and add --veris-case=NAME."
            raise SetupError(f"{self.path} is neither a folder nor a zip.\n{cure}")
        if self.writes_answers:
            raise SetupError("--veris-write-answers cannot write into a zip. Unpack it first.")
        from pytest_veris.files.archive import unpacked

        return unpacked(self.path, self.cache)

    @cached_property
    def listing(self) -> Listing:
        is_wanted = self.was_named or self.contest is not None
        return self.once("listing", lambda: Listing(self.root, is_wanted, self.only, self.is_shallow))

    def once(self, what: Hashable, work: Callable[[], T]) -> T:
        """For what depends on the folder, and not on the solution."""
        key = (what, self.path, self.was_named, self.patterns, self.only, self.is_shallow)
        if key not in self.memory:
            self.memory[key] = work()
        result: T = self.memory[key]
        return result

    @property
    def claimed(self) -> set[Path]:
        """The data that some solution of this run has been found to own."""
        found: set[Path] = self.memory.setdefault("claimed", set())
        return found

    def selects(self, stem: str, name: str | None = None) -> bool:
        if self.regex is None:
            return True
        return bool(re.fullmatch(self.regex, (name or stem) if "/" in self.regex else stem.rpartition("/")[2]))
