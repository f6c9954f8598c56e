"""The last plan for a command. It stands while every file and folder that it came from is untouched."""

from __future__ import annotations

import marshal
import os
import sys
from _blake2 import blake2b  # hashlib would load OpenSSL

from pytest_veris.files.cache_folder import cache_folder
from pytest_veris.results.naming import case_called

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Plan = dict[str, Any]

SET_BY_SHELLS = ("_", "OLDPWD", "SHLVL", "COLUMNS", "LINES")
KEPT = 64
PLAIN = (".in", ".ans", ".out", ".txt", ".log", ".err", ".md", ".bak", ".tmp", ".swp", ".swo", "~")
"""Data, notes and editors' files. Their coming and going changes no build, unless the build reads one of that name."""


def recall(source: list[str], given: list[tuple[str, str]]) -> Plan | None:
    """Its `changed` are the names of the plain files that have come or gone since."""
    try:
        with open(_path(source, given), "rb") as file:
            stamps, listings, plan = marshal.loads(file.read())
        changed = set()
        for path, old in stamps.items():
            if _stamp(path)[: len(old)] != old:
                if path not in listings or _stamp(path)[0] != old[0]:
                    return None
                changed |= {os.path.join(path, name) for name in listings[path] ^ {*os.listdir(path)}}
        if not all(path.endswith(PLAIN) and not os.path.isdir(path) for path in changed):
            return None
        names = {os.path.basename(path).lower() for path in changed}
        if names and not names.isdisjoint(os.path.basename(path).lower() for path in stamps):
            return None
        return {**plan, "changed": names}
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        return None


def input_of(plan: Plan, wanted: str) -> str | None:
    """That of the case, unless files that have come or gone could make it another one."""
    if not (name := case_called(wanted, [*plan["cases"]])):
        return None
    is_by_name, end = f"/{name}".endswith(f"/{wanted}"), name.rpartition("/")[2].lower()
    is_sure = all(is_by_name and end not in each for each in plan["changed"])
    return path if is_sure and os.path.isfile(path := plan["cases"][name]) else None


def keep(
    sources: list[list[str]],
    given: list[tuple[str, str]],
    plan: Plan,
    read: Iterable[str],
    built: Iterable[str],
    listed: Iterable[str],
    since: int,
) -> None:
    """Not if any of `read` has changed `since` the planning began. Raises OSError.

    `sources` are the ways to name the solution, and `listed` the folders in which plain files may come and go.
    """
    folders = {os.path.normpath(path): {*os.listdir(path)} for path in listed if os.path.isdir(path)}
    stamps = {path: _stamp(path) for path in read}
    if any(stamp[-1] >= since for stamp in stamps.values()):
        return
    listings = {path: folders[plain] for path in stamps if (plain := os.path.normpath(path)) in folders}
    stamps |= {path: _stamp(path)[:-1] for path in built}  # each judging links to them, which sets that time
    os.makedirs(folder(), 0o700, exist_ok=True)
    for path in (_path(source, given) for source in sources):
        with open(draft := f"{path}-{os.getpid()}", "wb") as file:
            file.write(marshal.dumps((stamps, listings, plan)))
        os.replace(draft, path)
    for entry in sorted(os.scandir(folder()), key=os.path.getmtime)[:-KEPT]:
        os.unlink(entry)


def folder() -> str:
    return os.path.join(cache_folder(), "shortcuts-1")


def _path(source: list[str], given: list[tuple[str, str]]) -> str:
    variables = sorted(item for item in os.environ.items() if item[0] not in SET_BY_SHELLS)
    key = ascii((sys.version, __file__, os.getcwd(), source, given, variables))
    return os.path.join(folder(), blake2b(key.encode(), digest_size=16).hexdigest())


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return (0,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
