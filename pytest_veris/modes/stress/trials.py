"""One input's way through the generator, the validator, the reference and the solution."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker, ProgramChecker
from pytest_veris.judge.check.base import AllOf
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.excerpts import of_bytes
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.jury.generation import generate, generated_input, make_answer
from pytest_veris.judge.jury.validation import Validator
from pytest_veris.judge.run import MIB, Limits
from pytest_veris.problem.cases import SEED, Case, Recipe, Words
from pytest_veris.results.case import CaseResult, Evidence, Verdict

HELPER_LIMITS = Limits(time=10, output=256 * MIB)


class Trial(Struct, frozen=True):
    input: bytes
    result: CaseResult
    answer: bytes | None = None
    reference_time: float = 0.0

    @classmethod
    def spoilt(cls, text: bytes, reason: object) -> "Trial":
        evidence = Evidence(input=of_bytes(text) if text else None)
        return cls(text, CaseResult(name="", verdict=Verdict.IE, message=str(reason), evidence=evidence))


class Trials(Struct, frozen=True, kw_only=True):
    """Its methods may be called from any thread."""

    evaluator: Evaluator
    calls: list[tuple[Case, Program]]
    """They take turns. Each case has a recipe for its generator, and the arguments for the checker and validators."""
    reference: Program | None
    answering: Judge
    validators: list[Validator]
    model: Case | None = None
    """It has those arguments where there is no call."""

    @property
    def environment(self) -> Environment:
        return self.answering.environment

    @property
    def has_python(self) -> bool:
        """Only then is there anything to fork."""
        helpers = [self.reference, *(program for _, program in self.calls), *(each.program for each in self.validators)]
        return self.forks_verdict or any(map(is_forkable, helpers))

    @property
    def forks_verdict(self) -> bool:
        """Whether the solution, or what checks it, is among that."""
        checker = self.evaluator.judge.checker
        checks = checker.checkers if isinstance(checker, AllOf) else [checker]
        programs = [each.program for each in checks if isinstance(each, ProgramChecker)]
        return any(map(is_forkable, [self.evaluator.building.result(), *programs]))

    def hurried(self, solution_time: float, helper_time: float) -> "Trials":
        """The same trials, with less patience."""
        judge, helper_time = self.evaluator.judge, min(HELPER_LIMITS.time, helper_time)
        return replace(
            self,
            evaluator=Evaluator(replace(judge, time=min(judge.time, solution_time)), self.evaluator.building),
            answering=replace(self.answering, time=helper_time),
            validators=[replace(each, limits=replace(HELPER_LIMITS, time=helper_time)) for each in self.validators],
        )

    def at(self, seed: int) -> "Trials":
        """With only the call whose turn it is. The other methods go by the first call."""
        return self if len(self.calls) == 1 else replace(self, calls=[self.calls[(seed - 1) % len(self.calls)]])

    def generator_call(self, seed: int) -> str:
        return shlex.join([self.calls[0][1].source.path.name, *self.args(seed)])

    def generate(self, seed: int) -> bytes:
        """Raises JudgeError if the generator fails."""
        with self.environment.scratch.folder() as folder, self.environment.scratch.file() as printed:
            generate(self.environment, self.calls[0][1], self.args(seed), folder, printed, HELPER_LIMITS)
            try:
                path = generated_input(self._recipe, folder, printed)
            except SetupError as error:
                raise JudgeError(str(error)) from error
            return b"".join(cleaned(path)) if self.answering.problem.cleans_inputs else path.read_bytes()

    def rejection(self, text: bytes) -> str | None:
        """Why the input is not valid, as far as the validators know."""
        for validator in self.validators:
            with self.environment.scratch.file(text) as path:
                result = validator.validate(validator.given(self.case(path)))
            if result.verdict is not Verdict.AC:
                return f"the validator rejects the input: {result.message}"
        return None

    def run(self, given: int | bytes) -> Trial:
        """Judge the solution on an input, or on a seed's. If the generator or the reference fails, it is IE."""
        text, scratch = b"", self.environment.scratch
        try:
            text = self.generate(given) if isinstance(given, int) else given
            with scratch.file(text) as path, scratch.file() as answer:
                case = self.case(path)
                if not self.reference:
                    return Trial(text, self.evaluator.run(self.evaluator.judge, case))
                try:
                    answered = make_answer(self.answering, self.reference, case, answer, "reference")
                except JudgeError:
                    if self.reference.build.fingerprint != self.evaluator.building.result().build.fingerprint:
                        raise
                    # The main solution is under test itself.
                    return Trial(text, self.evaluator.run(replace(self.evaluator.judge, checker=NoChecker()), case))
                result = self.evaluator.run(self.evaluator.judge, replace(case, answer=answer))
                return Trial(text, result, answer.read_bytes(), answered.elapsed)
        except (JudgeError, OSError) as error:
            return Trial.spoilt(text, error)

    def contradiction(self, cases: Iterable[Case], seconds: float) -> str | None:
        """Says so if the reference gets one of these cases wrong. It ends at the first that is too much for it."""
        judge = replace(self.answering, checker=self.evaluator.judge.checker, time=seconds)
        for case in cases:
            if not (self.reference and case.answer):
                continue
            result = judge.judge(self.reference, case)
            if result.verdict is Verdict.WA:
                name = self.reference.source.path.name
                return (
                    f"the reference {name} disagrees with {case.answer.name}: {result.message}\n"
                    "Mend whichever is wrong. If the reference is not meant for that case, name other --veris-data."
                )
            if result.verdict is not Verdict.AC:
                break
        return None

    def again(self, trial: Trial) -> CaseResult:
        """Run only the solution once more."""
        with self._as_case(trial) as case:
            return self.evaluator.run(self.evaluator.judge, case)

    def confirmed(self, trial: Trial) -> Trial:
        with self._as_case(trial) as case:
            return replace(trial, result=self.evaluator.confirmed(trial.result, case, is_decisive=True))

    @contextmanager
    def _as_case(self, trial: Trial) -> Iterator[Case]:
        with self.environment.scratch.file(trial.input) as path, self.environment.scratch.file(trial.answer) as answer:
            yield replace(self.case(path), answer=None if trial.answer is None else answer)

    def case(self, path: Path) -> Case:
        return replace(self.model or self.calls[0][0], name="", input=path, answer=None, recipe=None, shown_output=None)

    @property
    def _recipe(self) -> Recipe:
        assert self.calls[0][0].recipe
        return self.calls[0][0].recipe

    def args(self, seed: int) -> Words:
        return tuple(word.replace(SEED, str(seed)) for word in self._recipe.args)


def is_forkable(program: Program | None) -> bool:
    return program is not None and program.language.name == "python"
