"""The files around a source. A program gets copies of them when nothing can say which it needs."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pytest_veris.files.cache import TAG

from .languages import Language

MAX_FILES, MAX_BYTES, MAX_VISITS = 1000, 32 << 20, 20_000
LEVELS_UP = 2
"""Outside a repository."""
TEST_DATA = (".in", ".ans", ".out", ".interaction")
PRODUCTS = ("__pycache__", "__MACOSX", "node_modules", "target", "venv", "site-packages")
PACKAGE_STEMS = (b"__init__", b"mod", b"index", b"package")


class Surroundings(NamedTuple):
    files: list[Path]
    left_out: list[Path]


def surroundings(
    origin: Path, language: Language, texts: Iterable[bytes], libraries: Iterable[str] = ()
) -> Surroundings:
    """As many as the limits allow: first what the texts name, then code, and the nearest first."""
    seen: set[str] = set()
    walks = (walk(top, seen) for top in (os.fspath(origin), *libraries, *map(os.fspath, _ancestors(origin))))
    entries = itertools.chain(*walks)
    files = [Path(entry) for entry in itertools.islice(entries, MAX_VISITS) if _is_wanted(entry)]
    words = _words(texts, rb"[\w+.-]+")
    words |= {word + os.fsencode(extension) for word in words for extension in language.extensions[:1]}
    named = {path for path in files if os.fsencode(path.name.lower()) in words}
    files.sort(key=lambda path: (path not in named, not (language.is_code(path) or path.parent == origin)))
    found, room = Surroundings([], []), MAX_BYTES
    for path in files:
        with suppress(OSError):
            share = room if path in named else room // 2
            if len(found.files) == MAX_FILES or (size := path.stat().st_size) > share:
                found.left_out.append(path)
            elif os.access(path, os.R_OK):
                found.files.append(path)
                room -= size
    found.left_out.extend(map(Path, itertools.islice(entries, 1)))
    return found


def explain(left_out: list[Path]) -> str:
    """For a program that failed."""
    limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
    return (
        f"Its surroundings pass {limits}, so its copy of them lacks {left_out[0]}"
        f"{' and more' if left_out[1:] else ''}. If it needs such a file, it can open it by its absolute path."
    )


def named_by(texts: Iterable[bytes], files: list[Path], language: Language) -> list[Path]:
    """The code that these texts name, directly or not. A sandbox shows no more than that."""
    words, chosen, pending = set(PACKAGE_STEMS), [], list(texts)
    while pending:
        words |= _words(pending, rb"[\w+-]+")
        named = [path for path in files if os.fsencode(path.stem.lower()) in words and language.is_code(path)]
        pending = [path.read_bytes() for path in named if path not in chosen]
        chosen = named
    return chosen


def _words(texts: Iterable[bytes], longer: bytes) -> set[bytes]:
    return {word for text in texts for run in (rb"\w+", longer) for word in re.findall(run, text.lower())}


def _ancestors(origin: Path) -> list[Path]:
    too_wide = {Path.home(), *Path.home().parents, Path(tempfile.gettempdir()), Path(origin.anchor)}
    line = list(itertools.takewhile(lambda folder: folder not in too_wide, (origin, *origin.parents)))
    top = next((number for number, folder in enumerate(line) if os.path.exists(folder / ".git")), LEVELS_UP)
    return line[1 : top + 1]


def walk(top: str, seen: set[str]) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in folders:
        if (real := os.path.realpath(folder)) in seen or os.path.exists(os.path.join(folder, TAG)):
            continue
        seen.add(real)
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if not entry.name.startswith(".") and entry.name not in PRODUCTS and not _leads_astray(entry):
                    folders += [entry.path] if entry.is_dir() else []
                    yield entry


def _leads_astray(entry: os.DirEntry[str]) -> bool:
    """To read one of the kernel's files may take for ever."""
    return entry.is_symlink() and bool(re.match(r"/(?:$|(?:proc|sys|dev)(?:/|$))", os.path.realpath(entry)))


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and not entry.name.endswith(TEST_DATA)
