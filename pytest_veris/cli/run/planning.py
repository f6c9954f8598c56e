"""From the words of `veris run` to a plan: by way of the settings, the problem and the builder."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest_veris
from pytest_veris.cli.desk import Desk, is_source
from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.files.directories import config_home
from pytest_veris.formats.locate import MANIFESTS
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.program import BINARY, SUPPORT
from pytest_veris.judge.run import Limits
from pytest_veris.plugin.ini_files import NAMES

from . import shortcut
from .live import start

if TYPE_CHECKING:
    from .shortcut import Plan

CLOCK_TICK = 20_000_000
"""Nanoseconds by which the clock that stamps files may lag."""


def plan_and_start(bare: list[str], given: list[tuple[str, str]]) -> int:
    source = bare[:1] if len(bare) == 2 or (bare and is_source(bare[0])) else []
    debugger = dict(given).get("debugger")
    options = [pair for pair in given if pair[0] != "debugger"] + [("debug", "true")] * (debugger is not None)
    since = time.time_ns() - CLOCK_TICK
    with closing(Desk(next(iter(source), None), options)) as desk:
        wanted, problem = bare[len(source) :], desk.loaded.problem
        is_file = bool(wanted) and os.path.exists(wanted[0]) and not os.path.isdir(wanted[0])
        path = None if not wanted else os.path.abspath(wanted[0]) if is_file else str(desk.case(wanted[0]).input)
        program = desk.build()
        entry, argv = program.top, program.argv(Limits(memory=problem.memory_limit))
        plan: Plan = {"argv": argv, "environment": program.environment, "memory": problem.memory_limit}
        desk.environment.stop()
        has_files = bool(problem.input_file or problem.output_file) and not problem.allows_streams
        if debugger is not None:
            plan |= {"argv": _debugged(desk, program, argv, debugger, None if has_files else path), "is_debugger": True}
        elif not has_files:
            with suppress(OSError):
                _keep(desk, program, entry, plan, source, given, since)
        if has_files:
            return _start_among_files(desk, plan, path)
        return start(plan, None if debugger is not None else path)


def _keep(
    desk: Desk, program: Program, entry: Path, plan: "Plan", source: list[str], given: list[tuple[str, str]], since: int
) -> None:
    """Only where it is known what could change the plan. It then runs the cache's entry, which outlives the copy."""
    problem, tools = desk.loaded.problem, desk.environment.builder.toolchains.programs(program.language)
    is_known = program.grounds and program.build.fingerprint == program.build.version
    if not (is_known and tools is not None and problem.format == "folder" and desk.environment.cache.is_lasting):
        return
    copy = str(program.top)
    lasting = plan | {
        "argv": [word.replace(copy, str(entry)) for word in plan["argv"]],
        "environment": {name: text.replace(copy, str(entry)) for name, text in plan["environment"].items()},
        "extensions": [each.lower() for language in desk.environment.languages for each in language.extensions],
        "cases": {case.name: str(case.input) for case in problem.cases},
    }
    built = [str(path) for path in entry.rglob("*") if path.is_file()]
    assert program.grounds
    read = [*program.build.files, *program.grounds(), *tools, *os.get_exec_path(), *map(str, _settings_read(desk))]
    shortcut.keep(source, given, lasting, read, built, since)


def _settings_read(desk: Desk) -> Iterator[Path]:
    problem, settings, own = desk.loaded.problem, desk.settings, Path(pytest_veris.__file__).parent
    places = {desk.context.folder, desk.solution.parent, problem.root, *filter(None, [settings.data])}
    yield from places
    for folder in {each for place in places for each in (place, *place.parents)}:
        yield from (folder / name for name in (*NAMES, *MANIFESTS))
    yield from {each for case in problem.cases for each in case.input.parents if each.is_relative_to(problem.root)}
    yield from desk.solution.rglob("*") if desk.solution.is_dir() else ()
    yield from filter(None, [settings.languages, config_home() / "languages.toml"])
    yield from (own / "__init__.py", own / "judge/build/languages.toml")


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
