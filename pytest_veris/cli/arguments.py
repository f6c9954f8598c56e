"""From `veris sol.cpp data/ ...` to pytest's arguments."""

import itertools
import os
from pathlib import Path

from pytest_veris.formats.locate import find_packages
from pytest_veris.options import OPTIONS

SHORTENED = {option.flag.replace("veris-", ""): option for option in OPTIONS}


def pytest_arguments(argv: list[str]) -> list[str]:
    """The paths come first: the solutions, then the data if the last is a folder or a zip."""
    paths = list(itertools.takewhile(lambda word: not word.startswith("-"), argv))
    arguments, rest = [], iter(argv[len(paths) :])
    if len(paths) == 1 and _holds_data(paths[0]) and (os.path.isfile(paths[0]) or find_packages(Path(paths[0]), None)):
        arguments.append(f"--veris-package={paths.pop()}")
    elif len(paths) > 1 and (_holds_data(paths[-1]) or not Path(paths[-1]).suffix):
        arguments.append(f"--veris-data={paths.pop()}")
    arguments[:0] = [f"--veris-solution={path}" for path in paths]
    for word in rest:
        name, equals, value = word.partition("=")
        if option := SHORTENED.get(name.replace("--veris-", "--")):
            # Always with "=": pytest may take a value that stands alone for a path to collect.
            word = (
                f"{option.flag}={value if equals else next(rest, '')}" if option.kind else option.flag + equals + value
            )
        arguments.append(word)
    return arguments


def _holds_data(word: str) -> bool:
    return Path(word).is_dir() or word.lower().endswith((".zip", ".kpp"))
