"""The last plan for a command. It stands while every file and folder that it came from is untouched."""

from __future__ import annotations

import marshal
import os
import sys
from _blake2 import blake2b  # hashlib would load OpenSSL

from pytest_veris.files.cache_folder import cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Plan = dict[str, Any]

SET_BY_SHELLS = ("_", "OLDPWD", "SHLVL", "COLUMNS", "LINES")
KEPT = 64


def recall(source: list[str], given: list[tuple[str, str]]) -> Plan | None:
    try:
        with open(_path(source, given), "rb") as file:
            stamps, plan = marshal.loads(file.read())
        return dict(plan) if all(_stamp(path)[: len(old)] == old for path, old in stamps.items()) else None
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        return None


def keep(
    source: list[str], given: list[tuple[str, str]], plan: Plan, read: Iterable[str], built: Iterable[str], since: int
) -> None:
    """Not if any of `read` has changed `since` the planning began. Raises OSError."""
    stamps = {path: _stamp(path) for path in read}
    if any(stamp[-1] >= since for stamp in stamps.values()):
        return
    stamps |= {path: _stamp(path)[:-1] for path in built}  # each judging links to them, which sets that time
    os.makedirs(folder := os.path.dirname(path := _path(source, given)), 0o700, exist_ok=True)
    with open(draft := f"{path}-{os.getpid()}", "wb") as file:
        file.write(marshal.dumps((stamps, plan)))
    os.replace(draft, path)
    for entry in sorted(os.scandir(folder), key=os.path.getmtime)[:-KEPT]:
        os.unlink(entry)


def _path(source: list[str], given: list[tuple[str, str]]) -> str:
    variables = sorted(item for item in os.environ.items() if item[0] not in SET_BY_SHELLS)
    key = ascii((sys.version, __file__, os.getcwd(), source, given, variables))
    return os.path.join(cache_folder(), "shortcuts-1", blake2b(key.encode(), digest_size=16).hexdigest())


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return (0,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
