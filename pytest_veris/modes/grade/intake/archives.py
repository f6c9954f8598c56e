"""Unpacking an archive that a student submitted."""

import os
import tarfile
import time
import zipfile
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.archive import extract
from pytest_veris.files.suffixes import TARS

TOOLS = {"unzip", "tar", "7z", "bsdtar"}
MAX_BYTES, MAX_FILES, MAX_DEPTH = 256 << 20, 10_000, 2


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *TARS))


def unpack(archive: Path, name: str, folder: Path) -> None:
    """`name` is what the student calls it. A reason names no path of this machine, as the student may read it."""
    try:
        extract(archive, folder, MAX_BYTES, MAX_FILES, links=False)
    except SetupError as error:
        reason = str(error.__cause__ or error).replace(str(archive), "it").replace(f"{folder}{os.sep}", "")
        raise SetupError(f"cannot unpack {name}: " + reason.partition("\n")[0].rstrip(".")) from None
    for member, modified in _times(archive).items():
        path = folder / member.replace("\\", "/")
        if path.is_relative_to(folder) and os.path.isfile(path) and 0 < modified < time.time():
            os.utime(path, (modified, modified))


def _times(archive: Path) -> dict[str, float]:
    if archive.name.lower().endswith(TARS):
        with tarfile.open(archive) as tar:
            return {member.name: member.mtime for member in tar}
    with zipfile.ZipFile(archive) as opened:
        return {member.filename: time.mktime((*member.date_time, 0, 0, -1)) for member in opened.infolist()}
