"""Two ways to start a program on Linux: through launcher.c, or directly where that could not be built."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would bring in `enum`, and double the start-up time
import _socket
import errno
import os
import resource
import sys
from _struct import pack, unpack

from . import rlimits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

assert sys.platform == "linux"

IGNORED_BY_PYTHON = (_signal.SIGPIPE, _signal.SIGXFSZ)


def start_directly(command: dict[str, Any], streams: tuple[int, int, int]) -> int:
    # posix_spawn can only pass on our own folder and limits.
    rlimits.put(resource.RLIMIT_STACK, rlimits.stack(command["limits"]))
    rlimits.put(resource.RLIMIT_FSIZE, rlimits.file_size(command["limits"]))
    try:
        os.chdir(command["folder"])
        return os.posix_spawnp(
            command["argv"][0],
            command["argv"],
            os.environ | command["environment"],
            file_actions=[(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(streams)],
            setpgroup=0,
            setsigdef=IGNORED_BY_PYTHON,
        )
    finally:
        rlimits.put(resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE)[1])


class Launcher:
    def __init__(self, path: str) -> None:
        self._socket, other_end = _socket.socketpair()
        self._variables = dict(os.environ)
        try:
            actions = [(os.POSIX_SPAWN_DUP2, other_end.fileno(), number) for number in range(3)]
            self.pid = os.posix_spawn(path, [path], {}, file_actions=actions, setsigdef=IGNORED_BY_PYTHON)
        finally:
            other_end.close()

    def start(self, command: dict[str, Any], streams: tuple[int, int, int]) -> int:
        argv, limits, folder = command["argv"], command["limits"], os.path.abspath(command["folder"])
        variables = list(map("=".join, (self._variables | command["environment"]).items()))
        words = [folder, _find(argv[0], folder), *argv, *variables]
        text = os.fsencode("\0".join(words) + "\0")
        if text.count(0) != len(words):
            raise ValueError("embedded null byte")
        header = pack("5q", rlimits.stack(limits), rlimits.file_size(limits), len(argv), len(variables), len(text))
        sent = self._socket.sendmsg([header, text], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack("3i", *streams))])
        if rest := (header + text)[sent:]:
            self._socket.sendall(rest)
        if not (reply := self._socket.recv(8)):
            raise OSError("the launcher was ended")
        pid, error = unpack("2i", reply)
        if error:
            raise OSError(error, os.strerror(error), argv[0])
        return int(pid)

    def close(self) -> None:
        self._socket.close()
        os.kill(self.pid, _signal.SIGKILL)
        os.waitpid(self.pid, 0)


def _find(name: str, folder: str) -> str:
    if "/" in name:
        return name
    for place in os.environ.get("PATH", os.defpath).split(":"):
        if os.access(path := os.path.join(folder, place, name), os.X_OK) and os.path.isfile(path):
            return path
    raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), name)
