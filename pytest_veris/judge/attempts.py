"""One pass of a solution over a case: plain, or in a dialogue with an interactor."""

import os
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from .build import Program
from .cases import Case
from .causes import advise_named_files
from .checkers import Decision, ProgramChecker, Protocol
from .checkers.advice import advise
from .errors import JudgeError
from .problem import Problem
from .process import Dialogue, Limits, Run
from .results import Verdict
from .ruling import acquit_if_machine_failed, rule
from .workshop import Workshop

DEADLOCK = "Both sides were waiting. Flush after every line that you print, and read every reply."


class Attempt(Struct, frozen=True):
    run: Run
    decision: Decision
    transcript: list[tuple[str, bytes]] = []


class Attempts:
    """Makes passes of one solution under one problem. Each leaves what was printed in `output`."""

    def __init__(self, workshop: Workshop, problem: Problem, program: Program, limits: Limits) -> None:
        self._workshop, self._problem, self._program, self._limits = workshop, problem, program, limits

    def make(self, case: Case, output: Path, is_last: bool) -> Attempt:
        with self._workshop.scratch.folder() as folder:
            if case.files:
                shutil.copytree(case.files, folder, dirs_exist_ok=True)
            if interactor := self._problem.interactor:
                attempt = self._converse(interactor, case, folder, output, is_last)
            else:
                attempt = self._run(case, folder, output)
            if attempt.decision.verdict is not Verdict.AC:
                acquit_if_machine_failed(attempt.run, self._limits, self._workshop.scratch.root)
            return attempt

    def _run(self, case: Case, folder: Path, output: Path) -> Attempt:
        problem = self._problem
        if problem.input_file:
            shutil.copyfile(case.input, folder / problem.input_file)
        stdin = None if problem.input_file else case.input
        if stdin and self._workshop.confines(self._program):
            # Through /proc/self/fd, even a confined program could write to the file behind its standard input.
            stdin = shutil.copyfile(stdin, output.with_name(f"{output.name}.in"))
        run = self._workshop.runner.run(
            self._workshop.command(self._program, folder, self._limits, case.args, stdin, output)
        )
        if stdin and stdin != case.input:
            stdin.unlink()
        hint = ""
        if problem.output_file:
            run, hint = _take_named_output(run, folder / problem.output_file, output)
        decision = rule(run, self._limits, self._program) or self._check(case, output)
        if decision.verdict is Verdict.AC:
            return Attempt(run, decision)
        if not run.printed and not problem.output_file:
            hint = advise_named_files(self._program, folder, problem.input_file)
        return Attempt(run, replace(decision, hint=f"{hint}\n{decision.hint}".strip()))

    def _converse(self, interactor: ProgramChecker, case: Case, folder: Path, output: Path, is_last: bool) -> Attempt:
        with self._workshop.scratch.folder() as own_folder:
            output.touch()
            solution = self._workshop.command(self._program, folder, self._limits, case.args)
            command = interactor.command(case, output, own_folder)
            dialogue = self._workshop.runner.converse(solution, command, interactor.accepting_codes)
            try:
                said = interactor.decide(case, dialogue.interactor, own_folder, "interactor")
            except JudgeError as error:
                said = Decision(Verdict.IE, str(error))
        decision = self._settle(dialogue, said)
        if decision.verdict is Verdict.AC and interactor.protocol is Protocol.TESTLIB and is_last:
            checked = self._check(case, output)
            decision = replace(
                checked,
                message=checked.message or said.message,
                score=checked.score if checked.score is not None else said.score,
            )
        return Attempt(dialogue.solution, decision, dialogue.transcript)

    def _settle(self, dialogue: Dialogue, said: Decision) -> Decision:
        if dialogue.interactor_first and said.verdict is not Verdict.AC:
            return said
        # Once the solution has failed, an interactor that trips over the end of its input is not to blame.
        ruling = rule(dialogue.solution, self._limits, self._program)
        if ruling and ruling.verdict is Verdict.TLE and dialogue.solution.cpu <= self._limits.time:
            ended = "The interactor had finished, but the solution did not exit."
            return replace(ruling, hint=ended if dialogue.interactor_first else DEADLOCK)
        return ruling or said

    def _check(self, case: Case, output: Path) -> Decision:
        checker = self._problem.checker
        try:
            decision = checker.check(case, output)
        except JudgeError as error:
            return Decision(Verdict.IE, str(error))
        if decision.verdict is Verdict.WA and self._problem.advises:
            return replace(decision, hint=advise(checker, case, output, decision))
        return decision


def _take_named_output(run: Run, written: Path, output: Path) -> tuple[Run, str]:
    if written.is_file() and not written.is_symlink():
        os.replace(written, output)
        output.chmod(0o600)
        return replace(run, printed=max(run.printed, output.stat().st_size)), ""
    output.write_bytes(b"")
    return run, f"It did not write {written.name}{', but printed to standard output' if run.printed else ''}."
