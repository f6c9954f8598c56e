"""`veris shrink`: make a failing case small."""

from pytest_veris.errors import SetupError

from .arguments import pytest_arguments
from .desk import is_source
from .launch import run_pytest
from .stress import with_helpers


def main(argv: list[str]) -> int:
    at = int(bool(argv) and is_source(argv[0]))
    if not argv[at:] or argv[at].startswith("-"):
        raise SetupError("Name the case. See `veris shrink --help`.")
    arguments = pytest_arguments([*argv[:at], f"--shrink-case={argv[at]}", *argv[at + 1 :]])
    return run_pytest(with_helpers(arguments, ("reference", "validator"), needed="reference"))
