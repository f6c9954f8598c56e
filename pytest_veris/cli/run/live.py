"""Starting a planned program in the foreground. A supervisor would stand between it and the terminal."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` takes a millisecond to make its enums
import os
import sys
import time

from pytest_veris.errors import SetupError
from pytest_veris.text import seconds, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .shortcut import Plan

CHUNK = 1 << 20


def start(plan: Plan, given: str | None) -> int:
    """On a copy of the file `given`, or else on our own input. The exit code is as a shell would report it."""
    try:
        status, figures = _run(plan, _copy_of(given) if given else 0)
    except OSError as error:
        raise SetupError(f"Cannot run it: {error.strerror}: {error.filename}.") from error
    if status < 0:
        import signal

        figures.insert(0, next((each.name for each in signal.Signals if each == -status), f"signal {-status}"))
    elif status:
        figures.insert(0, f"exit code {status}")
    if not plan.get("is_debugger"):
        line = f"[{', '.join(figures)}]"
        print(f"\x1b[2m{line}\x1b[0m" if os.isatty(2) and not os.environ.get("NO_COLOR") else line, file=sys.stderr)
    return 128 - status if status < 0 else status


def _copy_of(path: str) -> int:
    """A program could open its standard input again, to write."""
    if sys.platform == "linux":
        copy = os.memfd_create("input")
    else:
        import tempfile

        with tempfile.TemporaryFile() as file:
            copy = os.dup(file.fileno())
    with open(path, "rb") as source, open(copy, "wb", closefd=False) as target:
        chunk = source.read(CHUNK)
        if b"\r" in chunk or chunk.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
            from pathlib import Path

            from pytest_veris.files.cleaning import cleaned

            target.writelines(cleaned(Path(path)))
        else:
            target.write(chunk)
            target.writelines(iter(lambda: source.read(CHUNK), b""))
    os.lseek(copy, 0, os.SEEK_SET)
    return copy


if sys.platform == "win32":

    def _run(plan: Plan, stdin: int) -> tuple[int, list[str]]:
        import subprocess

        started = time.monotonic()
        status = subprocess.run(plan["argv"], stdin=stdin, env=os.environ | plan["environment"]).returncode
        return status, [f"{seconds(time.monotonic() - started)} by the clock"]

else:
    import resource

    from pytest_veris.judge.supervisor import rlimits

    def _run(plan: Plan, stdin: int) -> tuple[int, list[str]]:
        rlimits.put(resource.RLIMIT_STACK, rlimits.stack({"stack": 0, "memory": plan["memory"]}))
        typed = (_signal.SIGINT, _signal.SIGQUIT)  # the terminal sends them to the program too
        for number in typed:
            _signal.signal(number, _signal.SIG_IGN)
        started = time.monotonic()
        pid = os.posix_spawnp(
            plan["argv"][0],
            plan["argv"],
            os.environ | plan["environment"],
            file_actions=[(os.POSIX_SPAWN_DUP2, stdin, 0)] if stdin else [],
            setsigdef=(*typed, _signal.SIGPIPE, _signal.SIGXFSZ),
        )
        for number in (_signal.SIGTERM, _signal.SIGHUP):
            _signal.signal(number, lambda received, _: os.kill(pid, received))
        _, status, usage = os.wait4(pid, 0)
        cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - started
        memory = size(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
        # On Linux a program's peak starts at the size of its parent.
        if sys.platform == "linux" and usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + 1024:
            memory = f"at most {memory}"
        waited = [f"{seconds(wall)} by the clock"] * (wall > 2 * cpu + 0.1)
        return os.waitstatus_to_exitcode(status), [seconds(cpu), *waited, memory]
