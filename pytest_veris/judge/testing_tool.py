"""Judging through a contest's testing tool, which starts the solution itself."""

import math
import os
import shlex
import sys
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Decision, Evidence, Verdict

from . import excerpts
from .build import Program
from .build.program import SUPPORT
from .check.objective import printed_score
from .check.tool_words import ToolWords
from .evaluator import Evaluator
from .judging import STDERR_IN_RECORD, Judge
from .passes import DEADLOCK
from .run import MIB, Limits, Run
from .tool_verdict import ToolEnding, tool_verdict
from .verdicts import run_verdict

INPUT, SOLUTION = "{input}", "{solution}"
TOOL_SECONDS, LAST_BYTES = 2, 8000
NONSENSE = ["echo", "~nonsense~"]
WARNINGS = "PYTHONWARNINGS"
WATCHER = [sys.executable, "-I", "-S", str(SUPPORT / "under_tool.py")]
INPUT_CURE = (
    "It may have refused the input. An interactive problem's sample is often a dialogue, and not what the tool reads:\n"
    "the top of the tool's source usually says what that is.\n"
)


class ToolEvaluator(Evaluator):
    """A case's `checker_args` are the tool's arguments. `accepts` is what the user says it prints for AC."""

    def __init__(self, judge: Judge, building: Future[Program], tool: Program, accepts: str | None = None) -> None:
        super().__init__(judge, building)
        self._tool, self._accepts = tool, accepts
        self._lock = threading.Lock()
        self._rejection: ToolEnding | None = None

    def run(self, judge: Judge, case: Case, save_output: Path | None = None) -> CaseResult:
        if not (program := self.building.result()).build.ok:
            return CaseResult(name=case.name, verdict=Verdict.CE)
        try:
            with ExitStack() as stack:
                return self._judge(judge, program, case, stack)
        except (JudgeError, OSError) as error:
            return CaseResult(name=case.name, verdict=Verdict.IE, message=str(error))

    def _judge(self, judge: Judge, program: Program, case: Case, stack: ExitStack) -> CaseResult:
        limits, given = judge.limits(program, case), judge.cleaned(case, stack).input
        folder, own = (stack.enter_context(judge.environment.scratch.folder()) for _ in range(2))
        for name in ("log", "stderr"):
            (own / name).touch()
        log = own / "log"
        program.bring_files(folder)
        ending = self._play(case, given, limits, folder, _watched(program, limits, log, own / "stderr"), log)
        notes, stderr = log.read_text().splitlines(), program.shorten(_end_of(own / "stderr"))
        ended = [_noted(note, stderr) for note in notes if note != "started"]
        is_over = len(notes) == 2 * len(ended) and not any(run.status for run, _ in ended)
        decision = _failure([run for run, was_given_up in ended if not was_given_up], limits, program)
        decision = decision or (_stopped(ending, limits) if notes else _never_started(ending))
        if not decision and case.checker_scores == "objective" and not ending.has_failed:
            decision = printed_score(ending.text)
        if not decision:
            decision = tool_verdict(ending, lambda: self._for_nonsense(case, given, limits), self._accepts, is_over)
        # A rejection explains a crash that follows it. Nothing else does.
        if decision.verdict in (Verdict.AC, Verdict.IE):
            decision = _failure([run for run, _ in ended], limits, program) or decision
        time = max((each.cpu for each, _ in ended), default=0.0)
        parts = [b"The solution's standard error:", stderr[-STDERR_IN_RECORD // 3 :].rstrip(), b"The tool:"]
        return CaseResult(
            name=case.name,
            verdict=decision.verdict,
            time=time,
            elapsed=max(time, ending.run.elapsed * (ending.run.stopped_by == "time")),
            memory=max((each.memory for each, _ in ended), default=0),
            message=decision.message,
            hint=decision.hint,
            score=decision.score,
            crash=decision.crash,
            evidence=Evidence(
                input=excerpts.start_of(given) if given.stat().st_size else None,
                stderr=b"\n".join([*parts * bool(stderr), ending.text.encode()[-STDERR_IN_RECORD // 2 :]]),
                input_path=str(case.input),
            ),
        )

    def _for_nonsense(self, case: Case, given: Path, limits: Limits) -> ToolEnding:
        """How this tool ends for a solution that is surely wrong. It is tried once."""
        with self._lock, self.judge.environment.scratch.folder() as folder:
            self._rejection = self._rejection or self._play(case, given, limits, folder, NONSENSE)
            return self._rejection

    def _play(
        self, case: Case, given: Path, limits: Limits, folder: Path, solution: list[str], log: Path | None = None
    ) -> ToolEnding:
        # The solution is one word, since some tools join their arguments for a shell and others take only one.
        script, environment = folder / ".solution", self.judge.environment
        script.write_text(f'#!/bin/sh\nexec {shlex.join(solution)} "$@"\n', errors="surrogateescape")
        script.chmod(0o700)
        args = [{INPUT: str(given), SOLUTION: str(script)}.get(word, word) for word in case.checker_args]
        # It has the solution for a child, so its limits have to hold both.
        roomy = Limits(time=2 * limits.time + TOOL_SECONDS, memory=limits.memory + 1024 * MIB, stack=limits.memory)
        with environment.scratch.file() as printed:
            command = environment.command(self._tool, folder, replace(roomy, output=1024 * MIB), args, given, printed)
            if log:  # Some tools accept and leave at once, and the solution could still crash.
                waiting = f'"$@" && exec {shlex.join([*WATCHER, str(log)])}'
                command = replace(command, argv=["sh", "-c", waiting, "sh", *command.argv])
            run = environment.runner.run(replace(command, environment=command.environment | {WARNINGS: "ignore"}))
            run = replace(run, stderr=self._tool.shorten(run.stderr))
            with open(printed, "rb") as file:
                words = ToolWords.of(chain(file, run.stderr.splitlines()))
            return ToolEnding(run, words, (_end_of(printed) + run.stderr).decode(errors="replace"))


def _watched(program: Program, limits: Limits, log: Path, stderr: Path) -> list[str]:
    variables = {WARNINGS: os.environ.get(WARNINGS, "")} | program.environment
    seconds = str(math.ceil(limits.time * limits.margin))
    return ["env", *map("=".join, variables.items()), *WATCHER, str(log), str(stderr), seconds, *program.argv(limits)]


def _end_of(path: Path) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - LAST_BYTES))
        return file.read()


def _noted(note: str, stderr: bytes) -> tuple[Run, bool]:
    """A run of the solution, and whether the tool had given up before it ended."""
    status, cpu, memory, hung_up = note.split()
    return Run(int(status), float(cpu), 0, float(cpu), int(memory), 0, stderr, ""), hung_up == "1"


def _failure(runs: list[Run], limits: Limits, program: Program) -> Decision | None:
    return next(filter(None, (run_verdict(run, limits, program) for run in runs)), None)


def _never_started(ending: ToolEnding) -> Decision:
    cure = f"If it takes other arguments, write {INPUT} and {SOLUTION} in --veris-tool where they go."
    return Decision(Verdict.IE, "the tool did not start the solution", f"{INPUT_CURE * ending.has_failed}{cure}")


def _stopped(ending: ToolEnding, limits: Limits) -> Decision | None:
    if not (tool := ending.run).stopped_by:
        return None
    if ending.words.complaint or b"Traceback" in tool.stderr:  # and then it waited for the solution to end
        return Decision(Verdict.WA, ending.words.complaint or ending.words.last)
    if tool.stopped_by == "time" and tool.idle > tool.cpu:
        return Decision(Verdict.TLE, f"idle for {tool.idle:.2f} s, past the limit of {limits.time:g} s", DEADLOCK)
    if tool.stopped_by == "memory":
        return Decision(Verdict.MLE, f"used {tool.memory / MIB:.0f} MiB together with the tool")
    return Decision(Verdict.IE, f"the tool and the solution together passed their {tool.stopped_by} limit")
