"""The files outside a build that the compiler read, by its own account."""

import os
import re
from pathlib import Path

from pytest_veris.files.cache import digest, file_digest

from .languages import Language
from .staging import Staged

DEPENDENCY_FILE = "veris.d"
QUOTED_INCLUDE = re.compile(rb'include\s*\(?\s*"([^"\n\0]{1,200})"')
MAKE_WORD = re.compile(r"(?:\\[ #]|\S)+")


def nearby_headers(staged: Staged, language: Language) -> list[Path]:
    """The local headers that the source names, directly or not. A new one can hide another, or sway __has_include."""
    found: list[Path] = []
    pending = [(staged.origin, staged.files[name]) for name in staged.sources]
    while pending:
        folder, text = pending.pop()
        for name in QUOTED_INCLUDE.findall(text):
            path = Path(os.path.normpath(folder / os.fsdecode(name)))
            if path not in found and path.suffix in (*language.headers, *language.extensions) and os.path.isfile(path):
                found.append(path)
                pending.append((path.parent, path.read_bytes()))
    return found


def read_includes(folder: Path, origin: Path, cache_root: Path) -> list[str]:
    """Those found through the source's own folder are relative to it, so a copy elsewhere can share the build."""
    listing = folder / DEPENDENCY_FILE
    if not listing.exists():
        return []
    words = MAKE_WORD.findall(os.fsdecode(listing.read_bytes()).replace("\\\n", " "))
    paths = {re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words if not word.endswith(":")}
    outside = (path for path in paths if os.path.isabs(path) and not Path(path).is_relative_to(cache_root))
    return sorted(path.removeprefix(f"{origin}{os.sep}") for path in outside)


def includes_digest(includes: list[str], origin: Path) -> str:
    return digest([(name, file_digest(origin / name) if (origin / name).is_file() else None) for name in includes])


def changed_since(includes: list[str], origin: Path, start_ns: int, end_ns: int) -> bool:
    paths = [origin / name for name in includes]
    return any(not path.exists() or start_ns <= path.stat().st_ctime_ns <= end_ns for path in paths)
