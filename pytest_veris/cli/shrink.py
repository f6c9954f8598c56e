"""`veris shrink`: make a failing case small."""

import pytest

from pytest_veris.errors import SetupError

from .arguments import pytest_arguments
from .desk import is_source
from .stress import with_helpers

USAGE = """\
usage: veris shrink [SOURCE] CASE [OPTION...]

Make a failing case small, and save that as a case. brute.* and validator.* are found beside the solution."""


def main(argv: list[str]) -> int:
    if {"-h", "--help"} & {*argv}:
        print(USAGE)
        return 0
    at = int(bool(argv) and is_source(argv[0]))
    if not argv[at:] or argv[at].startswith("-"):
        raise SetupError(f"Name the case.\n{USAGE}")
    arguments = pytest_arguments([*argv[:at], f"--shrink-case={argv[at]}", *argv[at + 1 :]])
    return int(pytest.main(with_helpers(arguments, ("reference", "validator"), needed="reference")))
