"""Judging a package's submissions: first those that give the time limit, then all under that limit."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.files.cache import digest
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.judge.build import Program
from pytest_veris.judge.evaluator import CLEAR_MARGIN, Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem, Once
from pytest_veris.judge.result_cache import Results
from pytest_veris.judge.run.scheduler import as_done
from pytest_veris.problem.cases import Case
from pytest_veris.problem.expectations import Violation, legacy_warning, violations
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem, Submission
from pytest_veris.problem.scoring import grade
from pytest_veris.problem.timing import Judged, derive, slowest_in_time, stated
from pytest_veris.results.case import Build, CaseResult, Verdict
from pytest_veris.results.package import TimeLimit
from pytest_veris.results.solution import GroupScores

from .stopping import Extent, Stopping
from .suspects import Suspects

T = TypeVar("T")
CEILING = 60.0
"""The time limit while the real one is unknown."""


class Assessment(Struct, frozen=True):
    build: Build
    results: dict[str, CaseResult] = {}
    groups: GroupScores = {}
    violations: list[Violation] = []
    warnings: list[str] = []

    @property
    def is_expected(self) -> bool:
        verdicts = [each.verdict for each in self.results.values()] + [each.verdict for each in self.groups.values()]
        return self.build.ok and Verdict.IE not in verdicts and not self.violations


class _Derivation(Struct, frozen=True):
    limit: TimeLimit
    probed: dict[str, Results] = {}


class Submissions:
    def __init__(
        self, loaded: LoadedProblem, submissions: Iterable[Submission], is_worker: bool, extent: Extent = "quick"
    ) -> None:
        self._loaded, self._problem = loaded, loaded.problem
        self.all = list(submissions)
        self._shared_run = os.environ.get("PYTEST_XDIST_TESTRUNUID") if is_worker else None
        self._evaluators: dict[Submission, Evaluator] = {}
        self._started: set[Submission] = set()
        self._assessments: dict[Submission, Assessment] = {}
        self._derivation = Once(lambda: self._shared("limit", _Derivation, self._derive))
        self._suspects = functools.cache(lambda each: Suspects(loaded, each, self._evaluators[each]))
        self._stopping = functools.cache(lambda each: Stopping(loaded, each, extent, self._suspects(each).cases))
        self._cases = Once(lambda: {case.name: case for case in loaded.cases()})

    def limit(self) -> TimeLimit:
        return self._derivation().limit

    def bounding(self, *sides: str) -> list[Submission]:
        return [each for each in self.all if any(rule.bound in sides for rule in each.expectations)]

    def start(self, submissions: Iterable[Submission]) -> None:
        """Queue these submissions' runs, each as soon as it is built."""
        probed = self._derivation().probed
        for submission, evaluator in self._as_built(each for each in submissions if each not in self._started):
            self._started.add(submission)
            evaluator.known |= probed.get(submission.name, {})
            self._queue(submission)

    def assessment(self, submission: Submission) -> Assessment:
        """Raises SetupError if its compiler is missing."""
        if submission not in self._assessments:
            build = self.program(submission).build
            judged = build.ok and self._shared(submission.name, Assessment, lambda: self._judge(submission))
            self._assessments[submission] = judged or Assessment(build)
        return self._assessments[submission]

    def outcomes(self, submissions: Iterable[Submission]) -> Iterator[tuple[Submission, dict[str, CaseResult]]]:
        """The results of those that can be built."""
        for submission in submissions:
            if not self._loaded.build(submission.source, is_submission=True).exception():
                yield submission, self.assessment(submission).results

    def timed(self, outcomes: Iterable[tuple[Submission, dict[str, CaseResult]]]) -> Judged:
        return [(each, results, self.program(each).language.time_factor) for each, results in outcomes]

    def program(self, submission: Submission) -> Program:
        return self._loaded.build(submission.source, is_submission=True).result()

    def _as_built(self, submissions: Iterable[Submission]) -> Iterator[tuple[Submission, Evaluator]]:
        """One that cannot be built is left out; its own item reports that."""
        builds = {self._loaded.build(each.source, is_submission=True): each for each in submissions}
        for building in as_done(builds):
            if not building.exception() and (program := building.result()).build.ok:
                if builds[building] not in self._evaluators:
                    cache = self._loaded.result_cache(program.build.fingerprint, program.language)
                    self._evaluators[builds[building]] = Evaluator(self._loaded.judge(), building, cache)
                yield builds[building], self._evaluators[builds[building]]

    def _derive(self) -> _Derivation:
        timing = self._problem.timing
        if known := stated(timing):
            return _Derivation(known)
        probes, cases = {}, self._loaded.cases()
        for submission, evaluator in self._as_built(self.bounding("lower")):
            evaluator.judge = replace(evaluator.judge, time=CEILING, margin=1)
            evaluator.forget(lambda result: result.verdict is Verdict.TLE)
            rules = [rule for rule in submission.expectations if rule.bound == "lower"]
            for case in cases:
                if any(rule.covers(case.name) for rule in rules):
                    evaluator.queue(case, ["probe"], lambda result: result.verdict is Verdict.TLE, is_final=True)
            probes[submission] = evaluator
        slowest = slowest_in_time(timing, self.timed((each, probe.results(cases)) for each, probe in probes.items()))
        probed = {submission.name: evaluator.known for submission, evaluator in probes.items()}
        if not slowest:
            return _Derivation(TimeLimit(DEFAULT_TIME_LIMIT, "assumed"), probed)
        return _Derivation(TimeLimit(derive(timing, slowest.time), "derived"), probed)

    def _queue(self, submission: Submission) -> None:
        evaluator, margin = self._evaluators[submission], max(self._problem.timing.above, CLEAR_MARGIN)
        evaluator.judge = replace(evaluator.judge, time=self.limit().seconds, margin=margin)
        evaluator.forget(lambda result: result.cached and not evaluator.is_clear(result))
        self._stopping(submission).queue(evaluator)

    def _judge(self, submission: Submission) -> Assessment:
        self.start([submission])
        evaluator, first = self._evaluators[submission], self._assess(submission)
        if not first.is_expected and evaluator.forget(lambda result: result.cached):
            self._queue(submission)
            first = self._assess(submission)
        verdicts = {name: result.verdict for name, result in first.results.items()}
        overturned = self._suspects(submission).update(first.violations, verdicts)
        if wrong := [name for name, verdict in overturned.items() if verdict is Verdict.WA]:
            first.warnings.append(f"got WA on {wrong[0]} in an earlier run, with the same files; is it random?")
        evaluator.remember(self._loaded.cases() if first.is_expected and not overturned else ())
        # What has to be in time gets no longer than it would in the contest.
        is_held = self.limit().origin == "contest" and submission in self.bounding("lower")
        may_have_longer = first.violations and self._problem.overall_only and not is_held
        if may_have_longer and evaluator.forget(lambda x: x.verdict is Verdict.TLE and x.elapsed < CEILING):
            evaluator.judge = replace(evaluator.judge, time=self.limit().seconds * self._problem.timing.above)
            if (lenient := self._assess(submission)).is_expected:
                lenient.warnings.append(f"gets its folder's verdict only with a limit of {evaluator.judge.time:g} s")
                return lenient
        return first

    def _assess(self, submission: Submission) -> Assessment:
        evaluator, problem, stopping = self._evaluators[submission], self._problem, self._stopping(submission)
        cases = self._loaded.cases()
        ran = evaluator.results(cases)
        if stopping.leaves_gaps and (spared := [case for case in cases if case.name not in ran]):
            stopping.try_briefly(evaluator, spared)
            ran = evaluator.results(cases)
            data = problem.data.mapped(lambda case: case if case.name in ran else None)
            early = self._graded(submission, replace(problem, data=data))
            # A case that breaks a rule settles it too, whereas a verdict that is still lacking may yet come.
            is_settled = not early.violations or any(violation.case for violation in early.violations)
            if is_settled and stopping.is_justified(early.results):
                return early
            for case in spared:
                evaluator.queue(case)
        return self._graded(submission, problem)

    def _graded(self, submission: Submission, problem: Problem) -> Assessment:
        evaluator = self._evaluators[submission]
        owners = {child.name: group.name for group in problem.data.groups() for child in group.children}
        decided: set[str] = set()

        def result_of(case: Case) -> CaseResult:
            result = evaluator.result(self._cases()[case.name], is_decisive=owners[case.name] not in decided)
            if result.verdict is not Verdict.AC:
                decided.add(owners[case.name])
            return result

        groups, results = grade(problem, result_of, self._loaded.run_grader), evaluator.results(self._loaded.cases())
        assessment = Assessment(evaluator.building.result().build, results, groups)
        if assessment.is_expected:  # after an IE, there is nothing to hold against the submission
            assessment.violations.extend(violations(problem, submission, results, groups))
            assessment.warnings.extend(filter(None, [legacy_warning(problem, submission, results, groups)]))
        return assessment

    def _shared(self, name: str, kind: type[T], work: Callable[[], T]) -> T:
        """Under xdist, the first worker to need something does the work, so that all judge by one limit."""
        if not self._shared_run:
            return work()
        from filelock import FileLock

        cache, key = self._loaded.environment.cache, digest(self._shared_run, self._problem.root, name)
        with FileLock(cache.root / f"{key}.lock"):
            if stored := cache.read(key):
                return unpack(stored, kind)
            cache.write(key, pack(value := work()))
            return value
