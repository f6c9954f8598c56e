"""Judging one case."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from . import cleaning, excerpts
from .attempts import Attempt, Attempts
from .build import Program
from .cases import Case
from .checkers import ProgramChecker, Protocol
from .errors import JudgeError
from .folders import remove
from .problem import DISK_LIMIT, Problem
from .process import Limits
from .results import CaseResult, Evidence, Verdict
from .workshop import Workshop

STDERR_IN_RECORD = 4000
MESSAGES_WHEN_ACCEPTED = 20


class Judge:
    def __init__(self, workshop: Workshop, problem: Problem) -> None:
        self.workshop = workshop
        self.problem = problem
        validator = problem.interactor or problem.checker
        self._is_kattis = isinstance(validator, ProgramChecker) and validator.protocol is Protocol.KATTIS

    def time_limit(self, program: Program) -> float:
        return self.problem.limits.time * program.language.time_factor

    def limits(self, program: Program, case: Case | None = None) -> Limits:
        limits = self.problem.limits
        output = limits.output
        if case and case.answer and self.problem.output_grows_with_answer:
            output = max(output, 2 * case.answer.stat().st_size)
        return replace(limits, time=self.time_limit(program), output=output, disk=limits.disk or output + DISK_LIMIT)

    def judge(self, program: Program, case: Case, save_output: Path | None = None) -> CaseResult:
        """Run the case once, from any thread. A fault of the judge, the data or the checker gives IE.

        With `save_output`, the output is left in that file.
        """
        output = save_output or self.workshop.scratch.path()
        try:
            with ExitStack() as stack:
                return self._judge(program, case, output, stack, may_drop_output=not save_output)
        except JudgeError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.strerror}: {error.filename}" if error.filename else str(error)
        remove(output)
        return CaseResult(name=case.name, verdict=Verdict.IE, message=message)

    def confirm(self, result: CaseResult, is_decisive: bool, judge_again: Callable[[], CaseResult]) -> CaseResult:
        """Judge a TLE again, alone, if other work could have caused it, and it was close or is decisive."""
        scheduler = self.workshop.scheduler
        if result.verdict is Verdict.TLE and scheduler.is_crowded and (is_decisive or not result.was_stopped):
            with scheduler.alone():
                return judge_again()
        return result

    def _judge(self, program: Program, case: Case, output: Path, stack: ExitStack, may_drop_output: bool) -> CaseResult:
        fed = replace(
            case,
            input=self._clean(case.input, stack) if self.problem.cleans_inputs else case.input,
            answer=self._clean(case.answer, stack) if case.answer and self.problem.cleans_answers else case.answer,
            feedback=stack.enter_context(self.workshop.scratch.folder()) if self._is_kattis else None,
        )
        shown_input = excerpts.start_of(fed.input)
        attempts = self._passes(
            Attempts(self.workshop, self.problem, program, self.limits(program, case)), fed, output, stack
        )
        last, decision = attempts[-1], attempts[-1].decision
        has_failed = decision.verdict is not Verdict.AC
        shown_answer, shown_output = decision.excerpts or (
            fed.answer and excerpts.start_of(fed.answer),
            excerpts.start_of(output),
        )
        output_path = str(output)
        if may_drop_output and shown_output.is_whole:
            output.unlink()
            output_path = ""
        elif may_drop_output:
            output_path = self.workshop.outputs.keep(output, shown_output.size, has_failed)
        stderr, stderr_path = self._bound_stderr(program.shorten(last.run.stderr), has_failed)
        evidence = Evidence(
            input=shown_input,
            output=None if self.problem.interactor and not shown_output.size else shown_output,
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
        )

    def _passes(self, passes: Attempts, case: Case, output: Path, stack: ExitStack) -> list[Attempt]:
        attempts: list[Attempt] = []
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
            elif is_last or verdict is not Verdict.AC or not self.problem.interactor:
                return attempts
            else:
                following = output
            case = replace(case, input=following.rename(self._temporary(stack)))

    def _clean(self, path: Path, stack: ExitStack) -> Path:
        if cleaning.is_clean(path):
            return path
        with open(copy := self._temporary(stack), "wb") as file:
            file.writelines(cleaning.cleaned(path))
        return copy

    def _temporary(self, stack: ExitStack) -> Path:
        path = self.workshop.scratch.path()
        stack.callback(remove, path)
        return path

    def _bound_stderr(self, stderr: bytes, has_failed: bool) -> tuple[bytes, str]:
        if len(stderr) <= STDERR_IN_RECORD:
            return stderr, ""
        path = self.workshop.scratch.path()
        path.write_bytes(stderr)
        ends = stderr[: STDERR_IN_RECORD // 2] + b"\n[...]\n" + stderr[-STDERR_IN_RECORD // 2 :]
        return ends, self.workshop.outputs.keep(path, len(stderr), has_failed)


def _start_of(transcript: list[tuple[str, bytes]]) -> tuple[tuple[str, bytes], ...]:
    gap = [("gap", b"the rest is left out")] if len(transcript) > MESSAGES_WHEN_ACCEPTED else []
    return (*transcript[:MESSAGES_WHEN_ACCEPTED], *gap)
