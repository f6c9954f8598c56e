"""Which parts of an answer and an output a case's record keeps."""

from pathlib import Path

from msgspec.structs import replace

from pytest_veris.judge import excerpts
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Excerpt, Verdict

from .epsilon import EpsilonChecker
from .lines import DiffChecker
from .tokens import TokenChecker


def shown_parts(case: Case, output: Path, decision: Decision) -> tuple[Excerpt | None, Excerpt]:
    """A checker program does not say where an output is wrong, so the plainest difference stands in."""
    if decision.excerpts:
        return decision.excerpts
    if decision.verdict is Verdict.WA and case.answer:
        for checker in (EpsilonChecker(ignore_case=True), TokenChecker(), DiffChecker()):
            if found := checker.check(case, output).excerpts:
                return found[0], replace(found[1], is_guess=True)
    return excerpts.start_of(case.answer) if case.answer else None, excerpts.start_of(output)
