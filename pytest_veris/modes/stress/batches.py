"""The quick way through many small inputs: one request to the runner, and no files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files.cleaning import CTRL_Z
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.check.base import AllOf
from pytest_veris.judge.check.showing import shown_parts
from pytest_veris.judge.excerpts import of_bytes
from pytest_veris.judge.judging import STDERR_IN_RECORD, Judge
from pytest_veris.judge.jury.generation import generator_command
from pytest_veris.judge.run import Command, Run
from pytest_veris.judge.run.runner import back_end
from pytest_veris.judge.verdicts import run_verdict
from pytest_veris.results.case import CaseResult, Decision, Evidence, Verdict

from .trials import HELPER_LIMITS, Trial, Trials


def suit_batches(trials: Trials) -> bool:
    """Whether each program only reads standard input and prints, once."""
    judge, programs = trials.evaluator.judge, [trials.evaluator.building.result(), trials.reference]
    problem, recipes = judge.problem, [case.recipe for case, _ in trials.calls if case.recipe]
    hindrances = [
        *(judge.interactor, problem.passes > 1, problem.input_file, problem.output_file, problem.shows_submission),
        *(each.source.brings_files or trials.environment.confines(each) for each in programs if each),
        *(case.files for case, _ in trials.calls),
        *(each.file or any(map(os.path.isabs, each.args)) for each in recipes),  # such a file has to be copied
    ]
    return back_end() == "linux" and not any(hindrances)


def try_batch(trials: Trials, seeds: Sequence[int]) -> Iterator[Trial | None]:
    """The trials of the first of these seeds, which share a call. None is for a seed that has to go the usual way."""
    environment, judge, solution = trials.environment, trials.evaluator.judge, trials.evaluator.building.result()
    try:
        with environment.scratch.folder() as folder:
            generator = generator_command(environment, trials.calls[0][1], (), folder, HELPER_LIMITS)
            readers = [_command(trials, trials.answering, trials.reference, folder)] if trials.reference else []
            readers.append(_command(trials, judge, solution, folder))
            rounds = environment.runner.run_batch(generator, [[*trials.args(seed)] for seed in seeds], readers)
        for runs in rounds:
            yield _trial(trials, runs, readers) if len(runs) > len(readers) else None
    except (JudgeError, OSError):
        yield None


def _command(trials: Trials, judge: Judge, program: Program, folder: Path) -> Command:
    case = trials.case(Path())
    command = trials.environment.command(program, folder, judge.limits(program, case))
    printing = "piped" if program in trials.environment.reopeners else "guarded"
    return replace(command, argv=[*command.argv, *case.args], printing=printing)


def _trial(trials: Trials, runs: list[tuple[Run, bytes]], readers: list[Command]) -> Trial | None:
    text, (run, output) = runs[0][1], runs[-1]
    if not text or not text[:1].isascii() or b"\r" in text or text.endswith(CTRL_Z) or run.stopped_by == "reopening":
        return None  # the input may need cleaning
    answer, reference_time = None, 0.0
    if trials.reference:
        if run_verdict(runs[1][0], readers[0].limits, trials.reference):
            return None
        answer, reference_time = runs[1][1], runs[1][0].elapsed
    solution = trials.evaluator.building.result()
    decision = run_verdict(run, readers[-1].limits, solution) or _check(trials, text, answer, output)
    result = CaseResult(name="", verdict=decision.verdict, time=run.cpu, elapsed=run.elapsed, memory=run.memory)
    if decision.verdict is not Verdict.AC:
        shown_answer, shown_output = decision.excerpts or (answer and of_bytes(answer), of_bytes(output))
        stderr = solution.shorten(run.stderr)[-STDERR_IN_RECORD:]
        evidence = Evidence(input=of_bytes(text), output=shown_output, answer=shown_answer or None, stderr=stderr)
        result = replace(result, message=decision.message, hint=decision.hint, crash=decision.crash, evidence=evidence)
    return Trial(text, result, answer, reference_time)


def _check(trials: Trials, text: bytes, answer: bytes | None, output: bytes) -> Decision:
    judge, scratch = trials.evaluator.judge, trials.environment.scratch
    only_compares = judge.checker.needs_answer and not isinstance(judge.checker, AllOf)
    if isinstance(judge.checker, NoChecker) or (only_compares and output == answer):
        return Decision(Verdict.AC)
    with ExitStack() as stack:
        given, expected, printed = (stack.enter_context(scratch.file(data)) for data in (text, answer, output))
        case = replace(trials.case(given), answer=None if answer is None else expected)
        decision = judge.checker.check(case := judge.cleaned(case, stack), printed)
        shown, got = shown_parts(case, printed, decision) if decision.verdict is Verdict.WA else (None, None)
        return replace(decision, excerpts=(shown, got)) if shown and got else decision
