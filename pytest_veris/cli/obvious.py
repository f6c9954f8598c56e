"""What goes without saying in a problem's folder: its solution, and the programs of a stress test."""

import os
from collections.abc import Callable
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.formats.folder.names import is_helper, key, problem_name, words
from pytest_veris.formats.locate import enclosing_package
from pytest_veris.judge.build.languages import Languages
from pytest_veris.options import STARTERS
from pytest_veris.plugin.ini_files import ini_files
from pytest_veris.text import some

ROLES = {
    "generator": {"gen", "generator", "generate"},
    "reference": {"brute", "bruteforce", "bf", "naive", "slow", "ref", "reference"},
    "validator": {"validator", "validate"},
}
SAYS_WHAT_TO_JUDGE = {
    *(f"--veris-{name}" for name in STARTERS if name not in ("data", "generator")),
    *("--lf", "--last-failed", "-c", "--config-file", "-o", "--override-ini"),
}


def completed(arguments: list[str]) -> list[str]:
    """pytest's arguments, with this folder's solutions if neither they nor an ini file name anything to judge."""
    folder, flags = Path.cwd(), {word.partition("=")[0] for word in arguments}
    if flags & SAYS_WHAT_TO_JUDGE or not {*STARTERS}.isdisjoint(ini_keys(folder) - {"data", "generator"}):
        return arguments
    if enclosing_package(folder) == folder:
        return ["--veris-package=.", *arguments]
    found = solutions(folder)
    is_contest = len({problem_name(path.stem)[:1] for path in found}) > 1
    names = ["."] if is_contest else [os.path.relpath(path) for path in found]
    return [*(f"--veris-solution={name}" for name in names), *arguments]


def has_subject(arguments: list[str]) -> bool:
    return any(word.startswith("--veris-") for word in arguments) or not ini_keys(Path.cwd()).isdisjoint(STARTERS)


def ini_keys(folder: Path) -> set[str]:
    return {option.name for option in next(ini_files(folder), (None, {}))[1]}


def solutions(folder: Path) -> list[Path]:
    """Those in the folder itself, or in its `src`. A brute force counts only where it is alone."""
    found = _sources(folder, _may_be_solution) or _sources(folder / "src", _may_be_solution)
    found = [path for path in found if not _has_role(path, "reference")] or found * (not _doubtful(folder))
    if len(found) > 1:
        from pytest_veris.formats.survey import Survey

        programs = Survey(found[0].parent, Languages()).programs
        found = [path for path in found if path in programs]
    return found


def the_solution(folder: Path) -> Path:
    if len(found := solutions(folder)) == 1:
        return found[0]
    if not found:
        refuse_doubtful(folder)
    raise SetupError(f"Name the solution: {_either(found)}" if found else "Name the solution: there is none here.")


def refuse_doubtful(folder: Path) -> None:
    """For a folder in which no solution was found."""
    if names := [path.name for path in _doubtful(folder)]:
        raise SetupError(f"Name the solution, as in `veris {names[0]}`. By name, these are helpers: {some(names)}.")


def _doubtful(folder: Path) -> list[Path]:
    """`validate_bst.py` may be a validator, or solve a problem of that name."""
    return _sources(folder, lambda path: is_helper(path.stem) and len(words(path.stem)) > 1 and "tool" not in path.stem)


def helper(role: str, solution: Path) -> Path | None:
    """`gen.py` beside the solution, or `gen_a.py` beside `a.cpp`."""

    def problem(path: Path) -> str:
        return key(problem_name("_".join(word for word in words(path.stem) if word not in ROLES[role]) or "sol"))

    found = _sources(solution.parent, lambda path: path != solution and _has_role(path, role))
    fitting = [path for path in found if problem(path) == problem(solution)]
    fitting = fitting or [path for path in found if not problem(path)] or found * (not problem(solution))
    if len(fitting) > 1:
        raise SetupError(f"Name the {role} with --{role}: {_either(fitting)}")
    return next(iter(fitting), None)


def _may_be_solution(path: Path) -> bool:
    return not is_helper(path.stem) and not path.stem.startswith("test_") and path.suffix != ".sh"


def _has_role(path: Path, role: str) -> bool:
    return not ROLES[role].isdisjoint(words(path.stem))


def _sources(folder: Path, is_wanted: Callable[[Path], bool]) -> list[Path]:
    languages = Languages()
    known = ((path, languages.by_extension(path)) for path in sorted(folder.glob("[!.]*.*")) if is_wanted(path))
    return [path for path, language in known if language and language.name != "executable" and path.is_file()]


def _either(paths: list[Path]) -> str:
    return f"it could be any of {some([path.name for path in paths])}."
