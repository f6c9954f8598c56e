"""The system interface through psutil, for macOS and a Linux without a full /proc. `windows` builds on it."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psutil

from . import wire
from .system import AWAITING_PIPE, RUNNING, Child, System

MARK = "VERIS_SUPERVISOR"
"""Set in every program's environment, to find the descendants that have left its tree."""
UNREADABLE = (psutil.Error, OSError, SystemError)
"""psutil raises all of these for a process that is just starting or ending."""


class PortableChild(Child):
    def __init__(self, popen: "subprocess.Popen[bytes]", ended: threading.Event) -> None:
        self.pid = popen.pid
        self._popen = popen
        self._family: dict[int, psutil.Process] = {}
        with suppress(*UNREADABLE):
            self._family[self.pid] = psutil.Process(self.pid)
        self._cpu_by_pid: dict[int, float] = {}
        self._final: tuple[int, float, int] | None = None
        threading.Thread(target=self._await_end, args=(ended,), daemon=True).start()

    def _await_end(self, ended: threading.Event) -> None:
        if sys.platform == "win32":
            raise NotImplementedError
        _, status, usage = os.wait4(self.pid, 0)
        self._popen.returncode = os.waitstatus_to_exitcode(status)
        memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        self._final = (self._popen.returncode, usage.ru_utime + usage.ru_stime, memory)
        ended.set()

    def note_end(self) -> None:
        if self._final:
            self.status, cpu, memory = self._final
            self.cpu, self.memory = max(self.cpu, cpu), max(self.memory, memory)

    def _living(self) -> list[psutil.Process]:
        living = []
        with suppress(*UNREADABLE):
            if not self._family and not self._final:
                self._family[self.pid] = psutil.Process(self.pid)
            if first := self._family.get(self.pid):
                self._family |= {child.pid: child for child in first.children(recursive=True)}
        for process in self._family.values():
            with suppress(*UNREADABLE):
                living += [process] * process.is_running()
        return living

    def sample(self) -> int:
        resident, is_running = 0, False
        for place, process in enumerate(self._living()):
            with suppress(*UNREADABLE), process.oneshot():
                cpu = sum(process.cpu_times()[:2])
                # macOS calls every process "running", so there only progress tells.
                is_running |= cpu > self._cpu_by_pid.get(process.pid, 0)
                is_running |= psutil.LINUX and process.status() == psutil.STATUS_RUNNING
                self._cpu_by_pid[process.pid] = cpu
                # A descendant may share pages with the first process, so only its own count.
                resident += process.memory_full_info().uss if place else process.memory_info().rss
        self.cpu = max(self.cpu, sum(self._cpu_by_pid.values()))
        self.memory = max(self.memory, resident)
        return RUNNING if is_running else AWAITING_PIPE

    def kill(self) -> None:
        for process in self._living():
            with suppress(*UNREADABLE):
                process.kill()
        if sys.platform != "win32" and not self._final:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)


class Portable(System):
    patience = 1.5  # psutil cannot tell a program that reads from one that sleeps

    def __init__(self) -> None:
        if sys.platform != "win32":
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, there would be nothing to wait for
        self._children: list[Child] = []
        self._drains: list[threading.Thread] = []
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._event = threading.Event()
        self._abandoned = False
        self._known_pids = set(psutil.pids())
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(EOFError):
            while True:
                self._requests.put(wire.receive(sys.stdin.buffer))
        self._abandoned = True
        self._requests.put(None)
        self._event.set()

    def receive(self) -> Any:
        if (request := self._requests.get()) is None:
            raise EOFError
        return request

    def spawn(self, command: dict[str, Any], stdin: int, stdout: int, stderr: int) -> Child:
        start: Callable[..., Any] = partial(
            subprocess.Popen,
            with_stack(command["argv"], command["limits"]),
            cwd=command["folder"],
            env={**os.environ, **command["environment"], MARK: str(os.getpid())},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )
        self._children.append(self._adopt(start))
        return self._children[-1]

    def _adopt(self, start: "Callable[..., subprocess.Popen[bytes]]") -> Child:
        return PortableChild(start(process_group=0), self._event)

    def drain(self, pipe: int, sink: Callable[[bytes], None]) -> None:
        def copy() -> None:
            while data := os.read(pipe, 1 << 16):
                sink(data)
            os.close(pipe)

        self._drains.append(threading.Thread(target=copy, daemon=True))
        self._drains[-1].start()

    def wait(self, seconds: float) -> None:
        if self._event.wait(seconds):
            self._event.clear()
        if self._abandoned:
            raise EOFError
        for child in self._children:
            child.note_end()

    def sweep(self) -> None:
        for child in self._children:
            child.kill()
        self._finish_off()
        for thread in self._drains:
            thread.join(1)
        self._children, self._drains = [], []

    def _finish_off(self) -> None:
        own = {child.pid for child in self._children}  # each is reaped by its own thread, which must find it there
        while strays := self._kill_strays():
            with suppress(*UNREADABLE):
                psutil.wait_procs([stray for stray in strays if stray.pid not in own], timeout=0.2)

    def _kill_strays(self) -> list[psutil.Process]:
        pids, strays = set(psutil.pids()), []
        for pid in pids - self._known_pids:
            with suppress(*UNREADABLE):
                process = psutil.Process(pid)
                if process.environ().get(MARK) == str(os.getpid()):
                    process.kill()
                    strays.append(process)
        self._known_pids = pids
        return strays


def with_stack(argv: list[str], limits: dict[str, Any]) -> list[str]:
    """Raise our own stack limit, for the program to inherit. CPython on macOS cannot, so there a shell has to."""
    if sys.platform != "win32":  # there a program's stack is fixed when it is linked
        import resource

        from . import rlimits

        size = rlimits.stack(limits)
        try:
            rlimits.put(resource.RLIMIT_STACK, size)
        except (ValueError, OSError):
            if shutil.which(argv[0]):  # otherwise the shell would turn a failure to start into an exit code
                return ["/bin/sh", "-c", f'ulimit -S -s {size // 1024} 2>/dev/null; exec "$@"', "sh", *argv]
    return argv
