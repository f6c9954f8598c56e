"""The supervisor's main loop: take a request, run it, send back the facts."""

from __future__ import annotations

import os
import sys

from . import wire
from .inputs import BINARY, open_input
from .system import RUNNING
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
        system.sweep()
    os._exit(0)


def _system(back_end: str) -> System:
    if sys.platform == "linux" and back_end == "linux":
        from .linux import Linux

        return Linux()
    from .portable import Portable

    return Portable()


def _answer(system: System, request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "interactor" in request:
            from .dialogue import Interaction

            return Interaction(system, request["accepting_codes"]).hold(request["command"], request["interactor"])
        return _run(system, request["command"])
    except (OSError, ValueError) as error:
        system.sweep()
        return {"error": str(error)}


def _run(system: System, command: dict[str, Any]) -> dict[str, Any]:
    files = [open_input(command["stdin"], command["folder"])]
    try:
        files.append(os.open(command["stdout"] or os.devnull, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666))
        program = Watched(system, command, *files)
        while program.is_alive():
            system.wait(program.until_tick())
            if program.is_alive() and not program.until_tick():
                program.tick(program.child.sample() != RUNNING, os.fstat(files[1]).st_size)
        system.sweep()
        return program.facts(os.fstat(files[1]).st_size)
    finally:
        for file in files:
            os.close(file)
