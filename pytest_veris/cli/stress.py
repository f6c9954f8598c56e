"""`veris stress`: a stress test whose programs are known by their names."""

import os
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.formats.locate import own_package
from pytest_veris.text import quoted

from .arguments import pytest_arguments
from .launch import run_pytest
from .obvious import helper, ini_keys, the_solution


def main(argv: list[str]) -> int:
    arguments = with_helpers(pytest_arguments(argv), ("generator", "reference", "validator"), needed="generator")
    has_time = any(word.startswith("--veris-stress=") for word in arguments) or "stress" in ini_keys(Path.cwd())
    has_generator = any(word.startswith("--veris-generator=") for word in arguments)
    return run_pytest(arguments if has_time or has_generator else [*arguments, "--veris-stress=10"])


def with_helpers(arguments: list[str], roles: tuple[str, ...], needed: str) -> list[str]:
    """With the solution, and the programs in these roles, where neither the arguments nor an ini file name them."""
    given = {word.partition("=")[0].removeprefix("--veris-"): word.partition("=")[2] for word in reversed(arguments)}
    if "package" in given:
        return arguments
    found = {} if "solution" in given else {"solution": the_solution(Path.cwd())}
    solution = Path(os.path.abspath(given.get("solution") or found["solution"]))
    known = {*given, *ini_keys(solution.parent)}
    for role in () if own_package(solution) else roles:
        if role in known or (role == "reference" and "interactor" in known):
            continue
        if path := helper(role, solution):
            found[role] = path
        elif role == needed:
            example = {"generator": "gen.py", "reference": "brute.py"}[role]
            raise SetupError(f"It needs a {role}. Put one such as {example} beside {solution.name}, or pass --{role}.")
    if found:
        print(", ".join(f"{role}: {quoted(os.path.relpath(path))}" for role, path in found.items()), flush=True)
    return [*(f"--veris-{role}={os.path.relpath(path)}" for role, path in found.items()), *arguments]
