"""Unpacking zips and tars, safely."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from msgspec import Struct

from pytest_veris.errors import SetupError, unreadable

from .cache import Cache, digest, file_digest
from .suffixes import TARS

MAX_BYTES = 4 << 30
MAX_FILES = 200_000
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, KeyError)

_Kind = Literal["file", "folder", "link"]


class _Member(Struct):
    name: str
    kind: _Kind
    mode: int
    open: Callable[[], IO[bytes] | None]
    """A link holds where it leads."""


def unpacked(archive: Path, cache: Cache) -> Path:
    """The folder in the cache that holds the archive's files. Nothing may be written to it."""
    try:
        key = digest("archive", file_digest(archive))
    except OSError as error:
        raise unreadable(error) from error
    return cache.folder(key, lambda draft: extract(archive, draft / "files")) / "files"


def extract(
    archive: Path,
    folder: Path,
    max_bytes: int = MAX_BYTES,
    max_files: int = MAX_FILES,
    rename: Callable[[str], str] = str,
    links: bool = True,
) -> None:
    """Unpack into `folder`, which nothing can leave: not by its name, and not by a link."""

    def bound(size: int, count: int) -> None:
        if size > max_bytes or count > max_files:
            limits = f"{max_bytes >> 20:,} MiB or {max_files:,} files"
            raise SetupError(f"{archive} holds more than {limits}.\nUnpack it yourself, and name the folder.")

    read = _tar_entries if archive.name.lower().endswith(TARS) else _zip_entries
    destinations: dict[Path, str] = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(read(archive, bound)) as entries:
            for entry in entries:
                target = _target(archive, folder, rename(entry.name))
                (target if entry.kind == "folder" else target.parent).mkdir(parents=True, exist_ok=True)
                if entry.kind != "folder" and (source := entry.open()):
                    with source:
                        if entry.kind == "file":
                            _write(archive, entry, source, target)
                        elif links:
                            destinations[target] = os.fsdecode(source.read(4096))
        _link(archive, folder, destinations)
    except (*DAMAGE, OSError, RuntimeError, ValueError) as error:
        raise SetupError(f"Cannot unpack {archive}: {error}") from error


def _zip_entries(archive: Path, bound: Callable[[int, int], None]) -> Generator[_Member, None, None]:
    with zipfile.ZipFile(archive) as opened:
        members = opened.infolist()
        # zipfile never reads past a member's stated size, so the statement can be trusted.
        bound(sum(member.file_size for member in members), len(members))
        for member in members:
            mode, is_folder = member.external_attr >> 16, member.filename.endswith(("/", "\\"))
            kind: _Kind = "link" if stat.S_ISLNK(mode) else "folder" if is_folder else "file"
            yield _Member(member.filename, kind, mode, partial(opened.open, member))


def _tar_entries(archive: Path, bound: Callable[[int, int], None]) -> Generator[_Member, None, None]:
    with tarfile.open(archive) as opened:
        size = 0
        for count, member in enumerate(opened, 1):
            # A hard link states no size, yet it is written as a copy.
            size += opened.getmember(member.linkname).size if member.islnk() else member.size
            bound(size, count)
            if member.issym():
                yield _Member(member.name, "link", 0, partial(BytesIO, os.fsencode(member.linkname)))
            else:
                kind: _Kind = "folder" if member.isdir() else "file"
                yield _Member(member.name, kind, member.mode, partial(opened.extractfile, member))
        # tarfile takes a damaged header for the end, and does not read as far as the checksum.
        opened.fileobj.seek(opened.offset)
        while rest := opened.fileobj.read(1 << 16):
            bound(size := size + len(rest), 0)
            if any(rest):
                raise tarfile.ReadError("an entry is damaged")


def _target(archive: Path, folder: Path, name: str) -> Path:
    path = PurePosixPath(name.replace("\\", "/"))  # older PowerShell writes backslashes
    target = folder / path
    if ".." in path.parts or not target.is_relative_to(folder):
        raise SetupError(f"{archive} is refused: its entry {name!r} leads outside it.")
    return target


def _write(archive: Path, entry: _Member, source: IO[bytes], target: Path) -> None:
    earlier = file_digest(target) if target.is_file() else None
    with open(target, "wb") as copy:
        shutil.copyfileobj(source, copy)
    if earlier and earlier != file_digest(target):
        raise SetupError(f"{archive} holds two different files named {entry.name!r}. Pack it again with one.")
    if entry.mode & stat.S_IXUSR:
        target.chmod(0o755)


def _link(archive: Path, folder: Path, destinations: dict[Path, str]) -> None:
    """Links come after all files and folders, so that nothing is written through one."""
    for target, destination in destinations.items():
        target.symlink_to(destination)
    for target in destinations:
        if not Path(os.path.realpath(target)).is_relative_to(folder.resolve()):
            target.unlink()
            name = target.relative_to(folder).as_posix()
            raise SetupError(f"{archive} is refused: its link {name!r} leads outside it.")
