"""Judging through a tool of Code Jam's kind, whose exit code is the verdict."""

from pathlib import Path

from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict

from .build import Source
from .build.program import SUPPORT
from .evaluator import Evaluator
from .judging import Judge

CURE = "If it starts the solution itself, say where it takes the command: --veris-tool='TOOL {solution}'."


class TalkingToolEvaluator(Evaluator):
    """A program that exits with 0 whatever it hears, as after printing its usage, has judged nothing."""

    def run(self, judge: Judge, case: Case, save_output: Path | None = None) -> CaseResult:
        result, environment = super().run(judge, case, save_output), judge.environment
        if result.verdict in (Verdict.WA, Verdict.IE, Verdict.CE):
            return result
        source = Source(path=SUPPORT / "nonsense.py", language=environment.languages.named("python"), stands_alone=True)
        if judge.judge(environment.builder.build(source), case).verdict is not Verdict.AC:
            return result
        message = "the tool exits with 0 for a solution that prints nonsense, so it has judged nothing"
        return replace(result, verdict=Verdict.IE, message=message, hint=CURE)
