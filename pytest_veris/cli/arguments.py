"""From `veris sol.cpp data/ ...` to pytest's arguments."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_veris.files.suffixes import is_archive
from pytest_veris.formats.locate import enclosing_package, find_packages

from .words import BY_FLAG

if TYPE_CHECKING:
    from pytest_veris.formats.survey import Survey

OWN_TEST = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test)\.py(::.*)?")


class _Word(str):
    """Known by its identity, since `-k data data` has two that are equal."""


class _ParsedError(Exception):
    """Ends a pytest that was started only to parse."""


class _Parser:
    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        raise _ParsedError(*early_config.known_args_namespace.file_or_dir)


def pytest_arguments(argv: list[str]) -> list[str]:
    """Options and paths come in any order. The paths are the solutions, and then the data if it is a folder or zip."""
    words = [*map(_Word, _written_out(argv))]
    paths = _paths(words)
    ids = [word for word in paths if "::" in word and not os.path.exists(word)]
    named = [word.partition("::")[0] if word in ids else str(word) for word in paths]
    rest = [str(word) for word in words if not any(word is path for path in paths)]
    flags = {word.partition("=")[0] for word in rest}
    arguments = [*_roles(named, flags), *rest, *map(str, ids)]
    if "--veris-submissions" in flags:
        from pytest_veris.plugin.untrusted import arguments_for_class

        return arguments_for_class(arguments)
    return arguments


def _written_out(argv: list[str]) -> Iterator[str]:
    rest = iter(argv)
    for word in rest:
        name, equals, value = word.partition("=")
        if not (option := BY_FLAG.get(name)):
            yield word
        elif option.kind:  # Always with "=": pytest may take a value that stands alone for a path to collect.
            yield f"{option.flag}={value if equals else next(rest, '')}"
        else:
            yield option.flag + equals + value


def _paths(words: list[_Word]) -> list[_Word]:
    """The user's own tests, named after an option, are left to pytest."""
    first_option = next((place for place, word in enumerate(words) if word.startswith("-")), len(words))
    later = [(before, word) for before, word in pairwise(words[first_option:]) if not word.startswith("-")]
    bare = [word for _, word in later]
    if any(before.startswith("-") and "=" not in before and "--veris-" not in before for before, _ in later):
        positional = _positional(words)  # Only pytest knows which of its options take a value.
        bare = [word for word in bare if any(word is each for each in positional)]
    return [*words[:first_option], *(word for word in bare if not _is_own_test(word))]


def _positional(words: list[_Word]) -> tuple[object, ...]:
    try:
        # An ini file can name plugins, and the one nearest to these paths may be a stranger's.
        pytest.main([*words, "-c", os.devnull], plugins=[_Parser()])
    except _ParsedError as parsed:
        return parsed.args
    raise SystemExit(pytest.ExitCode.USAGE_ERROR)  # pytest has said why


def _is_own_test(word: str) -> bool:
    names = os.listdir(word) if os.path.isdir(word) and os.access(word, os.R_OK) else [word]
    return any(map(OWN_TEST.fullmatch, names)) and all(name.endswith((".py", "__")) or "::" in name for name in names)


def _roles(paths: list[str], flags: set[str]) -> list[str]:
    has_command = "--veris-command" in flags
    if "--veris-skeleton" in flags:  # Every path is a student's own work.
        return [f"--veris-solution={path}" for path in paths]
    if len(paths) == 1 and not has_command and _is_only_packages(Path(paths[0])):
        return [f"--veris-package={paths[0]}"]
    has_data = len(paths) > (not has_command) and "--veris-data" not in flags
    has_data = has_data and _is_data(paths[-1]) and not _are_problems(paths)
    solutions, data = (paths[:-1], paths[-1:]) if has_data else (paths, [])
    return [*(f"--veris-solution={path}" for path in solutions), *(f"--veris-data={path}" for path in data)]


def _is_data(word: str) -> bool:
    is_mistyped_folder = not Path(word).suffix and not os.path.isfile(word)
    return os.path.isdir(word) or is_archive(Path(word)) or is_mistyped_folder


def _is_only_packages(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and is_archive(path)
    if enclosing_package(path := Path(os.path.abspath(path))) == path:
        return True
    survey = _survey(path)
    if survey.programs or survey.has_data:
        return False
    return bool(survey.packages or find_packages(path, None))


def _are_problems(paths: list[str]) -> bool:
    """In `veris a b`, each folder has a solution and cases, so `b` is not the data for `a`."""
    surveys = (_survey(Path(os.path.abspath(path))) for path in paths)
    return (
        len(paths) > 1
        and all(map(os.path.isdir, paths))
        and all(x.packages or (x.programs and x.has_data) for x in surveys)
    )


def _survey(folder: Path) -> "Survey":
    from pytest_veris.formats.survey import Survey
    from pytest_veris.judge.build.languages import Languages

    return Survey(folder, Languages())
