"""One input's way through the generator, the validator, the reference and the solution."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..judge.build import Program
from ..judge.cases import Case
from ..judge.cleaning import cleaned
from ..judge.errors import JudgeError
from ..judge.excerpts import START_BYTES
from ..judge.folders import remove
from ..judge.judging import Judge
from ..judge.process import MIB, Limits, Run
from ..judge.results import CaseResult, Evidence, Excerpt, Verdict
from ..judge.ruling import rule

VALID_CODES = (0, 42)
HELPER_LIMITS = Limits(time=10, output=256 * MIB)
STDERR_SHOWN = 1000


class Helpers(Struct, frozen=True, kw_only=True):
    generator: Program
    generator_args: tuple[str, ...] = ()
    reference: Program | None = None
    validator: Program | None = None


class Trial(Struct, frozen=True):
    input: bytes
    result: CaseResult
    answer: bytes | None = None
    reference_time: float = 0.0

    @classmethod
    def spoilt(cls, text: bytes, error: Exception) -> "Trial":
        evidence = Evidence(input=Excerpt(text[:START_BYTES], len(text)) if text else None)
        return cls(text, CaseResult(name="", verdict=Verdict.IE, message=str(error), evidence=evidence))


class Trials(Struct, frozen=True):
    """Its methods may be called from any thread."""

    judge: Judge
    solution: Program
    helpers: Helpers
    limits: Limits = HELPER_LIMITS
    """For the helpers."""

    def hurried(self, solution_time: float, helper_time: float) -> "Trials":
        """The same trials, with less patience."""
        problem = self.judge.problem
        limits = replace(problem.limits, time=min(problem.limits.time, solution_time))
        judge = Judge(self.judge.workshop, replace(problem, limits=limits))
        return replace(self, judge=judge, limits=replace(self.limits, time=min(self.limits.time, helper_time)))

    def generator_call(self, seed: int) -> str:
        return shlex.join([self.helpers.generator.source.path.name, str(seed), *self.helpers.generator_args])

    def generate(self, seed: int) -> bytes:
        """Raises JudgeError if the generator fails."""
        with self._file() as path:
            return self._generate(seed, path)

    def validate(self, text: bytes) -> None:
        """Raises JudgeError unless the validator, if there is one, accepts the input."""
        if validator := self.helpers.validator:
            with self._file() as path:
                path.write_bytes(text)
                run = self.judge.workshop.run(validator, self.limits, stdin=path)
            if run.stopped_by or run.status < 0:
                self._expect_clean(run, validator, "validator")
            if run.status not in VALID_CODES:
                raise JudgeError(_told(f"the validator rejects the input (exit code {run.status})", run, validator))

    def run(self, given: int | bytes) -> Trial:
        """Judge the solution on an input, or on a seed's. If the generator or the reference fails, it is IE."""
        text = b"" if isinstance(given, int) else given
        try:
            with self._file() as path, self._file() as answer:
                if isinstance(given, int):
                    text = self._generate(given, path)
                else:
                    path.write_bytes(text)
                if not (reference := self.helpers.reference):
                    return Trial(text, self.judge.judge(self.solution, Case(name="", input=path)))
                run = self._solve(reference, path, answer)
                result = self.judge.judge(self.solution, Case(name="", input=path, answer=answer))
                return Trial(text, result, answer.read_bytes(), run.elapsed)
        except (JudgeError, OSError) as error:
            return Trial.spoilt(text, error)

    def _generate(self, seed: int, path: Path) -> bytes:
        generator = self.helpers.generator
        run = self.judge.workshop.run(generator, self.limits, [str(seed), *self.helpers.generator_args], stdout=path)
        self._expect_clean(run, generator, "generator")
        text = b"".join(cleaned(path)) if self.judge.problem.cleans_inputs else path.read_bytes()
        if len(text) != run.printed:
            path.write_bytes(text)
        return text

    def _solve(self, reference: Program, path: Path, answer: Path) -> Run:
        """Where the problem names files, the reference may use those or the standard streams."""
        workshop, problem = self.judge.workshop, self.judge.problem
        with workshop.scratch.folder() as folder:
            if problem.input_file:
                shutil.copyfile(path, folder / problem.input_file)
            run = workshop.runner.run(workshop.command(reference, folder, self.limits, (), path, answer))
            self._expect_clean(run, reference, "reference")
            if problem.output_file and (folder / problem.output_file).is_file():
                shutil.copyfile(folder / problem.output_file, answer)
        return run

    def _expect_clean(self, run: Run, program: Program, role: str) -> None:
        if fault := rule(run, self.limits, program):
            raise JudgeError(_told(f"the {role} {program.source.path.name} failed: {fault.message}", run, program))

    @contextmanager
    def _file(self) -> Iterator[Path]:
        path = self.judge.workshop.scratch.path()
        try:
            yield path
        finally:
            remove(path)


def _told(message: str, run: Run, program: Program) -> str:
    return f"{message}\n{program.shorten(run.stderr)[-STDERR_SHOWN:].decode(errors='replace')}".strip()
