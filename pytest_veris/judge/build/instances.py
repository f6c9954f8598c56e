"""A build's folder as programs get it. Each thread has a copy, which is replaced once a run has changed it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pytest_veris.files.cache import OWN_PREFIX, Cache
from pytest_veris.files.scratch import remove

LONG_AGO = 1_000_000_000


class Instances:
    def __init__(self, original: Path, cache: Cache) -> None:
        self._original, self.cache = original, cache
        self._made: dict[int, tuple[Path, dict[str, object]]] = {}

    def current(self) -> Path:
        """The one that this thread last ran."""
        return self._made.get(threading.get_ident(), (self._original,))[0]

    def pristine(self) -> Path:
        if made := self._made.get(threading.get_ident()):
            with suppress(OSError):
                if all(_state(path) == state for path, state in made[1].items()):
                    return made[0]
            remove(made[0])
        folder = self.cache.temporary() / "copy"  # it is dated long ago, and other runs evict drafts that look old
        ignored = shutil.ignore_patterns(f"{OWN_PREFIX}*")
        shutil.copytree(self._original, folder, True, ignored, _copy, dirs_exist_ok=True)
        self._made[threading.get_ident()] = folder, dict(_survey(folder))
        return folder


def _copy(source: str, target: str) -> None:
    """A binary is linked: it cannot be written while it runs, and a fresh copy may be refused as busy."""
    with suppress(OSError), open(source, "rb") as file:
        if os.access(source, os.X_OK) and file.read(4) == b"\x7fELF":
            os.link(source, target)
            return
    shutil.copy2(source, target)


def _survey(top: Path) -> Iterator[tuple[str, object]]:
    for folder, _, names in os.walk(top):
        os.utime(folder, (LONG_AGO, LONG_AGO))  # so that a new name in it shows, however coarse the clock
        for path in (folder, *(os.path.join(folder, name) for name in names)):
            yield path, _state(path)


def _state(path: str) -> object:
    status = os.lstat(path)
    return status.st_mode, status.st_size, status.st_mtime_ns
