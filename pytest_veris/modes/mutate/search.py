"""Sharing the budget among the kinds of work, on every core."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import Struct

from pytest_veris.errors import JudgeError
from pytest_veris.mutation.schemata import GRAMMARS
from pytest_veris.results.holes import MutantCounts
from pytest_veris.text import plural

from .inputs import Inputs
from .jury import Jury, OutOfTimeError, Probe
from .originals import MOST_IN_SCHEMA, Mutant, NotAcceptedError, Original
from .probing import Probing
from .proof import Proofs
from .sweeping import Sweeper

T = TypeVar("T")
FIRST_RUNS, FIRST_SECONDS = 12, 0.3
"""A mutant that passes about so many cases is worth a search. It meets the rest before it is reported."""
FINISHING = 0.5
MOST_SETBACKS, UNDECIDED_COST = 10, 3
FEWEST_ROUNDS = 100
LAST_PART = 0.12
"""Of the budget. It goes to the leads that are waiting."""
HEAD_START = 4
"""Seconds. A build that yields one mutant waits for those that yield hundreds."""
PAUSE, STEP = 0.1, 3


class Duty(Struct, eq=False):
    """A kind of work. `step` does a little of it, and says whether there was any."""

    step: Callable[[], bool]
    share: float
    concludes: bool = False
    spent: float = 0
    at_work: int = 0

    @property
    def turn(self) -> float:
        """The lowest is next."""
        return (self.spent + STEP * self.at_work) / self.share


class HoleSearch:
    def __init__(self, jury: Jury, originals: list[Original], inputs: Inputs, shrinking: float) -> None:
        """`originals` come with the quickest first."""
        self._jury, self.originals = jury, originals
        self.probing = Probing(jury, inputs, originals)
        self.proofs = Proofs(jury, inputs, originals, shrinking)
        self.proofs.doubt = self.probing.doubt
        self._lock = threading.Lock()
        scripts = (each for each in originals if not each.failure and GRAMMARS.get(each.file.suffix) == "python")
        self._may_fork = all(each.survives_forking() for each in scripts)
        self._threads: set[int] = set()
        self._unbuilt = deque(
            switchable[start : start + MOST_IN_SCHEMA]
            for each in sorted(originals, key=lambda each: -each.promise)
            if (switchable := [mutant for mutant in each.mutants if mutant.change.form != "fixed"])
            for start in range(0, len(switchable), MOST_IN_SCHEMA)
        )
        self._sweepers: list[Sweeper] = []
        self._sweeper_of: dict[Mutant, Sweeper] = {}
        self._ready: deque[Mutant] = deque()
        self._apart = deque(x for each in originals for x in each.mutants if x.change.form == "fixed")
        self._followers: list[tuple[Mutant, Probe]] = []
        """They seem to fail on an input that is kept already."""
        probe = self.probing.step
        self._duties = [
            Duty(self._screen, 40),
            Duty(partial(self._prove, self.probing.leads), 40, concludes=True),
            Duty(self._examine, 10, concludes=True),
            Duty(partial(probe, "varied"), 40),
            Duty(self._screen_apart, 12, spent=HEAD_START),
            Duty(self._finish, 4),
            Duty(self._sweep, 35),
            Duty(self._screen_ready, 6),
            Duty(partial(self._prove, self._followers), 5, concludes=True),
            Duty(partial(probe, "enlarged"), 4),
            *[Duty(partial(probe, "generated"), 8)] * inputs.has_generators,
        ]

    def run(self, seconds: float, progress: Callable[[str], None]) -> None:
        jury, scheduler = self._jury, self._jury.environment.scheduler
        jury.deadline = min(jury.deadline, time.monotonic() + seconds)
        workers = [scheduler.submit(self._work, jury.deadline - LAST_PART * seconds) for _ in range(scheduler.jobs)]
        try:
            while len(wait(workers, PAUSE).not_done) == len(workers) and time.monotonic() < jury.deadline:
                counts = self.counts()
                tried = f"{counts.caught:,} of {plural(counts.made, 'mutant')} caught"
                progress(f"{tried}, {plural(self.probing.tried, 'input')} tried, {plural(counts.proved, 'hole')}")
        finally:
            jury.deadline = 0
        # Limits count CPU time, so on a busy machine a build could go on for long.
        while wait(workers, PAUSE).not_done:
            for thread in [*self._threads]:
                jury.environment.runner.interrupt(thread)
        for worker in workers:
            worker.result()

    def counts(self) -> MutantCounts:
        states = Counter(mutant.state for each in self.originals if not each.failure for mutant in each.mutants)
        del states["broken"]
        return MutantCounts(made=states.total(), **{str(state): count for state, count in states.items()})

    def _work(self, last_call: float) -> None:
        self._threads.add(threading.get_ident())
        try:
            while not self._is_over():
                self._jury.keep_time()
                is_late = time.monotonic() > last_call
                duties = sorted(self._duties, key=lambda x: (is_late and not x.concludes, x.turn))
                if not any(map(self._do, duties)):
                    time.sleep(PAUSE)
        except (OutOfTimeError, JudgeError):
            if time.monotonic() < self._jury.deadline:
                raise
        finally:
            self._threads.remove(threading.get_ident())

    def _do(self, duty: Duty) -> bool:
        started = time.monotonic()
        with self._lock:
            duty.at_work += 1
        try:
            with self._jury.environment.runner.forking(self._may_fork and not duty.concludes):
                return duty.step()
        except NotAcceptedError:
            return True
        finally:
            with self._lock:
                duty.at_work -= 1
                duty.spent += time.monotonic() - started

    def _is_over(self) -> bool:
        """Every mutant is caught or proved wrong, and the accepted solutions have been compared for a while."""
        trusted = [each for each in self.originals if not each.failure]
        if any(mutant.state in ("undecided", "survived") for each in trusted for mutant in each.mutants):
            return False
        is_busy = self.probing.doubts or any(duty.at_work for duty in self._duties if duty.concludes)
        return not is_busy and (self.probing.rounds >= FEWEST_ROUNDS or not self.probing.has_work)

    def _screen(self) -> bool:
        if (mutants := _next(self._unbuilt)) and not (original := mutants[0].original).failure:
            schema = original.build_together(mutants)
            self._apart.extend(each for each in mutants if not each.schema)
            if schema:
                sweeper = Sweeper(self._jury, original, schema, [each for each in mutants if each.schema])
                self._sweeper_of |= dict.fromkeys(sweeper.mutants, sweeper)
                self._sweepers.append(sweeper)
        return bool(mutants)

    def _sweep(self) -> bool:
        with self._lock:
            if not (sweeper := min(self._sweepers, key=lambda x: x.seconds / x.original.promise, default=None)):
                return False
            self._sweepers.remove(sweeper)
        started, has_more = time.monotonic(), sweeper.screen(FINISHING)
        sweeper.seconds += time.monotonic() - started
        for mutant in sweeper.suspects():
            self.probing.add(mutant, sweeper) if sweeper.works else self._ready.append(mutant)
        self._sweepers.extend([sweeper] * has_more)
        return True

    def _screen_ready(self) -> bool:
        if mutant := _next(self._ready):
            self._admit(mutant)
        return bool(mutant)

    def _screen_apart(self) -> bool:
        if (mutant := _next(self._apart)) and not mutant.original.failure and mutant.original.build_alone(mutant):
            self._admit(mutant)
        return bool(mutant)

    def _admit(self, mutant: Mutant) -> None:
        original = mutant.original
        if original.passes(mutant, max(FIRST_SECONDS, FIRST_RUNS * original.start_up)):
            self.probing.add(mutant)

    def _finish(self) -> bool:
        waiting = (each for each in self.probing.unswept if each.state == "undecided" and not each.original.failure)
        if not (mutant := next(waiting, None)):
            return False
        original = mutant.original
        if self.probing.remove(mutant) and original.passes(mutant, FINISHING):
            self.probing.add(mutant)
        return True

    def _prove(self, leads: list[tuple[Mutant, Probe]]) -> bool:
        if not (lead := self._best(leads)):
            return False
        mutant, probe = lead
        if mutant.state == "caught":
            return True
        known = (x.probe for x in self.proofs.exhibits[:] if self.proofs.fails(mutant, x.probe))
        if leads is not self._followers and (earlier := next(known, None)):
            self._followers.append((mutant, earlier))
        elif exhibit := self.proofs.prove(mutant, probe):
            self.probing.proven.append(exhibit.probe)
        elif mutant.state in ("undecided", "survived") and mutant.setbacks < MOST_SETBACKS:
            mutant.setbacks += 1
            self.probing.add(mutant, self._sweeper_of.get(mutant) if not mutant.alone else None)
        return True

    def _best(self, leads: list[tuple[Mutant, Probe]]) -> tuple[Mutant, Probe] | None:
        """Take the one that is cheapest to prove. The cases may yet catch one that is undecided, and for less."""
        with self._lock:
            costs = {each: each.proof_cost for each in {mutant.original for mutant, _ in leads[:]}}
            ranked = [
                (costs.get(x.original, 0) * (1 + x.setbacks) * (UNDECIDED_COST if x.state == "undecided" else 1), place)
                for place, (x, _) in enumerate(leads[:])
            ]
            return leads.pop(min(ranked)[1]) if ranked else None

    def _examine(self) -> bool:
        """A little at a time, as a slow solution may take long to show that it passes the problem's own cases."""
        if doubt := _next(self.probing.doubts):
            if doubt[0].is_accepted(FINISHING):
                self.proofs.examine(*doubt)
            elif not doubt[0].failure:
                self.probing.doubts.appendleft(doubt)
        return bool(doubt)


def _next(queue: deque[T]) -> T | None:
    with suppress(IndexError):
        return queue.popleft()
    return None
