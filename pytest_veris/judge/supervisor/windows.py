"""The system interface on Windows. A job object holds each program's tree, counts its time, and ends it."""

import ctypes
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from ctypes.wintypes import HANDLE

from . import winapi
from .portable import Portable
from .system import AWAITING_PIPE, RUNNING, Child

assert sys.platform == "win32"

kernel32 = winapi.kernel32
LONGEST_DEATH = 2


class WindowsChild(Child):
    def __init__(self, start: "Callable[..., subprocess.Popen[bytes]]", ended: threading.Event) -> None:
        self._job = HANDLE(winapi.check(kernel32.CreateJobObjectW(None, None)))
        self._processes: dict[int, HANDLE] = {}
        """While we hold a handle, the process's peak can be read, even after its end."""
        limits = winapi.JobLimits()
        # The first ends the tree if we are killed. The second keeps a crash from waiting on a dialog box.
        limits.basic.flags = winapi.KILL_ON_JOB_CLOSE | winapi.DIE_ON_UNHANDLED_EXCEPTION
        try:
            winapi.check(
                kernel32.SetInformationJobObject(self._job, limits.KIND, ctypes.byref(limits), ctypes.sizeof(limits))
            )
            self._start(start)
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._await_end, args=(ended,), daemon=True).start()

    def _await_end(self, ended: threading.Event) -> None:
        self._popen.wait()
        ended.set()

    def _start(self, start: "Callable[..., subprocess.Popen[bytes]]") -> None:
        self._popen = start(creationflags=winapi.CREATE_SUSPENDED)  # so that it starts no child outside the job
        self.pid, process = self._popen.pid, HANDLE(self._popen._handle)  # type: ignore[attr-defined]
        try:
            winapi.check(kernel32.AssignProcessToJobObject(self._job, process))
        except OSError:
            self._popen.kill()
            raise
        self.sample()
        winapi.ntdll.NtResumeProcess(process)

    def sample(self) -> int:
        listing = winapi.query(self._job, winapi.JobProcesses)
        living = set(listing.pids[: listing.listed])
        for pid in living - self._processes.keys():
            if handle := kernel32.OpenProcess(winapi.QUERY_AND_READ, False, pid):
                self._processes[pid] = HANDLE(handle)
        counters = {pid: winapi.memory_of(handle) for pid, handle in self._processes.items()}
        resident = sum(each.working_set for pid, each in counters.items() if pid in living)
        self.memory = max(self.memory, resident, *(each.peak_working_set for each in counters.values()))
        accounting, before = winapi.query(self._job, winapi.JobAccounting), self.cpu
        self.cpu = (accounting.user_time + accounting.kernel_time) / winapi.UNITS_PER_SECOND
        return RUNNING if self.cpu > before else AWAITING_PIPE

    def note_end(self) -> None:
        if self.status is None and self._popen.returncode is not None:
            self.sample()
            # The job's own peak counts memory that was never touched, so it serves only for a process that we missed.
            if winapi.query(self._job, winapi.JobAccounting).processes > len(self._processes):
                self.memory = max(self.memory, winapi.query(self._job, winapi.JobLimits).peak_process_memory)
            self.status = self._popen.returncode

    def kill(self) -> None:
        kernel32.TerminateJobObject(self._job, 1)

    def close(self) -> None:
        """Wait until the tree has gone: until then its folder cannot be removed."""
        deadline = time.monotonic() + LONGEST_DEATH
        while winapi.query(self._job, winapi.JobAccounting).active_processes and time.monotonic() < deadline:
            time.sleep(0.001)
        for handle in (*self._processes.values(), self._job):
            kernel32.CloseHandle(handle)


class Windows(Portable):
    def _adopt(self, start: "Callable[..., subprocess.Popen[bytes]]") -> Child:
        return WindowsChild(start, self._event)

    def _finish_off(self) -> None:
        for child in self._children:
            assert isinstance(child, WindowsChild)
            child.close()
