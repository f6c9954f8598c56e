"""The one evaluator of a program on cases: it queues them, remembers their results, and confirms a TLE."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.problem.scoring import vetted
from pytest_veris.results.case import CaseResult, Verdict

from .build import Program
from .check import NoChecker
from .judging import STOP_MARGIN, Judge
from .result_cache import ResultCache, Results, renamed

CLEAR_MARGIN = 1.5
"""A time is clear of a limit if it is off by this factor, or by the format's own margin if that is more."""
NEAR = 0.9

Ends = Callable[[CaseResult], bool]


class Evaluator:
    """`run` and `confirmed` may be called from any thread. The rest wait for tasks, so they are for one that is none.

    With a cache, identical cases run once. `judge` may be replaced; cases that are queued keep theirs.
    """

    def __init__(self, judge: Judge, building: Future[Program], cache: ResultCache | None = None) -> None:
        self.judge, self.building, self._cache = judge, building, cache
        self.known: Results = cache.recall() if cache else {}
        self._scheduler = judge.environment.scheduler
        self._running: dict[str, Future[CaseResult | None]] = {}
        self._confirmed: set[str] = set()
        self._given_up: set[str] = set()

    def key(self, case: Case) -> str:
        return self._cache.key(case) if self._cache else case.name

    def run(self, judge: Judge, case: Case, save_output: Path | None = None) -> CaseResult:
        """Judge the case once, now."""
        program = self.building.result()
        if not program.build.ok:
            return CaseResult(name=case.name, verdict=Verdict.CE)
        if case.answer or not judge.checker.needs_answer or judge.interactor:
            return judge.judge(program, case, save_output)
        result = replace(judge, checker=NoChecker()).judge(program, case, save_output)
        is_clean = result.verdict is Verdict.AC
        return replace(result, verdict=Verdict.UNCHECKED, message=f"{case.name} has no answer") if is_clean else result

    def confirmed(
        self, first: CaseResult, case: Case, is_decisive: bool, save_output: Path | None = None
    ) -> CaseResult:
        """Judge a TLE again, alone, if other work could have caused it, and it was close or is decisive."""
        is_suspect = first.verdict is Verdict.TLE and self._scheduler.is_crowded and not first.cached
        if not is_suspect or (first.was_stopped and not is_decisive):
            return first
        # Of a run that was stopped, it is enough to see again that it is too slow.
        judge = replace(self.judge, margin=STOP_MARGIN) if first.was_stopped else self.judge
        with self._scheduler.alone():
            second = self.run(judge, case, save_output)
        self._confirmed.add(self.key(case))
        return first if first.was_stopped and second.was_stopped else second

    def queue(self, case: Case, scopes: Collection[str] = (), ends: Ends | None = None, is_final: bool = False) -> None:
        """Start the case ahead of need. If its result `ends` its `scopes`, their later cases are given up.

        With `is_final`, a TLE stands unconfirmed.
        """
        key = self.key(case)
        if key in self.known:
            self._given_up.update(scopes if ends and ends(self.known[key]) else ())
        elif key not in self._running:
            self._running[key] = self._scheduler.submit(self._run_unless_given_up, self.judge, case, scopes, ends)
            self._confirmed.update([key] if is_final else [])

    def result(self, case: Case, is_decisive: bool) -> CaseResult:
        """Wait for the case, or run it now if it was not queued or was given up."""
        key = self.key(case)
        self._collect(key)
        if key not in self.known:
            self.known[key] = self._scheduler.submit(self.run, self.judge, case).result()
        if key not in self._confirmed:
            self.known[key] = self.confirmed(self.known[key], case, is_decisive)
        return self._known_result(case)

    def results(self, cases: Iterable[Case]) -> dict[str, CaseResult]:
        """Wait for all that is queued, and give the results that there are, by the name of the case."""
        for key in list(self._running):
            self._collect(key)
        return {case.name: self._known_result(case) for case in cases if self.key(case) in self.known}

    def forget(self, is_void: Callable[[CaseResult], bool]) -> bool:
        """Whether any result was."""
        void = [key for key, result in self.known.items() if is_void(result)]
        for key in void:
            del self.known[key]
            self._confirmed.discard(key)
        if void:
            self._given_up.clear()
        return bool(void)

    def remember(self, cases: Iterable[Case]) -> None:
        """Keep the clear results of these cases for later runs, and no others."""
        assert self._cache
        keys = set(map(self.key, cases))
        self._cache.keep({key: result for key, result in self.known.items() if key in keys and self.is_clear(result)})

    def is_clear(self, result: CaseResult) -> bool:
        """Whether another run would surely give the same verdict and keep the same margins."""
        problem, limit = self.judge.problem, self.judge.time * self.building.result().language.time_factor
        if result.verdict is Verdict.TLE:
            return result.was_stopped and result.time >= limit * self.judge.margin
        is_roomy = result.memory < NEAR * problem.memory_limit
        is_quick = result.elapsed * max(problem.timing.below, CLEAR_MARGIN) < NEAR * limit
        return result.verdict not in (Verdict.IE, Verdict.MLE) and is_roomy and is_quick

    def _collect(self, key: str) -> None:
        if key in self._running and (result := self._running.pop(key).result()):
            self.known[key] = result

    def _known_result(self, case: Case) -> CaseResult:
        result = self.known[self.key(case)]
        return vetted(case, renamed(result, case) if self._cache else result)

    def _run_unless_given_up(
        self, judge: Judge, case: Case, scopes: Collection[str], ends: Ends | None
    ) -> CaseResult | None:
        if not self._given_up.isdisjoint(scopes):
            return None
        result = self.run(judge, case)
        self._given_up.update(scopes if ends and ends(result) else ())
        return result
