"""When a submission has shown enough, so that its other cases need not run."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from typing import Literal

from msgspec.structs import replace

from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.cases import Case, Group, Words
from pytest_veris.problem.model import ANY, Expectation, Submission
from pytest_veris.results.case import CaseResult, Verdict

from .audits.sweep import Sweep

Extent = Literal["quick", "exact", "all"]
"""An exact run spares only cases that cannot change the outcome. A quick one also stops at a TLE that is expected."""
BRIEF_SHARE, SHORTEST_BRIEF = 0.1, 0.25
"""A brief run gets this share of the time limit, or the seconds in which any interpreter starts."""
MOST_CUT_SHORT = 3
"""After so many brief runs that needed more, the rest get none."""


class Stopping:
    """One submission's cases lie in scopes, and a result that `ends` its scopes spares the cases after it."""

    def __init__(self, loaded: LoadedProblem, submission: Submission, extent: Extent, suspects: Container[str]) -> None:
        self._loaded, self._problem, self._submission = loaded, loaded.problem, submission
        self._cases = {case.name: case for case in loaded.cases()}
        needs_groups = self._problem.scoring or any(rule.groups or rule.score for rule in submission.expectations)
        self.leaves_gaps = not (extent != "quick" or needs_groups or self._problem.overall_only)
        """Cases are spared that the format would ask for, so the verdict is of those that were run."""
        self._scopes = {} if extent == "all" else dict(_breaking_groups(self._problem.data))
        if self.leaves_gaps:  # Cases under the same rules stand in for each other.
            self._scopes = {
                name: (str([rule.covers(name) for rule in submission.expectations]),) for name in self._cases
            }
        self._scopes = {name: scopes for name, scopes in self._scopes.items() if name not in suspects}

    def queue(self, evaluator: Evaluator) -> None:
        for name, case in self._cases.items():
            evaluator.queue(case, self._scopes.get(name, ()), partial(self._ends, case))

    def is_justified(self, results: Mapping[str, CaseResult]) -> bool:
        """Whether each case that is missing was spared by a result that still stands."""
        ended = {self._scopes.get(name) for name, result in results.items() if self._ends(self._cases[name], result)}
        return all(name in results or scopes in ended for name, scopes in self._scopes.items())

    def try_briefly(self, evaluator: Evaluator, spared: list[Case]) -> None:
        """A slow submission may be wrong too, and that usually shows on small cases, which cost little."""
        limit, program = evaluator.judge.time, evaluator.building.result()
        judge = replace(evaluator.judge, time=min(limit, max(limit * BRIEF_SHARE, SHORTEST_BRIEF)), margin=1)
        cut_short: list[Case] = []

        def run(case: Case) -> CaseResult:
            if len(cut_short) >= MOST_CUT_SHORT:
                return CaseResult(name=case.name, verdict=Verdict.TLE)
            result = evaluator.run(judge, case)
            cut_short.extend([case] * (result.verdict is Verdict.TLE))
            return result

        cases = [case for case in spared if any(rule.permitted != ANY for rule in self._rules(case))]
        cases.sort(key=lambda case: case.input.stat().st_size)
        cache = self._loaded.result_cache("brief", program.build.fingerprint, program.language, judge.time)
        sweep = Sweep(self._loaded.environment, cache, kept=[Verdict.TLE])
        for case in cases:
            sweep.queue(case, run)
        for case, result in zip(cases, sweep.results(), strict=True):
            if result.verdict is not Verdict.TLE:
                evaluator.known[evaluator.key(case)] = result

    def _ends(self, case: Case, result: CaseResult) -> bool:
        # It has to be known whether a secret case catches it too.
        if case.is_sample or result.verdict in (Verdict.AC, Verdict.IE):
            return False
        if result.verdict is Verdict.TLE:
            return result.was_stopped  # or a later case may be the one that keeps the limit's margin
        if not self.leaves_gaps:
            return self._problem.overall_only and self._submission.kind != "accepted"
        return all(rule.permitted == ANY and result.verdict in rule.required for rule in self._rules(case))

    def _rules(self, case: Case) -> list[Expectation]:
        return [rule for rule in self._submission.expectations if rule.covers(case.name)]


def _breaking_groups(group: Group, outer: Words = ()) -> Iterator[tuple[str, Words]]:
    """The name of each case, with the groups that its rejection would end."""
    scopes = (*outer, group.name) if group.stop_at_reject else ()
    for child in group.children:
        yield from _breaking_groups(child, scopes) if isinstance(child, Group) else [(child.name, scopes)]
