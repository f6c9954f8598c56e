"""`veris run`: the program on this terminal's own streams. While its build is fresh, little more is even imported."""

import os

from pytest_veris.cli.words import BUILD_OPTIONS, split
from pytest_veris.errors import SetupError

from . import shortcut
from .live import start

USAGE = """\
usage: veris run [SOURCE] [FILE|CASE] [--debug] [--debugger[=COMMAND]] [--flags=FLAGS]

Build the source and run it on a file, on a case, or on what you type or pipe. It exits as the program does."""


def main(argv: list[str]) -> int:
    if {"-h", "--help"} & {*argv}:
        print(USAGE)
        return 0
    bare, given = split(argv, (*BUILD_OPTIONS, "debugger"), USAGE)
    if len(bare) > 2:
        raise SetupError(f"Name one source, and at most one input.\n{USAGE}")
    # The first word is the source if a shortcut was kept under it.
    for source, wanted in ((bare[:1], bare[1:]), ([], bare))[: 1 + (len(bare) == 1)]:
        if plan := shortcut.recall(source, given):
            if not wanted:
                return start(plan, None)
            if not source and os.path.splitext(wanted[0])[1].lower() in plan["extensions"]:
                break
            if os.path.isfile(wanted[0]):
                return start(plan, wanted[0])
            if not os.path.exists(wanted[0]) and (path := shortcut.input_of(plan, wanted[0])):
                return start(plan, path)
    from .planning import plan_and_start

    return plan_and_start(bare, given)
