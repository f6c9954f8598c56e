"""Sending `veris ...` to the right command."""

import importlib
import os
import sys

from pytest_veris.errors import SetupError
from pytest_veris.text import visible

COMMANDS = ("show", "watch", "listen", "generate", "canvas")
USAGE = """\
usage: veris SOLUTION... [DATA] [OPTION...]   judge; the options are pytest's (see pytest --help)
       veris PACKAGE [OPTION...]              verify a problem package
       veris generate PACKAGE                 write its generated data and missing answers
       veris --lf                             rerun the cases that failed
       veris show CASE [PART]                 print a case of the last run
       veris watch SOLUTION [DATA]            judge again on every save
       veris listen                           receive problems from Competitive Companion
       veris canvas ...                       download, grade and upload a class

Here --veris-NAME may be shortened to --NAME, as in --time-limit=2."""


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] in ("-h", "--help"):
        print(USAGE)
        return 0 if argv else 4
    try:
        if argv[0] in COMMANDS:
            return int(importlib.import_module(f"{__package__}.{argv[0]}").main(argv[1:]))
        import pytest

        from .arguments import pytest_arguments

        return int(pytest.main(pytest_arguments(argv)))
    except SetupError as error:
        print(f"ERROR: {visible(str(error))}", file=sys.stderr)
        return 4
    except KeyboardInterrupt:
        return 2
    except BrokenPipeError:  # as in `veris show 1 input | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
