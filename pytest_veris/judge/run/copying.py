"""Making and removing a command's copies. It is done for every case, so it spares system calls."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_veris.files.scratch import remove

from .records import Command

SMALL = 1 << 16


@contextmanager
def copies_of(command: Command) -> Iterator[None]:
    folders: list[str] = []
    try:
        for top, files in command.copies.items():
            for folder in dict.fromkeys([top, *map(os.path.dirname, files)]):
                os.mkdir(folder)
                folders.append(folder)
            for copy, source in files.items():
                with suppress(FileNotFoundError, PermissionError):  # the program finds that out, if it cares
                    _copy(source, copy)
        yield
    finally:
        with suppress(OSError):
            for files in command.copies.values():
                for copy in files:
                    os.unlink(copy)
        for folder in reversed(folders):
            remove(Path(folder))


def _copy(source: str, copy: str) -> None:
    with open(source, "rb") as file:
        start = file.read(SMALL)
    if len(start) == SMALL:
        shutil.copyfile(source, copy)
    else:
        with open(copy, "wb") as file:
            file.write(start)
