"""Reading a command's words without pytest."""

from __future__ import annotations

from pytest_veris.errors import SetupError
from pytest_veris.options import OPTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

BY_FLAG = {flag: option for option in OPTIONS for flag in (option.flag, option.flag.replace("veris-", ""))}
COMMANDS = ("run", "add", "stress", "shrink", "show", "watch", "listen", "generate", "canvas", "help")
FLAGS = (*(flag for flag in BY_FLAG if "veris-" not in flag), "--help", "--version", "--html", "--lf", "--ff")
"""Ours, and the few of pytest's that the manual uses."""
BUILD_OPTIONS = ("data", "language", "languages", "flags", "debug", "grader")


def split(argv: list[str], allowed: tuple[str, ...], command: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The bare words, and the options' names and texts. A flag that is not in `OPTIONS` has its text after `=`."""
    bare, given, rest = [], [], iter(argv)
    for word in rest:
        flag, equals, text = word.partition("=")
        option = BY_FLAG.get(flag)
        name = option.name if option else flag.removeprefix("--")
        if not word.startswith("-"):
            bare.append(word)
        elif name not in allowed:
            raise no_option(flag, (f"--{each.replace('_', '-')}" for each in allowed), command)
        else:
            given.append((name, text if equals or not option else next(rest, "") if option.kind else "true"))
    return bare, given


def no_option(word: str, known: Iterable[str], command: str) -> SetupError:
    flag = word.partition("=")[0]
    hint = suggestion(f"--{flag.lstrip('-').removeprefix('veris-')}", known, "--")
    return SetupError(f"`{command}` has no option {flag}.{hint or f' See `{command} --help`.'}")


def suggestion(word: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence that names the nearest word, with a space before it. Empty if none is near."""
    import difflib

    word, names = word.removeprefix(prefix), [each.removeprefix(prefix) for each in known]
    near = [each for each in names if len(word) > 2 and each.startswith(word)][:3]
    near = near or difflib.get_close_matches(word, names, 1, 0.65)
    return f" Did you mean {' or '.join(prefix + each for each in near)}?" if near else ""
