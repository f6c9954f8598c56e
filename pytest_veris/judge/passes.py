"""One pass of a solution over a case: plain, or in a dialogue with an interactor."""

import os
import shutil
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files.scratch import remove
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Checker, Problem
from pytest_veris.results.case import Decision, Verdict

from .build import Program
from .check import CheckerProtocol, ProgramChecker
from .check.advice import advise
from .diagnostics import advise_named_files
from .environment import Environment
from .run import Command, Dialogue, Limits, Run
from .run.records import Recording
from .verdicts import acquit_if_machine_failed, run_verdict

DEADLOCK = "Both sides were waiting. Flush after every line that you print, and read every reply."
NOT_RECORDED = ("gap", b"long dialogues are not recorded; judge this case alone to see how it starts")
RUN_AGAIN = ("gap", b"this is a second run, made to record it, which got the same verdict")
NOT_AGAIN = ("gap", b"it was too long to record at once, and a second run ended otherwise")


class Pass(Struct, frozen=True):
    run: Run
    decision: Decision
    transcript: list[tuple[str, bytes]] = []


class Passes(Struct, frozen=True):
    """Makes passes of one solution under one problem. Each leaves what was printed in `output`."""

    environment: Environment
    problem: Problem
    checker: Checker
    interactor: ProgramChecker | None
    program: Program
    limits: Limits

    def make(self, case: Case, output: Path, is_last: bool) -> Pass:
        attempt = partial(self._attempt, case, output, is_last)
        if not self.interactor or self.problem.passes > 1:  # a validator keeps state between passes, so none is redone
            return attempt("whole")
        start = []
        if self.program not in self.environment.talkers:
            if (short := attempt("short")).run.stopped_by != "length":
                return short
            self.environment.talkers.add(self.program)
            start = short.transcript
        made = attempt("none")
        if made.run.stopped_by == "length":
            return attempt("whole")
        if made.decision.verdict is Verdict.AC:
            return replace(made, transcript=start or [NOT_RECORDED])
        # The verdict stands. The second run is only to show what led to it.
        with self.environment.scratch.file() as spare:
            again = self._attempt(case, spare, is_last, "whole")
        if again.decision.verdict is not made.decision.verdict:
            return replace(made, transcript=[NOT_AGAIN])
        is_same = again.decision.message == made.decision.message
        return replace(made, transcript=again.transcript if is_same else [RUN_AGAIN, *again.transcript])

    def _attempt(self, case: Case, output: Path, is_last: bool, recording: Recording) -> Pass:
        with self.environment.scratch.folder() as folder:
            self.program.bring_files(folder)
            if case.files:
                shutil.copytree(case.files, folder, dirs_exist_ok=True)
            if interactor := self.interactor:
                made = self._converse(interactor, case, folder, output, is_last, recording)
            else:
                made = self._run(case, folder, output)
            if made.run.stopped_by == "reopening":
                self.environment.reopeners.add(self.program)
                return self._attempt(case, output, is_last, recording)
            if made.decision.verdict is not Verdict.AC:
                acquit_if_machine_failed(made.run, self.limits, self.environment.scratch.root)
            if made.decision.verdict is Verdict.RE and (caveat := self.program.build.hint):
                return replace(made, decision=replace(made.decision, hint=f"{made.decision.hint}\n{caveat}".strip()))
            return made

    def _command(self, case: Case, folder: Path) -> Command:
        command = self.environment.command(self.program, folder, self.limits)
        command.argv.extend(case.args)  # these are the user's own words, so a path among them stays as it is
        return command

    def _run(self, case: Case, folder: Path, output: Path) -> Pass:
        problem = self.problem
        if problem.input_file:
            shutil.copyfile(case.input, folder / problem.input_file)
        stdin = None if problem.input_file and not problem.allows_streams else case.input
        printing = "piped" if self.program in self.environment.reopeners else "guarded"
        command = replace(self._command(case, folder), stdin=stdin, stdout=output, printing=printing)
        run = self.environment.runner.run(command)
        if run.stopped_by == "reopening":
            return Pass(run, Decision(Verdict.IE))
        hint = ""
        if problem.output_file and (not problem.allows_streams or (folder / problem.output_file).exists()):
            run, hint = _take_named_output(run, folder / problem.output_file, output)
        decision = run_verdict(run, self.limits, self.program) or self._check(case, output)
        if decision.verdict is Verdict.AC:
            return Pass(run, decision)
        if not run.printed and not problem.output_file:
            hint = advise_named_files(self.program, folder, problem.input_file)
        return Pass(run, replace(decision, hint=f"{hint}\n{decision.hint}".strip()))

    def _converse(
        self, interactor: ProgramChecker, case: Case, folder: Path, output: Path, is_last: bool, recording: Recording
    ) -> Pass:
        if case.feedback and self.problem.passes == 1:
            for left in case.feedback.iterdir():  # by an earlier attempt
                remove(left)
        with self.environment.scratch.folder() as own_folder:
            solution = self._command(case, folder)
            remove(output)  # the interactor is to write it, so it must not be given a copy
            command = interactor.command(case, output, own_folder)
            output.touch()
            solution, command = interactor.joined(solution, command, case)
            dialogue = self.environment.runner.converse(solution, command, interactor.accepting_codes, recording)
            if dialogue.solution.stopped_by == "length":
                return Pass(dialogue.solution, Decision(Verdict.IE), dialogue.transcript)
            try:
                said = interactor.decide(case, dialogue.interactor, own_folder, "interactor")
            except JudgeError as error:
                said = Decision(Verdict.IE, str(error))
        decision = self._settle(dialogue, said)
        if decision.verdict is Verdict.AC and interactor.protocol is CheckerProtocol.TESTLIB and is_last:
            checked = self._check(case, output)
            is_unscored = checked.verdict is Verdict.AC and checked.score is None
            decision = replace(said if is_unscored else checked, message=checked.message or said.message)
        return Pass(dialogue.solution, decision, dialogue.transcript)

    def _settle(self, dialogue: Dialogue, said: Decision) -> Decision:
        if dialogue.interactor_first and said.verdict is not Verdict.AC:
            return said
        # Once the solution has failed, an interactor that trips over the end of its input is not to blame.
        failure = run_verdict(dialogue.solution, self.limits, self.program)
        if failure and failure.verdict is Verdict.TLE and dialogue.solution.cpu <= self.limits.time:
            ended = "The interactor had finished, but the solution did not exit."
            return replace(failure, hint=ended if dialogue.interactor_first else DEADLOCK)
        return failure or said

    def _check(self, case: Case, output: Path) -> Decision:
        try:
            decision = self.checker.check(case, output)
        except JudgeError as error:
            return Decision(Verdict.IE, str(error))
        if decision.verdict is Verdict.WA and self.problem.advises:
            return replace(decision, hint=advise(self.checker, case, output, decision))
        return decision


def _take_named_output(run: Run, written: Path, output: Path) -> tuple[Run, str]:
    if written.is_file() and not written.is_symlink():
        os.replace(written, output)
        output.chmod(0o600)
        return replace(run, printed=max(run.printed, output.stat().st_size)), ""
    output.write_bytes(b"")
    return run, f"It did not write {written.name}{', but printed to standard output' if run.printed else ''}."
