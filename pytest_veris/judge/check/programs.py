"""Checkers and interactors that are programs."""

import os
import re
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.program import SUPPORT
from pytest_veris.judge.diagnostics import describe_failure
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Command, Limits, Run
from pytest_veris.judge.submitted import copy_into
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict

from .credit import of_points, of_share
from .manager import managed
from .protocols import CONVENTIONS, PRINTED, CheckerProtocol, Reply

LIMITS = Limits(time=60, memory=2048 * MIB, output=256 * MIB)
GIVES_POINTS = re.compile(rb"""quitp|\b_pc\b|\b_points\b|["'\0](?:points |partially correct)""")


class ProgramChecker:
    """A checker or an interactor. A fault of its own raises JudgeError."""

    needs_answer = False

    def __init__(
        self, environment: Environment, program: Program, protocol: CheckerProtocol, limits: Limits = LIMITS
    ) -> None:
        self.program = program
        self.protocol = protocol
        self._convention = CONVENTIONS[protocol]
        self._environment = environment
        self._limits = limits

    @property
    def accepting_codes(self) -> tuple[int, ...]:
        return (42,) if self.protocol is CheckerProtocol.KATTIS else (0, 7)

    def check(self, case: Case, output: Path) -> Decision:
        return self._credited(case, self._ask(case, output), case.answer)

    def command(self, case: Case, output: Path, folder: Path) -> Command:
        """As an interactor. A testlib one writes `output`."""
        return self._command(self._convention.interactor, case, output, folder)

    def joined(self, solution: Command, own: Command, case: Case) -> tuple[Command, Command]:
        """The two commands of a dialogue, ready to be joined by their standard streams."""
        if self.protocol in (CheckerProtocol.CMS, CheckerProtocol.CMS_FIFO):
            return managed(solution, own, case.input, opens_fifos=self.protocol is CheckerProtocol.CMS_FIFO)
        return solution, own

    def decide(self, case: Case, run: Run, folder: Path, role: str) -> Decision:
        """What a run as an interactor means."""
        return self._credited(case, self._read(case, run, folder, role), None)

    def _ask(self, case: Case, output: Path) -> Decision:
        with self._environment.scratch.folder() as folder:
            command = self._command(self._convention.checker, case, output, folder)
            stdin = output if self.protocol is CheckerProtocol.KATTIS else None
            run = self._environment.runner.run(replace(command, stdin=stdin, stdout=folder / PRINTED))
            return self._read(case, run, folder, "checker")

    def _command(self, arguments: str | None, case: Case, output: Path, folder: Path) -> Command:
        copy_into(folder, case.submitted)
        answer = case.answer or folder / ".answer"
        if not case.answer:
            answer.touch()
        feedback = f"{case.feedback or folder}{os.sep}"
        values = {"input": case.input, "answer": answer, "output": output, "feedback": feedback}
        args = [*(str(values[name]) for name in (arguments or "").split()), *case.checker_args]
        command = self._environment.command(self.program, folder, self._limits, args)
        if self._convention.caller:
            at = command.argv.index(self.program.main)
            command.argv[at:at] = ["-b", str(SUPPORT / self._convention.caller)]
            command.argv.extend(["any-score"] * (case.checker_scores == "objective"))
        return command

    def _read(self, case: Case, run: Run, folder: Path, role: str) -> Decision:
        stderr = self.program.shorten(run.stderr).decode(errors="replace").strip()
        decision = None
        # An uncaught exception exits with 1, which to testlib means a wrong answer.
        has_crashed = run.status == 1 and self.program.language.crash_in(f"{stderr}\n")
        if not run.stopped_by and not has_crashed:
            decision = self._convention.decide(Reply(case, folder, run.status, stderr))
        if decision is None:
            what = f"failed: {describe_failure(run, self.program)}"
            if run.succeeded:
                what = f"gave no verdict in the {self.protocol} protocol: exit code 0"
            raise JudgeError(f"the {role} {what}\n{stderr}".strip())
        return decision

    def _credited(self, case: Case, said: Decision, answer: Path | None) -> Decision:
        """An acceptance stands only with full credit, unless a Kattis package has its own rules for scores."""
        is_kattis = self.protocol is CheckerProtocol.KATTIS
        if case.checker_scores == "objective":
            return said
        if said.verdict is not Verdict.AC or (is_kattis and case.checker_scores not in ("free", "share")):
            return said
        if said.score_multiplier is not None:
            return of_share(said.score_multiplier, said.message) if is_kattis else said
        if said.score is None:
            return of_share(1, said.message, case.points or None) if self._gives_points else said
        own = self._of_answer(case, answer) if answer else None
        if is_kattis and not (own and own.verdict is Verdict.AC and own.score):
            return said  # score.txt has no usual scale
        return of_points(case, said.score, said.message, own)

    def _of_answer(self, case: Case, answer: Path) -> Decision | None:
        try:
            return self._ask(replace(case, feedback=None, submitted={}), answer)
        except JudgeError:  # the answer may be just a hint
            return None

    @cached_property
    def _gives_points(self) -> bool:
        """If so, a plain acceptance has to score too, or a worse solution would score more."""
        is_testlib = self.protocol is CheckerProtocol.TESTLIB
        main = Path(self.program.main)
        return is_testlib and main.is_file() and bool(GIVES_POINTS.search(main.read_bytes()))
