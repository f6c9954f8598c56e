"""Trying new inputs on the mutants that are still standing, many in one run."""

import functools
import math
import threading
import time
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from pytest_veris.files.cache import file_digest
from pytest_veris.judge.build import Program
from pytest_veris.mutation.schemata import switched_on
from pytest_veris.mutation.shape import Shape
from pytest_veris.results.case import Verdict

from .inputs import Inputs, Origin
from .jury import WRONG, Jury, Probe
from .originals import Mutant, Original, Switched
from .sweeping import Checks, Sweeper

PACK = 12
AT_ONCE: dict[Origin, int] = {"varied": 24, "generated": 4, "enlarged": 1}
TURN = 0.1
"""Each pack gets the same time, give or take so many seconds. So a slow one sees fewer inputs."""
LEAST_PATIENCE, MOST_PATIENCE, SLOWEST_LANGUAGE = 0.1, 2.0, 20


class Pack(Struct, eq=False):
    """Mutants that run with all their changes on at once. Most are right, and so is the pack.

    Without mutants it is the accepted solution itself.
    """

    original: Original
    mutants: list[Mutant]
    spent: float = 0
    is_open: bool = False
    sweeper: Sweeper | None = None
    """With one, the pack may have any size, and is split up anew for each sweep."""
    met: int = 0
    """How many of the inputs that prove holes it has been tried on."""

    @property
    def weight(self) -> float:
        return max(0.3, len(self.mutants) / PACK) * self.original.promise

    @property
    def program(self) -> Program:
        mutants = self.mutants[:]
        if len(mutants) > 1 and mutants[0].schema:
            return Switched(mutants[0].schema, switched_on([each.number for each in mutants]))
        return mutants[0].program if mutants else self.original.program

    def takes(self, mutant: Mutant) -> bool:
        if self.sweeper:
            return not mutant.alone and self.mutants[0].schema is mutant.schema
        fits = all(each.schema is mutant.schema and not each.change.overlaps(mutant.change) for each in self.mutants)
        return self.is_open and not mutant.alone and 0 < len(self.mutants) < PACK and fits


class Probing:
    def __init__(self, jury: Jury, inputs: Inputs, originals: list[Original]) -> None:
        """The first of `originals` that is trusted gives the answers."""
        self._jury, self._inputs, self._originals = jury, inputs, originals
        self._packs = [Pack(each, []) for each in originals[1:]]
        self._lock = threading.Lock()
        self._validating = self._running = 0.0
        self.tried = self.valid = self.rounds = 0
        self.proven: list[Probe] = []
        """Every pack meets these inputs, as one case often closes many holes."""
        self.leads: list[tuple[Mutant, Probe]] = []
        """Each seems to fail on a valid input."""
        self.doubts: deque[tuple[Original, Probe]] = deque()
        self.doubted: set[Original] = set()

    @property
    def suspects(self) -> list[Mutant]:
        return [mutant for pack in self._packs[:] for mutant in pack.mutants]

    @property
    def unswept(self) -> list[Mutant]:
        return [x for pack in self._packs[:] if not (pack.sweeper and pack.sweeper.works) for x in pack.mutants]

    @property
    def has_work(self) -> bool:
        return bool(self._live())

    def add(self, mutant: Mutant, sweeper: Sweeper | None = None) -> None:
        with self._lock:
            if pack := next((pack for pack in self._packs if pack.takes(mutant)), None):
                pack.mutants.append(mutant)
            else:
                spent = min((pack.spent for pack in self._live()), default=0)
                self._packs.append(Pack(mutant.original, [mutant], spent, not mutant.alone, sweeper))

    def remove(self, mutant: Mutant) -> bool:
        """Whether it was there. Whoever takes it out has it to itself."""
        with self._lock:
            pack = next((pack for pack in self._packs if mutant in pack.mutants), None)
            if pack and len(pack.mutants) == 1:
                self._packs.remove(pack)
            elif pack:
                pack.mutants.remove(mutant)
            return bool(pack)

    def step(self, origin: Origin) -> bool:
        """Try some inputs. Returns whether there was anything to try them on."""
        for mutant in self.suspects:
            if mutant.state == "caught":
                self.remove(mutant)
        if not (live := self._live()):
            return False
        if behind := next((pack for pack in live if pack.mutants and pack.met < len(self.proven)), None):
            probes, behind.met = self.proven[behind.met :], len(self.proven)
            self._run(dict.fromkeys(probes, lambda: True), [behind], math.inf)
            return True
        count = AT_ONCE[origin] if any(pack.sweeper and pack.sweeper.works for pack in live) else 1
        made = [self._inputs.make(origin) for _ in range(count)]
        self.tried += sum(map(bool, made))
        self.rounds += origin == "varied"
        made = [each or self._inputs.again() for each in made]
        checks = {
            probe: functools.cache(functools.partial(self._validate, probe, x)) for probe, x in filter(None, made)
        }
        # A validator may take longer than all the rest. Then most inputs meet it only once something has failed.
        checks = {probe: check for probe, check in checks.items() if self._validating > self._running or check()}
        started, validating, due = time.monotonic(), self._validating, min(pack.spent for pack in live) + TURN
        self._run(checks, live, due)
        self._running += max(0, time.monotonic() - started - (self._validating - validating))
        return True

    def _validate(self, probe: Probe, shape: Shape | None) -> bool:
        started, is_valid = time.monotonic(), self._jury.is_valid(probe)
        self._validating += time.monotonic() - started
        self.valid += is_valid
        if is_valid:
            self._inputs.keep(probe, shape)
        return is_valid

    def _run(self, checks: Checks, packs: list[Pack], due: float) -> None:
        """On each pack until it has had its turn."""
        swept = [pack for pack in packs if pack.sweeper and pack.sweeper.works]
        for pack in swept:
            if checks and pack.spent <= due:
                self._sweep(pack, checks)
        for probe, is_valid in checks.items():
            if waiting := [pack for pack in packs if pack not in swept and pack.spent <= due]:
                self._try(probe, waiting, is_valid)

    def _sweep(self, pack: Pack, checks: Checks) -> None:
        assert pack.sweeper
        started, like = time.monotonic(), next(iter(checks)).like
        usual = 2 * pack.original.cost(like) if like.name in self._jury.sizes else MOST_PATIENCE
        found = pack.sweeper.leads(pack.mutants[:], checks, max(2 * LEAST_PATIENCE, usual))
        self.leads.extend([lead for lead in found.items() if self.remove(lead[0])])
        pack.spent += (time.monotonic() - started) / pack.weight

    def _live(self) -> list[Pack]:
        packs = (pack for pack in self._packs[:] if not pack.original.failure)
        return [pack for pack in packs if pack.mutants or pack.original not in self.doubted]

    def _try(self, probe: Probe, packs: list[Pack], is_valid: Callable[[], bool]) -> None:
        jury, reference = self._jury, next(each for each in self._originals if not each.failure)
        usual = 2 * reference.cost(probe.like) if probe.like.name in jury.sizes else MOST_PATIENCE
        answered, result = jury.answered(probe, reference.program, max(2 * LEAST_PATIENCE, usual))
        if not answered:
            if result.verdict is Verdict.RE and reference not in self.doubted and is_valid():
                self.doubt(reference, probe)
            return
        work = min(MOST_PATIENCE, LEAST_PATIENCE + SLOWEST_LANGUAGE * max(0, result.elapsed - reference.start_up))
        with jury.as_case(answered) as case:
            assert case.answer
            right = file_digest(case.answer)
            for pack in packs:
                judge = functools.partial(
                    jury.glance, case=case, seconds=2 * pack.original.start_up + work, right=right
                )
                started, verdict = time.monotonic(), judge(pack.program)
                # The accepted solutions together get as much time as two packs.
                pack.spent += (time.monotonic() - started) / (pack.weight if pack.mutants else 2 / len(self._originals))
                if verdict is not Verdict.AC:
                    if not is_valid():
                        return
                    self._follow_up(pack, answered, verdict, judge)

    def _follow_up(self, pack: Pack, probe: Probe, verdict: Verdict, judge: Callable[[Program], Verdict]) -> None:
        mutants, original = pack.mutants[:], pack.original
        if (own := judge(original.program) if mutants else verdict) is not Verdict.AC:
            if own in WRONG:
                self.doubt(original, probe)
            return
        wrong = [each for each in mutants if (judge(each.program) if len(mutants) > 1 else verdict) in WRONG]
        self.leads.extend([(each, probe) for each in wrong if self.remove(each)])
        with self._lock:
            if not wrong and (half := len(pack.mutants) // 2):  # one is slow, or two are wrong together
                self._packs.append(Pack(original, pack.mutants[:half], pack.spent))
                pack.mutants, pack.is_open = pack.mutants[half:], False

    def doubt(self, original: Original, probe: Probe) -> None:
        if original not in self.doubted:
            self.doubted.add(original)
            self.doubts.append((original, probe))
