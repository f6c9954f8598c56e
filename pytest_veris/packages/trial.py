"""One submission's runs over a package's cases."""

import functools
from collections.abc import Iterable
from concurrent.futures import Future

from msgspec.structs import replace

from ..judge.build import Program
from ..judge.cases import Case
from ..judge.judging import Judge
from ..judge.problem import STOP_MARGIN
from ..judge.results import CaseResult, Verdict
from .bench import Bench
from .memory import Memory, Results, renamed
from .model import Group, Test
from .scoring import Grades, grade, vetted

CLEAR_MARGIN = 1.5
"""A time is clear of a limit if it is off by this factor, or by the format's own margin if that is more."""
NEAR = 0.9


class Trial:
    """Cases are queued ahead and collected on the main thread. Identical cases run once."""

    def __init__(self, bench: Bench, program: Program, keys: dict[str, str]) -> None:
        self.program = program
        self._bench, self._keys, self._cases, self._problem = bench, keys, bench.cases(), bench.problem()
        self._margin = max(bench.package.timing.above, CLEAR_MARGIN)
        settings = replace(self._problem, limits=replace(self._problem.limits, time=0), checker=None, interactor=None)
        self._memory = Memory(bench, program.build.fingerprint, program.language, bench.judged_by(), settings)
        self.known: Results = self._memory.recall()
        self._running: dict[str, Future[CaseResult | None]] = {}
        self._confirmed: set[str] = set()
        self._given_up: set[str] = set()

    def probe(self, tests: list[Test], ceiling: float) -> None:
        """Queue runs whose times will give the limit. One that reaches the ceiling ends them all."""
        keys = {self._keys[test.name] for test in tests}
        self.forget(key for key, result in self.known.items() if key in keys and result.verdict is Verdict.TLE)
        self._queue([(test, ("probe",)) for test in tests], self._judge(ceiling, 1))
        self._confirmed.update(self._running)

    def start(self, limit: float) -> None:
        """Queue every case that has no result yet."""
        self.known = {key: x for key, x in self.known.items() if not x.cached or self._is_clear(x, limit)}
        self._queue(_with_scopes(self._bench.package.data), self._judge(limit, self._margin))

    def results(self) -> dict[str, CaseResult]:
        """Waits for what is queued. By the name of the case, in case order."""
        for key in list(self._running):
            if result := self._running.pop(key).result():
                self.known[key] = result
        return {test.name: self._result(test) for test in self._bench.tests if self._keys[test.name] in self.known}

    def grades(self, limit: float) -> Grades:
        self.results()
        groups = {child.name: group.name for group in self._bench.package.data.groups() for child in group.children}
        decided: set[str] = set()

        def result_of(test: Test) -> CaseResult:
            self._settle(self._cases[test.name], limit, is_decisive=groups[test.name] not in decided)
            if (result := self._result(test)).verdict is not Verdict.AC:
                decided.add(groups[test.name])
            return result

        return grade(self._bench.package, result_of, self._bench.run_grader)

    def forget(self, keys: Iterable[str]) -> None:
        for key in list(keys):
            del self.known[key]
            self._confirmed.discard(key)

    def remember(self, limit: float, is_expected: bool) -> None:
        current = set(self._keys.values()) if is_expected else set()
        self._memory.keep({key: x for key, x in self.known.items() if key in current and self._is_clear(x, limit)})

    def _result(self, test: Test) -> CaseResult:
        return vetted(test, renamed(self.known[self._keys[test.name]], self._cases[test.name]))

    def _judge(self, limit: float, margin: float) -> Judge:
        limits = replace(self._problem.limits, time=limit, margin=margin)
        return Judge(self._bench.workshop, replace(self._problem, limits=limits))

    def _queue(self, tests: Iterable[tuple[Test, tuple[str, ...]]], judge: Judge) -> None:
        for test, scopes in tests:
            key = self._keys[test.name]
            if key in self.known and self.known[key].verdict is Verdict.TLE:
                self._given_up.update(scopes)
            elif key not in self.known and key not in self._running and self._given_up.isdisjoint(scopes):
                self._running[key] = self._bench.workshop.scheduler.submit(self._run, judge, test, scopes)

    def _run(self, judge: Judge, test: Test, scopes: tuple[str, ...]) -> CaseResult | None:
        """Cases after a rejection still run, to show what they catch, but not after a TLE, which is slow."""
        if not self._given_up.isdisjoint(scopes):
            return None
        result = judge.judge(self.program, self._cases[test.name])
        if result.verdict is Verdict.TLE:
            self._given_up.update(scopes)
        return result

    def _settle(self, case: Case, limit: float, is_decisive: bool) -> None:
        """Run the case if it was given up too early, and confirm a TLE."""
        key, judge = self._keys[case.name], self._judge(limit, self._margin)
        if key not in self.known:
            self.known[key] = self._bench.workshop.scheduler.submit(judge.judge, self.program, case).result()
        first = self.known[key]
        if first.verdict is not Verdict.TLE or first.cached or key in self._confirmed:
            return
        # Of a run that was stopped, it is enough to see again that it is too slow.
        again = self._judge(limit, STOP_MARGIN) if first.was_stopped else judge
        second = judge.confirm(first, is_decisive, functools.partial(again.judge, self.program, case))
        if second is not first:
            self._confirmed.add(key)
            self.known[key] = first if first.was_stopped and second.was_stopped else second

    def _is_clear(self, result: CaseResult, limit: float) -> bool:
        """Whether another run would surely give the same verdict and keep the same margins."""
        limit *= self.program.language.time_factor
        if result.verdict is Verdict.TLE:
            return result.was_stopped and result.time >= limit * self._margin
        is_roomy = result.memory < NEAR * self._problem.limits.memory
        is_quick = result.elapsed * max(self._bench.package.timing.below, CLEAR_MARGIN) < NEAR * limit
        return result.verdict not in (Verdict.IE, Verdict.MLE) and is_roomy and is_quick


def _with_scopes(group: Group, outer: tuple[str, ...] = ()) -> Iterable[tuple[Test, tuple[str, ...]]]:
    """Each case with the groups that its rejection would end."""
    scopes = (*outer, group.name) if group.stop_at_reject else ()
    for child in group.children:
        yield from _with_scopes(child, scopes) if isinstance(child, Group) else [(child, scopes)]
