"""The files that a build read, by its toolchain's own account, and whether they are still the same."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

import msgspec

from pytest_veris.files.cache import digest, file_digest

MAKE_WORD = re.compile(r"(?:\\[ \t#]|\S)+")
VARIABLE_READ = re.compile(r"^# env-dep:([^=\n]+)", re.MULTILINE)
TESTED_HEADER = re.compile(rb'__has_include\w*\s*\(\s*[<"]([^>"\n]{1,200})')
SHARED_HEADERS = "/usr/local/include"
MAX_DEPTH = 4

Stamp = tuple[int, ...]
State = tuple[Stamp, str]
"""A file's stamp, and the digest of what it held then."""


class Reads(msgspec.Struct):
    """What the tools say of one build."""

    read: set[str] = set()
    """Files that were read, or were looked for in vain."""
    copied: set[str] = set()
    """Those that the program opens when it runs. It gets copies."""
    live: set[str] = set()
    """Those that it opens where they are."""
    folders: list[str] = []
    """Folders in which it looks for modules when it runs."""
    variables: set[str] = set()
    is_complete: bool = True
    is_parsed: bool = False
    """The script that listed them found the syntax right."""
    is_portable: bool = True
    """The same source in another folder would need the same names, relative to that folder."""

    def add_rules(self, text: str, folder: Path) -> None:
        """Make's rules, as a compiler writes them. They cannot spell every name."""
        self.variables.update(VARIABLE_READ.findall(text))
        words = MAKE_WORD.findall(re.sub(r"(?m)^#.*", "", text.replace("\r\n", "\n")).replace("\\\n", " "))
        words = [word for word in words if not word.endswith(":")]
        names = {re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words}
        self.read |= names
        self.is_complete &= all(os.path.exists(os.path.join(folder, name)) for name in names)

    def add_needs(self, text: str) -> None:
        """Records of `kind path`, each ended by a NUL, as the scripts in `support` write them."""
        for kind, _, path in (record.partition(" ") for record in text.split("\0")):
            self.read.update([path] if kind in ("read", "copy", "live") else [])
            self.copied.update([path] if kind == "copy" else [])
            self.live.update([path] if kind == "live" else [])
            self.folders += [path] if kind == "folder" and path not in self.folders else []
            self.is_portable &= kind not in ("folder", "placed")
            self.is_parsed |= kind == "parsed"
            self.is_complete &= kind != "unknown"


class Dependencies(msgspec.Struct, frozen=True):
    """Names are absolute, or relative to the source's folder."""

    files: dict[str, State]
    folders: list[str]
    """Where a new file could hide one of `files`, if its stem is among `stems` and its suffix among `suffixes`."""
    stems: set[str]
    suffixes: set[str]
    variables: list[str]

    @classmethod
    def of(
        cls,
        origin: Path,
        names: Iterable[str],
        folders: Iterable[str] = (),
        sought: Iterable[str] = (),
        suffixes: Iterable[str] = (),
        variables: Iterable[str] = (),
        known: Mapping[str, State] = {},
    ) -> "Dependencies":
        """`sought` are further names whose coming would matter."""
        files = {name: _state(located(origin, name), known.get(name)) for name in sorted(names)}
        parts = set("/".join((*files, *sought)).lower().replace("\\", "/").split("/"))
        stems, own_suffixes = map(set, zip(("", ""), *map(os.path.splitext, parts), strict=True))
        return cls(files, sorted(set(folders)), stems, own_suffixes | set(suffixes), sorted(variables))

    @classmethod
    def loads(cls, data: bytes) -> "Dependencies":
        return msgspec.convert(json.loads(data), cls)  # unlike msgspec, json takes names that are not Unicode

    def dumps(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self)).encode()

    def digest(self, origin: Path) -> str:
        """Of their state now."""
        files = {name: _state(located(origin, name), old) for name, old in self.files.items()}
        return self._digest(files, self._rivals_by_folder(origin))

    def digest_since(self, origin: Path, start_ns: int, minds_folders: bool = False) -> str | None:
        """Of the state that a build saw which began then. None if a file was saved or came meanwhile.

        With `minds_folders`, also if one may have gone: that shows only in its folder's date, which any file moves.
        """
        rivals = self._rivals_by_folder(origin)
        times = [each for stamp, _ in self.files.values() for each in stamp[:2]]
        for folder, names in rivals:
            steps = {step for rival in map(Path, names) for step in (rival, *rival.parents[:-1])}
            for step in {*steps, Path()} if minds_folders else steps:
                with suppress(OSError):
                    times.append(os.lstat(os.path.join(origin, folder, step)).st_ctime_ns)
        end_ns = time.time_ns()
        return None if any(start_ns <= each <= end_ns for each in times) else self._digest(self.files, rivals)

    def existing(self, origin: Path) -> list[str]:
        return [os.path.normpath(located(origin, name)) for name, (stamp, _) in self.files.items() if stamp]

    def places(self, origin: Path) -> Iterator[str]:
        """The files and folders that `digest` looks at, whether they exist or not."""
        yield from (os.path.join(origin, name) for name in self.files)
        folders = [os.path.join(origin, folder) for folder in self.folders]
        for _ in range(MAX_DEPTH + 1):
            yield from folders
            inner = (os.path.join(x, name) for x in filter(os.path.isdir, folders) for name in os.listdir(x))
            folders = [path for path in inner if Path(path).stem.lower() in self.stems and os.path.isdir(path)]

    def _digest(self, files: Mapping[str, State], rivals: list[tuple[str, list[str]]]) -> str:
        contents = [(name, content) for name, (_, content) in files.items()]
        return digest(contents, rivals, [os.environ.get(name) for name in self.variables])

    def _rivals_by_folder(self, origin: Path) -> list[tuple[str, list[str]]]:
        return [(folder, sorted(self._rivals(os.path.join(origin, folder)))) for folder in self.folders]

    def _rivals(self, folder: str, depth: int = 0) -> Iterator[str]:
        with suppress(OSError):
            for name in os.listdir(folder):
                stem, suffix = os.path.splitext(name.lower())
                if stem in self.stems and suffix in self.suffixes:
                    if not os.path.isdir(path := os.path.join(folder, name)):
                        yield name
                    elif depth < MAX_DEPTH:
                        yield from (f"{name}/{each}" for each in self._rivals(path, depth + 1))


def located(origin: Path, name: str) -> str:
    """Quicker than `os.path.join`, for the hundreds of system headers."""
    return name if name.startswith("/") else os.path.join(origin, name)


def stamp(path: str | Path) -> Stamp:
    """Changes when the file does. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino) if S_ISREG(status.st_mode) else ()


def _state(path: str, old: State | None) -> State:
    """As in git, a file is read only if its stamp has changed."""
    if old and stamp(path) == old[0]:
        return old
    with suppress(OSError):
        if stamp(path):
            content = file_digest(Path(path))
            return stamp(path), content  # stamped last, so that an edit during the reading shows
    return (), ""
