"""The one way to run an input validator."""

import shutil
from contextlib import ExitStack

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.judge import excerpts
from pytest_veris.judge.build import Program
from pytest_veris.judge.diagnostics import describe_failure
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.run import Limits
from pytest_veris.problem.cases import EVERY_VALIDATOR, Case, Code
from pytest_veris.results.case import CaseResult, Evidence, Verdict

from .generation import TOOL_LIMITS
from .sources import CHECKTESTDATA

VALID_CODES = {"kattis": (42,), "testlib": (0,), None: (0, 42)}


class Validator(Struct, frozen=True):
    code: Code
    program: Program
    judge: Judge
    limits: Limits = TOOL_LIMITS

    def given(self, case: Case) -> Case:
        """What of a case this validator is given."""
        names = (self.code.path.name, self.code.path.stem, EVERY_VALIDATOR)
        own = next((case.validator_args[name] for name in names if name in case.validator_args), ())
        args = () if self._is_script else (*own, *case.args)
        return Case(name=case.name, input=case.input, args=args, files=case.files)

    def validate(self, given: Case) -> CaseResult:
        """AC for a valid input, WA for a rejected one, and IE if the validator is clearly at fault."""
        environment = self.judge.environment
        with ExitStack() as stack, environment.scratch.folder() as folder, environment.scratch.file() as printed:
            for needed in filter(None, (self.program.folder if self.code.path.is_dir() else None, given.files)):
                shutil.copytree(needed, folder, dirs_exist_ok=True)
            stdin = self.judge.cleaned(given, stack).input
            command = environment.command(self.program, folder, self.limits, given.args, stdin, printed)
            run = environment.runner.run(replace(command, merge_stderr=True))
            said = self.program.shorten(excerpts.start_of(printed).data).decode(errors="replace")
        if run.status in ((0,) if self._is_script else VALID_CODES[self.code.protocol]) and not run.stopped_by:
            return CaseResult(name=given.name, verdict=Verdict.AC)
        how = "exit code 0, where 42 means valid" if run.succeeded else describe_failure(run, self.program)
        is_broken = bool(run.stopped_by) or (self._is_script and run.status != 1)
        return CaseResult(
            name=given.name,
            verdict=Verdict.IE if is_broken else Verdict.WA,
            message=f"{self.code.path.name}: {how}\n{said}".strip(),
            evidence=Evidence(input=excerpts.start_of(given.input), input_path=str(given.input)),
        )

    @property
    def _is_script(self) -> bool:
        return self.program.language.name == CHECKTESTDATA.name
