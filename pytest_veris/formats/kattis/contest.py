"""What a contest settles around its packages: the time limits, and in languages.yaml, the Python and the flags."""

import os
import re
import shutil
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import yaml
from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats import domjudge
from pytest_veris.problem.cases import Words
from pytest_veris.problem.model import Problem, Submission, Timing
from pytest_veris.text import some

from .files import Files, Loader
from .schema import Positive

PYTHONS = {"pypy3": "pypy", "python3": "python"}
COMPILED = {"c": ".c", "cpp": ".cpp", "rust": ".rs"}
DECISIVE_FLAG = re.compile(r"-(std=|O.|[DUlm]|f(?!diagnostics)|-edition=)")
DEFAULTS = {
    "c": {"files": "*.c", "priority": 950},
    "cpp": {"files": "*.cc *.C *.cpp *.cxx *.c++", "priority": 1000},
    "python3": {"files": "*.py *.py3", "priority": 850},
    "rust": {"files": "*.rs", "priority": 575},
}
"""An entry may give only the keys in which it differs from the tools' own."""


class _Entry(Struct):
    files: str = ""
    priority: int = 0
    compile: str = ""
    run: str = ""

    @property
    def flags(self) -> Words:
        return tuple(filter(DECISIVE_FLAG.match, self.compile.split()))

    @property
    def python(self) -> str:
        """Empty unless it runs Python 3."""
        tool = PurePosixPath(self.run.partition(" ")[0]).name
        return next((name for name in PYTHONS if tool.startswith(name)), "")

    def takes(self, name: str) -> bool:
        return any(fnmatchcase(name, glob) for glob in self.files.split())


class _Listed(Struct):
    """An entry of problems.yaml."""

    id: str = ""
    time_limit: Positive | None = None


def with_contest_limit(files: Files, timing: Timing) -> Timing:
    limit, listed = domjudge.time_limit(files.root), _listed(files)
    if timing.contest:
        if limit and limit != timing.contest:
            text = f"its time limit of {timing.contest:g} s is used, but DOMjudge's file says {limit:g} s"
            files.warn(files.root / "problem.yaml", text)
        return timing
    if not (timing.given or limit):
        limit = next((each.time_limit for each in listed if each.id == files.root.name), None)
    return replace(timing, contest=limit)


def _listed(files: Files) -> list[_Listed]:
    """The contest's problems. Of those that are there, the first warns of those that are not."""
    listing = files.root.parent / "problems.yaml"
    if not listing.is_file():
        return []
    try:
        listed = convert(yaml.load(listing.read_bytes(), Loader) or [], list[_Listed], strict=False)
    except (yaml.YAMLError, ValidationError) as error:
        files.warnings.append(f"{listing.name}: cannot be read: {error}")
        return []
    names = [each.id for each in listed if each.id]
    present = [name for name in names if os.path.isdir(listing.parent / name)]
    if present[:1] == [files.root.name] and (missing := [name for name in names if name not in present]):
        files.warnings.append(f"{listing.name}: these problems have no folder: {some(missing)}")
    return listed


def with_languages(files: Files, package: Problem) -> Problem:
    """The file lies in the package, or beside it."""
    places = (folder / "languages.yaml" for folder in (package.root, package.root.parent))
    if not (file := next(filter(Path.is_file, places), None)):
        return package
    entries, flags = _read(file), dict(package.flags)

    def flags_for(name: str) -> Words:
        return next((entry.flags for entry in entries if entry.takes(name) and entry.compile), ())

    def with_flags(submission: Submission) -> Submission:
        """An entry can name single files, such as an old solution."""
        path = submission.source.path
        if path.suffix not in COMPILED.values() or (own := flags_for(path.name)) == flags_for(path.suffix):
            return submission
        return replace(submission, source=replace(submission.source, flags=own))

    for language, suffix in COMPILED.items():
        flags[language] = (*flags.get(language, ()), *flags_for(suffix))
    named = [entry.python for entry in entries if entry.takes(".py") and entry.python]
    python = next(filter(shutil.which, named), "python3")
    if named and python != named[0] and any(each.source.path.suffix == ".py" for each in package.submissions):
        files.warnings.append(f"languages.yaml: {named[0]} is not installed, so {python} runs in its place")
    submissions = tuple(map(with_flags, package.submissions))
    return replace(package, flags=flags, dialects={"python": PYTHONS[python]}, submissions=submissions)


def _read(file: Path) -> list[_Entry]:
    """The first entry that takes a file wins."""
    try:
        table = convert(Files(file.parent).load(file), dict[str, dict[str, object]])
        entries = [convert(DEFAULTS.get(code, {}) | keys, _Entry, strict=False) for code, keys in table.items()]
    except ValidationError as error:
        raise SetupError(f"{file}: {error}") from None
    return sorted(entries, key=lambda entry: -entry.priority)
