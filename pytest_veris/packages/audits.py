"""Checking the data against the package's own validators, and the validators against what is claimed of them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..judge import excerpts
from ..judge.cases import Case
from ..judge.checkers import Decision
from ..judge.errors import JudgeError, SetupError
from ..judge.results import CaseResult, Evidence, Verdict
from ..report.style import plural
from .bench import Bench, case_of
from .generation import Generation
from .memory import Memory, renamed
from .model import Claim, Code
from .validators import Validator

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
NAMES_SHOWN = 10


class Audit(Struct):
    faults: list[str] = []
    slips: list[str] = []
    case: CaseResult | None = None
    """The one that shows the first fault."""

    def fail(self, text: str, results: list[CaseResult]) -> None:
        """A fault, if there are any such results."""
        if results:
            self.faults.append(_listed(text, results))
            self.case = self.case or results[0]


class Audits:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._package = bench, bench.package

    def inputs(self, code: Code) -> Audit:
        audit, validator, ready = Audit(), Validator(self._bench, code), self._bench.cases()
        cases = [validator.case(test, ready[test.name]) for test in self._bench.tests]
        rejected = _rejected(self._sweep(("inputs", validator.program.build.fingerprint), cases, validator.validate))
        audit.fail(f"{code.path.name} rejects {plural(len(rejected), 'input')}", rejected)
        return audit

    def claim(self, claim: Claim, codes: list[Code]) -> Audit:
        audit, bench = Audit(), self._bench
        case = case_of(Generation(bench).cleaned(claim.test) if self._package.polygon else claim.test)
        if claim.valid_input is False and not codes:
            raise SetupError("There is no input validator to reject this input.")
        if claim.valid_input is not None:
            validators = [Validator(bench, code) for code in codes]
            results = bench.map(lambda each: each.validate(each.case(claim.test, case)), validators)
            if claim.valid_input:
                audit.fail("a valid input is rejected", _rejected(results)[:1])
            elif not any(result.verdict is Verdict.WA for result in results):
                audit.faults.append("no input validator rejects this input")
        if claim.output:
            bench.problem()  # built here, since a task must not wait for a build
            [result] = bench.map(lambda output: self._check(case, output), [claim.output])
            if result.verdict is not claim.verdict:
                audit.fail(f"the checker has to give {claim.verdict}, but gave {result.verdict}", [result])
        return audit

    def checker(self) -> Audit:
        audit, package = Audit(), self._package
        self._bench.problem()  # it has to compile, even where it cannot be tried
        if not package.interactor and package.passes == 1:
            self._try_outputs(audit)
        if package.checkers and not package.interactor:
            self._try_junk(audit)
        return audit

    def _try_outputs(self, audit: Audit) -> None:
        bench, ready = self._bench, self._bench.cases()
        tests = [test for test in bench.tests if test.shown_output]
        shown = bench.map(lambda test: self._check(ready[test.name], test.shown_output), tests)
        audit.fail("the checker rejects what the statement shows", _rejected(shown))
        if not self._package.checkers:
            return
        answers = self._sweep(("answers", bench.judged_by()), ready.values(), lambda x: self._check(x, x.answer))
        if self._package.polygon:
            audit.fail("the checker rejects the answer", _rejected(answers))
            return
        # Kattis's answers may be hints for the checker, which then accepts none of them as an output.
        audit.fail("the checker crashes on the answer", [each for each in answers if each.verdict is Verdict.IE])
        secret = [result for result in answers if result.name.startswith("secret")]
        if 0 < len(_rejected(secret)) < len(secret) and not audit.faults:
            audit.slips.append(_listed("the checker rejects some answers as outputs", _rejected(secret)))

    def _try_junk(self, audit: Audit) -> None:
        def check(case: Case) -> CaseResult:
            (output := self._bench.workshop.scratch.path()).write_bytes(JUNK[case.args[0]])
            return self._check(case, output)

        some = list(self._bench.cases().values())[:CASES_FOR_JUNK]
        cases = [replace(case, name=f"{kind} on {case.name}", args=(kind,)) for case in some for kind in JUNK]
        results = self._sweep(("junk", self._bench.judged_by()), cases, check, kept=(Verdict.AC, Verdict.WA))
        audit.fail("the checker crashes on junk", [result for result in results if result.verdict is Verdict.IE])
        if not _rejected(results) and self._package.passes == 1:
            audit.slips.append("the checker accepts every kind of junk")

    def _check(self, case: Case, output: Path | None) -> CaseResult:
        assert output
        problem = self._bench.problem()
        checker = problem.checker if self._package.polygon else problem.interactor or problem.checker
        try:
            decision = checker.check(case, output)
        except JudgeError as error:
            decision = Decision(Verdict.IE, str(error))
        evidence = Evidence(input=excerpts.start_of(case.input), output=excerpts.start_of(output))
        return CaseResult(name=case.name, verdict=decision.verdict, message=decision.message, evidence=evidence)

    def _sweep(
        self,
        depends_on: object,
        cases: Iterable[Case],
        run: Callable[[Case], CaseResult],
        kept: tuple[Verdict, ...] = (Verdict.AC,),
    ) -> list[CaseResult]:
        """Runs each distinct case that is not remembered."""
        memory, keyed = Memory(self._bench, depends_on), [(self._bench.key(case), case) for case in cases]
        known = memory.recall()
        new = {key: case for key, case in keyed if key not in known}
        known |= zip(new, self._bench.map(run, new.values()), strict=True)
        memory.keep({key: known[key] for key, _ in keyed if known[key].verdict in kept})
        return [renamed(known[key], case) for key, case in keyed]


def _rejected(results: list[CaseResult]) -> list[CaseResult]:
    return [result for result in results if result.verdict is not Verdict.AC]


def _listed(text: str, results: list[CaseResult]) -> str:
    more = f" and {len(results) - NAMES_SHOWN:,} more" if len(results) > NAMES_SHOWN else ""
    return f"{text}: {', '.join(result.name for result in results[:NAMES_SHOWN])}{more}"
