"""Making a plan, and keeping it as a shortcut together with all that it came from."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pytest_veris
from pytest_veris.cli.desk import Desk
from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.directories import config_home
from pytest_veris.formats.locate import MANIFESTS
from pytest_veris.judge.build import Program
from pytest_veris.judge.run import Limits
from pytest_veris.plugin.ini_files import NAMES
from pytest_veris.problem.model import Problem

from . import shortcut

if TYPE_CHECKING:
    from .shortcut import Plan

CLOCK_TICK = 20_000_000
"""Nanoseconds by which the clock that stamps files may lag."""
MOST_FILES = 3000
"""Of a package. To look at more would take too long for a shortcut."""


def now() -> int:
    return time.time_ns() - CLOCK_TICK


def has_named_files(problem: Problem) -> bool:
    return bool(problem.input_file or problem.output_file) and not problem.allows_streams


def plan_of(desk: Desk, program: Program) -> "Plan":
    memory = desk.loaded.problem.memory_limit
    return {"argv": program.argv(Limits(memory=memory)), "environment": program.environment, "memory": memory}


def keep_after_judging(solution: str) -> None:
    """So that the first `veris run` of a new build starts at once too."""
    for source in ([], [solution]):
        since = now()
        with suppress(SetupError, JudgeError, OSError), closing(Desk(next(iter(source), None), [])) as desk:
            if desk.solution.samefile(solution):
                program = desk.build()
                keep(desk, program, program.top, plan_of(desk, program), source, [], since)
                return


def keep(
    desk: Desk, program: Program, entry: Path, plan: "Plan", source: list[str], given: list[tuple[str, str]], since: int
) -> None:
    """Only where it is known what could change the plan. It then runs the cache's entry, which outlives the copy."""
    problem, tools = desk.loaded.problem, desk.environment.builder.toolchains.programs(program.language)
    if not program.grounds or program.build.fingerprint != program.build.version or tools is None:
        return
    if has_named_files(problem) or not desk.environment.cache.is_lasting or (data := _data_read(desk)) is None:
        return
    copy = str(program.top)
    lasting = plan | {
        "argv": [word.replace(copy, str(entry)) for word in plan["argv"]],
        "environment": {name: text.replace(copy, str(entry)) for name, text in plan["environment"].items()},
        "extensions": [each.lower() for language in desk.environment.languages for each in language.extensions],
        "cases": {case.name: "" if case.recipe else str(case.input) for case in problem.cases},
    }
    built = [str(path) for path in entry.rglob("*") if path.is_file()]
    settings = map(str, (*_settings_read(desk), *data))
    read = [*program.build.files, *program.grounds(), *tools, *os.get_exec_path(), *settings]
    is_plain = problem.format == "folder" and desk.solution.is_file() and not _asks_for_files(desk, program)
    listed = map(str, {desk.context.folder, desk.solution.parent, *data}) if is_plain else ()
    is_here = not source and desk.solution.parent == desk.context.folder
    shortcut.keep([source, *[[desk.solution.name]] * is_here], given, lasting, read, built, listed, since)


def _asks_for_files(desk: Desk, program: Program) -> bool:
    """Then a file that the build did not read could change it, just by being there."""
    own = (path for path in map(Path, program.build.files) if path.is_relative_to(desk.solution.parent))
    return any(b"__has_include" in path.read_bytes() for path in own)


def _data_read(desk: Desk) -> set[Path] | None:
    """Of plain data only the names count, and of a package every file. None for the other formats."""
    problem = desk.loaded.problem
    if problem.format == "folder":
        folders = {each for case in problem.cases for each in case.input.parents}
        return {problem.root, *(each for each in folders if each.is_relative_to(problem.root))}
    if not problem.whole or (root := problem.whole.root).is_relative_to(desk.environment.cache.root):
        return None
    files = {*islice(_tree(root), MOST_FILES)}
    return {*files, root.parent, *root.parent.glob("*.yaml")} if len(files) < MOST_FILES else None


def _tree(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root, followlinks=True):
        inner[:] = [name for name in inner if name not in (".git", ".pytest_cache")]
        yield from (Path(folder, name) for name in ("", *names))


def _settings_read(desk: Desk) -> Iterator[Path]:
    settings, own = desk.settings, Path(pytest_veris.__file__).parent
    places = {desk.context.folder, desk.solution.parent, desk.loaded.problem.root, *filter(None, [settings.data])}
    yield from places
    for folder in {each for place in places for each in (place, *place.parents)}:
        yield from (folder / name for name in (*NAMES, *MANIFESTS))
    yield from desk.solution.rglob("*") if desk.solution.is_dir() else ()
    yield from filter(None, [settings.languages, config_home() / "languages.toml"])
    yield from (own / "__init__.py", own / "judge/build/languages.toml")
