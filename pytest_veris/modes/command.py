"""A ready command as a solution. Nothing is built, and nothing is remembered about it."""

import os
import shlex
import sys
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.scratch import Scratch
from pytest_veris.judge.build import Source
from pytest_veris.judge.build.languages import Language
from pytest_veris.problem.model import Problem
from pytest_veris.settings import Settings

BUILD_OPTIONS = ("language", "flags", "debug", "grader")


def command_source(line: str, folder: Path, scratch: Scratch) -> Source:
    """A script that runs it in the folder where it was typed, so that it means what it does by hand."""
    (place := scratch.path()).mkdir()
    if sys.platform == "win32":
        script, run, text = place / "command.bat", "cmd /d /c {main}", f'@echo off\ncd /d "{folder}"\n{line}\n'
    else:
        script, run, text = place / "command.sh", "/bin/sh {main}", f"cd {shlex.quote(str(folder))} || exit\n{line}\n"
    script.write_bytes(os.fsencode(text))
    return Source(path=script, language=Language(name="command", run=run, reaches_out="(?!)"), stands_alone=True)


def named_after(line: str, folder: Path) -> Path:
    """The source that `./a` or `python3 a.py` stands for, when its cases are looked for."""
    paths = [Path(os.path.normpath(folder / word.strip("'\""))) for word in line.split()]
    return next((path for path in paths if path.is_relative_to(folder) and os.path.isfile(path)), folder / "main")


def refuse_what_cannot_apply(settings: Settings, problem: Problem) -> None:
    for name in BUILD_OPTIONS:
        if getattr(settings, name):
            raise SetupError(f"--veris-{name} is for a source, but --veris-command runs a program that is ready.")
    if settings.sandbox == "on":
        raise SetupError("--veris-command runs among your own files, so it cannot be in the sandbox.")
    has_named_files = (problem.input_file or problem.output_file) and not problem.allows_streams
    if has_named_files or any(case.files or case.args for case in problem.cases):
        raise SetupError("--veris-command gives a program its standard streams, and this problem needs more than that.")
