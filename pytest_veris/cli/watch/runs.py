"""The pytest process that is judging, and the one that stands by for the next turn."""

import json
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

USAGE_ERROR = 4
# The next process starts up once the run is over, or no longer feels the competition.
HEAD_START = 1.0
PATIENCE = 10


class Runs:
    def __init__(self, arguments: list[str]) -> None:
        # As a script, and with -P: neither this folder nor the user's may shadow a module.
        self._command = [sys.executable, "-P", str(Path(__file__).with_name("standby.py")), *arguments]
        self._running: subprocess.Popen[bytes] | None = None
        self._waiting: subprocess.Popen[bytes] | None = None
        self._started = 0.0

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def start(self, only: Collection[str], first: Collection[str]) -> None:
        """Judge `only` these cases, or all of them if there are none."""
        self._running, self._waiting = self._waiting or self._launch(), None
        self._started = time.monotonic()
        assert self._running.stdin
        with suppress(OSError), self._running.stdin as orders:  # It may have failed already, and said why.
            orders.write(json.dumps([[*only], [*first]]).encode() + b"\n")

    def poll(self) -> int | None:
        """pytest's exit code, once, when the run has ended."""
        if not self._running:
            return None
        status = self._running.poll()
        if status is not None:
            self._running = None
        is_due = time.monotonic() > self._started + HEAD_START if status is None else status != USAGE_ERROR
        if is_due and not self._waiting:
            self._waiting = self._launch()
        return status

    def cancel(self) -> None:
        _end(self._running)
        self._running = None

    def forget_settings(self) -> None:
        """The process that stands by has read the ini file already."""
        _end(self._waiting)
        self._waiting = None

    def close(self) -> None:
        self.cancel()
        self.forget_settings()

    def _launch(self) -> subprocess.Popen[bytes]:
        # In a session of its own, where Ctrl-C does not reach: it is told once, by `cancel`.
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, start_new_session=True)


def _end(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        with process:
            process.terminate()
            try:
                process.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
