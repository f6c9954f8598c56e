"""The options' values, checked and frozen."""

import math
import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from . import options
from .errors import SetupError
from .judge.run import MIB
from .options import Option

BUILT_IN_CHECKERS = ("token", "diff", "epsilon", "none")
CHECKERS_OF_OPTION = {
    "abs_epsilon": ("epsilon",),
    "rel_epsilon": ("epsilon",),
    "ignore_trailing_whitespace": ("diff",),
    "ignore_trailing_blank_lines": ("diff",),
    "ignore_case": ("token", "epsilon"),
}
"""An option of a checker selects the first of these when none is named."""
PATH_IN_FLAG = re.compile(r"(-I|-L|-iquote|-isystem|-include|(?!-))(.+)")
POSITIVE_POWER = re.compile(r"([0-9.]+[eE])\+?(0*[1-9][0-9]*)")
LARGEST = {"SECONDS": 100_000, "MIB": 1 << 24, "N": 4096}


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """None, False and () stand for "not given"; each default is applied where the option is used."""

    solution: tuple[Path, ...] = ()
    command: str | None = None
    data: Path | None = None
    data_regex: str | None = None
    input_pattern: str | None = None
    answer_pattern: str | None = None
    case: tuple[str, ...] = ()
    order: str | None = None
    language: str | None = None
    languages: Path | None = None
    flags: tuple[str, ...] = ()
    debug: bool = False
    time_limit: float | None = None
    memory_limit: float | None = None
    output_limit: float | None = None
    checker: str | None = None
    """A built-in checker's name, or an absolute path."""
    ignore_case: bool = False
    ignore_trailing_whitespace: bool = False
    ignore_trailing_blank_lines: bool = False
    abs_epsilon: float | None = None
    rel_epsilon: float | None = None
    interactor: Path | None = None
    interactor_args: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    """An absolute path, and arguments."""
    tool_accepts: str | None = None
    objective: str | None = None
    seeds: int | None = None
    protocol: str | None = None
    passes: int | None = None
    grader: tuple[Path, ...] = ()
    input_file: str | None = None
    output_file: str | None = None
    raw_input: bool = False
    write_answers: bool = False
    jobs: int | None = None
    json: Path | None = None
    sandbox: str | None = None
    package: Path | None = None
    rejudge: bool = False
    strict: bool = False
    all_cases: bool = False
    skip_language: tuple[str, ...] = ()
    flags_for: tuple[str, ...] = ()
    generator: Path | None = None
    generator_args: tuple[str, ...] = ()
    reference: Path | None = None
    validator: Path | None = None
    stress: float | None = None
    shrink: float | None = None
    shrink_case: str | None = None
    seed: int | None = None
    mutate: float | None = None
    close_holes: bool = False
    skeleton: Path | None = None
    submissions: Path | None = None
    share: tuple[Path, ...] = ()
    csv: Path | None = None
    gradescope: Path | None = None
    feedback: Path | None = None

    @property
    def use(self) -> str:
        """Which of the five things that veris does is asked for."""
        if self.skeleton or self.submissions:
            return options.CLASS
        if self.mutate or self.close_holes:
            return options.HOLES
        if self.objective:
            return options.SOLUTION
        if self.generator or ((self.solution or self.package) and (self.stress or self.shrink_case)):
            return options.STRESS
        return options.PACKAGE if self.package and not (self.solution or self.command) else options.SOLUTION

    @property
    def memory_bytes(self) -> int | None:
        return int(self.memory_limit * MIB) if self.memory_limit else None

    @property
    def output_bytes(self) -> int | None:
        return int(self.output_limit * MIB) if self.output_limit else None


def read_values(given: Mapping[Option, Any], folder: Path, from_file: bool) -> dict[str, Any]:
    """Check the options that one source gives. Its paths are relative to `folder`."""
    values = {}
    for option, text in given.items():
        try:
            if option.name.endswith("_epsilon") and (power := POSITIVE_POWER.fullmatch(str(text))):
                raise ValueError(f"did you mean {power[1]}-{power[2]}? Write so large a tolerance without an exponent")
            if option.repeats:
                values[option.name] = tuple(dict.fromkeys(_read(option.kind, each, folder) for each in text))
            else:
                values[option.name] = _read(option.kind, text, folder)
        except (ValueError, re.error, OverflowError, RecursionError) as error:
            shown = " ".join(text) if option.repeats else text
            raise SetupError(f"{option.key if from_file else option.flag}={shown}: {error}.") from error
    return values


def _read(kind: str, text: Any, folder: Path) -> Any:
    if not kind:
        return _flag(text)
    if not text and kind not in ("FLAGS", "ARGS"):
        raise ValueError("it needs a value")
    if "|" in kind:
        return _choice(text.lower(), kind.split("|"))
    if kind in ("SECONDS", "MIB", "N", "X", "SEED"):
        return _number(kind, text)
    return _READERS[kind](text, folder) if kind in _READERS else text


def _flag(text: bool | str) -> bool:
    spellings = {
        "true": True,
        "false": False,
        "yes": True,
        "no": False,
        "on": True,
        "off": False,
        "1": True,
        "0": False,
    }
    return spellings[_choice(str(text).lower(), list(spellings))]


def _choice(text: str, choices: list[str]) -> str:
    if text not in choices:
        raise ValueError(f"choose from {', '.join(choices)}")
    return text


def _number(kind: str, text: str) -> float:
    is_whole, may_be_zero = kind in ("N", "SEED"), kind in ("X", "SEED")
    try:
        value = int(text) if is_whole else float(text)
    except ValueError:
        value = math.nan
    largest = LARGEST.get(kind, 1e300)
    if not (0 <= value <= largest and (value or may_be_zero)):
        wanted = {"SECONDS": "a number of seconds, such as 1.5,", "MIB": "a number of MiB, such as 256,"}.get(kind)
        bounds = "that is 0 or more" if may_be_zero else f"above 0 and at most {largest:,}"
        raise ValueError(f"it has to be {wanted or ('a whole number' if is_whole else 'a number')} {bounds}")
    return value


def _path(text: str, folder: Path) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(text)))  # a shell leaves the ~ in --option=~/x alone


def _existing_path(text: str, folder: Path) -> Path:
    if not os.path.exists(path := _path(text, folder)):
        raise ValueError(f"there is no such file or folder: {path}")
    return path


def _writable_path(text: str, folder: Path) -> Path:
    path = _path(text, folder)
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise ValueError(f"cannot write a file at {path}")
    return path


def _writable_folder(text: str, folder: Path) -> Path:
    return _writable_path("page.html", _path(text, folder)).parent


def _checker(text: str, folder: Path) -> str:
    if text.lower() in BUILT_IN_CHECKERS:
        return text.lower()
    if not os.path.exists(_path(text, folder)):
        raise ValueError(f"it is not a file, and not one of {', '.join(BUILT_IN_CHECKERS)}")
    return str(_path(text, folder))


def _file_name(text: str, folder: Path) -> str:
    if Path(text).name != text or text == "..":
        raise ValueError("it has to be a file's name, without a folder")
    return text


def _words(text: str, folder: Path) -> tuple[str, ...]:
    return tuple(shlex.split(text.replace("\\", "\\\\") if os.sep == "\\" else text))


def _program(text: str, folder: Path) -> tuple[str, ...]:
    """Its source says how it is run, so an interpreter before that is dropped. Files are named in full."""
    words = [text] if os.path.isfile(_path(text, folder)) else [*_words(text, folder)]
    while words[1:] and re.fullmatch(r"(python|pypy|py)[\d.]*|-\w", os.path.basename(words[0])):
        del words[0]
    paths = [_existing_path(words[0] if words else text, folder), *(_path(word, folder) for word in words[1:])]
    if not paths[0].is_file():
        raise ValueError(f"{paths[0]} is not a file")
    return tuple(str(path) if os.path.isfile(path) else word for word, path in zip(words, paths, strict=True))


def _compiler_flags(text: str, folder: Path) -> tuple[str, ...]:
    """The compiler runs in another folder, so a flag that names a file has to name it in full."""
    flags = []
    for word in _words(text, folder):
        found = PATH_IN_FLAG.fullmatch(word)
        flags.append(f"{found[1]}{path}" if found and os.path.exists(path := _path(found[2], folder)) else word)
    return tuple(flags)


_READERS: dict[str, Callable[[str, Path], Any]] = {
    "PATH": _existing_path,
    "OUT": _writable_path,
    "DIR": _writable_folder,
    "CHECKER": _checker,
    "FILE": _file_name,
    "RE": lambda text, _: re.compile(text).pattern,
    "ARGS": _words,
    "PROGRAM": _program,
    "FLAGS": _compiler_flags,
}
