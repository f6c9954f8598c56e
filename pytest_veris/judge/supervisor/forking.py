"""For searches: a Python script runs in a copy of an interpreter that has started already, which is far quicker.

A copy has its own streams, folder, limits and random state. It shares the hash seed, so interpreters are replaced.
"""

# ruff: noqa: E402
from __future__ import annotations

import marshal
import os
import resource
import sys

assert sys.platform == "linux"

from . import rlimits
from .linux import LinuxChild
from .residents import Resident, end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .residents import ResidentLinux, Streams

SERVER = os.path.join(os.path.dirname(__file__), "fork_server.py")
RUNS, RUNS_SHOWING_HASHES = 1000, 16
"""Of one interpreter. The second is for a script that may depend on the order of a set."""
MOST_INTERPRETERS = 16
OWN_VARIABLES = "VERIS_"
"""Only these may differ between two runs of one interpreter."""


class Interpreter(Resident):
    _copy = 0
    """The process that waits for the next request."""

    def start(self, request: bytes, streams: Streams) -> LinuxChild | None:
        is_asked = self._ask(request, streams)
        self.runs_left: int = self.runs_left - 1 if is_asked else 0
        return LinuxChild(self._copy, self._system, 0) if is_asked else None

    def close(self) -> None:
        for pid in filter(None, (self.pid, self._copy)):
            end(pid)
        super().close()

    def _greet(self, message: bytes) -> None:
        self._copy, (shows_hashes, self._start_up, self._mapped) = marshal.loads(message)
        self.runs_left = RUNS_SHOWING_HASHES if shows_hashes else RUNS

    def _account(self, message: bytes, child: LinuxChild) -> int:
        self._copy, (status, (user, system, peak, *rest)) = marshal.loads(message)
        child.account(resource.struct_rusage((user + self._start_up, system, peak + self._mapped, *rest)))
        return int(status)


class Interpreters:
    def __init__(self, system: ResidentLinux) -> None:
        self._system = system
        self._started: dict[object, Interpreter] = {}
        """The last one was used last."""
        self._seen: set[object] = set()
        self._refused: set[object] = set()

    def start(self, command: dict[str, Any], streams: Streams) -> tuple[Resident, LinuxChild] | None:
        argv, variables = command["argv"], command["environment"]
        if len(argv) < 3 or argv[1] != "-B" or not os.path.isabs(argv[2]):  # a flag may change how Python starts
            return None
        own = {name: value for name, value in variables.items() if name.startswith(OWN_VARIABLES)}
        shared = {name: value for name, value in variables.items() if name not in own}
        interpreter = self._interpreter(command | {"argv": [*argv[:2], SERVER, argv[2]], "environment": shared})
        request = marshal.dumps((os.path.abspath(command["folder"]), argv, own))
        return (interpreter, child) if interpreter and (child := interpreter.start(request, streams)) else None

    def _interpreter(self, server: dict[str, Any]) -> Interpreter | None:
        """None for a script's first run, which may be its only one."""
        limits = server["limits"]
        key = (*server["argv"], *server["environment"].items(), rlimits.stack(limits), rlimits.file_size(limits))
        interpreter = self._started.pop(key, None)
        if interpreter and not interpreter.runs_left:
            interpreter.close()
            interpreter = None
        if not interpreter and key in self._seen and key not in self._refused:
            if len(self._started) == MOST_INTERPRETERS:
                self._seen.remove(oldest := next(iter(self._started)))
                self._started.pop(oldest).close()
            try:
                interpreter = Interpreter(self._system, server)
            except OSError:
                self._refused.add(key)
        self._seen.add(key)
        if interpreter:
            self._started[key] = interpreter
        return interpreter
