"""Finding a test's program, and telling one that this machine lacks from one that a student failed to build."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

from pytest_veris.skeleton import words
from pytest_veris.skeleton.model import Skeleton


class Programs:
    """The commands of one skeleton, by test. `PATH` is searched once for each word."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.templates = {check.name: words.template(check) for check in skeleton.tests}
        mentioned = [words.mentioned(template) for template in self.templates.values()]
        self.words = {word for each in mentioned for word in each}
        self.installed = {word: path for word in self.words if (path := _installed(word))}
        built = {after for each in mentioned for before, after in pairwise(each) if before == "-o"}
        self._built = {"a.out", "a.exe", *built, *(f"{name}.exe" for name in built)}

    def locate(self, test: str, name: str, folder: Path) -> str | None:
        """`name` has its wildcard filled in. A name that a student chose never stands for a program on PATH."""
        if name == self.templates[test][0] and name in self.installed:
            return self.installed[name]
        if os.name == "nt":
            return shutil.which(os.path.join(folder, name))
        names = (name[:-4], name) if name.lower().endswith(".exe") else (name,)
        return next((each if "/" in each else f"./{each}" for each in names if _can_start(folder / each)), None)

    def is_students_own(self, test: str) -> bool:
        """Whether the test's program plainly stands for something submitted or built."""
        name = self.templates[test][0]
        is_relative_path = bool(os.path.dirname(name)) and not os.path.isabs(name)
        return is_relative_path or words.WILDCARD in name or name in self._built

    def certainly_lacking(self, submitted: Collection[str]) -> Iterator[str]:
        """Tests whose program is not installed, and that no earlier test can have built it for."""
        for index, (test, (name, *_)) in enumerate(self.templates.items()):
            may_turn_up = name in submitted or self.is_students_own(test) or (index and not os.path.isabs(name))
            if name not in self.installed and not may_turn_up:
                yield test


def lack(test: str, name: str) -> str:
    cure = "Install it" if os.path.dirname(name) else f"Install it, or write ./{name} if the tests build it"
    return f'This machine lacks {name}, which test "{test}" needs. {cure}.'


def _installed(word: str) -> str | None:
    path = shutil.which(word) if os.path.isabs(word) or not os.path.dirname(word) else None
    return path if path and os.path.isabs(path) else None


def _can_start(path: Path) -> bool:
    """Decided here, because the sandbox's launcher would hand any other file to a shell."""
    try:
        if not (path.is_file() and os.access(path, os.X_OK)):
            return False
        with open(path, "rb", buffering=0) as file:
            return sys.platform != "linux" or file.read(4).startswith((b"#!", b"\x7fELF"))
    except OSError:
        return False
