"""Making the missing answer files from a trusted solution."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.files.saving import drafted
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.jury.generation import answering
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict


class AnswerWriter(Evaluator):
    """Cases that have an answer are judged as usual."""

    def run(self, judge: Judge, case: Case, save_output: Path | None = None) -> CaseResult:
        if case.answer:
            return super().run(judge, case, save_output)
        with judge.environment.scratch.file() as output:
            result = super().run(answering(judge, judge.time), case, output)
            result = replace(result, evidence=replace(result.evidence, output_path=""))
            if result.verdict is not Verdict.AC:
                return result
            if not (target := case.answer_target):
                return replace(result, verdict=Verdict.IE, message="the data's layout has no place for this answer")
            try:
                with drafted(target) as draft:
                    shutil.copyfile(output, draft)
                    target.touch(exist_ok=False)  # never in place of another file
            except OSError as error:
                return replace(result, verdict=Verdict.IE, message=f"cannot write {target}: {error.strerror}")
        evidence = replace(
            result.evidence, answer=result.evidence.output, answer_path=str(target), output_path=str(target)
        )
        return replace(result, message=f"wrote {target.name}", evidence=evidence)
