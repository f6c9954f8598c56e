"""The formats. Of each kind, the first that detects its own is read."""

from pathlib import Path
from typing import Protocol

from pytest_veris.problem.model import Problem

from . import (
    atcoder_tools,
    cargo_compete,
    cms,
    cph,
    dmoj,
    domjudge_data,
    folder,
    hydro,
    kattis,
    library_checker,
    polygon,
    tps,
)
from .request import Request


class DataFormat(Protocol):
    def detect(self, request: Request) -> bool: ...

    def read(self, request: Request) -> Problem: ...


class PackageFormat(Protocol):
    """A package has a jury, so it can be verified too."""

    MANIFEST: str

    def detect(self, root: Path) -> bool: ...

    def read(self, root: Path) -> Problem: ...


DATA_FORMATS: tuple[DataFormat, ...] = (cargo_compete, cph, dmoj, cms, hydro, atcoder_tools, domjudge_data, folder)
PACKAGE_FORMATS: tuple[PackageFormat, ...] = (kattis, polygon, library_checker, tps)


def package_format(root: Path) -> PackageFormat:
    """A Kattis package may lack its manifest."""
    return next((each for each in PACKAGE_FORMATS if (root / each.MANIFEST).is_file()), kattis)
