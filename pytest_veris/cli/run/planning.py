"""From the words of `veris run` to a plan: by way of the settings, the problem and the builder."""

import os
import shlex
import shutil
import sys
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_veris.cli.desk import Desk, is_source
from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.program import BINARY, SUPPORT

from .keeping import has_named_files, keep, now, plan_of
from .live import start

if TYPE_CHECKING:
    from .shortcut import Plan


def plan_and_start(bare: list[str], given: list[tuple[str, str]]) -> int:
    source = bare[:1] if len(bare) == 2 or (bare and is_source(bare[0])) else []
    debugger = dict(given).get("debugger")
    options = [pair for pair in given if pair[0] != "debugger"] + [("debug", "true")] * (debugger is not None)
    since = now()
    with closing(Desk(next(iter(source), None), options)) as desk:
        wanted, problem = bare[len(source) :], desk.loaded.problem
        is_file = bool(wanted) and os.path.exists(wanted[0]) and not os.path.isdir(wanted[0])
        path = None if not wanted else os.path.abspath(wanted[0]) if is_file else str(desk.case(wanted[0]).input)
        program = desk.build()
        entry, plan, has_files = program.top, plan_of(desk, program), has_named_files(problem)
        desk.environment.stop()
        if debugger is not None:
            argv = _debugged(desk, program, plan["argv"], debugger, None if has_files else path)
            plan |= {"argv": argv, "is_debugger": True}
        else:
            with suppress(OSError):
                keep(desk, program, entry, plan, source, given, since)
        if has_files:
            return _start_among_files(desk, plan, path)
        return start(plan, None if debugger is not None else path)


def _start_among_files(desk: Desk, plan: "Plan", path: str | None) -> int:
    """The problem names its files. They are made in a folder of their own, and the output file is printed."""
    problem = desk.loaded.problem
    with desk.environment.scratch.folder() as folder, chdir(folder):
        if problem.input_file:
            with open(problem.input_file, "wb") as file:
                file.writelines(cleaned(Path(path)) if path else sys.stdin.buffer)
        status = start(plan, None if problem.input_file or plan.get("is_debugger") else path)
        if problem.output_file and os.path.isfile(problem.output_file):
            with open(problem.output_file, "rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
    return status


def _debugged(desk: Desk, program: Program, argv: list[str], command: str, path: str | None) -> list[str]:
    """The debugger keeps the terminal, and gives the program a copy of the input."""
    copy = desk.environment.scratch.path()
    copy.write_bytes(b"".join(cleaned(Path(path))) if path else b"")
    if program.main.endswith(".py") and not command:
        at = argv.index(program.main)
        return [*argv[:at], *([str(SUPPORT / "under_pdb.py"), str(copy)] if path else ["-m", "pdb"]), *argv[at:]]
    words = shlex.split(command) or [name for name in ("gdb", "lldb") if shutil.which(name)][:1]
    if Path(argv[0]).name != BINARY or not words:
        raise SetupError("--debugger is for Python, and with gdb or lldb on PATH for programs in machine code.")
    # A sanitizer has to abort, or the program would be gone before the debugger could look.
    aborting = [f"{name}={text}:abort_on_error=1" for name, text in program.environment.items() if "SAN_" in name]
    if "lldb" in words[0]:
        return ["env", *aborting, *words, *(["-o", f"settings set target.input-path '{copy}'"] * bool(path)), *argv]
    redirection = ["-ex", f"set args < {shlex.quote(str(copy))}"] * bool(path)
    return ["env", *aborting, *words, "-q", "-d", str(desk.solution.parent), *redirection, argv[0]]
