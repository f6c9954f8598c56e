"""Checking the data against the package's own validators, and the validators against what is claimed of them."""

import functools
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from ..judge import excerpts
from ..judge.build import Program
from ..judge.cases import Case
from ..judge.causes import describe_exit
from ..judge.checkers import Checker, Decision
from ..judge.errors import JudgeError, SetupError
from ..judge.results import CaseResult, Evidence, Verdict
from .bench import TOOL_LIMITS, Bench, case_of
from .memory import Memory, renamed
from .model import EVERY_VALIDATOR, Claim, Code, Test
from .sources import CHECKTESTDATA

JUNK = {
    "nothing": b"",
    "binary bytes": bytes(range(256)) * 4,
    "punctuation": bytes(range(32, 127)),
    "a word": b"a\n",
    "zero": b"0\n",
    "a negative number": b"-1\n",
    "a large number": b"2147483647\n",
    "a huge number": b"9223372036854775808\n",
    "a fraction": b"1.5\n",
    "NaN": b"NaN\n",
    "a list that ends early": b"2\n1\n",
    "a list with a negative number": b"2\n-1 1\n",
}
CASES_FOR_JUNK = 3


class Audits:
    """Each gives a result for every case: AC if it was accepted, WA if it was rejected, and IE for a crash."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._package, self._workshop = bench, bench.package, bench.workshop

    def inputs(self, validator: Code) -> list[CaseResult]:
        program, ready = self._bench.tool(validator), self._bench.cases()
        cases = [self._for_validator(ready[test.name], test, validator) for test in self._bench.tests]
        return self._sweep(("inputs", program.build.fingerprint), cases, functools.partial(self._validate, program))

    def answers(self) -> list[CaseResult]:
        """Each answer, as if it were an output."""
        checker, cases = self._bench.problem().checker, self._bench.cases().values()
        return self._sweep(("answers", self._bench.judged_by()), cases, lambda case: _check(checker, case, case.answer))

    def shown_outputs(self) -> list[CaseResult]:
        checker, ready = self._bench.problem().checker, self._bench.cases()
        tests = [test for test in self._bench.tests if test.shown_output]
        return self._bench.map(lambda test: _check(checker, ready[test.name], test.shown_output), tests)

    def junk(self) -> list[CaseResult]:
        """The checker may accept junk or reject it, but must not crash."""
        problem, scratch = self._bench.problem(), self._workshop.scratch

        def check(case: Case) -> CaseResult:
            (output := scratch.path()).write_bytes(JUNK[case.args[0]])
            return _check(problem.checker, case, output)

        some = list(self._bench.cases().values())[:CASES_FOR_JUNK]
        cases = [replace(case, name=f"{kind} on {case.name}", args=(kind,)) for case in some for kind in JUNK]
        return self._sweep(("junk", self._bench.judged_by()), cases, check, kept=(Verdict.AC, Verdict.WA))

    def claimed_input(self, claim: Claim, validators: list[Code]) -> CaseResult:
        """The first rejection, if there is one."""
        if not validators:
            raise SetupError("There is no input validator to try it on.")
        test = self._readable(claim.test)
        runs = [(self._bench.tool(code), self._for_validator(case_of(test), test, code)) for code in validators]
        results = self._bench.map(lambda run: self._validate(*run), runs)
        return next((result for result in results if result.verdict is not Verdict.AC), results[0])

    def claimed_output(self, claim: Claim) -> CaseResult:
        problem, case = self._bench.problem(), case_of(self._readable(claim.test))
        checker = problem.checker if self._package.polygon else problem.interactor or problem.checker
        return self._bench.map(lambda output: _check(checker, case, output), [claim.output])[0]

    def _readable(self, test: Test) -> Test:
        from .generation import Generation

        return Generation(self._bench).cleaned(test) if self._package.polygon else test

    def _sweep(
        self,
        depends_on: object,
        cases: Iterable[Case],
        run: Callable[[Case], CaseResult],
        kept: tuple[Verdict, ...] = (Verdict.AC,),
    ) -> list[CaseResult]:
        memory, keyed = Memory(self._bench, depends_on), [(self._bench.key(case), case) for case in cases]
        known = memory.recall()
        new = {key: case for key, case in keyed if key not in known}
        known |= zip(new, self._bench.map(run, new.values()), strict=True)
        memory.keep({key: known[key] for key, _ in keyed if known[key].verdict in kept})
        return [renamed(known[key], case) for key, case in keyed]

    def _for_validator(self, case: Case, test: Test, validator: Code) -> Case:
        names = (validator.path.name, validator.path.stem, EVERY_VALIDATOR)
        own = next((test.validator_args[name] for name in names if name in test.validator_args), ())
        args = () if validator.path.suffix in CHECKTESTDATA.extensions else (*own, *test.args)
        return Case(name=case.name, input=case.input, args=args, files=case.files)

    def _validate(self, program: Program, case: Case) -> CaseResult:
        source, workshop, printed = program.source.path, self._workshop, self._workshop.scratch.path()
        with workshop.scratch.folder() as folder:
            for needed in filter(None, (program.folder if source.is_dir() else None, case.files)):
                shutil.copytree(needed, folder, dirs_exist_ok=True)
            command = workshop.command(program, folder, TOOL_LIMITS, case.args, case.input, printed)
            run = workshop.runner.run(replace(command, merge_stderr=True))
        said = program.shorten(excerpts.start_of(printed).data).decode(errors="replace").strip()
        printed.unlink()
        is_script = program.language.name == CHECKTESTDATA.name
        valid_code = 0 if is_script or self._package.polygon else 42
        if run.status == valid_code and not run.stopped_by:
            return CaseResult(name=case.name, verdict=Verdict.AC)
        how = f"it passed its {run.stopped_by} limit" if run.stopped_by else describe_exit(run, program)
        how = "exit code 0, where 42 means valid" if run.succeeded else how
        is_broken = bool(run.stopped_by) or (is_script and run.status != 1)
        return CaseResult(
            name=case.name,
            verdict=Verdict.IE if is_broken else Verdict.WA,
            message=f"{source.name}: {how}\n{said}".strip(),
            evidence=Evidence(input=excerpts.start_of(case.input), input_path=str(case.input)),
        )


def _check(checker: Checker, case: Case, output: Path | None) -> CaseResult:
    assert output
    try:
        decision = checker.check(case, output)
    except JudgeError as error:
        decision = Decision(Verdict.IE, str(error))
    evidence = Evidence(
        input=excerpts.start_of(case.input),
        output=excerpts.start_of(output),
        input_path=str(case.input),
    )
    return CaseResult(name=case.name, verdict=decision.verdict, message=decision.message, evidence=evidence)
