"""The pytest process that is judging, and those that stand by for the next turns."""

import json
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

USAGE_ERROR = 4
STANDING_BY = 2  # Editors that format on saving save twice.
# Processes start up once the run is over, or no longer feels the competition.
HEAD_START = 1.0
PATIENCE = 10


class Runs:
    def __init__(self, arguments: list[str]) -> None:
        # As a script, and with -P: neither this folder nor the user's may shadow a module.
        self._command = [sys.executable, "-P", str(Path(__file__).with_name("standby.py")), *arguments]
        self._running: subprocess.Popen[bytes] | None = None
        self._waiting: list[subprocess.Popen[bytes]] = []
        self._started = 0.0

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def start(self, only: Collection[str], first: Collection[str]) -> None:
        """Judge `only` these cases, or all of them if there are none."""
        self._running = self._waiting.pop(0) if self._waiting else self._launch()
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
        while is_due and len(self._waiting) < STANDING_BY:
            self._waiting.append(self._launch())
        return status

    def cancel(self) -> None:
        _end(self._running)
        self._running = None

    def forget_settings(self) -> None:
        """Those that stand by have read the ini file already."""
        while self._waiting:
            _end(self._waiting.pop())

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
