"""Shrinking with real programs: when a smaller input counts as the same failure."""

import time
from collections.abc import Callable, Sequence
from itertools import compress

from msgspec import Struct

from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.shrink.shrinker import Shrunk, shrink

from .trials import Trial, Trials

# A smaller input that takes this much longer than the original has sent some program astray.
SLACK, LEAST_PATIENCE = 4, 1.0
HANG = 0.2


class Minimiser(Struct, frozen=True):
    trials: Trials
    original: Trial
    samples: Sequence[bytes]
    progress: Callable[[str], None]

    def minimise(self, seconds: float) -> tuple[Shrunk, Trial | None]:
        """Also the result's own trial, alone and under the real limits; None if it passed that time."""
        deadline = time.monotonic() + seconds
        failure = self.original.result
        if failure.verdict is not Verdict.TLE:
            return self._shrink(max(LEAST_PATIENCE, SLACK * failure.elapsed), seconds)
        limit = self.trials.evaluator.judge.time
        if failure.was_stopped and limit > HANG:
            # An endless loop shows just as well under a short limit, and many times sooner.
            shrunk, trial = self._shrink(HANG, seconds / 2)
            if trial and trial.result.was_stopped:
                return shrunk, trial
        return self._shrink(limit, deadline - time.monotonic())

    def _shrink(self, solution_time: float, seconds: float) -> tuple[Shrunk, Trial | None]:
        scheduler = self.trials.environment.scheduler
        hurried = self.trials.hurried(solution_time, max(LEAST_PATIENCE, SLACK * self.original.reference_time))
        smallest = len(self.original.input)

        def trial(texts: Sequence[bytes]) -> list[bool]:
            nonlocal smallest
            self.progress(
                f"{self.original.result.verdict} found; shrinking {len(self.original.input):,} bytes, now {smallest:,}"
            )
            futures = [scheduler.submit(self._still_fails, hurried, text) for text in texts]
            outcomes = [future.result() for future in futures]
            smallest = min([smallest, *map(len, compress(texts, outcomes))])
            return outcomes

        validated = bool(self.trials.validators)
        shrunk = shrink(
            self.original.input, self.samples, trial, validated=validated, seconds=seconds, batch=scheduler.jobs
        )
        if shrunk.text == self.original.input:
            return shrunk, self.original
        with scheduler.alone():
            last, is_invalid = self.trials.run(shrunk.text), self.trials.rejection(shrunk.text)
        return shrunk, last if last.result.verdict is self.original.result.verdict and not is_invalid else None

    def _still_fails(self, trials: Trials, text: bytes) -> bool:
        """Most inputs do not, and forked interpreters tell that sooner. Fresh ones have the last word."""
        forks = trials.has_python and self.original.result.verdict in (Verdict.WA, Verdict.RE)
        with trials.environment.runner.forking(forks):
            if trials.rejection(text) or not self._is_same((trial := trials.run(text)).result):
                return False
        return not forks or self._is_same(trials.again(trial))

    def _is_same(self, result: CaseResult) -> bool:
        original = self.original.result
        if result.verdict is not original.verdict:
            return False
        if result.verdict is Verdict.TLE:
            return result.was_stopped  # A case that is only just too slow would pass on another day.
        # With nothing to vouch for the input, another kind of crash is more likely its fault than the solution's.
        return bool(self.trials.validators) or result.crash == original.crash
