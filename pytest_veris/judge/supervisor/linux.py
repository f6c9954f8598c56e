"""The system interface on Linux: exact accounting from wait4, and no way out for a descendant."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would bring in `enum`, and double the start-up time
import ctypes
import os
import resource
import select
import stat
import sys

from . import procfs, wire
from .system import RUNNING, Child, System

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

assert sys.platform == "linux"

PR_SET_CHILD_SUBREAPER = 36
IGNORED_BY_PYTHON = (_signal.SIGPIPE, _signal.SIGXFSZ)


class LinuxChild(Child):
    def __init__(self, pid: int, siblings: list[LinuxChild]) -> None:
        self.pid = pid
        self._siblings = siblings
        self._reaped_cpu = 0.0
        self._shared_memory = 0

    def _family(self) -> list[procfs.Process]:
        # Orphans come to the supervisor. They count as the first child's: that is the solution.
        roots = [self.pid]
        if self is self._siblings[0]:
            others = {child.pid for child in self._siblings[1:]}
            roots = [pid for pid in procfs.own_children() if pid not in others]
        return procfs.descend(roots)

    def sample(self) -> int:
        family = self._family()
        self.cpu = max(self.cpu, self._reaped_cpu + sum(process.cpu for process in family))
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
        _limit(resource.RLIMIT_CORE, 0)
        self._environment = dict(os.environ)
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
        # posix_spawn is the fastest way to start a program, but it can only pass on our own folder and limits.
        limits = command["limits"]
        _limit(resource.RLIMIT_STACK, limits["stack"] or limits["memory"])
        _limit(resource.RLIMIT_FSIZE, limits["output"] + 1)
        os.chdir(command["folder"])
        if command["is_confined"]:
            for file in (stdin, stdout, stderr):
                if stat.S_ISFIFO(os.fstat(file).st_mode) or (file == stdout and command["stdout"]):
                    os.fchmod(file, 0o666)  # so that another user can reopen it as /dev/stdout
        try:
            pid = os.posix_spawnp(
                command["argv"][0],
                command["argv"],
                self._environment | command["environment"],
                file_actions=[(os.POSIX_SPAWN_DUP2, file, at) for at, file in enumerate((stdin, stdout, stderr))],
                setpgroup=0,
                setsigdef=IGNORED_BY_PYTHON,
            )
        finally:
            _limit(resource.RLIMIT_FSIZE, sys.maxsize)
        self._children.append(LinuxChild(pid, self._children))
        return self._children[-1]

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

    def sweep(self) -> None:
        while self._reap():
            for process in procfs.descend(procfs.own_children()):
                _kill(process.pid)
                if process.group != os.getpid():
                    _kill(-process.group)  # a group dies at one stroke, however fast it forks
            select.select([], [], [], 0.001)
        while self._sinks:
            self._read(next(iter(self._sinks)))
        self._children = []

    def _read(self, pipe: int) -> None:
        if data := os.read(pipe, 1 << 16):
            self._sinks[pipe](data)
        else:
            self._poll.unregister(pipe)
            del self._sinks[pipe]
            os.close(pipe)

    def _reap(self) -> bool:
        """Account for the processes that have ended, and say whether any is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            owners = [child for child in self._children if child.pid == pid and child.status is None]
            for child in owners:
                child.status = os.waitstatus_to_exitcode(status)
            for child in owners or self._children[:1]:
                child.account(usage)


def _limit(kind: int, wanted: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard))


def _kill(pid: int) -> None:
    try:  # noqa: SIM105 - contextlib is too heavy for the supervisor
        os.kill(pid, _signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass
