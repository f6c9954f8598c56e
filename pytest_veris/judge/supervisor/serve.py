"""The supervisor's main loop: take a request, run it, send back the facts."""

from __future__ import annotations

import os
import sys

from . import wire
from .inputs import BINARY, open_input
from .reopening import CAN_REOPEN, guard, is_reopened
from .system import AWAITING_PIPE, RUNNING
from .watched import Watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import System


def main(back_end: str) -> None:
    system = _system(back_end)
    try:
        while True:
            wire.send(sys.stdout.buffer, _answer(system, system.receive()))
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        pass
    finally:
        system.close()
    os._exit(0)


def _system(back_end: str) -> System:
    if sys.platform == "linux" and back_end == "linux":
        from .hosting import HostingLinux

        return HostingLinux()
    if sys.platform == "win32":
        from .windows import Windows

        return Windows()
    from .portable import Portable

    return Portable()


def _answer(system: System, request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "interactor" in request:
            from .dialogue import Interaction

            interaction = Interaction(system, request["accepting_codes"], request["recording"])
            return interaction.hold(request["command"], request["interactor"])
        if sys.platform == "linux" and "generator" in request:
            from .batches import run_batch

            return {"rounds": run_batch(lambda command: _run(system, command), request)}
        return _run(system, request["command"])
    except (OSError, ValueError) as error:
        system.sweep()
        return {"error": str(error)}


def _run(system: System, command: dict[str, Any]) -> dict[str, Any]:
    files = [open_input(command["stdin"], command["folder"])]
    try:
        files.append(os.open(command["stdout"] or os.devnull, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666))
        is_guarded = command["printing"] == "guarded" and guard(files[1])
        is_piped = command["merge_stderr"] or (command["printing"] != "direct" and not is_guarded and CAN_REOPEN)
        program, printed = Watched(system, command, files[0], files[1], is_piped), 0
        while program.is_alive():
            system.wait(program.until_tick())
            if program.is_alive() and not program.until_tick():
                activity, before, printed = program.child.sample(), printed, os.fstat(files[1]).st_size
                awaits_us = is_piped and activity == AWAITING_PIPE and printed > before
                program.tick(activity != RUNNING and not awaits_us, printed)
                if is_guarded and is_reopened(files[1]):
                    program.stop("reopening")
        if is_guarded and is_reopened(files[1]):
            program.stopped_by = "reopening"
        system.sweep()
        return program.facts(os.fstat(files[1]).st_size)
    finally:
        for file in files:
            os.close(file)
