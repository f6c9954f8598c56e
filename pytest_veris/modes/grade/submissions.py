"""Finding each student's files: in a plain folder, in Canvas's zip, or in a folder that `veris canvas` filled."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError, too_new
from pytest_veris.files.archive import extract
from pytest_veris.files.cache import digest, file_digest
from pytest_veris.results.gradebook import Origin, Student

from .canvas_names import CanvasName, read_names

MANIFEST = "veris-canvas.json"
# What editors, archivers and file managers leave behind. Counting it would turn one submitted file into several.
LITTER = re.compile(r"\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|__pycache__|\.git", re.IGNORECASE)
RENAMED = re.compile(r"-(?:[0-9]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(?:\.[^.]+){0,2}\Z)")


class StudentWork(msgspec.Struct, frozen=True):
    """`files` maps each name in the working copy to its source, first file first."""

    student: Student
    files: dict[str, Path]
    withheld: str = ""
    repairs: tuple[str, ...] = ()

    def digest(self) -> str:
        return digest(self.student.id, [(name, file_digest(source)) for name, source in self.files.items()])


class Download(msgspec.Struct, frozen=True):
    """`files` maps each file's path under the download folder to the name that the student gave it."""

    student: Student
    files: dict[str, str]
    withheld: str = ""

    def submission(self, folder: Path, expected: Collection[str]) -> StudentWork:
        found, withheld = [], self.withheld
        for place, name in self.files.items():
            # Each file has a folder of its own, so one that the teacher renamed is still known.
            path = folder / place
            beside = [each for each in entries_of(path.parent) if each.is_file()] if path.parent.is_dir() else []
            if path in beside or len(beside) == 1:
                found.append((name, path) if path in beside else (beside[0].name, beside[0]))
            else:
                withheld = f"{place} is gone from the download folder; download again"
        return _uploaded(self.student, found, expected, withheld)


class Manifest(msgspec.Struct, frozen=True):
    origin: Origin
    downloads: tuple[Download, ...]
    format: int = 1


def unpack(archive: Path, folder: Path) -> Path:
    """The folder that holds the students. A zip of a folder has it inside."""
    extract(archive, folder, rename=lambda name: "/".join(map(_shortened, name.split("/"))), links=False)
    entries = entries_of(folder)
    return entries[0] if [entry.name for entry in entries] == [archive.stem] and entries[0].is_dir() else folder


def find(folder: Path, expected: Collection[str], ignored: Collection[Path] = ()) -> list[StudentWork]:
    """`expected` holds the names that the skeleton uses, as evidence for undoing Canvas's renaming."""
    if manifest := read_manifest(folder):
        return [download.submission(folder, expected) for download in manifest.downloads]
    entries = [entry for entry in entries_of(folder) if not entry.name.startswith(".") and entry not in ignored]
    from_canvas = read_names(entries)
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for entry in entries:
        if entry.is_dir():
            files[entry.name].update(walk(entry))
        elif entry not in from_canvas:
            files[_stem(entry)][entry.name] = entry
    found = _from_canvas_zip(from_canvas, expected)
    if twice := [each.student.id for each in found if each.student.id in files]:
        raise SetupError(f"{folder} holds student {twice[0]} twice. Remove one of the two submissions.")
    return found + [_plain(name, own) for name, own in files.items()]


def single(paths: Sequence[Path], ignored: Collection[Path]) -> StudentWork:
    """One student's folder or files."""
    files: dict[str, Path] = {}
    for path in paths:
        own = walk(path) if path.is_dir() else {path.name: path}
        inside = [each for each in ignored if path in each.parents]
        files |= {name: file for name, file in own.items() if not any(map(file.is_relative_to, inside))}
    return _plain(paths[0].name if paths[0].is_dir() else _stem(paths[0]), files)


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise SetupError(f"{path} is damaged ({error}). Delete it and download the submissions again.") from None
    if manifest.format != 1:
        raise too_new(path)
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


def _uploaded(student: Student, files: list[tuple[str, Path]], expected: Collection[str], withheld: str) -> StudentWork:
    """Undo renaming. Where files then share a name, the latest upload gets it and the others keep distinct ones."""
    named: dict[str, Path] = {}
    repairs = []
    for shown, source in reversed(files):
        name = before_renaming(base_name(shown), expected)
        while name.casefold() in map(str.casefold, named):
            name = f"{len(named)}~{name}"
        named[name] = source
        repairs += [f"took {shown} as {name}"] * (name != shown)
    return StudentWork(student, dict(reversed(named.items())), withheld, tuple(reversed(repairs)))


def _from_canvas_zip(names: dict[Path, CanvasName], expected: Collection[str]) -> list[StudentWork]:
    by_user: dict[str, list[tuple[CanvasName, Path]]] = defaultdict(list)
    for path, name in sorted(names.items(), key=lambda item: item[1].file or 0):
        by_user[name.user].append((name, path))
    submissions = []
    for user, own in sorted(by_user.items()):
        first, ids = own[0][0], tuple(name.file for name, _ in own if name.file is not None)
        student = Student(user, _encodable(first.name), file_ids=ids, late=first.late)
        files = [(name.shown, path) for name, path in own if name.file is not None]
        # Beside a link lies the screenshot that Canvas took of it.
        is_text = not files or (first.file is None and all(shown.endswith(".png") for shown, _ in files))
        submissions.append(_uploaded(student, files, expected, "submitted a text or a link, not a file" * is_text))
    return submissions


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".tar")


def _plain(name: str, files: dict[str, Path]) -> StudentWork:
    return StudentWork(Student(_encodable(name), _encodable(name)), dict(sorted(files.items())))


def _encodable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def entries_of(folder: Path) -> list[Path]:
    """Never a link, which could point at the grader's files, nor a pipe or a device."""
    entries = (entry for entry in folder.iterdir() if not LITTER.fullmatch(entry.name) and not entry.is_symlink())
    return sorted(entry for entry in entries if entry.is_file() or entry.is_dir())


def walk(folder: Path) -> dict[str, Path]:
    files, pending = {}, entries_of(folder)
    while pending:
        if (entry := pending.pop()).is_dir():
            pending += entries_of(entry)
        else:
            files[entry.relative_to(folder).as_posix()] = entry
    return files


def beginning(path: Path) -> str:
    """Enough of a source to see which names it uses."""
    with open(path, "rb") as file:
        return file.read(1 << 20).decode(errors="replace")
