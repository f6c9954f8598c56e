"""Kattis's default output validator."""

import functools
import math
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.judge.check import EpsilonChecker, TokenChecker
from pytest_veris.problem.cases import Case, Words
from pytest_veris.results.case import Decision

SWITCHES = ("case_sensitive", "space_change_sensitive")
TOLERANCES = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}


class DefaultChecker:
    """Each case's own arguments choose how it compares."""

    needs_answer = True

    def check(self, case: Case, output: Path) -> Decision:
        return checker_for(case.checker_args).check(case, output)


@functools.cache
def checker_for(args: Words) -> TokenChecker:
    """Raises SetupError for arguments that the default validator does not take."""
    tolerances: dict[str, float] = {}
    words = iter(args)
    for word in words:
        if word in TOLERANCES:
            tolerances |= dict.fromkeys(TOLERANCES[word], _tolerance(word, next(words, "")))
        elif word not in SWITCHES:
            known = ", ".join([*SWITCHES, *TOLERANCES])
            raise SetupError(f"The default output validator has no argument {word!r}.\nKnown: {known}.")
    ignore_case, exact_spacing = "case_sensitive" not in args, "space_change_sensitive" in args
    if not tolerances:
        return TokenChecker(ignore_case=ignore_case, exact_spacing=exact_spacing)
    absolute, relative = tolerances.get("absolute", 0), tolerances.get("relative", 0)
    return EpsilonChecker(ignore_case=ignore_case, exact_spacing=exact_spacing, absolute=absolute, relative=relative)


def _tolerance(name: str, text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise SetupError(f"The default output validator needs a number after {name}, such as 1e-6.")
