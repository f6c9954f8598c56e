"""A build's folder as programs get it. Each thread has a copy, which is replaced once a run has changed it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pytest_veris.files.cache import OWN_PREFIX, Cache
from pytest_veris.files.scratch import remove


class Instances:
    def __init__(self, original: Path, cache: Cache) -> None:
        self._original, self._cache = original, cache
        self._made: dict[int, tuple[Path, list[object]]] = {}

    def current(self) -> Path:
        """The one that this thread last ran."""
        return self._made.get(threading.get_ident(), (self._original,))[0]

    def pristine(self) -> Path:
        if made := self._made.get(threading.get_ident()):
            with suppress(OSError):
                if list(_survey(made[0])) == made[1]:
                    return made[0]
            remove(made[0])
        folder = self._cache.temporary()
        ignored = shutil.ignore_patterns(f"{OWN_PREFIX}*")
        shutil.copytree(self._original, folder, True, ignored, _copy, dirs_exist_ok=True)
        self._made[threading.get_ident()] = folder, list(_survey(folder))
        return folder


def _copy(source: str, target: str) -> None:
    """A binary is linked: it cannot be written while it runs, and a fresh copy may be refused as busy."""
    with suppress(OSError), open(source, "rb") as file:
        if os.access(source, os.X_OK) and file.read(4) == b"\x7fELF":
            os.link(source, target)
            return
    shutil.copy2(source, target)


def _survey(folder: str | Path) -> Iterator[object]:
    for entry in list(os.scandir(folder)):
        status = entry.stat(follow_symlinks=False)
        yield entry.name, status.st_mode, status.st_size, status.st_mtime_ns
        if entry.is_dir(follow_symlinks=False):
            yield from _survey(entry.path)
