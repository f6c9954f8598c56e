"""The one way to run a validator of inputs or of answers."""

import shutil
from contextlib import ExitStack

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.files.cleaning import read_chunks
from pytest_veris.judge import excerpts
from pytest_veris.judge.build import Program
from pytest_veris.judge.diagnostics import describe_failure
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.run import Limits, Run
from pytest_veris.problem.cases import EVERY_VALIDATOR, Case, Code
from pytest_veris.results.case import CaseResult, Evidence, Excerpt, Verdict

from .generation import TOOL_LIMITS
from .sources import CHECKTESTDATA

VALID_CODES = {"kattis": (42,), "testlib": (0,), None: (0, 42)}
ANSWER_FLAGS = ("case_sensitive", "space_change_sensitive")
"""BAPCtools gives them to every answer validator."""
REPORT_BYTES = 1 << 16


class Validator(Struct, frozen=True):
    code: Code
    program: Program
    judge: Judge
    limits: Limits = TOOL_LIMITS
    reads_answers: bool = False

    def given(self, case: Case) -> Case:
        """What of a case this validator is given."""
        names = (self.code.path.name, self.code.path.stem, EVERY_VALIDATOR)
        by_name = case.answer_validator_args if self.reads_answers else case.validator_args
        own = next((by_name[name] for name in names if name in by_name), ())
        args = () if self._is_script else (*ANSWER_FLAGS, *own) if self.reads_answers else (*own, *case.args)
        answer = case.answer if self.reads_answers else None
        return Case(name=case.name, input=case.input, answer=answer, args=args, files=case.files)

    def validate(self, given: Case) -> CaseResult:
        """AC for a valid file, WA for a rejected one, and IE if the validator is clearly at fault."""
        run, said = self._run(given)
        if self._accepts(run):
            return CaseResult(name=given.name, verdict=Verdict.AC)
        how = "exit code 0, where 42 means valid" if run.succeeded else describe_failure(run, self.program)
        is_broken = bool(run.stopped_by) or (self._is_script and run.status != 1)
        return CaseResult(
            name=given.name,
            verdict=Verdict.IE if is_broken else Verdict.WA,
            message=f"{self.code.path.name}: {how}\n{said}".strip(),
            evidence=Evidence(
                input=excerpts.start_of(given.input),
                output=excerpts.start_of(given.answer) if given.answer else None,
                input_path=str(given.input),
            ),
        )

    def survey(self, given: Case, flag: str) -> CaseResult:
        """As `validate`. The output of a valid case is the report on its bounds that `flag` asks for."""
        with self.judge.environment.scratch.file() as file:
            is_valid = self._accepts(self._run(replace(given, args=(*given.args, flag, str(file))))[0])
            report = b"".join(read_chunks(file, REPORT_BYTES)) if file.is_file() else b""
        # A validator that reads its own arguments may be misled by two more. Polygon's are always given these.
        is_sure = is_valid and (not given.args or self.code.protocol == "testlib")
        result = CaseResult(name=given.name, verdict=Verdict.AC) if is_sure else self.validate(given)
        has_report = is_valid and result.verdict is Verdict.AC
        return replace(result, evidence=Evidence(output=Excerpt(report, len(report)))) if has_report else result

    def _run(self, given: Case) -> tuple[Run, str]:
        environment = self.judge.environment
        with ExitStack() as stack, environment.scratch.folder() as folder, environment.scratch.file() as printed:
            for needed in filter(None, (self.program.folder if self.code.path.is_dir() else None, given.files)):
                shutil.copytree(needed, folder, dirs_exist_ok=True)
            fed, args = self.judge.cleaned(given, stack), given.args
            if self.reads_answers and not self._is_script:
                args = (str(fed.input), *args)
            stdin = fed.answer if self.reads_answers else fed.input
            command = environment.command(self.program, folder, self.limits, args, stdin, printed)
            run = environment.runner.run(replace(command, merge_stderr=True))
            return run, self.program.shorten(excerpts.start_of(printed).data).decode(errors="replace")

    def _accepts(self, run: Run) -> bool:
        return run.status in ((0,) if self._is_script else VALID_CODES[self.code.protocol]) and not run.stopped_by

    @property
    def _is_script(self) -> bool:
        return self.program.language.name == CHECKTESTDATA.name
