"""Keeping long outputs until the end of a run, within a budget."""

import threading
from pathlib import Path

from pytest_veris.files.scratch import remove

from .run import MIB

BUDGET = 256 * MIB
"""For the cases that failed, and as much again for those that passed."""


class Outputs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._used = {False: 0, True: 0}

    def keep(self, path: Path, size: int, has_failed: bool) -> str:
        """The path, if there is room; otherwise the file is removed. The first is kept whatever its size."""
        with self._lock:
            if not self._used[has_failed] or self._used[has_failed] + size <= BUDGET:
                self._used[has_failed] += max(size, 4096)
                return str(path)
        remove(path)
        return ""
