"""Gathering the files of a program. They are read once, so an edit during a build cannot poison the cache."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned

from . import jvm
from .program import Source

MAX_FILES = 2000
MAX_BYTES = 256 << 20
MAX_DEPTH = 8
PACKAGE_STEMS = ("__init__", "mod", "index")
"""Importing a folder brings these in without naming them."""
MAIN_STEMS = ("__main__", "main", "solution", "sol")
DEFINES_MAIN = re.compile(rb"\bmain\s*[(:=]|__main__|(?i:^\s*program\b)", re.MULTILINE)


class Staged:
    """A program's files, by their names in the build."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.files: dict[str, bytes] = {}
        self.originals: dict[str, Path] = {}
        self.origin = source.path if source.path.is_dir() else source.path.parent
        self._size = 0
        if source.path.is_dir():
            own = [self._add(path.relative_to(source.path).as_posix(), path) for path in _files_under(source.path)]
        else:
            own = [self._add(self._own_name(), source.path)]
        extra = [self._add(name, path) for name, path in source.overlay.items()]
        is_source = source.language.owns if source.language.compile else lambda _: True
        self.sources = [name for name in dict.fromkeys(own + extra) if is_source(Path(name)) or [name] == own]
        self.main = self._choose_main([name for name in extra if name in self.sources])
        if source.language.imports and not source.path.is_dir():
            self._add_imported()

    def write(self, folder: Path) -> None:
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            if self._source.language.name == "executable":
                (folder / name).chmod(0o755)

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
        data = path.read_bytes()
        is_code = bool(language.compile) and (language.owns(Path(name)) or path.suffix in language.headers)
        if is_code or (data.startswith(b"#!") and b"\0" not in data):
            data = b"".join(cleaned(path))
        for old, new in self._source.substitutions.items():
            data = data.replace(old.encode(), new.encode())
        if language.names_file_after_class and language.owns(Path(name)) and (public := jvm.public_class(data)):
            name = Path(name).with_name(public + language.extensions[0]).as_posix()
        self.files[name], self.originals[name] = data, path
        return name

    def _choose_main(self, overlaid: list[str]) -> str:
        if self._source.entry in self.files:
            return self._source.entry
        if self._source.language.name == "executable" and {"build", "run"} & self.files.keys():
            return "run"
        if not self.sources:
            raise SetupError(f"{self._source.path} holds no {self._source.language.title} source.")
        defining = [name for name in self.sources if DEFINES_MAIN.search(self.files[name])]
        named = [name for stem in MAIN_STEMS for name in self.sources if Path(name).stem.lower() == stem]
        graders = [name for name in overlaid if name in defining or Path(name).stem.lower() in ("grader", *MAIN_STEMS)]
        if not self._source.path.is_dir():
            return (graders or self.sources)[0]
        if chosen := graders or named:
            return chosen[0]
        # The main file of a folder is the one that no other mentions.
        tops = [name for name in self.sources if not self._is_mentioned(name)]
        for candidates in (defining, tops, self.sources):
            if len(candidates) == 1 or (candidates and "{main}" not in self._source.language.run):
                return candidates[0]
        example = "main" + Path(self.sources[0]).suffix
        raise SetupError(f"Cannot tell which file in {self._source.path} to run. Name that file, or call it {example}.")

    def _is_mentioned(self, name: str) -> bool:
        return any(Path(name).stem.lower() in self._imported(other) for other in self.sources if other != name)

    def _imported(self, name: str) -> set[str]:
        """Every word on the lines that can import. Too many is harmless: the compiler picks what it needs."""
        text = self.files[name].decode(errors="replace")
        lines = "\n".join(found[0] for found in re.finditer(self._source.language.imports or "$^", text, re.MULTILINE))
        return {*re.findall(r"\w+", lines.lower()), *re.findall(r"[\w-]+", lines.lower())}

    def _add_imported(self) -> None:
        language = self._source.language
        listing = functools.cache(os.listdir)
        words: set[str] = set(PACKAGE_STEMS)
        pending = list(self.sources)
        while pending:
            words = words.union(*map(self._imported, pending))
            pending, folders = [], [self.origin]
            for folder in folders:
                for path in (folder / each for each in listing(folder) if each.partition(".")[0].lower() in words):
                    name = path.relative_to(self.origin).as_posix()
                    if path.is_dir():
                        folders += [path] if name.count("/") < MAX_DEPTH and os.access(path, os.R_OK) else []
                    elif (language.owns(path) or path.suffix in language.headers) and self._is_new(name, path):
                        pending.append(self._add(name, path))

    def _is_new(self, name: str, path: Path) -> bool:
        """A neighbour never replaces a file that is there, under its own name or its class's."""
        if name in self.files or path == self._source.path or not path.is_file():
            return False
        is_renamed = self._source.language.names_file_after_class
        return not is_renamed or jvm.public_class(path.read_bytes()) in (None, path.stem)


def _files_under(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__pycache__", "__MACOSX")))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
