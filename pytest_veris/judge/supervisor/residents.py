"""Residents stay between runs and start programs, to spare them a costly start: a Python interpreter, or a sandbox."""

# ruff: noqa: E402
from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import select
import sys
from _struct import pack

assert sys.platform == "linux"

from .linux import Linux, LinuxChild

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import Child

    Streams = tuple[int, int, int]

LONGEST_START, LONGEST_MESSAGE = 5, 1 << 16


class Resident:
    """It has a socket in place of standard error. The constructor raises OSError if it does not come up."""

    def __init__(self, system: ResidentLinux, command: dict[str, Any]) -> None:
        self._system = system
        self.socket, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        try:
            self.pid = system.spawn_resident(command, theirs.fileno())
        finally:
            theirs.close()
        try:
            self.socket.settimeout(LONGEST_START)
            self._greet(self.socket.recv(LONGEST_MESSAGE))
            self.socket.settimeout(None)
        except (OSError, EOFError, ValueError, TypeError) as error:
            end(self.pid)
            self.close()
            raise OSError("it did not come up") from error

    def note_end(self, child: LinuxChild) -> None:
        """Wait until it says how the program ended."""
        try:
            message = self.socket.recv(LONGEST_MESSAGE)
        except OSError:
            message = b""
        if message:
            child.status = os.waitstatus_to_exitcode(self._account(message, child))
        else:  # the program has killed it
            child.status = -_signal.SIGKILL

    def close(self) -> None:
        self.socket.close()
        self._system.residents.discard(self.pid)

    def _ask(self, request: bytes, streams: Streams) -> bool:
        """False if it has gone, or the request is too long."""
        attached = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack("3i", *streams))]
        try:
            return len(request) < LONGEST_MESSAGE and self.socket.sendmsg([request], attached) > 0
        except OSError:
            return False

    def _greet(self, message: bytes) -> None:
        raise NotImplementedError

    def _account(self, message: bytes, child: LinuxChild) -> int:
        """Gives the status, as `wait` does."""
        raise NotImplementedError


class ResidentLinux(Linux):
    """A command that no resident can take is started as usual."""

    def __init__(self) -> None:
        super().__init__()
        self.residents: set[int] = set()
        self._guest: tuple[Resident, LinuxChild] | None = None

    def spawn(self, command: dict[str, Any], stdin: int, stdout: int, stderr: int) -> Child:
        self._guest = self._hosted(command, (stdin, stdout, stderr))
        if not self._guest:
            return super().spawn(command, stdin, stdout, stderr)
        self._poll.register(self._guest[0].socket, select.POLLIN)
        self._children.append(self._guest[1])
        return self._guest[1]

    def _hosted(self, command: dict[str, Any], streams: Streams) -> tuple[Resident, LinuxChild] | None:
        """The resident that has started the command, if one has."""
        raise NotImplementedError

    def spawn_resident(self, command: dict[str, Any], socket: int) -> int:
        nothing = os.open(os.devnull, os.O_RDWR)
        try:
            pid = super().spawn(command | {"is_confined": False}, nothing, nothing, socket).pid
        finally:
            os.close(nothing)
        self._children.pop()
        self.residents.add(pid)
        return pid

    def sweep(self) -> None:
        if self._guest:
            self._guest[1].kill()
            self._read(self._guest[0].socket.fileno())
        super().sweep()

    def close(self) -> None:
        self._guest = None
        self.residents.clear()  # so they are swept, with all that they started
        super().close()

    def _programs(self) -> list[int]:
        own = [pid for pid in super()._programs() if pid not in self.residents]
        return [*own, self._guest[1].pid] if self._guest else own

    def _read(self, pipe: int) -> None:
        if self._guest and pipe == self._guest[0].socket.fileno():
            self._poll.unregister(pipe)
            self._guest[0].note_end(self._guest[1])
            self._guest = None
        else:
            super()._read(pipe)


def end(pid: int, kills: bool = True) -> None:
    """Reap a child of ours now, or it would be charged to the next program."""
    try:
        if not os.waitpid(pid, os.WNOHANG)[0]:
            if kills:
                os.kill(pid, _signal.SIGKILL)
            os.waitpid(pid, 0)
    except ChildProcessError:
        pass
