"""Checkers and interactors that are programs: how each protocol calls one, and what its reply means."""

import math
import os
import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.program import SUPPORT
from pytest_veris.judge.diagnostics import describe_failure
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Command, Limits, Run
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict

LIMITS = Limits(time=60, memory=2048 * MIB, output=256 * MIB)
MESSAGE_BYTES = 16 * 1024
TESTLIB_POINTS = re.compile(r"^points (\S+)", re.MULTILINE)
TESTLIB_PARTIAL = re.compile(r"^partially correct \((\d+)\)", re.MULTILINE)
CMS_MESSAGES = {
    "translate:success": "output is correct",
    "translate:wrong": "output is not correct",
    "translate:partial": "output is partially correct",
}


class CheckerProtocol(StrEnum):
    KATTIS = "kattis"
    TESTLIB = "testlib"
    CMS = "cms"
    FUNCTION = "function"
    """A Python `check(input, output, answer)`. Its caller answers as a CMS checker does."""


class ProgramChecker:
    """A checker or an interactor. A fault of its own raises JudgeError."""

    needs_answer = False

    def __init__(
        self, environment: Environment, program: Program, protocol: CheckerProtocol, limits: Limits = LIMITS
    ) -> None:
        self.program = program
        self.protocol = protocol
        self._environment = environment
        self._limits = limits

    @property
    def accepting_codes(self) -> tuple[int, ...]:
        return (42,) if self.protocol is CheckerProtocol.KATTIS else (0, 7)

    def check(self, case: Case, output: Path) -> Decision:
        with self._environment.scratch.folder() as folder:
            command = self.command(case, output, folder)
            stdin = output if self.protocol is CheckerProtocol.KATTIS else None
            run = self._environment.runner.run(replace(command, stdin=stdin, stdout=folder / ".stdout"))
            return self.decide(case, run, folder, "checker")

    def command(self, case: Case, output: Path, folder: Path) -> Command:
        """A testlib checker reads `output`, and a testlib interactor writes it."""
        answer = case.answer or folder / ".answer"
        if not case.answer:
            answer.touch()
        args: list[Path | str] = [case.input, answer, output]
        if self.protocol is CheckerProtocol.KATTIS:
            args = [case.input, answer, f"{case.feedback or folder}{os.sep}"]
        elif self.protocol is CheckerProtocol.TESTLIB:
            args = [case.input, output, answer]
        command = self._environment.command(self.program, folder, self._limits, [*map(str, args), *case.checker_args])
        if self.protocol is CheckerProtocol.FUNCTION:
            at = command.argv.index(self.program.main)
            command.argv[at:at] = ["-b", str(SUPPORT / "call_check.py")]
        return command

    def decide(self, case: Case, run: Run, folder: Path, role: str) -> Decision:
        stderr = self.program.shorten(run.stderr).decode(errors="replace").strip()
        decision = None
        # An uncaught exception exits with 1, which to testlib means a wrong answer.
        has_crashed = run.status == 1 and self.program.language.crash_in(f"{stderr}\n")
        if not run.stopped_by and not has_crashed:
            decision = _DECIDERS[self.protocol](run.status, stderr, case.feedback or folder, folder)
        if decision is None:
            what = f"failed: {describe_failure(run, self.program)}"
            if run.succeeded:
                what = f"gave no verdict in the {self.protocol} protocol: exit code 0"
            raise JudgeError(f"the {role} {what}\n{stderr}".strip())
        return decision


def _kattis(status: int, stderr: str, feedback: Path, folder: Path) -> Decision | None:
    if status not in (42, 43):
        return None
    score, multiplier = (_read_score(feedback / name) for name in ("score.txt", "score_multiplier.txt"))
    message = _read(feedback / "judgemessage.txt") or _read(feedback / "teammessage.txt") or stderr
    return Decision(Verdict.AC if status == 42 else Verdict.WA, message, score=score, score_multiplier=multiplier)


def _testlib(status: int, stderr: str, feedback: Path, folder: Path) -> Decision | None:
    if status >= 0 and (partial := TESTLIB_PARTIAL.search(stderr)):
        return Decision(Verdict.WA, stderr, score=float(partial[1]))
    if status == 7 and (points := TESTLIB_POINTS.search(stderr)):
        score = _number(points[1])
        return Decision(Verdict.AC if score > 0 else Verdict.WA, stderr, score=score)
    if status in (0, 1, 2, 4, 8):
        return Decision(Verdict.WA if status else Verdict.AC, stderr)
    return None


def _cms(status: int, stderr: str, feedback: Path, folder: Path) -> Decision | None:
    if status:
        return None
    score = _number(_read(folder / ".stdout").partition("\n")[0])
    message = stderr.partition("\n")[0].strip()
    message = CMS_MESSAGES.get(message, message)
    if 0 < score < 1:
        message = f"partial score {score:g}: {message}".removesuffix(": ")
    return Decision(Verdict.AC if score >= 1 else Verdict.WA, message, score=score)


def _function(status: int, stderr: str, feedback: Path, folder: Path) -> Decision | None:
    decision = _cms(status, stderr, feedback, folder)
    is_yes_or_no = _read(folder / ".stdout") in ("0", "1")
    return replace(decision, score=None) if decision and is_yes_or_no else decision


_DECIDERS: dict[CheckerProtocol, Callable[[int, str, Path, Path], Decision | None]] = {
    CheckerProtocol.KATTIS: _kattis,
    CheckerProtocol.TESTLIB: _testlib,
    CheckerProtocol.CMS: _cms,
    CheckerProtocol.FUNCTION: _function,
}


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    with open(path, "rb") as file:
        return file.read(MESSAGE_BYTES).decode(errors="replace").strip()


def _read_score(path: Path) -> float | None:
    return _number(_read(path)) if path.is_file() else None


def _number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise JudgeError(f"the checker's score is not a number: {text[:40]!r}")
