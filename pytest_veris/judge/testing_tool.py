"""Judging through a contest's testing tool, which starts the solution itself."""

import math
import os
import re
import shlex
import sys
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Decision, Evidence, Verdict

from . import excerpts
from .build import Program
from .build.program import SUPPORT
from .check.objective import printed_score
from .evaluator import Evaluator
from .judging import STDERR_IN_RECORD, Judge
from .passes import DEADLOCK
from .run import MIB, Limits, Run
from .verdicts import limit_verdict, run_verdict

INPUT, SOLUTION = "{input}", "{solution}"
TOOL_SECONDS, LAST_BYTES, LAST_LINES = 2, 8000, 6
# Many tools exit with 0 whatever they find, and say it in words, among their copy of the dialogue.
ECHO = re.compile(r"\W*(read|write|wrote|sent|sending|received|got)\b|\s*\[?[<>]", re.IGNORECASE)
GOOD = r"\b(?:correct\w*|success\w*|accepted|passed|ok|ac)\b"
COMPLAINT = re.compile(
    r"(?<!no )(?<!\b0 )(?:error\b|\b(?:wrong|incorrect|invalid|failed|failure|exceeded|too many|rejected|WA)\b)"
    rf"(?!: 0$)|(?:\bnot|n't)(?: \w+){{0,2}} (?:{GOOD}|valid\b|right\b)|\bunsuccessful|\bis more than (?:the )?allowed",
    re.IGNORECASE,
)
PRAISE = re.compile(GOOD, re.IGNORECASE)
TRACEBACK = re.compile(rb'Traceback \(most recent call last\):\s*(?:File "([^"]*)")?')


class ToolEvaluator(Evaluator):
    """A case's `checker_args` are the tool's arguments."""

    def __init__(self, judge: Judge, building: Future[Program], tool: Program) -> None:
        super().__init__(judge, building)
        self._tool = tool

    def run(self, judge: Judge, case: Case, save_output: Path | None = None) -> CaseResult:
        if not (program := self.building.result()).build.ok:
            return CaseResult(name=case.name, verdict=Verdict.CE)
        try:
            with ExitStack() as stack:
                return self._judge(judge, program, case, stack)
        except (JudgeError, OSError) as error:
            return CaseResult(name=case.name, verdict=Verdict.IE, message=str(error))

    def _judge(self, judge: Judge, program: Program, case: Case, stack: ExitStack) -> CaseResult:
        environment, limits, given = judge.environment, judge.limits(program, case), judge.cleaned(case, stack).input
        folder, own = (stack.enter_context(environment.scratch.folder()) for _ in range(2))
        log, printed = own / "log", own / "printed"
        program.bring_files(folder)
        values = {INPUT: str(given), SOLUTION: str(_stand_in(program, limits, folder / ".solution", log))}
        # It has the solution for a child, so its limits have to hold both.
        roomy = Limits(time=2 * limits.time + TOOL_SECONDS, memory=limits.memory + 1024 * MIB, stack=limits.memory)
        args = [values.get(word, word) for word in case.checker_args]
        command = environment.command(self._tool, folder, replace(roomy, output=1024 * MIB), args, given, printed)
        run = environment.runner.run(command)
        with open(printed, "rb") as file:
            file.seek(max(0, printed.stat().st_size - LAST_BYTES))
            output, stderr = file.read(), self._tool.shorten(program.shorten(run.stderr))
        run, notes = replace(run, stderr=stderr), log.read_text().splitlines()
        ended = [_noted(note, run) for note in notes if note != "started"]
        said = (output + stderr).decode(errors="replace")
        if not notes:
            cure = f"Write {INPUT} and {SOLUTION} in --veris-tool where it takes them."
            raise JudgeError(f"the tool did not start the solution. {cure}\n{said}")
        solution_files = {program.source.path.name} - {self._tool.source.path.name}
        decision = _decide(run, output, solution_files, ended, len(notes) == 2 * len(ended), limits, program)
        if decision.verdict is Verdict.AC and case.checker_scores == "objective":
            decision = printed_score(said) or decision
        time = max((each.cpu for each, _ in ended), default=0.0)
        return CaseResult(
            name=case.name,
            verdict=decision.verdict,
            time=time,
            elapsed=max(time, run.elapsed * (run.stopped_by == "time")),
            memory=max((each.memory for each, _ in ended), default=0),
            message=decision.message,
            hint=decision.hint,
            score=decision.score,
            crash=decision.crash,
            evidence=Evidence(
                input=excerpts.start_of(given) if given.stat().st_size else None,
                stderr=(output + stderr)[-STDERR_IN_RECORD:],
                input_path=str(case.input),
            ),
        )


def _stand_in(program: Program, limits: Limits, script: Path, log: Path) -> Path:
    """One word, since some tools join their arguments for a shell and others take only one."""
    variables = [f"{name}={value}" for name, value in program.environment.items()]
    watcher = [sys.executable, "-I", "-S", str(SUPPORT / "under_tool.py"), str(log)]
    argv = ["env", *variables, *watcher, str(math.ceil(limits.time * limits.margin)), *program.argv(limits)]
    log.touch()
    script.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n', errors="surrogateescape")
    script.chmod(0o700)
    return script


def _noted(note: str, whole: Run) -> tuple[Run, bool]:
    """A run of the solution, and whether the tool had given up before it ended."""
    status, cpu, memory, hung_up = note.split()
    return Run(int(status), float(cpu), 0, float(cpu), int(memory), 0, whole.stderr, ""), hung_up == "2"


def _decide(
    tool: Run,
    output: bytes,
    solution_files: set[str],
    ended: list[tuple[Run, bool]],
    have_all_ended: bool,
    limits: Limits,
    program: Program,
) -> Decision:
    for run, was_given_up in ended:
        if failure := limit_verdict(run, limits) if was_given_up else run_verdict(run, limits, program):
            return failure
    said, grumbled = (_last_words(text) for text in (output, tool.stderr))
    # The solution's standard error is mixed with the tool's, so there only a traceback from another file counts.
    raised_in = {Path(os.fsdecode(file)).name for file in TRACEBACK.findall(tool.stderr)}
    complaints = [*filter(COMPLAINT.search, said), *grumbled[-1:] * bool(raised_in - solution_files)]
    if complaints or (tool.status and not tool.stopped_by):
        return Decision(Verdict.WA, next(iter(complaints or grumbled[-1:] or said[-1:]), "the tool rejects it"))
    if tool.stopped_by == "time" and tool.idle > tool.cpu:
        return Decision(Verdict.TLE, f"idle for {tool.idle:.2f} s, past the limit of {limits.time:g} s", DEADLOCK)
    if tool.stopped_by == "memory":
        return Decision(Verdict.MLE, f"used {tool.memory / MIB:.0f} MiB together with the tool")
    if tool.stopped_by:
        raise JudgeError(f"the tool and the solution together passed their {tool.stopped_by} limit")
    if not (have_all_ended and all(run.status == 0 for run, _ in ended)) and not any(map(PRAISE.search, said)):
        return Decision(Verdict.WA, "the tool ended the solution, and did not say that it was right")
    return Decision(Verdict.AC, next(reversed(said), ""))


def _last_words(text: bytes) -> list[str]:
    lines = text.decode(errors="replace").strip().splitlines()[-LAST_LINES:]
    return [line.strip() for line in lines if line.strip() and not ECHO.match(line)]
