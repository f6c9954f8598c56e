"""Unpacking an archive that a student submitted, with its files' times."""

import lzma
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from pytest_veris.errors import SetupError
from pytest_veris.files.archive import extract

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
TOOLS = {"unzip", "tar", "7z", "bsdtar"}
MAX_BYTES, MAX_FILES, MAX_DEPTH = 256 << 20, 10_000, 2
TOO_LARGE = f"it holds more than {MAX_BYTES >> 20} MiB or {MAX_FILES:,} files"


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def unpack(archive: Path, name: str, folder: Path) -> None:
    """Links and devices are left out. `name` is what the student calls it."""
    folder.mkdir()
    try:
        (_unpack_zip if name.lower().endswith(".zip") else _unpack_tar)(archive, folder)
    except (
        SetupError,
        OSError,
        EOFError,
        ValueError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        reason = str(error.__cause__ or error).replace(str(archive), "it").replace(f"{folder}{os.sep}", "")
        raise SetupError(f"cannot unpack {name}: {reason.splitlines()[0]}") from None


def _unpack_zip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        members = opened.infolist()
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    extract(archive, folder, links=False)
    for member in members:
        if (path := folder / member.filename.replace("\\", "/").lstrip("/")).is_file():
            os.utime(path, (modified := time.mktime((*member.date_time, 0, 0, -1)), modified))


def _unpack_tar(archive: Path, folder: Path) -> None:
    size = 0
    with tarfile.open(archive) as opened:
        for count, member in enumerate(opened, 1):
            if count > MAX_FILES or (size := size + member.size) > MAX_BYTES:
                raise ValueError(TOO_LARGE)
            target = folder / member.name
            if ".." in PurePosixPath(member.name).parts or not target.is_relative_to(folder):
                raise ValueError(f"its entry {member.name!r} leads outside it")
            if member.isfile() and (source := opened.extractfile(member)):
                target.parent.mkdir(parents=True, exist_ok=True)
                with open(target, "wb") as copy:
                    shutil.copyfileobj(source, copy)
                os.utime(target, (modified := min(max(member.mtime, 0), time.time()), modified))
