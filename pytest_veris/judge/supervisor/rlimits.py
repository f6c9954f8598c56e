"""The limits that the kernel holds a program to, within what this account allows."""

from __future__ import annotations

import os
import resource
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

assert sys.platform != "win32"

UNLIMITED = resource.RLIM_INFINITY
RAM = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def stack(limits: dict[str, Any]) -> int:
    """glibc reserves this much for every thread too, unless it is unlimited. So it must be easy to reserve."""
    wanted: int = min(limits["stack"] or limits["memory"], RAM * 3 // 4)
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if sys.platform == "linux" and (room := resource.getrlimit(kind)[0]) != UNLIMITED:
            if resource.getrlimit(resource.RLIMIT_STACK)[1] == UNLIMITED:
                return UNLIMITED
            wanted = min(wanted, room // 32)
    return _allowed(resource.RLIMIT_STACK, wanted)


def file_size(limits: dict[str, Any]) -> int:
    return _allowed(resource.RLIMIT_FSIZE, max(limits["output"], limits["disk"]) + 1)


def put(kind: int, soft: int) -> None:
    resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))


def _allowed(kind: int, wanted: int) -> int:
    hard = resource.getrlimit(kind)[1]
    return wanted if hard == UNLIMITED else min(wanted, hard)
