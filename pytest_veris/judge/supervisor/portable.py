"""The system interface through psutil, for macOS, Windows and a Linux without a full /proc."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from . import wire
from .system import AWAITING_PIPE, RUNNING, Child, System

MARK = "VERIS_SUPERVISOR"
"""Set in every program's environment, to find the descendants that have left its tree."""


class PortableChild(Child):
    def __init__(self, popen: "subprocess.Popen[bytes]", ended: threading.Event) -> None:
        self.pid = popen.pid
        self._popen = popen
        self._family = {popen.pid: psutil.Process(popen.pid)}
        self._cpu_by_pid: dict[int, float] = {}
        self._final: tuple[int, float, int] | None = None
        threading.Thread(target=self._await_end, args=(ended,), daemon=True).start()

    def _await_end(self, ended: threading.Event) -> None:
        cpu, memory = 0.0, 0
        if sys.platform == "win32":
            self._popen.wait()
            with suppress(psutil.Error):  # psutil does not promise to read a process that has ended
                process = self._family[self.pid]
                cpu, memory = sum(process.cpu_times()[:2]), process.memory_info().peak_wset
        else:
            _, status, usage = os.wait4(self.pid, 0)
            self._popen.returncode = os.waitstatus_to_exitcode(status)
            cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        self._final = (self._popen.returncode, cpu, memory)
        ended.set()

    def note_end(self) -> None:
        if self._final:
            self.status, cpu, memory = self._final
            self.cpu, self.memory = max(self.cpu, cpu), max(self.memory, memory)

    def _living(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            self._family |= {child.pid: child for child in self._family[self.pid].children(recursive=True)}
        return [process for process in self._family.values() if process.is_running()]

    def sample(self) -> int:
        resident, is_running = 0, False
        for place, process in enumerate(self._living()):
            with suppress(psutil.Error), process.oneshot():
                cpu = sum(process.cpu_times()[:2])
                # Windows and macOS call every process "running", so there only progress tells.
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
            with suppress(psutil.Error):
                process.kill()


class Portable(System):
    patience = 1.5  # psutil cannot tell a program that reads from one that sleeps

    def __init__(self) -> None:
        self._children: list[PortableChild] = []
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
        _raise_stack_limit(command["limits"]["stack"] or command["limits"]["memory"])
        popen = subprocess.Popen(
            command["argv"],
            cwd=command["folder"],
            env={**os.environ, **command["environment"], MARK: str(os.getpid())},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            process_group=None if sys.platform == "win32" else 0,
        )
        self._children.append(PortableChild(popen, self._event))
        return self._children[-1]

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
        own = {child.pid for child in self._children}  # each is reaped by its own thread, which must find it there
        while strays := self._kill_strays():
            psutil.wait_procs([stray for stray in strays if stray.pid not in own], timeout=0.2)
        for thread in self._drains:
            thread.join(1)
        self._children, self._drains = [], []

    def _kill_strays(self) -> list[psutil.Process]:
        """Each only once: on Windows a process that has ended can stay listed."""
        pids, strays = set(psutil.pids()), []
        for pid in pids - self._known_pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get(MARK) == str(os.getpid()):
                    process.kill()
                    strays.append(process)
        self._known_pids = pids
        return strays


def _raise_stack_limit(wanted: int) -> None:
    if sys.platform != "win32":  # there a program's stack is fixed when it is linked
        import resource

        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        with suppress(ValueError, OSError):  # macOS refuses some sizes below the hard limit too
            resource.setrlimit(resource.RLIMIT_STACK, (wanted if hard < 0 else min(wanted, hard), hard))
