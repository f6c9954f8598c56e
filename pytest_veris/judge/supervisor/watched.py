"""One running program, held to its limits."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import System

TICK = 0.02
STDERR_KEPT = 32 * 1024
"""Bytes kept from each end of standard error."""
TICKS_PER_FOLDER_CHECK = 10
DEEPEST_FOLDER = 100


class Watched:
    def __init__(
        self, system: System, command: dict[str, Any], stdin: int, stdout: int, is_piped: bool = False
    ) -> None:
        """With `is_piped`, the program prints to a pipe, and we write that to `stdout`."""
        self.idle = 0.0
        self.stopped_by = ""
        self._command = command
        self._limits = command["limits"]
        self._stderr = b""
        self._stderr_tail = b""
        self._stderr_size = 0
        self._ticks = 0
        self._cpu_at_tick = 0.0
        self._ended: float | None = None
        self._started = self._ticked = time.monotonic()
        self._stdout = stdout
        pipes = []
        try:
            for sink in [self._print] * is_piped + [self._keep_stderr] * (not (is_piped and command["merge_stderr"])):
                reader, writer = os.pipe()
                pipes.append(writer)
                system.drain(reader, sink)
            self.child = system.spawn(command, stdin, pipes[0] if is_piped else stdout, pipes[-1])
        finally:
            for writer in pipes:
                os.close(writer)

    def is_alive(self) -> bool:
        if self._ended is None and self.child.status is not None:
            self._ended = time.monotonic()
        return self._ended is None

    def until_tick(self) -> float:
        return max(0.0, self._ticked + TICK * self._limits["ticks"] - time.monotonic())

    def tick(self, is_idle: bool, printed: int) -> None:
        """Charge the time since the last tick, and stop the program if it has passed a limit."""
        now, cpu = time.monotonic(), self.child.cpu
        if is_idle:
            self.idle += max(0.0, now - self._ticked - (cpu - self._cpu_at_tick))
        self._ticked, self._cpu_at_tick = now, cpu
        self._ticks += 1
        wall, limits = now - self._started, self._limits
        if self.child.memory > limits["memory"]:
            self.stop("memory")
        elif self._counted(printed) > limits["output"] or self._has_filled_folder():
            self.stop("output")
        elif max(cpu * limits["counts_threads"], min(wall, cpu + self.idle)) > limits["time"] * limits["margin"]:
            self.stop("time")
        elif limits["wall"] and wall > limits["wall"]:
            self.stop("wall")

    def stop(self, reason: str) -> None:
        self.stopped_by = self.stopped_by or reason
        self.child.kill()

    def facts(self, printed: int) -> dict[str, Any]:
        left_out = self._stderr_size - len(self._stderr) - len(self._stderr_tail)
        gap = b"\n[%d bytes left out]\n" % left_out if left_out else b""
        status = self.child.status or 0
        return {
            "status": 128 - status if self._command["is_confined"] and 128 < status < 160 else status,
            "cpu": self.child.cpu,
            "idle": self.idle,
            "wall": (self._ended or time.monotonic()) - self._started,
            "memory": self.child.memory,
            "printed": self._counted(printed),
            "stderr": self._stderr + gap + self._stderr_tail,
            "stopped_by": self.stopped_by,
        }

    def _counted(self, printed: int) -> int:
        return printed + (self._stderr_size if self._limits["counts_stderr"] else 0)

    def _print(self, data: bytes) -> None:
        room = self._limits["output"] + 1 - os.fstat(self._stdout).st_size
        data = data[: max(0, room)]
        while data:
            data = data[os.write(self._stdout, data) :]

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr_size += len(data)
        room = STDERR_KEPT - len(self._stderr)
        self._stderr += data[:room]
        self._stderr_tail = (self._stderr_tail + data[room:])[-STDERR_KEPT:]

    def _has_filled_folder(self) -> bool:
        if not self._limits["disk"] or self._ticks % TICKS_PER_FOLDER_CHECK:
            return False
        room, pending = self._limits["disk"], [(self._command["folder"], 0)]
        while pending:
            folder, depth = pending.pop()
            try:
                for entry in list(os.scandir(folder)):
                    room -= max(4096, entry.stat(follow_symlinks=False).st_size)
                    pending += [(entry.path, depth + 1)] if entry.is_dir(follow_symlinks=False) else []
            except OSError:
                pass  # the program is at work in it
            if room < 0 or depth > DEEPEST_FOLDER:
                return True
        return False
