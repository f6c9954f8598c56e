"""Running an input validator on one input."""

import shutil

from msgspec.structs import replace

from ..judge import excerpts
from ..judge.cases import Case
from ..judge.causes import describe_exit
from ..judge.results import CaseResult, Evidence, Verdict
from .bench import TOOL_LIMITS, Bench
from .model import EVERY_VALIDATOR, Code, Test
from .sources import CHECKTESTDATA


class Validator:
    def __init__(self, bench: Bench, code: Code) -> None:
        self.program = bench.tool(code)
        self._path, self._workshop = code.path, bench.workshop
        self._is_script = self.program.language.name == CHECKTESTDATA.name
        self._valid_code = 0 if self._is_script or bench.package.polygon else 42

    def case(self, test: Test, ready: Case) -> Case:
        """What of a case this validator is given."""
        names = (self._path.name, self._path.stem, EVERY_VALIDATOR)
        own = next((test.validator_args[name] for name in names if name in test.validator_args), ())
        args = () if self._is_script else (*own, *test.args)
        return Case(name=test.name, input=ready.input, args=args, files=test.files)

    def validate(self, case: Case) -> CaseResult:
        """AC for a valid input, WA for a rejected one, and IE if the validator is clearly at fault."""
        workshop, printed = self._workshop, self._workshop.scratch.path()
        with workshop.scratch.folder() as folder:
            for needed in filter(None, (self.program.folder if self._path.is_dir() else None, case.files)):
                shutil.copytree(needed, folder, dirs_exist_ok=True)
            command = workshop.command(self.program, folder, TOOL_LIMITS, case.args, case.input, printed)
            run = workshop.runner.run(replace(command, merge_stderr=True))
        said = self.program.shorten(excerpts.start_of(printed).data).decode(errors="replace")
        printed.unlink()
        if run.status == self._valid_code and not run.stopped_by:
            return CaseResult(name=case.name, verdict=Verdict.AC)
        how = f"it passed its {run.stopped_by} limit" if run.stopped_by else describe_exit(run, self.program)
        how = "exit code 0, where 42 means valid" if run.succeeded else how
        is_broken = bool(run.stopped_by) or (self._is_script and run.status != 1)
        return CaseResult(
            name=case.name,
            verdict=Verdict.IE if is_broken else Verdict.WA,
            message=f"{self._path.name}: {how}\n{said}".strip(),
            evidence=Evidence(input=excerpts.start_of(case.input), input_path=str(case.input)),
        )
