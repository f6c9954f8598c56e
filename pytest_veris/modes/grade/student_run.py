"""One student's way through the tests, with the grader's part in it."""

from collections.abc import Callable
from concurrent.futures import Future
from decimal import Decimal
from functools import cached_property, partial
from typing import TypeVar

from pytest_veris.files.cache import digest
from pytest_veris.modes.mode import Context
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.gradebook import output_of
from pytest_veris.skeleton import words
from pytest_veris.skeleton.matching import as_text
from pytest_veris.skeleton.model import SkeletonTest

from .answers import Answers
from .classroom import Classroom
from .command_runner import CommandResult
from .decisions import PRINTED_BYTES
from .intake.archives import is_archive
from .prompts import ask_for_score, choose
from .submissions import StudentWork

T = TypeVar("T")


class StudentRun:
    """Its methods are for the main thread. The tests themselves run as one task of the pool."""

    def __init__(self, context: Context, classroom: Classroom, submission: StudentWork) -> None:
        self.submission, self.student = submission, submission.student
        self._context, self._classroom = context, classroom
        self._sent = classroom.sent[self.student.id]
        self._targets: dict[str, str | None] = {}
        self._count = 0
        self._results: Future[list[CommandResult]] | None = None

    def begin(self, count: int) -> Future[list[CommandResult]]:
        """Queue the first `count` tests, unless that is done. A test needs all that earlier ones built."""
        if self._results is None or count > self._count:
            checks = self._classroom.skeleton.tests[:count]
            for check in checks[self._count :]:
                self._settle_target(check)
            run_tests = self._classroom.runner.run_tests
            self._results = self._context.environment.scheduler.submit(
                run_tests, self.submission, checks, dict(self._targets)
            )
            self._count = count
        return self._results

    def result(self, index: int, count: int) -> CommandResult | None:
        """None if the test was skipped."""
        if reason := self.submission.withheld:
            name = self._classroom.skeleton.tests[0].name
            return None if index else CommandResult(CaseResult(name=name, verdict=Verdict.IE, message=reason))
        results = self.begin(count).result()
        return results[index] if index < len(results) else None

    def display(self, check: SkeletonTest, case: CaseResult) -> str:
        """What `print_file` and `print_output` ask for."""
        parts = []
        if check.print_file and (target := self._targets.get(check.name)) in self.submission.files:
            with open(self.submission.files[target], "rb") as file:
                parts.append((target, as_text(file.read(PRINTED_BYTES)) + "\n[...]" * bool(file.read(1))))
        if check.print_output and case.evidence.output:
            parts.append(("output", output_of(case)))
        return "\n".join(f"--- {self._title(check)}: {name}\n{text.expandtabs(4).rstrip()}" for name, text in parts)

    def typed_score(self, check: SkeletonTest) -> Decimal | None:
        ask = partial(ask_for_score, self._context.console, self._title(check))
        return self._recall(self._answers.scores, check.name, ask)

    def _settle_target(self, check: SkeletonTest) -> None:
        files = list(self.submission.files)
        target = words.default_target(check, files)
        is_used = check.print_file or any(words.WILDCARD in word for word in (check.command, *check.args))
        ask = partial(choose, self._context.console, f"{self._title(check)}: which file?", files)
        if target is not None or not (check.ask_for_target and files and is_used):
            self._targets[check.name] = target
        elif (index := self._recall(self._answers.targets, self._question(check), ask)) is not None:
            self._targets[check.name] = files[index]

    def _question(self, check: SkeletonTest) -> str:
        """An answer is a place in the list of files, so it is void once a repair has changed that list."""
        is_as_sent = len(self.submission.files) == len(self._sent.files) and not any(
            map(is_archive, self._sent.files.keys() - self.submission.files.keys())
        )
        return check.name if is_as_sent else f"{check.name} among {digest(list(self.submission.files))}"

    def _recall(self, known: dict[str, T], question: str, ask: Callable[[], T | None]) -> T | None:
        if (question not in known or self._context.settings.rejudge) and (answer := ask()) is not None:
            known[question] = answer
            self._answers.save(self._key)
        return known.get(question)

    def _title(self, check: SkeletonTest) -> str:
        return f"{self.student.name}, {check.name}"

    @cached_property
    def _key(self) -> str:
        return digest(self._classroom.skeleton.descriptor, self._sent.digest())

    @cached_property
    def _answers(self) -> Answers:
        return Answers.load(self._key)
