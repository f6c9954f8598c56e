"""Listing the files that could be data."""

import os
from collections.abc import Collection
from pathlib import Path

from pytest_veris.errors import SetupError, unreadable

NEVER_DATA = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "CMakeFiles"}
# A folder that holds one of these is skipped: it was opted out, or is an environment or a cache.
SKIP_MARKERS = {".nodata", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
USUAL_FOLDERS = {
    *("data", "test", "tests", "testcases", "testdata", "cases", "sample", "samples", "secret", "stress"),
    *("in", "out", "input", "output", "inputs", "outputs"),
}
IGNORED = (".", "-", "__pycache__", "__MACOSX")
"""How the names start that are no part of a package."""
MAX_DEPTH = 40
MAX_FILES = 1_000_000
MAX_FILES_UNASKED = 100_000


class Listing:
    """The files under a folder, as POSIX paths relative to it. Links are followed."""

    def __init__(self, root: Path, was_named: bool, only: Collection[str] = (), is_shallow: bool = False) -> None:
        """`only` names the folders to list. `is_shallow` leaves out those that are not named as data usually is."""
        self._only = only
        self.broken: list[str] = []
        """Links that lead nowhere."""
        self.files: list[str] = []
        self.notes: list[str] = []
        self._root = root
        self._budget = self._limit = MAX_FILES if was_named else MAX_FILES_UNASKED
        # Beneath a home folder lie other problems, and much else.
        is_home = not was_named and Path(os.path.expanduser("~")).resolve().is_relative_to(root.resolve())
        self._is_shallow = is_shallow or is_home
        self._visit(os.fspath(root), "", ())

    def _visit(self, folder: str, prefix: str, ancestors: tuple[str, ...]) -> None:
        if (real := os.path.realpath(folder)) in ancestors:
            return
        entries = self._entries(folder, prefix, len(ancestors))
        names = {entry.name for entry in entries}
        if ".nodata" in names or (prefix and names & SKIP_MARKERS):
            return
        for entry in entries:
            name = entry.name
            if name.startswith(".") or name.endswith(("~", "#")) or name in NEVER_DATA:
                continue
            if self._only and not prefix and name not in self._only:
                continue
            if entry.is_symlink() and not os.path.exists(entry):
                self.broken.append(prefix + name)
            elif entry.is_file():
                self.files.append(prefix + name)
            elif entry.is_dir() and (prefix or not self._is_shallow or name.lower() in USUAL_FOLDERS):
                self._visit(entry.path, f"{prefix}{name}/", (*ancestors, real))

    def _entries(self, folder: str, prefix: str, depth: int) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            if not prefix or self._limit == MAX_FILES:
                raise unreadable(error) from error
            self.notes.append(f"{prefix} cannot be read, so it was not searched.")
            return []
        self._budget -= len(entries)
        if self._budget < 0 or depth > MAX_DEPTH:
            excess = f"{self._limit:,} files" if self._budget < 0 else f"{MAX_DEPTH} levels of folders"
            raise SetupError(f"{self._root} holds more than {excess}.\nName the data's own folder with --veris-data.")
        return entries


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order. A missing folder holds nothing."""
    found = folder.iterdir() if folder.is_dir() else []
    return sorted(
        (path for path in found if not path.name.startswith(IGNORED) and path.suffix != ".disabled"),
        key=lambda path: path.name,
    )
