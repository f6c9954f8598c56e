"""Telling one student's folder from a class's."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from pytest_veris.modes.grade.canvas_names import read_names
from pytest_veris.modes.grade.needs import MAKEFILES, FileNeeds
from pytest_veris.modes.grade.submissions import beginning, entries_of, walk

from .archives import is_archive
from .names import is_near

USES = re.compile(r'^\s*(?:import|from|#\s*include\s*")\s*(\w+)', re.MULTILINE)


def is_one_students(folder: Path, needs: FileNeeds, ignored: Collection[Path]) -> bool:
    """It is if its own files are a solution, and it does not hold several more."""
    entries = [entry for entry in entries_of(folder) if entry not in ignored and not entry.name.startswith(".")]
    code = [entry for entry in entries if entry.is_file() and needs.is_code(entry.name)]
    wanted = [name for name in needs.wanted if "*" not in name]
    in_place = [name for name in wanted if any(is_near(each.name, name) for each in code) or (folder / name).is_file()]
    stems = {entry.stem for entry in code}
    is_one_program = any(
        entry.name in MAKEFILES or (stems - {entry.stem}) & {*USES.findall(beginning(entry))} for entry in code
    )
    if read_names(entries) or not (in_place or (is_one_program and len(code) > 1 and not wanted)):
        return False
    own_folders = {name.partition("/")[0] for name in in_place}
    others = (entry for entry in entries if entry.name not in own_folders)
    return not any(is_archive(each.name) or (each.is_dir() and _is_solved(each, wanted, needs)) for each in others)


def _is_solved(folder: Path, wanted: list[str], needs: FileNeeds) -> bool:
    names = [os.path.basename(name) for name in walk(folder)]
    if not wanted:
        return any(map(needs.is_source, names))
    return any(is_archive(name) or is_near(name, os.path.basename(each)) for name in names for each in wanted)
