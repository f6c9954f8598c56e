"""The copy of a program's files. They are read once, so a save during a run cannot mix two versions."""

import codecs
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.files.saving import save

from . import entry, jvm
from .program import EMPTY_LEVEL, Source
from .surroundings import Surroundings, explain, surroundings

MAX_FILES = 2000
MAX_BYTES = 256 << 20


class Staged:
    """A program's files, by their paths from its folder. A library's may start with `..`."""

    def __init__(self, source: Source) -> None:
        self._source, language = source, source.language
        self.files: dict[str, bytes] = {}
        self.originals: dict[str, Path] = {}
        self.origin = Path(os.path.abspath(source.path if source.path.is_dir() else source.path.parent))
        self.stands_alone = source.stands_alone and source.path.is_file()
        self.caveat = ""
        """What to say if the program fails."""
        self._size = 0
        if source.path.is_dir():
            own = [self._add(path.relative_to(source.path).as_posix(), path) for path in _files_under(source.path)]
        else:
            own = [self._add(self._own_name(), source.path)]
        extra = [self._add(name, path) for name, path in {**source.included, **source.overlay}.items()]
        is_source = language.owns if language.compile else lambda _: True
        given = [name for name in extra if is_source(Path(name))]
        own = [name for name in own if is_source(Path(name)) or [name] == own]
        driver = entry.driver_among(source, self.files, own, given)
        if driver and source.path.is_file() and own[0] not in given:
            own = [self._rename_for(driver, own[0])]
        self.sources = list(dict.fromkeys(own + given))
        self.main = self._fixed_main() or driver or entry.main_among(source, self.files, self.sources)
        self.own = set(self.files)
        """Its own files and those that it was given, without any library's."""

    @property
    def has_build_script(self) -> bool:
        return self._source.language.name == "executable" and "build" in self.own and self._source.path.is_dir()

    def is_as_saved(self) -> bool:
        """Whether a compiler may as well read the originals."""
        return all(path == self.origin / name and self._is_as_saved(name) for name, path in self.originals.items())

    def add_libraries(self, paths: Iterable[str | Path]) -> None:
        for path in map(Path, paths):
            if (name := self.name_of(path)) and name not in self.files and path.is_file():
                self.files[name], self.originals[name] = self._prepared(name, path), path

    def add_surroundings(self, libraries: Iterable[str] = ()) -> None:
        found = self.surroundings(libraries)
        self.add_libraries(found.files)
        left_out = [path for path in found.left_out if self.name_of(path) not in self.files]
        self.caveat = explain(left_out) if left_out else ""

    def surroundings(self, libraries: Iterable[str] = ()) -> Surroundings:
        texts = [self.files[name] for name in self.sources if b"\0" not in self.files[name]]
        return surroundings(self.origin, self._source.language, texts, libraries)

    def unprepared(self, paths: Iterable[str]) -> list[Path]:
        """Those of its neighbours that need cleaning, or a package's constants."""
        near = (path for path in map(Path, paths) if self.origin in path.parents and path.is_file())
        return [
            path
            for path in near
            if self.name_of(path) not in self.files and self._prepared(path.name, path) != path.read_bytes()
        ]

    def is_misnamed(self, path: Path) -> bool:
        """Whether javac would take it for a class that it does not hold, as Queue.java with the class Main."""
        language = self._source.language
        is_class = language.names_file_after_class and language.owns(path) and path.is_file()
        return is_class and jvm.public_class(path.read_bytes()) not in (None, path.stem)

    def name_of(self, path: str | Path) -> str | None:
        is_on_same_drive = Path(path).drive.lower() == self.origin.drive.lower()
        return Path(os.path.relpath(path, self.origin)).as_posix() if is_on_same_drive else None

    def write(self, top: Path) -> Path:
        """Lay the files out as they lie. Returns the folder that stands for the source's own.

        That is as deep in `top` as the original is in its drive, so no `..` that works by hand leads out of `top`.
        """
        levels = self.origin.parts[1:]
        empty = max(0, len(levels) - max(Path(name).parts.count("..") for name in self.files))
        home = top
        for level in (*[EMPTY_LEVEL] * empty, *levels[empty:]):
            (home := home / level).mkdir()
            home.chmod(0o755)  # a sandbox may run under another user
        for name, data in self.files.items():
            path = Path(os.path.normpath(home / name))
            save(path, data)
            is_script = self._source.language.name == "executable" and name in self.own
            if is_script or os.access(self.originals[name], os.X_OK):
                path.chmod(0o755)
        return home

    def _own_name(self) -> str:
        """Compilers go by the extension, so it has to be one that they know."""
        path, extensions = self._source.path, self._source.language.extensions
        if not self._source.language.compile or not extensions or path.suffix in extensions:
            return path.name
        return path.stem + extensions[0]

    def _add(self, name: str, path: Path) -> str:
        language = self._source.language
        self._size += path.stat().st_size
        if len(self.files) >= MAX_FILES or self._size > MAX_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
            raise SetupError(f"{self._source.path} has more than {limits}. Name a folder that holds the program alone.")
        data = self._prepared(name, path)
        if language.names_file_after_class and language.owns(Path(name)) and (public := jvm.public_class(data)):
            name = Path(name).with_name(public + language.extensions[0]).as_posix()
        self.files[name], self.originals[name] = data, Path(os.path.abspath(path))
        return name

    def _prepared(self, name: str, path: Path) -> bytes:
        language, data = self._source.language, path.read_bytes()
        if (language.compile and language.is_code(Path(name))) or (data.startswith(b"#!") and b"\0" not in data):
            data = b"".join(cleaned(path))
        for old, new in self._source.substitutions.items():
            data = data.replace(old.encode(), new.encode())
        return data

    def _is_as_saved(self, name: str) -> bool:
        saved = self.originals[name].read_bytes()
        return self.files[name] in (saved, saved.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))

    def _rename_for(self, driver: str, own: str) -> str:
        language = self._source.language
        name = entry.name_for_driver(language, self.files, own, driver)
        if name != own and name not in self.files:
            self.files = {name: self.files.pop(own), **self.files}
            self.originals = {name: self.originals.pop(own), **self.originals}
            own = name
        if language.imports and not entry.is_called(language, self.files, own):
            self.stands_alone = True  # or the driver might find a neighbour, which would be judged in its place
        return own

    def _fixed_main(self) -> str | None:
        if self._source.entry in self.files:
            return self._source.entry
        return "run" if self._source.language.name == "executable" and {"build", "run"} & self.files.keys() else None


def _files_under(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__pycache__", "__MACOSX")))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
