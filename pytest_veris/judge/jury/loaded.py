"""A problem made ready: its programs built once, and its cases generated and answered."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker, ProgramChecker
from pytest_veris.judge.check.base import AllOf
from pytest_veris.judge.check.loading import load
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.result_cache import ResultCache
from pytest_veris.judge.submitted import submitted_files
from pytest_veris.problem.cases import Case, Code, Words
from pytest_veris.problem.model import Checker, Problem, ValidatorTest
from pytest_veris.results.case import Verdict
from pytest_veris.results.solution import GroupScore
from pytest_veris.text import some

from .generation import TOOL_LIMITS, answering, compiled
from .recipes import Generated, Generation
from .sources import Sources
from .validation import Validator

T = TypeVar("T")
GRADER_VERDICTS = {"RTE": Verdict.RE} | {str(each): each for each in Verdict if each not in (Verdict.IE, Verdict.CE)}


class Once(Generic[T]):
    """Work that is done when it is first needed. Its failure is kept too, since many items may ask."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._outcome: Future[T] = Future()

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def __call__(self) -> T:
        if not self.is_done:
            try:
                self._outcome.set_result(self._work())
            except (SetupError, JudgeError) as error:
                self._outcome.set_exception(error)
        return self._outcome.result()


class LoadedProblem:
    """It waits for tasks, so it is for one thread that is none."""

    def __init__(self, problem: Problem, environment: Environment) -> None:
        self.problem, self.environment = problem, environment
        self.sources = Sources(problem, environment.languages, environment.cache)
        self.deciders = [code for code in (problem.interactor, *problem.checkers) if code]
        self.judge = Once(self._judge)
        self.generated = Once(self._generated)
        self._builds: dict[tuple[Code, bool], Future[Program]] = {}

    def build(self, code: Code, is_submission: bool = False) -> Future[Program]:
        if (code, is_submission) not in self._builds:
            try:
                building = self.environment.build(self.sources.of(code, is_submission))
            except (SetupError, OSError) as error:
                building = Future()
                building.set_exception(error)
            self._builds[code, is_submission] = building
        return self._builds[code, is_submission]

    def tool(self, code: Code, is_submission: bool = False) -> Program:
        """A program without which the work cannot go on."""
        return compiled(self.build(code, is_submission).result())

    def cases(self) -> list[Case]:
        """With their files made."""
        return self.generated().cases

    def generate(self, cases: list[Case], compares: bool = True) -> Generated:
        """Without `compares`, it does not matter what files are on disk."""
        return Generation(self.problem, self.environment, self.build, self._answering).run(cases, compares)

    def ready(self, test: ValidatorTest) -> ValidatorTest:
        """With its files made."""
        if not test.case.recipe:
            return test
        generated = self.generate([test.case])
        if generated.errors:
            raise SetupError("\n".join(generated.errors))
        made = generated.made[test.case.name]
        if test.valid_input is not False and not generated.cases[0].answer:
            raise SetupError(f"{test.case.name} has no answer.")
        return replace(test, case=generated.cases[0], output=test.output and made.get(".out", test.output))

    @cached_property
    def main_files(self) -> dict[str, Path]:
        """They stand for the submitted files when the checker is tried with no submission."""
        if self.problem.shows_submission and self.problem.answerer:
            with suppress(SetupError):
                return submitted_files(self.sources.of(self.problem.answerer, is_submission=True))
        return {}

    def validator(self, code: Code) -> Validator:
        return Validator(code, self.tool(code), Judge(self.environment, self.problem, NoChecker()))

    def result_cache(self, *depends_on: object) -> ResultCache:
        """For results that the checker decides."""
        return ResultCache(self.environment, self.rules(), depends_on)

    def run_grader(self, args: Words, scores: list[GroupScore]) -> GroupScore:
        assert self.problem.grader
        try:
            program = self.tool(self.problem.grader)
        except SetupError as error:
            raise JudgeError(str(error)) from error
        environment, scratch = self.environment, self.environment.scratch
        lines = (f"{'RTE' if each.verdict is Verdict.RE else each.verdict} {each.score}\n" for each in scores)
        with scratch.folder() as folder, scratch.file("".join(lines).encode()) as given, scratch.file() as printed:
            run = environment.runner.run(environment.command(program, folder, TOOL_LIMITS, args, given, printed))
            reply = printed.read_bytes()[:200].decode(errors="replace")
        with suppress(ValueError, KeyError):
            verdict, score = reply.split()
            if run.succeeded:
                return GroupScore(GRADER_VERDICTS[verdict], float(score))
        stderr = run.stderr.decode(errors="replace")
        raise JudgeError(
            f"the grader gave no verdict and score: it printed {reply!r}, exit code {run.status}\n{stderr}"
        )

    def rules(self) -> object:
        """All that a result depends on, besides its program and its case."""
        problem = self.problem
        limits = (problem.memory_limit, problem.output_limit, problem.passes, problem.input_file, problem.output_file)
        return problem.root, problem.format, limits, [self.tool(code).build.fingerprint for code in self.deciders]

    def _judge(self) -> Judge:
        problem = self.problem
        for code in self.deciders:
            self.build(code)
        checkers: list[Checker] = [self._checker(code, "checker") for code in problem.checkers]
        checker = AllOf(checkers) if len(checkers) > 1 else next(iter(checkers), problem.comparison)
        interactor = self._checker(problem.interactor, "interactor") if problem.interactor else None
        return Judge(self.environment, problem, checker, interactor)

    def _checker(self, code: Code, role: str) -> ProgramChecker:
        return load(self.environment, self.build(code).result(), code.protocol, role)

    def _generated(self) -> Generated:
        generated = self.generate(self.problem.cases)
        if unanswered := [case.name for case in generated.cases if case.recipe and not case.answer]:
            raise SetupError(f"These cases have no answer, and no solution to make one: {some(unanswered)}.")
        return generated

    def _answering(self) -> Judge:
        """Only a dialogue needs the problem's own judge, and has to wait for its build."""
        is_dialogue = self.problem.interactor or self.problem.passes > 1
        judge = self.judge() if is_dialogue else Judge(self.environment, self.problem, NoChecker())
        return answering(judge, TOOL_LIMITS.time)
