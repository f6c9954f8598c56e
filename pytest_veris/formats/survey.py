"""What a contest's or a repository's folder holds: problem packages, solutions, and other sources."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pytest_veris.files.suffixes import ZIPS
from pytest_veris.judge.build.languages import Language, Languages
from pytest_veris.judge.jury.sources import FOREIGN
from pytest_veris.problem.cases import natural_key

from .folder.markers import read_name
from .folder.names import HELPER_WORDS, is_data_folder, is_helper, key, problem_name, subject, words
from .listing import Listing
from .locate import MANIFESTS, enclosing_package

PROJECT_FILES = ("build", "run", "__main__.py")
STARTS = re.compile(rb"\bmain\s*[(:=]|\A(?!.*^\s*unit\b).*\bend\s*\.\s*\Z", re.IGNORECASE | re.DOTALL | re.MULTILINE)
IMPORTS = re.compile(rb"^[ \t]*(?:from|import|source)\b.*|\brequire\s*\(.*", re.MULTILINE)
READS = re.compile(rb"input|stdin|open|read|import \*", re.IGNORECASE)
UNIT_TEST = re.compile(r"tests?(_.*)?\.(py|sh)|.*_test\.(py|go)|.*\.(test|spec)\.js|.+Tests?\.(java|kt)")
START_READ = 1 << 20
TITLE_WORDS = {"test", "run", "runner", "check", "build", "make", "manager", "tool", "tools"}
"""Helpers' words that people's solutions have in their names too."""
DRIVES = re.compile(rb"argv\[|args\[|argparse|subprocess|system\((?!.pause)|testlib|unittest|def test_")
TAKES_INPUT = re.compile(rb"\binput\b|stdin|\bcin\b|scanf|System\.in|open\(")
DEFINES_MAIN = re.compile(rb"^(?:int|signed|int32_t|auto)\s+main\s*\(", re.MULTILINE)
INCLUDES = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+\.(?:h|hh|hpp))"', re.MULTILINE)


class Survey:
    def __init__(self, top: Path, languages: Languages) -> None:
        self._top, self._languages = top, languages
        files = sorted(Listing(top, was_named=True).files, key=natural_key)
        self.packages = _packages(top, files)
        inside = tuple(f"{path.relative_to(top).as_posix()}/".removeprefix("./") for path in self.packages)
        self.files = [path for path in files if not f"{path}/".startswith(inside)]
        """Those outside the packages."""
        tops = {each.removesuffix("/") for each in inside}
        self.strays = [top / path for path in files if os.path.dirname(path) in tops and self._is_stray(path)]
        """Solutions at the top of a package, which verifying it does not judge."""
        self.begun = sorted(top / folder for folder in _manifests_alone(self.files))
        """Folders with a package's manifest, and neither data nor a program."""
        self.programs: list[Path] = []
        self.parts: list[Path] = []
        """Modules, and sources without a `main`."""
        self.helpers: list[Path] = []
        self.foreign = [top / path for path in self.files if self._is_foreign(path)]
        marked = [path for path in self.files if read_name(os.path.basename(path)) and not self._language(path)]
        self.has_data = bool(marked) or any(re.search(r"(^|/)in(puts?)?/", path) for path in self.files)
        self._subjects = {key(subject(os.path.basename(path).partition(".")[0])) for path in marked} - {""}
        self._data_folders = {folder for path in marked for folder in map(os.fspath, Path(path).parents)}
        folders = defaultdict(list)
        for path in filter(self._language, self.files):
            folders[os.path.dirname(path)].append(path)
        for sources in folders.values():
            self._sort(sources)

    @property
    def is_project(self) -> bool:
        """The folder itself says how it is built or run."""
        is_contest = self.packages or (self.has_data and len(self.programs) > 1)
        return not is_contest and any((self._top / name).is_file() for name in PROJECT_FILES)

    @property
    def is_one_program(self) -> bool:
        return self.is_project or (not self.packages and len(self.programs) < 2)

    @property
    def is_one_program_in_parts(self) -> bool:
        """Every source in it is needed, so it is built as a whole."""
        extensions = {path.suffix for path in (*self.programs, *self.parts)}
        return self.is_one_program and bool(self.programs and self.parts) and len(extensions) == 1 and not self.helpers

    def linked_with(self, program: Path) -> tuple[Path, ...]:
        """`util.cpp`, where the program beside it includes `util.h`."""
        language = self._languages.by_extension(program)
        if not language or not language.headers:
            return ()
        parts = [path for path in self.parts if path.parent == program.parent and language.owns(path)]
        texts = b"".join(map(_start_of, [program, *parts])) if parts else b""
        return tuple(
            path
            for path in parts
            if any(os.fsencode(f'"{path.stem}{header}"') in texts for header in language.headers)
            and os.fsencode(f'"{path.name}"') not in texts
        )

    def _language(self, path: str) -> Language | None:
        language = self._languages.by_extension(Path(path))
        return language if language and language.name != "executable" else None

    def _is_stray(self, path: str) -> bool:
        return bool(self._language(path)) and not path.endswith(".sh") and not is_helper(Path(path).stem)

    def _is_foreign(self, path: str) -> bool:
        return os.path.splitext(path)[1] in FOREIGN and not self._language(path) and not path.endswith("go.mod")

    def _sort(self, sources: list[str]) -> None:
        """The sources of one folder."""
        texts = {path: _start_of(self._top / path) for path in sources}
        imports = {path: set(re.findall(rb"\w+", b" ".join(IMPORTS.findall(text)))) for path, text in texts.items()}
        has_namesake = any(_is_namesake(self._top / path) for path in sources)
        for path in sources:
            language, stem = self._language(path), Path(path).stem
            assert language
            has_own_cases = key(words(stem)) in self._subjects or _is_namesake(self._top / path)
            has_own_cases |= len(sources) == 1 and self._only_sounds_like_a_helper(path, texts[path])
            if "{main}" in language.run:
                name = os.fsencode(stem)
                is_whole = has_own_cases or not any(name in imports[other] for other in sources if other != path)
            else:
                is_whole = not texts[path] or _has_main(self._top / path, texts[path])
            # Beside the source that the folder is named after, a script that reads nothing is a tool.
            is_tool = has_namesake and "{main}" in language.run and problem_name(stem) and not READS.search(texts[path])
            is_tool = is_tool or (path.endswith(".sh") and not all(each.endswith(".sh") for each in sources))
            if (is_tool or self._is_helper(path)) and not has_own_cases:
                self.helpers.append(self._top / path)
            else:
                (self.programs if is_whole else self.parts).append(self._top / path)

    def _only_sounds_like_a_helper(self, path: str, text: bytes) -> bool:
        """`home_run.py` or `test.cpp`, as the one source of a problem."""
        folder, name = Path(path).parent, words(Path(path).stem)
        is_placed = os.fspath(folder) in self._data_folders and not is_data_folder(folder.name)
        is_titled = not TITLE_WORDS.isdisjoint(name) and HELPER_WORDS.intersection(name) <= TITLE_WORDS
        is_titled = is_titled and not path.endswith(".sh")
        return is_placed and is_titled and bool(TAKES_INPUT.search(text)) and not DRIVES.search(text)

    def _is_helper(self, path: str) -> bool:
        """A problem may be called `Template Matching`, but then its folder has cases."""
        folders = (each for each in Path(path).parents if os.fspath(each) not in self._data_folders)
        is_shelved = any(is_helper(each.name) and key(words(each.name)) not in self._subjects for each in folders)
        return is_shelved or is_helper(Path(path).stem) or bool(UNIT_TEST.fullmatch(os.path.basename(path)))


def _is_namesake(source: Path) -> bool:
    return key(words(source.stem)) == key(words(source.parent.name.partition(" (")[0]))


def _packages(top: Path, files: list[str]) -> list[Path]:
    """At any depth, but none within another."""
    found = set()
    for path in files:
        if os.path.basename(path) in MANIFESTS or path.lower().endswith(ZIPS):
            place = top / (os.path.dirname(path) if os.path.basename(path) in MANIFESTS else path)
            is_draft = any((place / name).exists() for name in ("submissions", "generators", "problem.xml"))
            found |= {place} if is_draft or enclosing_package(place) == place else set()
        elif old := re.match(r"(|.*/)submissions/accepted/", path):
            found |= {top / old[1]} if (top / old[1] / "data/secret").is_dir() else set()
    return sorted((path for path in found if found.isdisjoint(path.parents)), key=lambda path: natural_key(str(path)))


def _manifests_alone(files: list[str]) -> Iterator[str]:
    for folder in {os.path.dirname(path) for path in files if os.path.basename(path) in MANIFESTS} - {""}:
        if all(path.endswith((*MANIFESTS, ".md", ".tex", ".pdf")) for path in files if path.startswith(f"{folder}/")):
            yield folder


def _has_main(source: Path, text: bytes) -> bool:
    """Some keep theirs in a template that every solution includes."""
    headers = (_start_of(source.parent / os.fsdecode(name)) for name in INCLUDES.findall(text))
    return bool(STARTS.search(text)) or any(map(DEFINES_MAIN.search, headers))


def _start_of(path: Path) -> bytes:
    """The build reports a file that cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(START_READ).replace(b"\0", b"")
    except OSError:
        return b""
