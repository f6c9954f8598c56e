"""A task of tps, the IOI's preparation system, is known only so that it can be refused by its name."""

from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.problem.model import Problem

MANIFEST = "solutions.json"


def detect(root: Path) -> bool:
    """Never, so that its tests folder stays plain data for a solution."""
    return False


def read(root: Path) -> Problem:
    raise SetupError(
        "This is a tps task, and that format is not supported.\n"
        "Run `tps gen`, and then judge a solution on its tests: veris SOLUTION tests"
    )
