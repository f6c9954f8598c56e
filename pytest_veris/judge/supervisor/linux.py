"""The system interface on Linux: exact accounting from wait4, and no way out for a descendant."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would bring in `enum`, and double the start-up time
import ctypes
import os
import resource
import select
import stat
import sys

from . import launcher, procfs, rlimits, wire
from .system import RUNNING, Child, System

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

assert sys.platform == "linux"

PR_SET_CHILD_SUBREAPER = 36


class LinuxChild(Child):
    def __init__(self, pid: int, system: Linux, least_peak: int) -> None:
        self.pid = pid
        self._system = system
        self._least_peak = least_peak
        self._cpu_by_pid: dict[int, float] = {}
        self._reaped_cpu = 0.0
        self._shared_memory = 0

    def _family(self) -> list[procfs.Process]:
        return procfs.descend(self._system.roots_of(self))

    def sample(self) -> int:
        family = self._family()
        # The time of a child whose parent ignores SIGCHLD is added to nobody's, so what was seen of it is kept.
        self._cpu_by_pid |= {process.pid: process.own_cpu for process in family}
        seen = sum(self._cpu_by_pid.values())
        self.cpu = max(self.cpu, seen, self._reaped_cpu + sum(process.cpu for process in family))
        resident = sum(process.resident for process in family)
        if len(family) > 1 and resident > self.memory:
            # Pages shared after a fork count once. During a vfork even that doubles, so two samples have to agree.
            before, self._shared_memory = self._shared_memory, sum(process.proportional() for process in family)
            resident = min(before, self._shared_memory)
        self.memory = max(self.memory, resident)
        return max((process.activity for process in family), default=RUNNING)

    def account(self, usage: resource.struct_rusage) -> None:
        self._reaped_cpu += usage.ru_utime + usage.ru_stime
        self.cpu = max(self.cpu, self._reaped_cpu)
        if usage.ru_maxrss * 1024 > self._least_peak:
            self.memory = max(self.memory, usage.ru_maxrss * 1024)

    def kill(self) -> None:
        if self.status is None:
            _kill(-self.pid)
        for process in self._family():
            _kill(process.pid)


class Linux(System):
    patience = 0.05  # three samples: in one, a thread that is just waking or exiting can look as if it waited

    def __init__(self) -> None:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        rlimits.put(resource.RLIMIT_CORE, 0)
        self._launcher: launcher.Launcher | None = None
        self._children: list[LinuxChild] = []
        self._sinks: dict[int, Callable[[bytes], None]] = {}
        self._wakeup, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        _signal.signal(_signal.SIGTERM, _signal.default_int_handler)
        self._poll = select.poll()
        self._poll.register(0, select.POLLIN)
        self._poll.register(self._wakeup, select.POLLIN)

    def receive(self) -> Any:
        return wire.receive(sys.stdin.buffer)

    def spawn(self, command: dict[str, Any], stdin: int, stdout: int, stderr: int) -> Child:
        if command["is_confined"]:
            for file in (stdin, stdout, stderr):
                if stat.S_ISFIFO(os.fstat(file).st_mode) or (file == stdout and command["stdout"]):
                    os.fchmod(file, 0o666)  # so that another user can reopen it as /dev/stdout
        if command["launcher"] and not self._launcher:
            try:  # noqa: SIM105 - contextlib is too heavy for the supervisor
                self._launcher = launcher.Launcher(command["launcher"])
            except OSError:
                pass
        pid = (self._launcher.start if self._launcher else launcher.start_directly)(command, (stdin, stdout, stderr))
        # A peak that is only our own size says nothing of the program, and must not decide its verdict.
        floor = 0 if self._launcher else procfs.own_peak() + (1 << 20)
        self._children.append(LinuxChild(pid, self, floor if floor > command["limits"]["memory"] else 0))
        return self._children[-1]

    def roots_of(self, child: LinuxChild) -> list[int]:
        """Orphans come to the supervisor. They count as the first child's: that is the solution."""
        if child is not self._children[0]:
            return [child.pid]
        others = {other.pid for other in self._children[1:]}
        return [pid for pid in self._programs() if pid not in others]

    def _programs(self) -> list[int]:
        return [pid for pid in procfs.own_children() if not self._launcher or pid != self._launcher.pid]

    def drain(self, pipe: int, sink: Callable[[bytes], None]) -> None:
        self._sinks[pipe] = sink
        self._poll.register(pipe, select.POLLIN)

    def wait(self, seconds: float) -> None:
        for ready, _ in self._poll.poll(seconds * 1000):
            if ready == 0:
                raise EOFError
            if ready == self._wakeup:
                os.read(ready, 4096)
                self._reap()
            else:
                self._read(ready)

    def is_relaying(self) -> bool:
        return procfs.has_running_side_thread()

    def written(self) -> int:
        own = procfs.written(os.getpid())  # it includes the children that we have reaped
        return own and own + sum(procfs.written(process.pid) for process in procfs.descend(self._programs()))

    def sweep(self) -> None:
        self._reap()
        while left := self._programs():
            for process in procfs.descend(left):
                _kill(process.pid)
                if process.group != os.getpid():
                    _kill(-process.group)  # a group dies at one stroke, however fast it forks
            select.select([], [], [], 0.001)
            self._reap()
        while self._sinks:
            self._read(next(iter(self._sinks)))
        self._children = []

    def close(self) -> None:
        if self._launcher:
            self._launcher.close()
        self.sweep()

    def _read(self, pipe: int) -> None:
        if data := os.read(pipe, 1 << 16):
            self._sinks[pipe](data)
        else:
            self._poll.unregister(pipe)
            del self._sinks[pipe]
            os.close(pipe)

    def _reap(self) -> None:
        """Account for the processes that have ended."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if self._launcher and pid == self._launcher.pid:
                self._launcher = None
            owners = [child for child in self._children if child.pid == pid and child.status is None]
            for child in owners:
                child.status = os.waitstatus_to_exitcode(status)
            for child in owners or self._children[:1]:
                child.account(usage)


def _kill(pid: int) -> None:
    try:  # noqa: SIM105 - contextlib is too heavy for the supervisor
        os.kill(pid, _signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass
