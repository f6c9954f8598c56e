"""A search's shortcuts: batches, and forked interpreters. A failure that they find is judged again without them."""

from collections.abc import Iterator

from pytest_veris.results.case import Verdict

from .batches import suit_batches, try_batch
from .trials import Trial, Trials

WRONG = (Verdict.WA, Verdict.RE)


class Shortcuts:
    """A shortcut that misleads once is given up. Any thread may use them."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._runner = trials, trials.environment.runner
        self.forks, self.batches = trials.has_python, suit_batches(trials)
        self.unsteady: list[int] = []
        """The seeds that failed in a forked interpreter, and passed in a fresh one."""

    def run(self, seeds: list[int]) -> Iterator[tuple[int, Trial]]:
        """The trials of the first seed, and perhaps of some others."""
        trials, forks, turns = self._trials.at(seeds[0]), self.forks, len(self._trials.calls)
        alike = [seed for seed in seeds if (seed - seeds[0]) % turns == 0]
        with self._runner.forking(forks):
            batch = list(try_batch(trials, alike)) if self.batches else [None]
        for seed, quick in zip(alike, batch, strict=False):
            if trial := quick:
                yield seed, self._settled(trials, seed, trial)
                continue
            with self._runner.forking(forks):
                trial = trials.run(seed)
            if trial.result.verdict is Verdict.AC:
                self.batches = False
            yield seed, self._settled(trials, seed, trial) if forks else trial

    def _settled(self, trials: Trials, seed: int, quick: Trial) -> Trial:
        if quick.result.verdict is Verdict.AC:
            return quick
        fresh = trials.run(seed)
        if fresh.result.verdict is Verdict.AC and quick.input and fresh.input != quick.input:
            fresh = trials.run(quick.input)  # the generator ignores its seed
        if fresh.result.verdict is not Verdict.AC:
            return fresh
        if quick.result.verdict in WRONG and fresh.answer == quick.answer and not trials.forks_verdict:
            return quick  # it fails by chance, and did so in a process of its own
        # A failure that comes by chance would hardly come twice, so from now on the first has to count.
        self.forks = self.batches = False
        self.unsteady += [seed] * (quick.result.verdict in WRONG)
        return fresh
