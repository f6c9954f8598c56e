"""Checkers that compare nothing themselves."""

from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Checker
from pytest_veris.results.case import Decision, Verdict

ACCEPTED = Decision(Verdict.AC)


class NoChecker(Struct, frozen=True):
    """Accepts anything, so that only the limits and the exit code count."""

    needs_answer: ClassVar = False

    def check(self, case: Case, output: Path) -> Decision:
        return ACCEPTED


class AllOf(Struct, frozen=True):
    """Several checkers as one."""

    checkers: list[Checker]
    needs_answer: bool = True

    def check(self, case: Case, output: Path) -> Decision:
        decisions = [checker.check(case, output) for checker in self.checkers]
        return next((decision for decision in decisions if decision.verdict is not Verdict.AC), decisions[0])
