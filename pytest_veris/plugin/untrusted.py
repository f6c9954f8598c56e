"""Keeping pytest from taking settings or code out of students' submissions."""

import os
import sys
from pathlib import Path

import pytest

OPTION = "--veris-submissions"


def arguments_for_class(arguments: list[str]) -> list[str]:
    """For the `veris` command. Started among the submissions, pytest would look for its ini file there."""
    named = [word.partition("=")[2] for word in arguments if word.startswith(f"{OPTION}=")]
    if not named or not _lies_in(Path.cwd(), folder := _real(named[-1])):
        return arguments
    return ["-c", os.devnull, f"--rootdir={folder.parent}", *arguments]


def refuse_students_settings(config: pytest.Config) -> None:
    """pytest picks its ini file before it loads any plugin, so all that is left to do is to stop."""
    if not (named := config.known_args_namespace.veris_submissions):
        return
    folder = _real(named)
    sys.path[:] = [entry for entry in sys.path if not _is_students(Path(entry), folder)]
    if config.inipath and _lies_in(config.inipath.parent, folder):
        raise pytest.UsageError(
            f"pytest took its settings from {config.inipath}, which lies among the submissions.\n"
            f"Start it in another folder, and write {OPTION}={named} with the equals sign. Or use the veris command."
        )


class StudentsTests:
    """A plugin that keeps pytest from collecting, and so importing, what students wrote."""

    def __init__(self, config: pytest.Config) -> None:
        from .configuration import Configuration

        self._folder = _real(Configuration(config).settings.submissions or os.devnull)
        for word in config.args:
            if _lies_in(Path(word.partition("::")[0]), self._folder):
                raise pytest.UsageError(
                    f"{word} lies among the submissions, and pytest would run it outside the sandbox.\n"
                    "To choose a student, use -k NAME."
                )

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return _lies_in(collection_path, self._folder) or None


def _is_students(entry: Path, folder: Path) -> bool:
    """As `python -m pytest` adds. The teacher's own environment may lie there too."""
    return _lies_in(entry, folder) and not any(_lies_in(entry, _real(own)) for own in (sys.prefix, sys.base_prefix))


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _lies_in(path: Path, folder: Path) -> bool:
    return _real(path).is_relative_to(folder)
