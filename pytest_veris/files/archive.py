"""Unpacking zip files, safely."""

import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from pytest_veris.errors import SetupError

from .cache import Cache, digest, file_digest

MAX_BYTES = 4 << 30
MAX_FILES = 200_000


def unpacked(archive: Path, cache: Cache) -> Path:
    """The folder in the cache that holds the zip's files. Nothing may be written to it."""
    return cache.folder(digest("zip", file_digest(archive)), lambda draft: extract(archive, draft / "files")) / "files"


def extract(
    archive: Path,
    folder: Path,
    max_bytes: int = MAX_BYTES,
    max_files: int = MAX_FILES,
    rename: Callable[[str], str] = str,
    links: bool = True,
) -> None:
    """Unpack into `folder`, which nothing can leave: not by its name, and not by a link."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            # zipfile never reads past a member's stated size, so the statement can be trusted.
            if len(members) > max_files or sum(member.file_size for member in members) > max_bytes:
                limits = f"{max_bytes >> 20:,} MiB or {max_files:,} files"
                raise SetupError(f"{archive} holds more than {limits}.\nUnpack it yourself, and name the folder.")
            folder.mkdir(parents=True, exist_ok=True)
            for member in members:
                member.filename = rename(member.filename)
                if not _is_link(member):
                    _write(opened, member, _target(archive, folder, member))
            if links:
                _link(opened, archive, folder, [*filter(_is_link, members)])
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise SetupError(f"Cannot unpack {archive}: {error}") from error


def _is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def _target(archive: Path, folder: Path, member: zipfile.ZipInfo) -> Path:
    name = PurePosixPath(member.filename.replace("\\", "/"))  # older PowerShell writes backslashes
    target = folder / name
    if ".." in name.parts or not target.is_relative_to(folder):
        raise SetupError(f"{archive} is refused: its entry {member.filename!r} leads outside it.")
    return target


def _write(opened: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    if member.filename.endswith(("/", "\\")):
        target.mkdir(parents=True, exist_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with opened.open(member) as source, open(target, "wb") as copy:
        shutil.copyfileobj(source, copy)
    if member.external_attr >> 16 & stat.S_IXUSR:
        target.chmod(0o755)


def _link(opened: zipfile.ZipFile, archive: Path, folder: Path, links: list[zipfile.ZipInfo]) -> None:
    """Links come after all files and folders, so that nothing is written through one."""
    targets = {_target(archive, folder, member): member for member in links}
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
    for target, member in targets.items():
        with opened.open(member) as destination:
            target.symlink_to(os.fsdecode(destination.read(4096)))
    for target, member in targets.items():
        if not Path(os.path.realpath(target)).is_relative_to(folder.resolve()):
            target.unlink()
            raise SetupError(f"{archive} is refused: its link {member.filename!r} leads outside it.")
