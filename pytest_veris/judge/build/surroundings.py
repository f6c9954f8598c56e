"""The files around a source. A program gets copies of them when nothing can say which it needs."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .languages import Language

MAX_FILES, MAX_BYTES, MAX_VISITS = 1000, 32 << 20, 20_000
LEVELS_UP = 2
"""Outside a repository."""
TEST_DATA = (".in", ".ans", ".out", ".interaction")
PRODUCTS = ("__pycache__", "__MACOSX", "node_modules", "target", "venv", "site-packages")
PACKAGE_STEMS = (b"__init__", b"mod", b"index", b"package")


def surroundings(origin: Path, language: Language, libraries: Iterable[str] = ()) -> list[Path]:
    """As many as the limits allow: code first, and the nearest first."""
    seen: set[str] = set()
    walks = (_walk(top, seen) for top in (os.fspath(origin), *libraries, *map(os.fspath, _ancestors(origin))))
    files = [Path(entry) for entry in itertools.islice(itertools.chain(*walks), MAX_VISITS) if _is_wanted(entry)]
    chosen, room = [], MAX_BYTES
    for path in sorted(files, key=lambda path: not (language.is_code(path) or path.parent == origin))[:MAX_FILES]:
        with suppress(OSError):
            if (size := path.stat().st_size) <= room // 2 and os.access(path, os.R_OK):
                chosen.append(path)
                room -= size
    return chosen


def named_by(texts: Iterable[bytes], files: list[Path], language: Language) -> list[Path]:
    """The code that these texts name, directly or not. A sandbox shows no more than that."""
    words, chosen, pending = set(PACKAGE_STEMS), [], list(texts)
    while pending:
        words.update(
            word for text in pending for run in (rb"\w+", rb"[\w+-]+") for word in re.findall(run, text.lower())
        )
        named = [path for path in files if os.fsencode(path.stem.lower()) in words and language.is_code(path)]
        pending = [path.read_bytes() for path in named if path not in chosen]
        chosen = named
    return chosen


def _ancestors(origin: Path) -> list[Path]:
    too_wide = {Path.home(), *Path.home().parents, Path(tempfile.gettempdir()), Path(origin.anchor)}
    line = list(itertools.takewhile(lambda folder: folder not in too_wide, (origin, *origin.parents)))
    top = next((number for number, folder in enumerate(line) if os.path.exists(folder / ".git")), LEVELS_UP)
    return line[1 : top + 1]


def _walk(top: str, seen: set[str]) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in folders:
        if (real := os.path.realpath(folder)) in seen or os.path.exists(os.path.join(folder, "CACHEDIR.TAG")):
            continue
        seen.add(real)
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if not entry.name.startswith(".") and entry.name not in PRODUCTS:
                    folders += [entry.path] if entry.is_dir() else []
                    yield entry


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and not entry.name.endswith(TEST_DATA)
