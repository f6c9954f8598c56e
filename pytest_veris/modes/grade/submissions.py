"""ItemResult each student's files: in a plain folder, in Canvas's zip, or in a folder that `veris canvas` filled."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.archive import extract
from pytest_veris.files.cache import digest, file_digest
from pytest_veris.results.gradebook import Origin, Student

MANIFEST = "veris-canvas.json"
# What editors, archivers and file managers leave behind. Counting it would turn one submitted file into several.
LITTER = re.compile(r"\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|__pycache__|\.git", re.IGNORECASE)
CANVAS_FILE = re.compile(r"(?P<name>.*?)(?:_LATE)?_(?P<user>[0-9]+)_(?P<file>[0-9]+)_(?P<shown>(?s:.+))")
CANVAS_ENTRY = re.compile(r"(?P<name>.*?)(?:_LATE)?_(?P<user>[0-9]+)_(?:text|link)\.html")
ANONYMOUS_FILE = re.compile(r"(?:LATE_)?(?P<user>(?P<name>anon_[0-9A-Za-z]{5}))_(?P<file>[0-9]+)_(?P<shown>(?s:.+))")
CANVAS_FORMS = (ANONYMOUS_FILE, CANVAS_FILE, CANVAS_ENTRY)
RENAMED = re.compile(r"-(?:[0-9]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(?:\.[^.]+){0,2}\Z)")


class StudentWork(msgspec.Struct, frozen=True):
    """`files` maps each name in the working copy to its source, first file first."""

    student: Student
    files: dict[str, Path]
    withheld: str = ""

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        for name, source in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
            (folder / name).chmod(0o755)  # Neither Canvas nor its zip keeps a script's mode.

    def digest(self) -> str:
        return digest(self.student.id, [(name, file_digest(source)) for name, source in self.files.items()])


class Download(msgspec.Struct, frozen=True):
    """`files` maps each file's path under the download folder to the name that the student gave it."""

    student: Student
    files: dict[str, str]
    withheld: str = ""

    def submission(self, folder: Path, expected: Collection[str]) -> StudentWork:
        files = _named(((name, folder / path) for path, name in self.files.items()), expected)
        return StudentWork(self.student, files, self.withheld)


class Manifest(msgspec.Struct, frozen=True):
    origin: Origin
    downloads: tuple[Download, ...]
    format: int = 1


def unpack(archive: Path, folder: Path) -> Path:
    """The folder that holds the students. A zip of a folder has it inside."""
    extract(archive, folder, rename=lambda name: "/".join(map(_shortened, name.split("/"))), links=False)
    entries = _entries(folder)
    return entries[0] if [entry.name for entry in entries] == [archive.stem] and entries[0].is_dir() else folder


def find(folder: Path, expected: Collection[str], ignored: Collection[Path | None] = ()) -> list[StudentWork]:
    """`expected` holds the names that the skeleton uses, as evidence for undoing Canvas's renaming."""
    if manifest := read_manifest(folder):
        return [download.submission(folder, expected) for download in manifest.downloads]
    entries = [entry for entry in _entries(folder) if not entry.name.startswith(".") and entry not in ignored]
    from_canvas = _canvas_names(entries)
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for entry in entries:
        if entry.is_dir():
            files[entry.name].update(_walk(entry))
        elif entry not in from_canvas:
            files[entry.stem][entry.name] = entry
    found = _from_canvas_zip(from_canvas, expected)
    if twice := [each.student.id for each in found if each.student.id in files]:
        raise SetupError(f"{folder} holds student {twice[0]} twice. Remove one of the two submissions.")
    return found + [_plain(name, own) for name, own in files.items()]


def single(path: Path) -> StudentWork:
    """One student's folder or file."""
    return _plain(path.name, _walk(path) if path.is_dir() else {path.name: path})


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise SetupError(f"{path} is damaged ({error}). Delete it and download the submissions again.") from None
    if manifest.format != 1:
        raise SetupError(f"{path} was written by a newer pytest-veris. Upgrade to read it.")
    paths = [Path(name) for download in manifest.downloads for name in download.files]
    if any(each.anchor or ".." in each.parts for each in paths):
        raise SetupError(f"{path} names a file outside its folder. Delete it and download the submissions again.")
    return manifest


def base_name(name: str) -> str:
    """A name that a student chose, made safe as one part of a path."""
    name = re.sub(r'[\x00-\x1f\x7f:*?"<>|]+', "_", re.split(r"[/\\]", name)[-1])
    return _shortened(name) if name.strip(". ") else "file"


def before_renaming(name: str, evidence: Collection[str]) -> str:
    """Canvas stores a second `Main.java` as `Main-1.java`, yet `hw-1.c` may be a real name."""
    original = RENAMED.sub("", name, count=1)
    return original if original in evidence and name not in evidence else name


def _shortened(name: str) -> str:
    """Short enough for a file system, with Canvas's prefix and the extension kept."""
    data = name.encode(errors="replace")
    return name if len(data) <= 240 else (data[:200] + data[-40:]).decode(errors="ignore")


def _named(files: Iterable[tuple[str, Path]], expected: Collection[str]) -> dict[str, Path]:
    """Undo renaming. Where files then share a name, the latest upload gets it and the others keep distinct ones."""
    named: dict[str, Path] = {}
    for shown, source in reversed(list(files)):
        name = before_renaming(base_name(shown), expected)
        while name.casefold() in map(str.casefold, named):
            name = f"{len(named)}~{name}"
        named[name] = source
    return dict(reversed(named.items()))


def _canvas_names(entries: list[Path]) -> dict[Path, re.Match[str]]:
    """Empty unless this is Canvas's zip: most names fit, and unlike in `a_2026_10_hw.c` most ids have one name."""
    matches = {
        entry: match
        for entry in filter(Path.is_file, entries)
        if (match := next(filter(None, (form.fullmatch(entry.name) for form in CANVAS_FORMS)), None))
    }
    owners = {(match["user"], match["name"]) for match in matches.values()}
    return matches if 2 * len(matches) > len(entries) and 2 * len(dict(owners)) > len(owners) else {}


def _from_canvas_zip(matches: dict[Path, re.Match[str]], expected: Collection[str]) -> list[StudentWork]:
    names: dict[str, str] = {}
    uploads: dict[str, list[tuple[int, str, Path]]] = defaultdict(list)
    for path, match in matches.items():
        names[match["user"]] = _encodable(match["name"])
        if match.re is not CANVAS_ENTRY:
            uploads[match["user"]].append((int(match["file"]), match["shown"], path))
    submissions = []
    for user, name in names.items():
        own = sorted(uploads[user])
        student = Student(user, name, file_ids=tuple(file_id for file_id, _, _ in own))
        files = _named(((shown, path) for _, shown, path in own), expected)
        submissions.append(StudentWork(student, files, "" if own else "submitted a text or a link, not a file"))
    return submissions


def _plain(name: str, files: dict[str, Path]) -> StudentWork:
    return StudentWork(Student(_encodable(name), _encodable(name)), dict(sorted(files.items())))


def _encodable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _entries(folder: Path) -> list[Path]:
    """Never a link, which could point at the grader's files, nor a pipe or a device."""
    entries = (entry for entry in folder.iterdir() if not LITTER.fullmatch(entry.name) and not entry.is_symlink())
    return sorted(entry for entry in entries if entry.is_file() or entry.is_dir())


def _walk(folder: Path) -> dict[str, Path]:
    files, pending = {}, _entries(folder)
    while pending:
        if (entry := pending.pop()).is_dir():
            pending += _entries(entry)
        else:
            files[entry.relative_to(folder).as_posix()] = entry
    return files
