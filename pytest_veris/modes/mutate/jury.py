"""A problem's validators, checker and accepted solutions, and what they say about a program or a new input."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files.cache import file_digest
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.modes.stress.trials import HELPER_LIMITS
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict

WRONG = (Verdict.WA, Verdict.RE)
"""Only these prove anything. Time and memory depend on the machine."""


class OutOfTimeError(Exception):
    """The budget is spent."""


class Probe(Struct, frozen=True, eq=False):
    """A new input."""

    text: bytes
    like: Case
    """It has this case's group, and its arguments for the validators and the checker."""
    answer: bytes = b""


class Jury:
    """Its methods may be called from any thread, and raise OutOfTimeError after the deadline."""

    def __init__(self, loaded: LoadedProblem) -> None:
        problem, self.environment = loaded.problem, loaded.environment
        self.validators = [replace(loaded.validator(code), limits=HELPER_LIMITS) for code in problem.validators]
        self.limit = problem.timing.override or problem.timing.given or problem.timing.contest or HELPER_LIMITS.time
        self.judge = replace(loaded.judge(), problem=replace(problem, advises=False), margin=1)
        self._sweeping = replace(
            self.judge, checker=NoChecker(), problem=replace(self.judge.problem, cleans_inputs=False, output_limit=None)
        )
        self.cases = _distinct(loaded)
        self.kills = dict.fromkeys((case.name for case in self.cases), 0)
        self.sizes = {case.name: case.input.stat().st_size for case in self.cases}
        self.deadline = math.inf

    @property
    def time_left(self) -> float:
        self.keep_time()
        return max(0.01, self.deadline - time.monotonic())

    def keep_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTimeError

    def run(
        self, program: Program, case: Case, seconds: float = math.inf, output: Path | None = None, checks: bool = True
    ) -> CaseResult:
        allowed = min(self.limit, min(seconds, self.time_left) / program.language.time_factor)
        judge = replace(self.judge, time=allowed, checker=self.judge.checker if checks else NoChecker())
        built: Future[Program] = Future()
        built.set_result(program)
        with self.environment.scratch.file() as spare:
            result = Evaluator(judge, built).run(judge, case, output or spare)
        self.keep_time()  # it may have been cut short
        return replace(result, evidence=replace(result.evidence, output_path="", stderr_path=""))

    def glance(self, program: Program, case: Case, seconds: float, right: str) -> Verdict:
        """For the search: a checker program is not started for the output whose digest is `right`."""
        if right and self.judge.problem.checkers:
            with self.environment.scratch.file() as output:
                verdict = self.run(program, case, seconds, output, checks=False).verdict
                if verdict is not Verdict.AC or file_digest(output) == right:
                    return verdict
        return self.run(program, case, seconds).verdict

    def printed(self, program: Program, probe: Probe, seconds: float) -> tuple[bytes, Verdict]:
        """All that a sweep wrote, even if it was stopped."""
        judge = replace(self._sweeping, time=min(seconds, self.time_left) / program.language.time_factor)
        with self.as_case(probe) as case, self.environment.scratch.file() as output:
            with self.environment.runner.forking(False):
                verdict = judge.judge(program, case, output).verdict
            self.keep_time()
            return b"" if verdict is Verdict.IE else output.read_bytes(), verdict

    def accepts(self, case: Case, output: bytes) -> bool:
        self.keep_time()
        with ExitStack() as stack, self.environment.scratch.file(output) as path, suppress(JudgeError):
            return self.judge.checker.check(self.judge.cleaned(case, stack), path).verdict is Verdict.AC
        self.keep_time()  # it may have been cut short
        return False

    def is_valid(self, probe: Probe) -> bool:
        self.keep_time()
        with self.as_case(probe) as case:
            return all(each.validate(each.given(case)).verdict is Verdict.AC for each in self.validators)

    def answered(self, probe: Probe, program: Program, seconds: float = math.inf) -> tuple[Probe | None, CaseResult]:
        """With this program's output as its answer, if it ran cleanly."""
        with self.as_case(probe) as case, self.environment.scratch.file() as output:
            result = self.run(program, case, seconds, output, checks=False)
            return replace(probe, answer=output.read_bytes()) if result.verdict is Verdict.AC else None, result

    def tried(self, program: Program, probe: Probe, seconds: float = math.inf) -> CaseResult:
        with self.as_case(probe) as case:
            return self.run(program, case, seconds)

    @contextmanager
    def as_case(self, probe: Probe) -> Iterator[Case]:
        scratch = self.environment.scratch
        with scratch.file(probe.text) as given, scratch.file(probe.answer) as answer:
            yield replace(probe.like, input=given, answer=answer, recipe=None, shown_output=None)


def _distinct(loaded: LoadedProblem) -> list[Case]:
    """Subtasks often share cases. Of equal ones the last is kept, as its group tends to allow the most."""
    content = loaded.environment.content
    return list(
        {
            (*(path and content(path) for path in (x.input, x.answer, x.files)), x.args, x.checker_args): x
            for x in loaded.cases()
        }.values()
    )
