"""Telling an archive by its name, without the cost of importing what unpacks it."""

from pathlib import PurePath

ZIPS = (".zip", ".kpp")
TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")


def is_archive(path: PurePath) -> bool:
    return path.name.lower().endswith(ZIPS + TARS)
