"""One sandbox for a row of commands in one folder. keeper.c is its first process, and starts them."""

# ruff: noqa: E402
from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import resource
import stat
import sys
from _struct import pack, unpack

assert sys.platform == "linux"

from . import procfs, rlimits
from .linux import LinuxChild
from .residents import Resident, end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .residents import ResidentLinux, Streams


class KeptChild(LinuxChild):
    """`pid` is the keeper's. It adopts the orphans, and has the time of those that ended, of earlier commands too."""

    spent_before = 0.0

    def kill(self) -> None:
        for process in self._family():
            if process.pid != self.pid:
                try:  # noqa: SIM105 - contextlib is too heavy for the supervisor
                    os.kill(process.pid, _signal.SIGKILL)
                except (ProcessLookupError, PermissionError):
                    pass

    def _family(self) -> list[procfs.Process]:
        family = super()._family()
        for process in family:
            if process.pid == self.pid:
                process.cpu, process.own_cpu = max(0, process.cpu - process.own_cpu - self.spent_before), 0
        return family


class Keeper(Resident):
    is_clean = True
    """No command has left anything in the sandbox, outside its folder."""
    _spent = 0.0

    def start(self, argv: list[str], limits: dict[str, Any], streams: Streams) -> LinuxChild | None:
        text = os.fsencode("\0".join(argv) + "\0")
        request = pack("2q", rlimits.stack(limits), rlimits.file_size(limits)) + text
        if text.count(0) != len(argv) or not self._ask(request, streams):
            return None
        child = KeptChild(self._inner_pid, self._system, 0)
        child.spent_before = self._spent
        return child

    def close(self) -> None:
        super().close()
        end(self.pid, kills=False)  # bubblewrap goes when the keeper has, and that goes when its socket ends

    def _greet(self, message: bytes) -> None:
        if message != b"ready":
            raise OSError(message)
        [self._inner_pid] = (process.pid for process in procfs.descend([self.pid]) if process.pid != self.pid)

    def _account(self, message: bytes, child: LinuxChild) -> int:
        status, microseconds, peak, self.is_clean = unpack("4q", message)
        self._spent += microseconds / 1e6
        child.account(resource.struct_rusage((microseconds / 1e6, 0, peak, *[0] * 13)))
        return int(status)


class Keepers:
    """Only the last is kept."""

    def __init__(self, system: ResidentLinux) -> None:
        self._system = system
        self._keeper: Keeper | None = None
        self._key: object = None
        self._has_failed = False

    def start(self, command: dict[str, Any], streams: Streams) -> tuple[Resident, LinuxChild] | None:
        if self._has_failed:
            return None
        own, argv = command["keeper"]
        # A folder that has been replaced, as it is after a hidden test, has another number.
        key = own, os.stat(command["folder"]).st_ino
        if self._keeper and (key != self._key or not self._keeper.is_clean):
            self._keeper.close()
            self._keeper = None
        try:
            self._keeper, self._key = self._keeper or Keeper(self._system, command | {"argv": own}), key
        except OSError:
            self._has_failed = True
            return None
        for file in streams:
            if stat.S_ISFIFO(os.fstat(file).st_mode) or (file == streams[1] and command["stdout"]):
                os.fchmod(file, 0o666)  # so that another user can reopen it as /dev/stdout
        child = self._keeper.start(argv, command["limits"], streams)
        self._keeper.is_clean = False  # until it reports otherwise
        return (self._keeper, child) if child else None
