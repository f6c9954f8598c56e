"""Trying seed after seed on every core, until one fails or time is up."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from itertools import count, islice
from math import inf
from threading import Event, Lock

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.results.case import Verdict

from .shortcuts import Shortcuts
from .trials import Trial, Trials

PROGRESS_EVERY = 0.1
SAMPLES, SAMPLE_BYTES = 40, 8 << 20
INPUTS_COMPARED = 1000
BATCH_SECONDS, LARGEST_BATCH = 0.1, 64
PASSES = (Verdict.AC, Verdict.UNCHECKED)


class SeedSearch:
    def __init__(self, trials: Trials, first_seed: int, skips_invalid: bool) -> None:
        """A package's generator may be meant only for the seeds that its jury kept, hence `skips_invalid`."""
        self.tried = 0
        self.invalid: list[int] = []
        """The seeds that failed, but whose inputs do not count."""
        self.slowest: tuple[float, int | None] = (0.0, None)
        """The time and the seed, among the inputs that passed."""
        self.most_memory = 0
        self._worst: dict[str, tuple[int, Trial]] = {}
        self._skips_invalid = skips_invalid
        self.samples: list[bytes] = []
        """The first inputs, to learn the format from."""
        self._trials = trials
        self._scheduler, self._runner = trials.environment.scheduler, trials.environment.runner
        self.shortcuts = Shortcuts(trials)
        self._seeds: Iterator[int] = count(first_seed)
        self._put_off: list[int] = []
        """Seeds beyond a failure, which may yet be overturned."""
        self._failures: dict[int, Trial] = {}
        self._hashes: list[int] = []
        self._lock, self._stop = Lock(), Event()

    @property
    def variety(self) -> tuple[int, int]:
        """How many of how many of the first inputs were different."""
        return len(set(self._hashes)), len(self._hashes)

    def first_failure(self, seconds: float, progress: Callable[[str], None]) -> tuple[int, Trial] | None:
        """The lowest seed that fails, so that the number of cores makes no difference."""
        started = time.monotonic()
        while True:
            self._stop.clear()
            workers = [self._scheduler.submit(self._work, started + seconds) for _ in range(self._scheduler.jobs)]
            try:
                while wait(workers, PROGRESS_EVERY).not_done:
                    spent = time.monotonic() - started
                    progress(f"{self.tried:,} inputs, {self.tried / spent:,.0f} a second, {spent:.0f} of {seconds:g} s")
            finally:
                self._stop.set()
            for worker in workers:
                worker.result()
            if self._trials.has_python and not self._failures:
                self._scheduler.submit(self._measure_afresh).result()
            while self._failures:
                seed = min(self._failures)
                if (
                    trial := self._trials.at(seed).confirmed(self._failures.pop(seed))
                ).result.verdict is not Verdict.AC:
                    return seed, trial
            if time.monotonic() >= started + seconds and not self._put_off:
                return None

    def gather_samples(self, seconds: float, trials: Trials) -> None:
        """A failure may come before the generator has shown what its inputs have in common."""
        deadline = time.monotonic() + seconds

        def gather() -> None:
            with suppress(JudgeError, OSError), self._runner.forking(self.shortcuts.forks):
                while self._wants_samples and time.monotonic() < deadline:
                    self._study(trials.generate(next(self._seeds)))

        wait([self._scheduler.submit(gather) for _ in range(self._scheduler.jobs)])

    @property
    def _wants_samples(self) -> bool:
        return len(self.samples) < SAMPLES and sum(map(len, self.samples)) < SAMPLE_BYTES

    def _work(self, deadline: float) -> None:
        size = 1
        while not self._stop.is_set():
            started = time.monotonic()
            with self._lock:
                seeds, self._put_off = self._put_off or list(islice(self._seeds, size)), []
            while seeds and seeds[0] < min(self._failures.copy(), default=inf):
                for seed, trial in self.shortcuts.run(seeds[:]):
                    seeds.remove(seed)
                    if self._note(seed, trial):
                        break
            with self._lock:
                self._put_off = sorted(self._put_off + seeds)
            is_quick = self.shortcuts.batches and time.monotonic() - started < BATCH_SECONDS
            size = min(2 * size, LARGEST_BATCH) if is_quick else max(1, size // 2)
            if self._failures or time.monotonic() >= deadline:
                self._stop.set()

    def _note(self, seed: int, trial: Trial) -> bool:
        """Whether it is a failure that counts."""
        has_failed = trial.result.verdict is not Verdict.AC
        is_invalid = has_failed and not self._note_failure(seed, trial)
        if trial.result.verdict is not Verdict.IE and not is_invalid:
            self._study(trial.input)
        with self._lock:
            self.tried += 1
            if not has_failed:
                self._note_pass(seed, trial)
        return has_failed and not is_invalid

    def _note_pass(self, seed: int, trial: Trial) -> None:
        if trial.result.time >= self.slowest[0]:
            self.slowest, self._worst["time"] = (trial.result.time, seed), (seed, trial)
        if trial.result.memory > self.most_memory:
            self.most_memory, self._worst["memory"] = trial.result.memory, (seed, trial)

    def _note_failure(self, seed: int, trial: Trial) -> bool:
        """Whether it counts."""
        if self._skips_invalid and trial.input and self._trials.at(seed).rejection(trial.input):
            self.invalid.append(seed)
            return False
        self._failures[seed] = trial
        return True

    def _measure_afresh(self) -> None:
        """A forked run's time and memory are estimates, on the high side. The worst are worth having exactly."""
        worst, self.slowest, self.most_memory = dict(self._worst.values()), (0.0, None), 0
        for seed, forked in worst.items():
            trial = replace(forked, result=self._trials.at(seed).again(forked))
            (self._note_pass if trial.result.verdict in PASSES else self._note_failure)(seed, trial)

    def _study(self, text: bytes) -> None:
        if len(self._hashes) < INPUTS_COMPARED:
            self._hashes.append(hash(text))
            if self._wants_samples:
                self.samples.append(text)
