"""Reading a command's words without pytest."""

from pytest_veris.errors import SetupError
from pytest_veris.options import OPTIONS

BY_FLAG = {flag: option for option in OPTIONS for flag in (option.flag, option.flag.replace("veris-", ""))}
BUILD_OPTIONS = ("data", "language", "languages", "flags", "debug", "grader")


def split(argv: list[str], allowed: tuple[str, ...], usage: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The bare words, and the options' names and texts. A flag that is not in `OPTIONS` has its text after `=`."""
    bare, given, rest = [], [], iter(argv)
    for word in rest:
        flag, equals, text = word.partition("=")
        option = BY_FLAG.get(flag)
        name = option.name if option else flag.removeprefix("--")
        if not word.startswith("-"):
            bare.append(word)
        elif name not in allowed:
            raise SetupError(f"There is no option {flag} here.\n{usage}")
        else:
            given.append((name, text if equals or not option else next(rest, "") if option.kind else "true"))
    return bare, given
