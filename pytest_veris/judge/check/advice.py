"""ItemResult the option under which a rejected output would be accepted."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Checker
from pytest_veris.results.case import Decision, Excerpt, Verdict

from .epsilon import EpsilonChecker
from .lines import DiffChecker
from .streams import TOKEN
from .tokens import TokenChecker

TOLERANCES = ("1e-5", "1e-4")
LOOSEST = EpsilonChecker(ignore_case=True, absolute=1e-4, relative=1e-4)


def advise(checker: Checker, case: Case, output: Path, rejection: Decision) -> str:
    if not rejection.excerpts or not LOOSEST.matches(*map(_first_marked_token, rejection.excerpts)):
        return ""  # no other checker can help, so spare a large output the trials
    for options, other in _alternatives(checker, *map(_first_marked_token, rejection.excerpts)):
        if other.check(case, output).verdict is Verdict.AC:
            return f"It would be accepted with {options}."
    return ""


def _alternatives(checker: Checker, expected: bytes, actual: bytes) -> Iterator[tuple[str, Checker]]:
    if isinstance(checker, DiffChecker) and expected == actual:
        whitespace, blank_lines = "--veris-ignore-trailing-whitespace", "--veris-ignore-trailing-blank-lines"
        yield whitespace, replace(checker, ignore_trailing_whitespace=True)
        yield blank_lines, replace(checker, ignore_trailing_blank_lines=True)
        yield (
            f"{whitespace} {blank_lines}",
            DiffChecker(ignore_trailing_whitespace=True, ignore_trailing_blank_lines=True),
        )
        yield "--veris-checker=token", TokenChecker()
    elif expected.lower() == actual.lower():
        if isinstance(checker, TokenChecker):
            yield "--veris-ignore-case", replace(checker, ignore_case=True)
        else:
            yield "--veris-checker=token --veris-ignore-case", TokenChecker(ignore_case=True)
    elif b"." in expected + actual or b"e" in (expected + actual).lower():  # two large integers are not "nearly equal"
        ignore_case = isinstance(checker, TokenChecker) and checker.ignore_case
        yield "--veris-checker=epsilon", EpsilonChecker(ignore_case=ignore_case)
        for tolerance in TOLERANCES:
            looser = EpsilonChecker(ignore_case=ignore_case, absolute=float(tolerance), relative=float(tolerance))
            yield f"--veris-abs-epsilon={tolerance} --veris-rel-epsilon={tolerance}", looser


def _first_marked_token(excerpt: Excerpt) -> bytes:
    """The token that the first mark touches, or else the next one."""
    start = excerpt.marks[0][0]
    return next((token[0] for token in TOKEN.finditer(excerpt.data) if token.end() >= start), b"")
