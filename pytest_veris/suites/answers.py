"""Making the missing answer files from a trusted solution."""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from ..judge.build import Program
from ..judge.cases import Case, DataSet
from ..judge.checkers import NoChecker
from ..judge.errors import SetupError
from ..judge.folders import remove
from ..judge.judging import Judge
from ..judge.results import CaseResult, Verdict
from .suite import Context

WROTE = "wrote "


class AnswerWriter:
    def __init__(self, context: Context, judge: Judge, data: DataSet) -> None:
        settings, problem = context.settings, judge.problem
        if len(settings.solution) > 1 or problem.interactor:
            raise SetupError("--veris-write-answers takes one solution, of a problem that is not interactive.")
        if any(path.is_relative_to(context.workshop.cache.root) for path in data.answers_to_write.values()):
            raise SetupError("--veris-write-answers cannot write into a zip. Unpack it first.")
        self._context = context
        self._targets = data.answers_to_write
        self._judge = Judge(judge.workshop, replace(problem, checker=NoChecker()))

    def write(self, program: Program, case: Case) -> CaseResult:
        with self._judge.workshop.scratch.folder() as folder:
            result = self._judge.judge(program, case, save_output=folder / "out")
            result = replace(result, evidence=replace(result.evidence, output_path=""))
            if result.verdict is not Verdict.AC:
                return result
            if not (target := self._targets.get(case.name)):
                return replace(result, verdict=Verdict.IE, message="the data's layout has no place for this answer")
            try:
                _copy_to_new_file(folder / "out", target)
            except OSError as error:
                return replace(result, verdict=Verdict.IE, message=f"cannot write {target}: {error.strerror}")
        evidence = replace(
            result.evidence, answer=result.evidence.output, answer_path=str(target), output_path=str(target)
        )
        return replace(result, message=WROTE + self._context.label(target), evidence=evidence)

    @staticmethod
    def note(cases: list[CaseResult]) -> str:
        count = sum(case.message.startswith(WROTE) and case.verdict is Verdict.AC for case in cases)
        return f"Wrote {count} answer file{'s' * (count != 1)}."


def _copy_to_new_file(source: Path, target: Path) -> None:
    """The target appears whole or not at all, and never in place of another file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        shutil.copyfile(source, partial)
        target.touch(exist_ok=False)
        partial.replace(target)
    finally:
        remove(partial)
