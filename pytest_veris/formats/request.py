"""What a reader is asked for."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache

from .listing import Listing

ARCHIVES = (".zip", ".kpp")


class NoCasesError(SetupError):
    pass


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

    @cached_property
    def root(self) -> Path:
        """The folder, which for a zip lies in the cache."""
        if self.path.is_dir():
            return self.path
        if self.path.suffix.lower() not in ARCHIVES:
            cure = "To judge one case, name its folder and add --veris-case=NAME."
            raise SetupError(f"{self.path} is neither a folder nor a zip.\n{cure}")
        if self.writes_answers:
            raise SetupError("--veris-write-answers cannot write into a zip. Unpack it first.")
        from pytest_veris.files.archive import unpacked

        return unpacked(self.path, self.cache)

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.root, self.was_named)

    def selects(self, stem: str, name: str | None = None) -> bool:
        if self.regex is None:
            return True
        return bool(re.fullmatch(self.regex, (name or stem) if "/" in self.regex else stem.rpartition("/")[2]))
