"""Judging one case."""

from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files import cleaning
from pytest_veris.files.scratch import remove
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Checker, Problem
from pytest_veris.results.case import CaseResult, Evidence, Verdict

from . import excerpts
from .build import Program
from .check import CheckerProtocol, ProgramChecker
from .check.showing import shown_parts
from .check.streams import are_identical
from .environment import Environment
from .passes import Pass, Passes
from .run import MIB, Limits
from .submitted import submitted_files

STDERR_IN_RECORD = 4000
MESSAGES_WHEN_ACCEPTED = 20


STOP_MARGIN = 1.2
OUTPUT_LIMIT, DISK_LIMIT = 64 * MIB, 1024 * MIB


class Judge(Struct, frozen=True):
    """A problem's rules, with its checker built."""

    environment: Environment
    problem: Problem
    checker: Checker
    interactor: ProgramChecker | None = None
    time: float = DEFAULT_TIME_LIMIT
    margin: float = STOP_MARGIN
    """A run is stopped at `time` times this."""

    def limits(self, program: Program, case: Case) -> Limits:
        output = self.problem.output_limit or max(OUTPUT_LIMIT, 2 * case.answer.stat().st_size if case.answer else 0)
        time, memory = self.time * program.language.time_factor, self.problem.memory_limit
        return Limits(
            time=time,
            margin=self.margin,
            memory=memory,
            output=output,
            counts_stderr=self.problem.counts_stderr,
            disk=output + DISK_LIMIT,
        )

    def cleaned(self, case: Case, stack: ExitStack) -> Case:
        """The case as programs get it. Any copies last as long as `stack`."""
        return replace(
            case,
            input=self._clean(case.input, stack) if self.problem.cleans_inputs else case.input,
            answer=self._clean(case.answer, stack) if case.answer and self.problem.cleans_answers else case.answer,
        )

    def judge(self, program: Program, case: Case, save_output: Path | None = None) -> CaseResult:
        """Run the case once, from any thread. A fault of the judge, the data or the checker gives IE.

        With `save_output`, the output is left in that file.
        """
        output = save_output or self.environment.scratch.path()
        try:
            with ExitStack() as stack:
                return self._judge(program, case, output, stack, may_drop_output=not save_output)
        except JudgeError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.strerror}: {error.filename}" if error.filename else str(error)
        remove(output)
        return CaseResult(name=case.name, verdict=Verdict.IE, message=message)

    def _judge(self, program: Program, case: Case, output: Path, stack: ExitStack, may_drop_output: bool) -> CaseResult:
        fed, validator = self.cleaned(case, stack), self.interactor or self.checker
        if isinstance(validator, ProgramChecker) and validator.protocol is CheckerProtocol.KATTIS:
            submitted = submitted_files(program.source) if self.problem.shows_submission else {}
            fed = replace(fed, feedback=stack.enter_context(self.environment.scratch.folder()), submitted=submitted)
        shown_input, limits = excerpts.start_of(fed.input), self.limits(program, case)
        passes = Passes(self.environment, self.problem, self.checker, self.interactor, program, limits)
        attempts = self._passes(passes, fed, output, stack)
        last, decision = attempts[-1], attempts[-1].decision
        is_doubtful = decision.verdict is Verdict.WA and fed.answer != case.answer and not self.interactor
        if is_doubtful and case.answer and are_identical(case.answer, output):  # cleaning must not make it wrong
            decision = self.checker.check(replace(fed, answer=case.answer), output)
        has_failed = decision.verdict is not Verdict.AC
        shown_answer, shown_output = shown_parts(fed, output, decision)
        output_path = str(output)
        if may_drop_output and shown_output.is_whole:
            output.unlink()
            output_path = ""
        elif may_drop_output:
            output_path = self.environment.outputs.keep(output, shown_output.size, has_failed)
        stderr, stderr_path = self._bound_stderr(program.shorten(last.run.stderr), has_failed)
        evidence = Evidence(
            input=shown_input,
            output=None if self.interactor and not shown_output.size else shown_output,
            answer=shown_answer or None,
            stderr=stderr,
            transcript=tuple(last.transcript) if has_failed else _start_of(last.transcript),
            input_path=str(case.input),
            answer_path=str(case.answer or ""),
            output_path=output_path,
            stderr_path=stderr_path,
        )
        message = decision.message or ("the checker rejects the output" if has_failed else "")
        return CaseResult(
            name=case.name,
            verdict=decision.verdict,
            time=max(attempt.run.cpu for attempt in attempts),
            elapsed=max(attempt.run.elapsed for attempt in attempts),
            memory=max(attempt.run.memory for attempt in attempts),
            was_stopped=last.run.stopped_by == "time",
            message=f"pass {len(attempts)}: {message}" if has_failed and len(attempts) > 1 else message,
            hint=decision.hint,
            score=decision.score,
            score_multiplier=decision.score_multiplier,
            cleaned=fed.input != case.input,
            evidence=evidence,
            crash=decision.crash,
        )

    def _passes(self, passes: Passes, case: Case, output: Path, stack: ExitStack) -> list[Pass]:
        attempts: list[Pass] = []
        while True:
            is_last = len(attempts) + 1 == self.problem.passes
            attempts.append(passes.make(case, output, is_last))
            verdict = attempts[-1].decision.verdict
            if case.feedback:
                following = case.feedback / "nextpass.in"
                if not following.exists() or verdict not in (Verdict.AC, Verdict.WA):
                    return attempts
                if verdict is Verdict.WA:
                    raise JudgeError("the validator rejected the output, yet asked for another pass")
                if is_last:
                    raise JudgeError(f"the validator asked for more than {len(attempts)} passes (see --veris-passes)")
            elif is_last or verdict is not Verdict.AC or not self.interactor:
                return attempts
            else:
                following = output
            case = replace(case, input=following.rename(stack.enter_context(self.environment.scratch.file())))

    def _clean(self, path: Path, stack: ExitStack) -> Path:
        if cleaning.is_clean(path):
            return path
        with open(copy := stack.enter_context(self.environment.scratch.file()), "wb") as file:
            file.writelines(cleaning.cleaned(path))
        self.environment.copies.origins[str(copy)] = path
        stack.callback(self.environment.copies.origins.pop, str(copy))
        return copy

    def _bound_stderr(self, stderr: bytes, has_failed: bool) -> tuple[bytes, str]:
        if len(stderr) <= STDERR_IN_RECORD:
            return stderr, ""
        path = self.environment.scratch.path()
        path.write_bytes(stderr)
        ends = stderr[: STDERR_IN_RECORD // 2] + b"\n[...]\n" + stderr[-STDERR_IN_RECORD // 2 :]
        return ends, self.environment.outputs.keep(path, len(stderr), has_failed)


def _start_of(transcript: list[tuple[str, bytes]]) -> tuple[tuple[str, bytes], ...]:
    gap = [("gap", b"the rest is left out")] if len(transcript) > MESSAGES_WHEN_ACCEPTED else []
    return (*transcript[:MESSAGES_WHEN_ACCEPTED], *gap)
