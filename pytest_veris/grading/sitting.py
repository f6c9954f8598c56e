"""One student's way through the tests, with the grader's part in it."""

from collections.abc import Callable
from concurrent.futures import Future
from decimal import Decimal
from functools import cached_property, partial
from typing import TypeVar

from ..judge.cache import digest
from ..judge.results import CaseResult, Verdict
from ..suites.suite import Context
from . import words
from .answers import Answers
from .assignment import Assignment
from .examiner import PRINTED_BYTES, Mark
from .matching import as_text, output_of
from .prompts import ask_for_score, choose
from .skeleton import Check
from .submissions import Submission

T = TypeVar("T")


class Sitting:
    """Its methods are for the main thread. The tests themselves run as one task of the pool."""

    def __init__(self, context: Context, assignment: Assignment, submission: Submission) -> None:
        self.submission, self.student = submission, submission.student
        self._context, self._assignment = context, assignment
        self._targets: dict[str, str | None] = {}
        self._count = 0
        self._marks: Future[list[Mark]] | None = None

    def begin(self, count: int) -> Future[list[Mark]]:
        """Queue the first `count` tests, unless that is done. A test needs all that earlier ones built."""
        if self._marks is None or count > self._count:
            checks = self._assignment.skeleton.tests[:count]
            for check in checks[self._count :]:
                self._settle_target(check)
            examine = self._assignment.examiner.examine
            self._marks = self._context.workshop.scheduler.submit(examine, self.submission, checks, dict(self._targets))
            self._count = count
        return self._marks

    def mark(self, index: int, count: int) -> Mark | None:
        """None if the test was skipped."""
        if reason := self.submission.withheld:
            name = self._assignment.skeleton.tests[0].name
            return None if index else Mark(CaseResult(name=name, verdict=Verdict.IE, message=reason))
        marks = self.begin(count).result()
        return marks[index] if index < len(marks) else None

    def display(self, check: Check, case: CaseResult) -> str:
        """What `print_file` and `print_output` ask for."""
        parts = []
        if check.print_file and (target := self._targets.get(check.name)) in self.submission.files:
            with open(self.submission.files[target], "rb") as file:
                parts.append((target, as_text(file.read(PRINTED_BYTES)) + "\n[...]" * bool(file.read(1))))
        if check.print_output and case.evidence.output:
            parts.append(("output", output_of(case)))
        return "\n".join(f"--- {self._title(check)}: {name}\n{text.expandtabs(4).rstrip()}" for name, text in parts)

    def typed_score(self, check: Check) -> Decimal | None:
        ask = partial(ask_for_score, self._context.console, self._title(check))
        return self._recall(self._answers.scores, check, ask)

    def _settle_target(self, check: Check) -> None:
        files = list(self.submission.files)
        target = words.default_target(check, files)
        is_used = check.print_file or any(words.WILDCARD in word for word in (check.command, *check.args))
        ask = partial(choose, self._context.console, f"{self._title(check)}: which file?", files)
        if target is not None or not (check.ask_for_target and files and is_used):
            self._targets[check.name] = target
        elif (index := self._recall(self._answers.targets, check, ask)) is not None:
            self._targets[check.name] = files[index]

    def _recall(self, known: dict[str, T], check: Check, ask: Callable[[], T | None]) -> T | None:
        if (check.name not in known or self._context.settings.rejudge) and (answer := ask()) is not None:
            known[check.name] = answer
            self._answers.save(self._key)
        return known.get(check.name)

    def _title(self, check: Check) -> str:
        return f"{self.student.name}, {check.name}"

    @cached_property
    def _key(self) -> str:
        return digest(self._assignment.skeleton.descriptor, self.submission.digest())

    @cached_property
    def _answers(self) -> Answers:
        return Answers.load(self._key)
