"""A program is never told where a file really is. It is told of a copy, which lasts for that one run."""

import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_veris.files.scratch import Scratch

from .run import MIB

MOST_SHARED, LARGEST_SHARED = 10, 4 * MIB
"""Files of no case are copied for every case, so there is a bound."""


class Copies:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._listing = functools.cache(_listing)
        self.origins: dict[str, Path] = {}
        """The file that a cleaned one stands for."""

    def plan(self, args: Sequence[str], own_folder: Path) -> tuple[list[str], dict[str, dict[str, str]]]:
        """The arguments, with a copy's path for each file outside `own_folder`, and the `Command.copies` to make."""
        words, inside = list(args), f"{own_folder}{os.sep}"
        top, folders, files = "", dict[Path, str](), dict[str, str]()
        for place, word in enumerate(args):
            if not os.path.isabs(word) or word.startswith(inside) or not os.path.isfile(word):
                continue
            top, origin = top or str(self._scratch.path()), self.origins.get(word) or Path(word)
            if (parent := origin.parent) not in folders:
                # Some checkers tell the test group from the folder's name.
                folder = top if parent == self._scratch.root else os.path.join(top, parent.name or "data")
                folders[parent] = f"{folder}-{place}" if folder in folders.values() else folder
            for neighbour in self.beside(origin):
                files.setdefault(os.path.join(folders[parent], neighbour.name), str(neighbour))
            # A scratch file's name is a number, and so may a group's be.
            words[place] = os.path.join(folders[parent], "file-" * (folders[parent] == top) + origin.name)
            files[words[place]] = word
        return words, {top: files} if top else {}

    def beside(self, path: Path) -> list[Path]:
        """What a program finds next to its copy: the files of that case, such as 1.hint, and those of no case."""
        if path.parent == self._scratch.root:
            return []
        by_stem, shared = self._listing(path.parent)
        is_numbered = any(map(str.isdigit, path.suffix))  # sum.in.1 and sum.in.2 are two cases
        return [*by_stem.get(path.name if is_numbered else path.stem, ()), *shared]


def _listing(folder: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    by_stem: dict[str, list[Path]] = defaultdict(list)
    sizes = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in filter(os.DirEntry.is_file, entries):
            parts, path = entry.name.split("."), Path(entry)
            for count in range(1, max(2, len(parts))):
                by_stem[".".join(parts[:count])].append(path)
            if parts[0] and not any(map(str.isdigit, entry.name)):
                sizes[path] = entry.stat().st_size
    shared = [path for path, size in sizes.items() if size <= LARGEST_SHARED and len(by_stem[path.stem]) == 1]
    return by_stem, sorted(shared)[:MOST_SHARED]
