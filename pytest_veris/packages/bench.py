"""What all the work on one package shares: its programs, built once, and its cases, ready to run."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Generic, TypeVar

from ..judge.build import Program
from ..judge.cache import digest, file_digest
from ..judge.cases import Case
from ..judge.checkers import Checker, NoChecker, ProgramChecker, Protocol
from ..judge.checkers.loading import load
from ..judge.errors import JudgeError, SetupError
from ..judge.problem import STOP_MARGIN, Problem
from ..judge.process import MIB, Limits
from ..judge.results import Verdict
from ..suites.problems import DEFAULT_PROBLEM
from ..suites.suite import Context
from .checking import AllOf, DefaultChecker, checker_for
from .model import Code, Package, Test, Words
from .scoring import Grade
from .sources import Sources

A = TypeVar("A")
T = TypeVar("T")
TOOL_LIMITS = Limits(time=60, output=1024 * MIB)
"""For validators, generators and graders."""
GRADER_VERDICTS = {"RTE": Verdict.RE, "JE": Verdict.IE} | {verdict.value: verdict for verdict in Verdict}


class Once(Generic[T]):
    """Work that is done when it is first needed. Its failure is kept too, since many items may ask."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._outcome: Future[T] = Future()

    def __call__(self) -> T:
        if not self._outcome.done():
            try:
                self._outcome.set_result(self._work())
            except (SetupError, JudgeError) as error:
                self._outcome.set_exception(error)
        return self._outcome.result()


class Bench:
    """It waits for the scheduler, so it is for the main thread."""

    def __init__(self, package: Package, context: Context) -> None:
        self.package, self.settings, self.workshop = package, context.settings, context.workshop
        self.sources = Sources(package, self.workshop.languages)
        self.tests = list(package.data.tests())
        self.is_rejudging = self.settings.rejudge or bool(os.environ.get("CI"))
        self.problem = Once(self._problem)
        self.cases = Once(self._cases)
        self._builds: dict[tuple[Code, bool], Future[Program]] = {}
        self._file_digest = functools.cache(file_digest)
        if not package.checkers and not package.interactor:
            for args in {test.checker_args for test in self.tests}:
                checker_for(args)

    def build(self, code: Code, is_submission: bool = False) -> Future[Program]:
        if (code, is_submission) not in self._builds:
            self._builds[code, is_submission] = self.workshop.scheduler.submit(
                lambda: self.workshop.builder.build(self.sources.of(code, is_submission))
            )
        return self._builds[code, is_submission]

    def tool(self, code: Code, is_submission: bool = False) -> Program:
        """A program without which the work cannot go on."""
        program = self.build(code, is_submission).result()
        if not program.build.ok:
            raise SetupError(f"{code.path.name} does not compile:\n{program.build.output}")
        return program

    def map(self, work: Callable[[A], T], each: Iterable[A]) -> list[T]:
        futures = [self.workshop.scheduler.submit(work, one) for one in each]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def content(self, path: Path | None) -> object:
        """Names the content of a file or a folder."""
        if path and path.is_dir():
            return [(child.name, self.content(child)) for child in sorted(path.iterdir())]
        return path and self._file_digest(os.path.realpath(path))

    def key(self, case: Case) -> str:
        """Identical cases have the same key."""
        return digest(*map(self.content, (case.input, case.answer, case.files)), case.args, case.checker_args)

    def judged_by(self) -> list[str]:
        """The fingerprints of the programs that decide verdicts."""
        codes = filter(None, (self.package.interactor, *self.package.checkers))
        return [self.tool(code).build.fingerprint for code in codes]

    def run_grader(self, args: Words, grades: list[Grade]) -> Grade:
        assert self.package.grader
        try:
            program = self.tool(self.package.grader)
        except SetupError as error:
            raise JudgeError(str(error)) from error
        with self.workshop.scratch.folder() as folder:
            lines = (f"{'RTE' if each.verdict is Verdict.RE else each.verdict} {each.score}\n" for each in grades)
            (folder / "in").write_bytes("".join(lines).encode())
            run = self.workshop.run(program, TOOL_LIMITS, args, folder / "in", folder / "out")
            reply = (folder / "out").read_bytes()[:200].decode(errors="replace")
        try:
            verdict, score = reply.split()
            if run.succeeded and GRADER_VERDICTS[verdict] not in (Verdict.IE, Verdict.CE):
                return Grade(GRADER_VERDICTS[verdict], float(score))
        except (ValueError, KeyError):
            pass
        stderr = run.stderr.decode(errors="replace")
        raise JudgeError(
            f"the grader gave no verdict and score: it printed {reply!r}, exit code {run.status}\n{stderr}"
        )

    def _problem(self) -> Problem:
        package = self.package
        for code in filter(None, (package.interactor, *package.checkers)):
            self.build(code)
        checkers: list[Checker] = [self._checker(code, "checker") for code in package.checkers]
        without: Checker = NoChecker() if package.interactor else DefaultChecker()
        time = package.timing.given or DEFAULT_PROBLEM.limits.time
        limits = Limits(time=time, margin=STOP_MARGIN, memory=package.memory_limit, output=package.output_limit)
        return Problem(
            limits=self.settings.sized(limits),
            checker=AllOf(checkers) if len(checkers) > 1 else next(iter(checkers), without),
            interactor=self._checker(package.interactor, "interactor") if package.interactor else None,
            passes=package.passes,
            input_file=package.input_file,
            output_file=package.output_file,
            cleans_inputs=False,
            cleans_answers=False,
            advises=False,
        )

    def _checker(self, code: Code, role: str) -> ProgramChecker:
        protocol = Protocol.TESTLIB if self.package.polygon else Protocol.KATTIS
        return load(self.workshop, self.build(code).result(), protocol, role)

    def _cases(self) -> dict[str, Case]:
        tests = self.tests
        if self.package.polygon:
            from .generation import Generation

            tests = Generation(self).complete(tests)
        return {test.name: case_of(test) for test in tests}


def case_of(test: Test) -> Case:
    return Case(
        name=test.name,
        input=test.input,
        answer=test.answer,
        args=test.args,
        checker_args=test.checker_args,
        files=test.files,
    )
