"""Reading processes from Linux's /proc. Any of them may vanish between two reads."""

from __future__ import annotations

import os
import sys

from .system import AWAITING_PIPE, RUNNING, SLEEPING

assert sys.platform == "linux"

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
PIPE_WAITS = (b"pipe", b"poll", b"select", b"fifo", b"wait_for_partner")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Process:
    def __init__(self, pid: int, stat: list[bytes]) -> None:
        self.pid = pid
        self.group = int(stat[2])
        self.cpu = sum(map(int, stat[11:15])) / TICKS_PER_SECOND
        self.own_cpu = sum(map(int, stat[11:13])) / TICKS_PER_SECOND
        self.resident = int(stat[21]) * PAGE_BYTES
        self.threads = _threads(pid)

    @property
    def activity(self) -> int:
        if not self.threads or any(map(_is_running, self.threads)):
            return RUNNING
        # A kernel that does not say what a thread waits for gives "0".
        waits = [_read(f"{thread}/wchan") for thread in self.threads]
        awaits_pipe = any(wait == b"0" or any(word in wait for word in PIPE_WAITS) for wait in waits)
        return AWAITING_PIPE if awaits_pipe else SLEEPING

    def proportional(self) -> int:
        """Resident bytes, with each shared page divided among its owners."""
        return int((_read(f"/proc/{self.pid}/smaps_rollup").partition(b"\nPss:")[2].split() or [b"0"])[0]) * 1024


def own_peak() -> int:
    return int((_read("/proc/self/status").partition(b"\nVmHWM:")[2].split() or [b"0"])[0]) * 1024


def written(pid: int) -> int:
    """One more than the bytes that it has written, or 0 if the kernel does not say."""
    return int((_read(f"/proc/{pid}/io").partition(b"wchar:")[2].split() or [b"-1"])[0]) + 1


def own_children() -> list[int]:
    return _children(f"/proc/self/task/{os.getpid()}")


def descend(roots: list[int]) -> list[Process]:
    """These processes and all their descendants."""
    family = []
    pending = list(roots)
    while pending:
        pid = pending.pop()
        if (stat := _stat(f"/proc/{pid}")) and int(stat[2]) > 0:
            family.append(Process(pid, stat))
            for thread in family[-1].threads:
                pending += _children(thread)
    return family


def has_running_side_thread() -> bool:
    main = f"/proc/{os.getpid()}/task/{os.getpid()}"
    return any(_is_running(thread) for thread in _threads(os.getpid()) if thread != main)


def _is_running(thread: str) -> bool:
    """Running, waiting for a core, or waiting for the disk: none of these is idleness."""
    return _stat(thread)[:1] in ([b"R"], [b"D"])


def _threads(pid: int) -> list[str]:
    try:
        return [f"/proc/{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _children(thread: str) -> list[int]:
    return [int(pid) for pid in _read(f"{thread}/children").split()]


def _stat(task: str) -> list[bytes]:
    """The fields after the name, which may itself hold spaces and brackets."""
    return _read(f"{task}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
