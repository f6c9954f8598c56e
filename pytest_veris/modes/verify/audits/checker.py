"""The checker: does it accept the answers, however they are spaced, and reject junk and damaged copies of them?"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge import excerpts
from pytest_veris.judge.check import CheckerProtocol
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Decision, Evidence, Verdict
from pytest_veris.text import plural

from . import damage
from .sweep import Audit, Sweep, having, listed, rejected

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


class CheckerAudit:
    def __init__(self, loaded: LoadedProblem) -> None:
        self._loaded, self._problem, self._judge = loaded, loaded.problem, loaded.judge()
        self._cases = [replace(case, submitted=loaded.main_files) for case in loaded.cases()]
        problem, cases = self._problem, self._cases
        self._shown, self._answers, self._junk = self._sweep("shown"), self._sweep("answers"), self._sweep("junk")
        is_plain = not problem.interactor and problem.passes == 1
        for case in cases if is_plain else ():
            if case.shown_output:
                content = loaded.environment.content(case.shown_output)
                self._shown.queue(case, lambda case: check(self._judge, case, case.shown_output), content)
            if problem.checkers:
                self._answers.queue(case, lambda case: check(self._judge, case, case.answer))
        for case in cases[:CASES_FOR_JUNK] if problem.checkers and not problem.interactor else ():
            for kind, output in JUNK.items():
                self._junk.queue(replace(case, name=f"{kind} on {case.name}"), partial(self._check_text, output), kind)

    def __call__(self) -> Audit:
        audit, answers, junk = Audit(), self._answers.results(), self._junk.results()
        audit.fail("the checker rejects what the statement shows", rejected(self._shown.results()))
        if self._problem.answers_are_outputs:
            audit.fail("the checker rejects the answer", rejected(answers))
        else:
            audit.fail("the checker crashes on the answer", having(Verdict.IE, answers))
        audit.fail("the checker crashes on junk", having(Verdict.IE, junk))
        if audit.errors or not answers:
            return audit
        judged = list(zip(self._cases, answers, strict=True))
        secret = [result for case, result in judged if not case.is_sample]
        if 0 < len(rejected(secret)) < len(secret):
            audit.warnings.append(listed("the checker rejects some answers as outputs", rejected(secret)))
        if not rejected(junk) and all(each.score is None for each in junk):
            audit.warnings.append("the checker accepts every kind of junk")
        self._try_nothing(audit, junk)
        if not audit.errors:
            self._try_copies(audit, [(case, result) for case, result in judged if result.verdict is Verdict.AC])
        return audit

    def _try_nothing(self, audit: Audit, junk: list[CaseResult]) -> None:
        """An empty output may be right for some cases, but not for all."""
        if rejected(junk[:: len(JUNK)]):  # it is the first kind
            return
        sweep = self._sweep("nothing")
        for case in self._cases:
            sweep.queue(case, partial(self._check_text, b""))
        results = sweep.results()
        if not rejected(results) and all(each.score is None for each in results):
            audit.fail("a program that prints nothing would pass: the checker accepts an empty output on", results)

    def _try_copies(self, audit: Audit, accepted: list[tuple[Case, CaseResult]]) -> None:
        scores = {case.name: result.score for case, result in accepted}
        probes = damage.probes((case for case, _ in accepted), lambda x: x.answer.stat().st_size if x.answer else 0)
        changes = (damage.EMPTIED, *damage.LOST, *damage.RESPACED)
        sweep, tried = self._sweep("copies"), []
        for case in probes:
            with ExitStack() as stack:
                answer = self._judge.cleaned(case, stack).answer
                original = answer.read_bytes() if answer else b""
            for change in changes:
                is_meant = change in damage.RESPACED and "space_change_sensitive" in case.checker_args
                if not is_meant and (copy := change.apply(original)) is not None:
                    named = replace(case, name=f"the answer to {case.name} with {change.name}")
                    sweep.queue(named, partial(self._check_text, copy), change.name)
                    tried.append((change, scores[case.name], f"{named.name}: {damage.shown(original, copy)}"))
        results = sweep.results()
        audit.fail("the checker crashes on", having(Verdict.IE, results))
        lax, harsh = {}, {}
        for (change, score, line), result in reversed([*zip(tried, results, strict=True)]):
            if change in damage.RESPACED and result.verdict is Verdict.WA:
                harsh[change.name] = line
            elif change not in damage.RESPACED and (result.verdict, result.score) == (Verdict.AC, score):
                lax[change.name] = line
        for verb, noun, lines in (("accepts", "damaged output", lax), ("rejects", "harmless change", harsh)):
            if lines:
                in_order = (lines[change.name] for change in changes if change.name in lines)
                audit.warnings.append("\n".join([f"the checker {verb} {plural(len(lines), noun)}", *in_order]))

    def _sweep(self, work: str) -> Sweep:
        environment = self._loaded.environment
        submitted = [(name, environment.content(path)) for name, path in self._loaded.main_files.items()]
        return Sweep(environment, self._loaded.result_cache(work, submitted))

    def _check_text(self, output: bytes, case: Case) -> CaseResult:
        with self._loaded.environment.scratch.file(output) as path:
            return check(self._judge, case, path)


def check(judge: Judge, case: Case, output: Path | None) -> CaseResult:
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
    score = decision.score_multiplier if decision.score is None else decision.score
    return CaseResult(
        name=case.name, verdict=decision.verdict, message=decision.message, score=score, evidence=evidence
    )
