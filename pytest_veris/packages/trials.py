"""Judging a package's submissions: first those that give the time limit, then all under that limit."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import as_completed
from typing import TypeVar

from msgspec import Struct

from ..judge.cache import digest
from ..judge.plain import pack, unpack
from ..judge.results import Build, CaseResult, Verdict
from ..suites.problems import DEFAULT_PROBLEM
from .bench import Bench, Once
from .expectations import Breach, breaches, legacy_slip
from .memory import Results
from .model import Submission
from .scoring import Grades
from .timing import derive, slowest_in_time
from .trial import Trial

T = TypeVar("T")
CEILING = 60.0
"""The time limit while the real one is unknown."""


class Outcome(Struct, frozen=True):
    build: Build
    results: dict[str, CaseResult] = {}
    grades: Grades = {}
    breaches: list[Breach] = []
    slips: list[str] = []

    @property
    def is_expected(self) -> bool:
        verdicts = [each.verdict for each in self.results.values()] + [each.verdict for each in self.grades.values()]
        return self.build.ok and Verdict.IE not in verdicts and not self.breaches


class Limit(Struct, frozen=True):
    seconds: float
    origin: str
    """`given`, `derived`, `overridden`, or `assumed` when no submission gave one."""
    probed: dict[str, Results] = {}


class Trials:
    def __init__(self, bench: Bench, submissions: Iterable[Submission], is_worker: bool) -> None:
        self._bench, self._package = bench, bench.package
        self.submissions = list(submissions)
        self._shared_run = os.environ.get("PYTEST_XDIST_TESTRUNUID") if is_worker else None
        self._keys = Once(lambda: {name: bench.key(case) for name, case in bench.cases().items()})
        self._trials: dict[Submission, Trial] = {}
        self._started: set[Submission] = set()
        self._outcomes: dict[Submission, Outcome] = {}
        self.limit = Once(lambda: self._shared("limit", Limit, self._limit))

    def bounding(self, *sides: str) -> list[Submission]:
        return [each for each in self.submissions if any(rule.bound in sides for rule in each.rules)]

    def start(self, submissions: Iterable[Submission]) -> None:
        """Queue these submissions' runs, each as soon as it is built."""
        limit = self.limit()
        for submission, trial in self._as_built(each for each in submissions if each not in self._started):
            self._started.add(submission)
            trial.known |= limit.probed.get(submission.name, {})
            trial.start(limit.seconds)

    def outcome(self, submission: Submission) -> Outcome:
        """Raises SetupError if its compiler is missing."""
        if submission not in self._outcomes:
            build = self._bench.build(submission.source, is_submission=True).result().build
            self._outcomes[submission] = (
                self._shared(submission.name, Outcome, lambda: self._judge(submission)) if build.ok else Outcome(build)
            )
        return self._outcomes[submission]

    def outcomes(self, submissions: Iterable[Submission]) -> Iterator[tuple[Submission, dict[str, CaseResult]]]:
        """The results of those that can be built."""
        for submission in submissions:
            if not self._bench.build(submission.source, is_submission=True).exception():
                yield submission, self.outcome(submission).results

    def _as_built(self, submissions: Iterable[Submission]) -> Iterator[tuple[Submission, Trial]]:
        """One that cannot be built is left out; its own item reports that."""
        builds = {self._bench.build(each.source, is_submission=True): each for each in submissions}
        for build in as_completed(builds):
            if not build.exception() and build.result().build.ok:
                if builds[build] not in self._trials:
                    self._trials[builds[build]] = Trial(self._bench, build.result(), self._keys())
                yield builds[build], self._trials[builds[build]]

    def _limit(self) -> Limit:
        if overridden := self._bench.settings.time_limit:
            return Limit(overridden, "overridden")
        if given := self._package.timing.given:
            return Limit(given, "given")
        probes = {}
        for submission, trial in self._as_built(self.bounding("lower")):
            rules = [rule for rule in submission.rules if rule.bound == "lower"]
            trial.probe([test for test in self._bench.tests if any(rule.covers(test.name) for rule in rules)], CEILING)
            probes[submission] = trial
        slowest = slowest_in_time((submission, trial.results()) for submission, trial in probes.items())
        probed = {submission.name: trial.known for submission, trial in probes.items()}
        if not slowest:
            return Limit(DEFAULT_PROBLEM.limits.time, "assumed", probed)
        return Limit(derive(self._package.timing, slowest.time), "derived", probed)

    def _judge(self, submission: Submission) -> Outcome:
        self.start([submission])
        trial, limit = self._trials[submission], self.limit().seconds
        outcome = self._assess(submission, limit)
        if not outcome.is_expected and (remembered := [key for key, result in trial.known.items() if result.cached]):
            trial.forget(remembered)
            trial.start(limit)
            outcome = self._assess(submission, limit)
        trial.remember(limit, outcome.is_expected)
        too_slow = [
            key for key, result in trial.known.items() if result.verdict is Verdict.TLE and result.elapsed < CEILING
        ]
        if outcome.breaches and too_slow and self._package.overall_only:
            trial.forget(too_slow)
            extended = limit * self._package.timing.above
            if (lenient := self._assess(submission, extended)).is_expected:
                lenient.slips.append(f"does what its folder demands only with a limit of {extended:g} s")
                return lenient
        return outcome

    def _assess(self, submission: Submission, limit: float) -> Outcome:
        trial = self._trials[submission]
        grades, results = trial.grades(limit), trial.results()
        outcome = Outcome(trial.program.build, results, grades)
        if outcome.is_expected:  # after an IE, there is nothing to hold against the submission
            outcome.breaches.extend(breaches(self._package, submission, results, grades))
            outcome.slips.extend(filter(None, [legacy_slip(self._package, submission, results, grades)]))
        return outcome

    def _shared(self, name: str, kind: type[T], work: Callable[[], T]) -> T:
        """Under xdist, the first worker to need something does the work, so that all judge by one limit."""
        if not self._shared_run:
            return work()
        from filelock import FileLock

        cache, key = self._bench.workshop.cache, digest(self._shared_run, self._package.root, name)
        with FileLock(cache.root / f"{key}.lock"):
            if stored := cache.read(key):
                return unpack(stored, kind)
            cache.write(key, pack(value := work()))
            return value
