"""The user's files on which a checker's scores depend."""

import os
import re
import shutil
from pathlib import Path

from pytest_veris.judge.build import Program
from pytest_veris.judge.build.surroundings import named_by

SYSTEM = ("/usr", "/Library", "/Applications", "/opt/homebrew", "/nix")
QUOTED_FILE = re.compile(rb"""["']([\w./ -]{1,200}\.\w{1,8})["']""")


def needed_files(program: Program) -> set[Path]:
    """Besides its source. A new compiler or system library changes none of them."""
    source, tool = program.source.path, shutil.which(program.language.tool)
    installed = [*map(Path, SYSTEM), *([Path(tool).resolve().parent.parent] if tool else [])]
    installed = [folder for folder in installed if not source.is_relative_to(folder)]
    files = [path for path in map(Path, program.build.files) if not any(map(path.is_relative_to, installed))]
    own = [path for path in files if path.resolve().is_relative_to(source.resolve())]
    if program.build.fingerprint == program.build.version:
        return {*files} - {*own}
    # The build could not tell, so it took all the code around. What counts is what the text names.
    files = [*own, *named_by([path.read_bytes() for path in own], files, program.language)]
    named = (path.parent / os.fsdecode(name) for path in files for name in QUOTED_FILE.findall(path.read_bytes()))
    return {*files, *(path for path in named if os.path.isfile(path))} - {*own}
