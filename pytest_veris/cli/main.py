"""Sending `veris ...` to the right command."""

import importlib
import os
import sys

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.text import visible

from .words import COMMANDS, suggestion

WITH_ARGPARSE = ("show", "listen", "generate", "canvas")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        status = _dispatch(argv)
        print(end="", flush=True)  # a closed pipe may show only now
        return status
    except (SetupError, JudgeError) as error:
        print(f"ERROR: {visible(str(error))}", file=sys.stderr)
        return 4
    except KeyboardInterrupt:
        return 2
    except BrokenPipeError:  # as in `veris show 1 input | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Any other command was cut short, and a verdict that was never reached is no pass.
        return 0 if argv[:1] == ["show"] else 2


def _dispatch(argv: list[str]) -> int:
    first = next(iter(argv), "")
    if first == "--complete" and len(argv) == 4:  # bash adds the command, the word, and the word before it
        from .help import completions

        print(*completions(*argv[2:]), sep="\n")
        return 0
    if first == "help" and argv[1:] and argv[1] in WITH_ARGPARSE:
        return _command(argv[1], ["--help"])
    if first not in WITH_ARGPARSE and {"-h", "--help"} & {*argv}:
        return _command("help", [first] if first in COMMANDS else [])
    if first in COMMANDS:
        return _command(first, argv[1:])
    if {"-V", "--version"} & {*argv}:
        from importlib.metadata import version

        print(f"veris {version('pytest-veris')}")
        return 0
    if first.isalpha() and not os.path.exists(first) and (hint := suggestion(first, COMMANDS)):
        raise SetupError(f"There is no command or file {first}.{hint}")
    return _judge(argv)


def _command(name: str, argv: list[str]) -> int:
    return int(importlib.import_module(f"{__package__}.{name}").main(argv))


def _judge(argv: list[str]) -> int:
    from .arguments import pytest_arguments
    from .launch import run_pytest
    from .new_build import NewBuild

    arguments = pytest_arguments(argv)
    if not any(word.startswith(("--veris-solution=", "--veris-package=")) for word in arguments):
        from pathlib import Path

        from .obvious import completed, has_subject, refuse_doubtful

        if not has_subject(arguments := completed(arguments)) and not argv:
            refuse_doubtful(Path.cwd())
            _command("help", [])
            return 4
    status = run_pytest(arguments, watcher := NewBuild())
    if watcher.solution and status in (0, 1, 5):
        watcher.keep_shortcut()
    return status
