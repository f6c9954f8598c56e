"""For searches: a Python script runs in a copy of an interpreter that has started already, which is far quicker.

A copy has its own streams, folder, limits and random state. It shares the hash seed, so interpreters are replaced.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import select
import sys
from _struct import pack

from . import rlimits
from .linux import Linux, LinuxChild

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import Child

assert sys.platform == "linux"

SERVER = os.path.join(os.path.dirname(__file__), "fork_server.py")
RUNS, RUNS_SHOWING_HASHES = 1000, 16
"""Of one interpreter. The second is for a script that may depend on the order of a set."""
MOST_INTERPRETERS = 16
LONGEST_START, LONGEST_REQUEST = 5, 1 << 16
OWN_VARIABLES = "VERIS_"
"""Only these may differ between two runs of one interpreter."""


class Interpreter:
    """Raises OSError if it does not come up."""

    def __init__(self, pid: int, socket: _socket.socket) -> None:
        self.pid, self.socket = pid, socket
        self.child: LinuxChild | None = None
        self._copy = 0
        try:
            socket.settimeout(LONGEST_START)
            self._copy, (shows_hashes, self._start_up, self._mapped) = marshal.loads(socket.recv(LONGEST_REQUEST))
            socket.settimeout(None)
        except (OSError, EOFError, ValueError, TypeError) as error:
            self.close()
            raise OSError("this script cannot be forked") from error
        self.runs_left = RUNS_SHOWING_HASHES if shows_hashes else RUNS

    def start(self, request: bytes, streams: tuple[int, int, int]) -> int:
        """The copy's process id, or 0 if it has been killed."""
        try:
            self.socket.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack("3i", *streams))])
        except OSError:
            self.runs_left = 0
            return 0
        self.runs_left -= 1
        return self._copy

    def note_end(self) -> None:
        assert self.child
        try:
            self._copy, (status, (user, system, peak, *rest)) = marshal.loads(self.socket.recv(LONGEST_REQUEST))
        except (OSError, EOFError):  # the program killed its parent
            self.child.status, self.runs_left = -_signal.SIGKILL, 0
        else:
            self.child.status = os.waitstatus_to_exitcode(status)
            self.child.account(resource.struct_rusage((user + self._start_up, system, peak + self._mapped, *rest)))
        self.child = None

    def close(self) -> None:
        """Both are reaped here, or they would be charged to the next program."""
        self.socket.close()
        for pid in filter(None, (self.pid, self._copy)):
            try:
                if not os.waitpid(pid, os.WNOHANG)[0]:
                    os.kill(pid, _signal.SIGKILL)
                    os.waitpid(pid, 0)
            except ChildProcessError:
                pass


class ForkingLinux(Linux):
    def __init__(self) -> None:
        super().__init__()
        self._interpreters: dict[object, Interpreter] = {}
        """The last one was used last."""
        self._seen: set[object] = set()
        self._refused: set[object] = set()
        self._busy: Interpreter | None = None

    def spawn(self, command: dict[str, Any], stdin: int, stdout: int, stderr: int) -> Child:
        argv = command["argv"]
        if command.get("may_fork") and _is_python(argv):
            own = {name: value for name, value in command["environment"].items() if name.startswith(OWN_VARIABLES)}
            request = marshal.dumps((os.path.abspath(command["folder"]), argv, own))
            shared = {name: value for name, value in command["environment"].items() if name not in own}
            interpreter = len(request) < LONGEST_REQUEST and self._interpreter(command | {"environment": shared})
            if interpreter and (pid := interpreter.start(request, (stdin, stdout, stderr))):
                interpreter.child = LinuxChild(pid, self, 0)
                self._children.append(interpreter.child)
                self._busy = interpreter
                self._poll.register(interpreter.socket, select.POLLIN)
                return self._children[-1]
        return super().spawn(command, stdin, stdout, stderr)

    def close(self) -> None:
        while self._interpreters:
            self._interpreters.popitem()[1].close()
        self._busy = None
        super().close()

    def _interpreter(self, command: dict[str, Any]) -> Interpreter | None:
        """None for a script's first run, which may be its only one."""
        limits = command["limits"]
        key = (*command["argv"][:3], *command["environment"].items(), rlimits.stack(limits), rlimits.file_size(limits))
        interpreter = self._interpreters.pop(key, None)
        if interpreter and not interpreter.runs_left:
            interpreter.close()
            interpreter = None
        if not interpreter and key in self._seen and key not in self._refused:
            if len(self._interpreters) == MOST_INTERPRETERS:
                self._seen.remove(oldest := next(iter(self._interpreters)))
                self._interpreters.pop(oldest).close()
            try:
                interpreter = self._start(command)
            except OSError:
                self._refused.add(key)
        self._seen.add(key)
        if interpreter:
            self._interpreters[key] = interpreter
        return interpreter

    def _start(self, command: dict[str, Any]) -> Interpreter:
        python, flag, script = command["argv"][:3]
        ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        nothing = os.open(os.devnull, os.O_RDWR)
        try:
            server = command | {"argv": [python, flag, SERVER, script]}
            super().spawn(server, nothing, nothing, theirs.fileno())
        finally:
            os.close(nothing)
            theirs.close()
        return Interpreter(self._children.pop().pid, ours)

    def _programs(self) -> list[int]:
        servers = {each.pid for each in self._interpreters.values()}
        copies = [self._busy.child.pid] if self._busy and self._busy.child else []
        return [pid for pid in super()._programs() if pid not in servers] + copies

    def _read(self, pipe: int) -> None:
        if self._busy and pipe == self._busy.socket.fileno():
            self._poll.unregister(pipe)
            self._busy.note_end()
            self._busy = None
        else:
            super()._read(pipe)

    def sweep(self) -> None:
        if self._busy and self._busy.child:
            self._busy.child.kill()
            self._read(self._busy.socket.fileno())
        super().sweep()


def _is_python(argv: list[str]) -> bool:
    """With no flag that would change how it starts."""
    is_plain = len(argv) > 2 and argv[1] == "-B" and os.path.isabs(argv[2])
    return is_plain and os.path.basename(argv[0]).startswith("python")
