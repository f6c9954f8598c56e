"""Sending `veris ...` to the right command."""

import importlib
import os
import sys

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.text import visible

COMMANDS = ("run", "add", "stress", "shrink", "show", "watch", "listen", "generate", "canvas")
USAGE = """\
usage: veris SOLUTION... [DATA] [OPTION...]   judge; the options are pytest's (see pytest --help)
       veris [OPTION...]                      the same, for the solution in this folder
       veris run [SOURCE] [FILE|CASE]         just run it, on stored, typed or piped input
       veris add [SOURCE] [--accept CASE]     add a case, or accept a case's present output
       veris stress [SOURCE]                  look for a failing input, with gen.* and brute.*
       veris shrink [SOURCE] CASE             make a failing case small, with brute.*
       veris PACKAGE [OPTION...]              verify a problem package
       veris generate PACKAGE                 write its generated data and missing answers
       veris --lf                             rerun the cases that failed
       veris show CASE [PART]                 print a case of the last run
       veris watch [SOLUTION] [DATA]          judge again on every save
       veris listen                           receive problems from Competitive Companion
       veris canvas ...                       download, grade and upload a class

Here --veris-NAME may be shortened to --NAME, as in --time-limit=2."""


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    try:
        if argv and argv[0] in COMMANDS:
            return int(importlib.import_module(f"{__package__}.{argv[0]}").main(argv[1:]))
        return _judge(argv)
    except (SetupError, JudgeError) as error:
        print(f"ERROR: {visible(str(error))}", file=sys.stderr)
        return 4
    except KeyboardInterrupt:
        return 2
    except BrokenPipeError:  # as in `veris show 1 input | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Any other command was cut short, and a verdict that was never reached is no pass.
        return 0 if argv[:1] == ["show"] else 2


def _judge(argv: list[str]) -> int:
    import pytest

    from .arguments import pytest_arguments
    from .new_build import NewBuild

    arguments = pytest_arguments(argv)
    if not any(word.startswith(("--veris-solution=", "--veris-package=")) for word in arguments):
        from .obvious import completed, has_subject

        if not has_subject(arguments := completed(arguments)) and not argv:
            print(USAGE)
            return 4
    status = int(pytest.main(arguments, plugins=[watcher := NewBuild()]))
    if watcher.solution and status in (0, 1, 5):
        watcher.keep_shortcut()
    return status
