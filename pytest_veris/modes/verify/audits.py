"""Checking the data against the package's own validators, and the validators against what is claimed of them."""

from collections.abc import Callable, Container, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.judge import excerpts
from pytest_veris.judge.check import CheckerProtocol
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.result_cache import ResultCache, renamed
from pytest_veris.problem.cases import Case, Code
from pytest_veris.problem.model import ValidatorTest
from pytest_veris.results.case import CaseResult, Decision, Evidence, Verdict
from pytest_veris.text import plural, some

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
    errors: list[str] = []
    warnings: list[str] = []
    case: CaseResult | None = None
    """The one that shows the first error."""

    def fail(self, text: str, results: list[CaseResult]) -> None:
        """An error, if there are any such results."""
        if results:
            self.errors.append(_listed(text, results))
            self.case = self.case or results[0]


class Audits:
    def __init__(self, loaded: LoadedProblem) -> None:
        self._loaded, self._problem, self._environment = loaded, loaded.problem, loaded.environment
        self._map = loaded.environment.scheduler.map

    def inputs(self, code: Code) -> Audit:
        audit, validator = Audit(), self._loaded.validator(code)
        cache = ResultCache(self._environment, self._problem.root, "inputs", validator.program.build.fingerprint)
        rejected = _rejected(self._sweep(cache, map(validator.given, self._loaded.cases()), validator.validate))
        audit.fail(f"{code.path.name} rejects {plural(len(rejected), 'input')}", rejected)
        return audit

    def validator_test(self, test: ValidatorTest, codes: list[Code]) -> Audit:
        audit = Audit()
        if test.valid_input is False and not codes:
            raise SetupError("There is no input validator to reject this input.")
        if test.valid_input is not None:
            results = self._map(
                lambda each: each.validate(each.given(test.case)), [*map(self._loaded.validator, codes)]
            )
            if test.valid_input:
                audit.fail("a valid input is rejected", _rejected(results)[:1])
            elif not any(result.verdict is Verdict.WA for result in results):
                audit.errors.append("no input validator rejects this input")
        if test.output:
            [result] = self._map(partial(_check, self._loaded.judge(), test.case), [test.output])
            if result.verdict is not test.verdict:
                audit.fail(f"the checker has to give {test.verdict}, but gave {result.verdict}", [result])
        return audit

    def checker(self) -> Audit:
        audit, problem, judge = Audit(), self._problem, self._loaded.judge()
        if not problem.interactor and problem.passes == 1:
            self._try_outputs(audit, judge)
        if problem.checkers and not problem.interactor:
            self._try_junk(audit, judge)
        return audit

    def _try_outputs(self, audit: Audit, judge: Judge) -> None:
        cases = self._loaded.cases()
        shown = self._map(lambda case: _check(judge, case, case.shown_output), [x for x in cases if x.shown_output])
        audit.fail("the checker rejects what the statement shows", _rejected(shown))
        if not self._problem.checkers:
            return
        answers = self._sweep(
            self._loaded.result_cache("answers"), cases, lambda case: _check(judge, case, case.answer)
        )
        if self._problem.answers_are_outputs:
            audit.fail("the checker rejects the answer", _rejected(answers))
            return
        audit.fail("the checker crashes on the answer", [each for each in answers if each.verdict is Verdict.IE])
        secret = [result for result in answers if result.name.startswith("secret")]
        if 0 < len(_rejected(secret)) < len(secret) and not audit.errors:
            audit.warnings.append(_listed("the checker rejects some answers as outputs", _rejected(secret)))

    def _try_junk(self, audit: Audit, judge: Judge) -> None:
        def check(case: Case) -> CaseResult:
            with self._environment.scratch.file(JUNK[case.args[0]]) as output:
                return _check(judge, case, output)

        firsts = self._loaded.cases()[:CASES_FOR_JUNK]
        cases = [replace(case, name=f"{kind} on {case.name}", args=(kind,)) for case in firsts for kind in JUNK]
        results = self._sweep(self._loaded.result_cache("junk"), cases, check, kept=(Verdict.AC, Verdict.WA))
        audit.fail("the checker crashes on junk", [result for result in results if result.verdict is Verdict.IE])
        if not _rejected(results) and self._problem.passes == 1:
            audit.warnings.append("the checker accepts every kind of junk")

    def _sweep(
        self,
        cache: ResultCache,
        cases: Iterable[Case],
        run: Callable[[Case], CaseResult],
        kept: Container[Verdict] = (Verdict.AC,),
    ) -> list[CaseResult]:
        """Runs each distinct case that is not remembered."""
        known, keyed = cache.recall(), [(cache.key(case), case) for case in cases]
        new = {key: case for key, case in keyed if key not in known}
        known |= zip(new, self._map(run, new.values()), strict=True)
        cache.keep({key: known[key] for key, _ in keyed if known[key].verdict in kept})
        return [renamed(known[key], case) for key, case in keyed]


def _check(judge: Judge, case: Case, output: Path | None) -> CaseResult:
    """A Kattis interactor can judge an output too."""
    assert output
    is_kattis = judge.interactor and judge.interactor.protocol is CheckerProtocol.KATTIS
    checker = judge.interactor if judge.interactor and is_kattis else judge.checker
    with ExitStack() as stack:
        try:
            decision = checker.check(judge.cleaned(case, stack), output)
        except JudgeError as error:
            decision = Decision(Verdict.IE, str(error))
    evidence = Evidence(input=excerpts.start_of(case.input), output=excerpts.start_of(output))
    return CaseResult(name=case.name, verdict=decision.verdict, message=decision.message, evidence=evidence)


def _rejected(results: list[CaseResult]) -> list[CaseResult]:
    return [result for result in results if result.verdict is not Verdict.AC]


def _listed(text: str, results: list[CaseResult]) -> str:
    return f"{text}: {some([result.name for result in results], NAMES_SHOWN)}"
