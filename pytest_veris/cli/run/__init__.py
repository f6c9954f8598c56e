"""`veris run`: the program on this terminal's own streams. While its build is fresh, little more is even imported."""

import os

from pytest_veris.cli.words import BUILD_OPTIONS, split
from pytest_veris.errors import SetupError

from . import shortcut
from .live import start


def main(argv: list[str]) -> int:
    bare, given = split(argv, (*BUILD_OPTIONS, "debugger"), "veris run")
    if len(bare) > 2:
        raise SetupError("Name one source, and at most one input. See `veris run --help`.")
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
