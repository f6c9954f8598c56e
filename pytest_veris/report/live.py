"""The part of a terminal that is redrawn while cases run."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

INTERVAL = 0.08
SHARE_OF_A_CORE = 0.02
# Lines are not wrapped, so that their number is known however narrow the window becomes.
NO_WRAP, WRAP, ERASE_DOWN = "\x1b[?7l", "\x1b[?7h", "\x1b[J"


class Live:
    def __init__(self, stream: TextIO, draw: Callable[[], list[str]]) -> None:
        self._stream = stream
        self._draw = draw
        self._shown: list[str] = []
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        threading.Thread(target=self._refresh, daemon=True).start()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Take it off the screen, so that lasting lines can be printed in its place."""
        with self._lock:
            self._show([])
            yield

    def stop(self) -> None:
        with self.hidden():
            self._stopped.set()

    def _refresh(self) -> None:
        cost = 0.0
        while not self._stopped.wait(max(INTERVAL, cost / SHARE_OF_A_CORE)):
            with self._lock:
                if not self._stopped.is_set():
                    start = time.thread_time()
                    self._show(self._draw())
                    cost = time.thread_time() - start

    def _show(self, lines: list[str]) -> None:
        room = max(3, shutil.get_terminal_size().lines - 1)
        lines = lines if len(lines) <= room else [lines[0], *lines[1 - room :]]
        if lines != self._shown:
            up = f"\r\x1b[{len(self._shown)}A" if self._shown else ""
            self._stream.write(up + ERASE_DOWN + NO_WRAP + "".join(f"{line}\n" for line in lines) + WRAP)
            self._stream.flush()
            self._shown = lines
