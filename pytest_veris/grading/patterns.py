"""Regex searches that a student's output cannot stall.

`re` holds the interpreter lock and cannot be stopped from another thread, so it runs in long-lived helper processes.
"""

import marshal
import subprocess
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue

from ..judge.errors import JudgeError

# faulthandler's watchdog needs no interpreter lock, so a helper ends itself even when its parent is gone.
HELPER = """
import faulthandler, marshal, re, sys
while True:
    pattern, text, seconds = marshal.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(seconds, exit=True)
    found = re.search(pattern, text)
    faulthandler.cancel_dump_traceback_later()
    sys.stdout.buffer.write(b"1" if found else b"0")
    sys.stdout.buffer.flush()
"""


class Searcher:
    """Safe to share between threads."""

    def __init__(self, seconds: float = 5) -> None:
        self._seconds = seconds
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def search(self, pattern: str, text: str) -> bool:
        try:
            helper = self._idle.get_nowait()
        except Empty:
            argv = [sys.executable, "-I", "-S", "-c", HELPER]
            helper = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert helper.stdin is not None
        assert helper.stdout is not None
        with suppress(OSError):
            helper.stdin.write(marshal.dumps((pattern, text, self._seconds)))
            helper.stdin.flush()
        if not (answer := helper.stdout.read(1)):
            helper.communicate()
            raise JudgeError(f"output_regex gave no answer on this output within {self._seconds:g} s; simplify it")
        self._idle.put(helper)
        return answer == b"1"

    def close(self) -> None:
        while not self._idle.empty():
            helper = self._idle.get()
            helper.kill()
            helper.communicate()
