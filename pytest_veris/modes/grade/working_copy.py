"""The folder in which one student's tests run."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from pytest_veris.files.scratch import remove
from pytest_veris.judge.build.languages import PROGRAM_MAGIC

LONG_AGO = 86400


class WorkingCopy:
    """A test sees what earlier ones built, but never what a program did to the code or to the instructor's files."""

    def __init__(self, home: Path, files: Mapping[str, Path], is_guarded: Callable[[str], bool]) -> None:
        self.home, self.folder = home, home / "work"
        self._guarded: dict[str, tuple[bytes, float]] = {}
        self._given: set[tuple[str, Path]] = set()
        self._before_hidden: tuple[dict[str, tuple[bytes, float]], set[tuple[str, Path]]] | None = None
        self.folder.mkdir()
        for name, source in files.items():
            content = source.read_bytes()
            # An upload loses a file's time, so a binary may look newer than its source. A zip has no time zone.
            modified = LONG_AGO if content.startswith(PROGRAM_MAGIC) else min(source.stat().st_mtime, time.time())
            self._write(name, content, modified)
            if is_guarded(name):
                self._guarded[name] = content, modified

    def prepare(self, instructor_files: Mapping[str, Path]) -> None:
        for name, source in instructor_files.items():
            if (name, source) not in self._given:
                self._given.add((name, source))
                self._guarded[name] = source.read_bytes(), time.time()
        for name, (content, modified) in self._guarded.items():
            if not (self.holds(name) and _has(self.folder / name, content)):
                self._write(name, content, modified)

    def accept_changes(self) -> None:
        """After a test in which only the teacher's own tools ran."""
        paths = {name: self.folder / name for name in self._guarded if self.holds(name)}
        self._guarded = {name: (path.read_bytes(), path.stat().st_mtime) for name, path in paths.items()}

    def holds(self, name: str) -> bool:
        """As a plain file. A link that a program made may lead to the grader's files."""
        path = os.path.join(self.folder, name)
        is_direct = os.path.realpath(path) == str(Path(path)) if os.path.dirname(name) else not os.path.islink(path)
        return is_direct and os.path.isfile(path)

    def begin_hidden(self) -> None:
        """A program could save a hidden test's input, and print it in a visible one."""
        if not self._before_hidden:
            shutil.copytree(self.folder, self.home / "saved", symlinks=True)
            self._before_hidden = dict(self._guarded), set(self._given)

    def end_hidden(self) -> None:
        if self._before_hidden:
            self.folder.rename(self.home / "used")
            remove(self.home / "used")
            (self.home / "saved").rename(self.folder)
            (self._guarded, self._given), self._before_hidden = self._before_hidden, None

    def _write(self, name: str, content: bytes, modified: float) -> None:
        path = self.folder / name
        for parent in (self.folder / each for each in reversed(Path(name).parents[:-1])):
            if parent.is_symlink() or not parent.is_dir():
                parent.unlink(missing_ok=True)
                parent.mkdir()
                self._hand_over(parent)
        remove(path)
        with open(path, "xb") as file:
            file.write(content)
        path.chmod(0o755)  # Neither Canvas nor its zip keeps a script's mode.
        os.utime(path, (modified, modified))
        self._hand_over(path)

    def _hand_over(self, path: Path) -> None:
        """Under root, the sandbox gives the folder to another user."""
        if sys.platform != "win32" and os.geteuid() == 0:
            owner = self.folder.stat()
            os.lchown(path, owner.st_uid, owner.st_gid)


def _has(path: Path, content: bytes) -> bool:
    return path.stat().st_size == len(content) and os.access(path, os.R_OK) and path.read_bytes() == content
