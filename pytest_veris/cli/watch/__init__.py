"""`veris watch`: judges again on every save. Each judging is a real pytest run, so all its rules hold."""

import signal
from contextlib import closing, suppress
from pathlib import Path

from pytest_veris.cli.arguments import pytest_arguments
from pytest_veris.cli.obvious import completed, ini_keys
from pytest_veris.errors import SetupError

from .keyboard import unbuffered
from .loop import Loop
from .runs import Runs


def main(argv: list[str]) -> int:
    arguments = completed(pytest_arguments(argv))
    is_named = any(word.startswith(("--veris-solution=", "--veris-command=")) for word in arguments)
    if not is_named and ini_keys(Path.cwd()).isdisjoint(("solution", "command")):
        raise SetupError("Name the solution to watch. See `veris watch --help`.")
    for name in "SIGTERM", "SIGHUP":
        signal.signal(getattr(signal, name, signal.SIGTERM), signal.default_int_handler)
    with closing(Runs(arguments)) as runs, unbuffered(), suppress(KeyboardInterrupt):
        return Loop(arguments, runs).run()
    return 0
