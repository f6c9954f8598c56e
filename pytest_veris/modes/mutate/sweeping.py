"""Trying a schema's mutants in forks of one process. It only sorts them out: nothing that it sees is reported."""

import functools
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.build import Program
from pytest_veris.mutation.schemata import Fork, sweep_of, swept
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Verdict

from .jury import WRONG, Jury, Probe
from .originals import Mutant, Original, Switched

PACK, SMALLEST_PACK, SINGLY = 10, 3, 4
"""Most mutants that pass so many cases pass the next, so from then on they run with several changes on at once."""
SUSPECT, FEWER_EACH_SECOND = 15, 4
"""A mutant that passes so many cases is worth a search. It takes fewer where they are slow."""
SWEEP_SECONDS, PROBING_SECONDS, SLACK, FORK = 1.0, 0.2, 0.02, 0.0005
MOST_CASES, MOST_BYTES = 16, 200_000

Trial = list[Mutant]
Checks = Mapping[Probe, Callable[[], bool]]
"""Inputs, each with a way to ask whether it is valid."""


class Sweeper:
    def __init__(self, jury: Jury, original: Original, schema: Program, mutants: list[Mutant]) -> None:
        self._jury, self.original, self._schema, self.mutants = jury, original, schema, mutants
        self._random, self._pack = Random(len(mutants)), PACK
        self._waiting, self.seconds = mutants, 0.0
        self.works = sys.platform != "win32" and original.file.suffix != ".java"
        """If not, each mutant is run by itself."""

    def screen(self, seconds: float) -> bool:
        """Run the undecided on cases that they have not met, the cheap and deadly first. Says whether any is left."""
        end = time.monotonic() + seconds
        while self.works:
            # A mutant that is built alone meanwhile gets a new set, to which nothing may be added from here.
            passed = {x: met for x in self.mutants for met in [x.passed] if x.state == "undecided" and not x.alone}
            if not passed or time.monotonic() > end:
                return bool(passed)
            self._screen_once(passed)
        return False

    def suspects(self) -> list[Mutant]:
        """Those that have come to be worth a search since the last call."""
        standing = [each for each in self._waiting if each.state != "caught"]
        enough = max(2, SUSPECT - FEWER_EACH_SECOND * self.seconds)
        self._waiting = [x for x in standing if self.works and x.state == "undecided" and len(x.passed) < enough]
        return [each for each in standing if each not in self._waiting]

    def leads(self, mutants: list[Mutant], checks: Checks, seconds: float) -> dict[Mutant, Probe]:
        """Those that seem to fail on a valid input, with the unchanged program's output as its answer."""
        found: dict[Mutant, Probe] = {}
        examined: list[Trial] = []
        for trial, probe, answer in self._wrong(self._packed(mutants), list(checks), seconds):
            if trial not in examined and checks[probe]():
                examined.append(trial)
                alone = (
                    [x for x, *_ in self._wrong([[each] for each in trial], [probe], seconds)] if trial[1:] else [trial]
                )
                found |= dict.fromkeys((each[0] for each in alone), replace(probe, answer=answer))
                if not alone:  # two right changes can make a wrong program
                    self._pack = max(SMALLEST_PACK, self._pack - 1)
        return found

    def _wrong(self, trials: list[Trial], probes: list[Probe], seconds: float) -> Iterator[tuple[Trial, Probe, bytes]]:
        texts = [each.text for each in probes]
        rows = self._sweep(trials, texts, probes[0].like, seconds, PROBING_SECONDS + seconds)
        for probe, (base, *forks) in zip(probes, rows, strict=False):
            if any(fork.status or fork.output != base.output for fork in forks):
                with self._jury.as_case(replace(probe, answer=base.output)) as case:
                    verdicts = zip(trials, list(map(self._judge(case, base), forks)), strict=False)
                yield from ((trial, probe, base.output) for trial, verdict in verdicts if verdict in WRONG)

    def _screen_once(self, passed: dict[Mutant, set[str]]) -> None:
        jury = self._jury
        cases = self.original.in_order(x for x in jury.cases if any(x.name not in met for met in passed.values()))
        mutants = [each for each, met in passed.items() if cases and cases[0].name not in met]
        is_late = all(len(passed[each]) >= SINGLY for each in mutants)
        trials = self._packed(mutants) if is_late else [[each] for each in mutants]
        progress = len(passed), sum(map(len, passed.values()))
        for case, failing in self._meet(trials, self._affordable(cases, len(trials)) if is_late else cases[:1], passed):
            if failing := [each for each in failing if each.state == "undecided"]:
                list(self._meet([[each] for each in failing], [case], passed))
        for mutant, met in passed.items():
            if len(met) == len(jury.cases) and mutant.state == "undecided" and not mutant.alone:
                mutant.state = "survived"
        left = sum(each.state == "undecided" for each in passed)
        self.works &= progress != (left, sum(map(len, passed.values())))

    def _affordable(self, cases: list[Case], trials: int) -> list[Case]:
        chosen, cost, size = cases[:1], 0.0, 0
        for before, case in pairwise(cases[:MOST_CASES]):
            cost += trials * max(FORK, self.original.cost(before) - self.original.start_up)
            size += self._jury.sizes[before.name] + self._jury.sizes[case.name]
            if cost > SWEEP_SECONDS / 4 or size > MOST_BYTES or (case.args, case.files) != (before.args, before.files):
                break
            chosen.append(case)
        return chosen

    def _meet(
        self, trials: list[Trial], cases: list[Case], passed: dict[Mutant, set[str]]
    ) -> Iterator[tuple[Case, list[Mutant]]]:
        """Yields the members of the packs that fail."""
        jury, original = self._jury, self.original
        cleans = jury.judge.problem.cleans_inputs
        texts = [b"".join(cleaned(x.input)) if cleans else x.input.read_bytes() for x in cases]
        limit = jury.limit * self._schema.language.time_factor
        rows = self._sweep(trials, texts, cases[0], limit, SWEEP_SECONDS + 4 * original.cost(cases[0]))
        for case, (base, *forks) in zip(cases, rows, strict=False):
            if base.status or not (original.has_printed(case, base.output) or jury.accepts(case, base.output)):
                original.measure(case)  # it raises if the fault is the solution's own
                self.works = False
                return
            original.note(case, base.seconds, base.output)
            failing = []
            for trial, verdict in zip(trials, map(self._judge(case, base), forks), strict=False):
                if verdict is Verdict.AC:
                    for mutant in trial:
                        passed[mutant].add(case.name)
                elif len(trial) > 1:
                    failing += trial
                elif trial[0].state == "undecided" and not trial[0].alone:
                    trial[0].state = "caught"
                    jury.kills[case.name] += 1
            yield case, failing

    def _judge(self, case: Case, base: Fork) -> Callable[[Fork], Verdict]:
        accepts = functools.cache(lambda output: output == base.output or self._jury.accepts(case, output))

        def verdict(fork: Fork) -> Verdict:
            if fork.status:
                return Verdict.TLE if fork.status == getattr(signal, "SIGPROF", 0) else Verdict.RE
            return Verdict.AC if accepts(fork.output) else Verdict.WA

        return verdict

    def _packed(self, mutants: list[Mutant]) -> list[Trial]:
        """Anew each time, as one change can hide another."""
        packs: list[Trial] = []
        for mutant in self._random.sample(mutants, len(mutants)):
            roomy = (pack for pack in packs if len(pack) < self._pack)
            if pack := next((x for x in roomy if not any(each.change.overlaps(mutant.change) for each in x)), None):
                pack.append(mutant)
            else:
                packs.append([mutant])
        return packs

    def _sweep(
        self, trials: list[Trial], texts: Sequence[bytes], like: Case, seconds: float, allowed: float
    ) -> list[list[Fork]]:
        """For each input that was reached, the unchanged run and then the trials."""
        numbers = [[each.number for each in trial] for trial in trials]
        program = Switched(self._schema, sweep_of(numbers, list(map(len, texts)), seconds, SLACK))
        printed, verdict = self._jury.printed(program, Probe(b"".join(texts), like), allowed)
        forks = [*swept(printed), *[Fork(1, 0, b"")] * (verdict is Verdict.MLE)]
        rows: list[list[Fork]] = []
        for fork in forks:
            if not rows or rows[-1][0].status or len(rows[-1]) > len(trials):
                rows.append([])
            rows[-1].append(fork)
        return rows
