"""Trying a schema's mutants in forks of one process. It only sorts them out: nothing that it sees is reported."""

import functools
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random

from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.build import Program
from pytest_veris.mutation.schemata import Fork, sweep_of, swept
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Verdict

from .jury import WRONG, Jury, Probe
from .originals import Mutant, Original, Switched

PACK, SINGLY = 10, 5
"""Most mutants that pass so many cases pass the next, so from then on they run with several changes on at once."""
SWEEP_SECONDS, SLACK, FORK = 1.5, 0.02, 0.0005
MOST_CASES, MOST_BYTES = 16, 200_000

Trial = list[Mutant]


class Sweeper:
    def __init__(self, jury: Jury, original: Original, schema: Program, mutants: list[Mutant]) -> None:
        self._jury, self.original, self._schema, self.mutants = jury, original, schema, mutants
        self._random = Random(len(mutants))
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

    def wrong_on(self, mutants: list[Mutant], probes: list[Probe], seconds: float) -> Iterator[tuple[Trial, Probe]]:
        """Packs that seem to fail, each with the input and the unchanged program's answer."""
        yield from self._wrong(self._packed(mutants), probes, seconds)

    def singled_out(self, mutants: list[Mutant], probe: Probe, seconds: float) -> list[Mutant]:
        return [trial[0] for trial, _ in self._wrong([[each] for each in mutants], [probe], seconds)]

    def _wrong(self, trials: list[Trial], probes: list[Probe], seconds: float) -> Iterator[tuple[Trial, Probe]]:
        rows = self._sweep(trials, [each.text for each in probes], probes[0].like, seconds)
        for probe, (base, *forks) in zip(probes, rows, strict=False):
            if any(fork.status or fork.output != base.output for fork in forks):
                with self._jury.as_case(answered := Probe(probe.text, probe.like, base.output)) as case:
                    verdicts = list(map(self._judge(case, base), forks))
                yield from ((x, answered) for x, verdict in zip(trials, verdicts, strict=False) if verdict in WRONG)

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
        rows = self._sweep(trials, texts, cases[0], jury.limit * self._schema.language.time_factor)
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
            roomy = (pack for pack in packs if len(pack) < PACK)
            if pack := next((x for x in roomy if not any(each.change.overlaps(mutant.change) for each in x)), None):
                pack.append(mutant)
            else:
                packs.append([mutant])
        return packs

    def _sweep(self, trials: list[Trial], texts: Sequence[bytes], like: Case, seconds: float) -> list[list[Fork]]:
        """For each input that was reached, the unchanged run and then the trials."""
        numbers = [[each.number for each in trial] for trial in trials]
        program = Switched(self._schema, sweep_of(numbers, list(map(len, texts)), seconds, SLACK))
        allowed = SWEEP_SECONDS + 4 * (self.original.cost(like) if like.name in self._jury.sizes else 0)
        printed, verdict = self._jury.printed(program, Probe(b"".join(texts), like), allowed)
        forks = [*swept(printed), *[Fork(1, 0, b"")] * (verdict is Verdict.MLE)]
        rows: list[list[Fork]] = []
        for fork in forks:
            if not rows or rows[-1][0].status or len(rows[-1]) > len(trials):
                rows.append([])
            rows[-1].append(fork)
        return rows
