"""Where new inputs come from: an earlier search, the package's generators, and variations of its cases."""

import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from random import Random
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.modes.stress.trials import Trials
from pytest_veris.mutation.shape import Shape
from pytest_veris.mutation.values import numbers_in
from pytest_veris.mutation.variation import Variation
from pytest_veris.problem.cases import Case

from .jury import Jury, Probe

Origin = Literal["varied", "enlarged", "generated"]
SMALL, LARGEST_READ, FEWEST_PARENTS, MOST_STUDIED = 3000, 200_000, 8, 40
MOST_KEPT, ATTEMPTS = 500, 20
LONGEST_VALIDATOR = 20_000
"""A longer file is a library, such as testlib.h."""


class Parent(Struct, frozen=True):
    probe: Probe
    shape: Shape


class Inputs:
    def __init__(self, jury: Jury, generators: Trials | None, seed: int, earlier: Iterable[Probe]) -> None:
        self._jury, self._generators, self._seed = jury, generators, seed
        self.has_generators = bool(generators)
        self._earlier, self._numbers = deque(earlier), count()
        self._lock = threading.Lock()
        self._parents: list[Parent] = []
        self._kept: deque[Parent] = deque(maxlen=MOST_KEPT)
        # Where subtasks have bounds of their own, the last tends to allow the most.
        last = self._secret(jury.cases[-1])
        self._widest = last if any(case.validator_args != last.validator_args for case in jury.cases) else None
        self._seen: set[int] = set()
        files = {Path(file) for validator in jury.validators for file in validator.program.build.files}
        files = {file for file in files if file.is_relative_to(jury.judge.problem.root)} | {
            each.code.path for each in jury.validators
        }
        short = (file for file in sorted(files) if file.is_file() and file.stat().st_size < LONGEST_VALIDATOR)
        self._bounds = numbers_in(b" ".join(file.read_bytes() for file in short))

    @property
    def samples(self) -> list[bytes]:
        return [parent.probe.text for parent in self._parents]

    def make(self, origin: Origin) -> tuple[Probe, Shape | None] | None:
        with self._lock:
            self._parents = self._parents or self._study()
            if self._earlier:
                return self._earlier.popleft(), None
        for _ in range(ATTEMPTS):
            random = Random(f"{self._seed} {next(self._numbers)}")
            made = self._generated(random) if origin == "generated" else self._varied(random, origin)
            if made and (key := hash((made[0].text, repr(made[0].like.validator_args)))) not in self._seen:
                self._seen.add(key)
                return made
            self._jury.keep_time()
        return None

    def again(self) -> tuple[Probe, None] | None:
        """Where there are few valid inputs, they are soon all made, and not every mutant has met each."""
        return (Random(next(self._numbers)).choice(self._kept).probe, None) if self._kept else None

    def keep(self, probe: Probe, shape: Shape | None) -> None:
        """A valid input, to vary in turn."""
        if shape and len(probe.text) <= SMALL:
            self._kept.append(Parent(probe, shape))

    def _generated(self, random: Random) -> tuple[Probe, None] | None:
        assert self._generators
        trials = self._generators.at(seed := random.randrange(1, 2**31))
        with suppress(JudgeError):
            return Probe(trials.generate(seed), self._secret(trials.calls[0][0])), None
        return None

    def _varied(self, random: Random, origin: Origin) -> tuple[Probe, Shape] | None:
        if not (parents := self._kept if self._kept and random.random() < 0.5 else self._parents):
            return None
        parent = min(random.choices(parents, k=random.randint(1, 3)), key=lambda each: len(each.probe.text))
        like = parent.probe.like if random.random() < 0.3 else self._widest or parent.probe.like
        args = " ".join(word for words in like.validator_args.values() for word in words)
        variation = Variation(
            parent.shape, sorted({*self._bounds, *numbers_in(args.encode())}), random, self._jury.keep_time
        )
        vary = variation.enlarged if origin == "enlarged" else variation.varied
        return Probe(vary(parent.probe.text), like), parent.shape

    def _study(self) -> list[Parent]:
        """The small cases, and a few large ones cut down."""
        sizes = self._jury.sizes
        cases = sorted((x for x in self._jury.cases if sizes[x.name] <= LARGEST_READ), key=lambda x: sizes[x.name])
        cases = cases[: max(FEWEST_PARENTS, sum(sizes[case.name] <= SMALL for case in cases))]
        probes = [Probe(b"".join(cleaned(case.input)), self._secret(case)) for case in cases]
        self._seen.update(hash((probe.text, repr(probe.like.validator_args))) for probe in probes)
        studied = [probe.text for probe in probes[:: 1 + len(probes) // MOST_STUDIED]]
        shared = Shape.of(Random(self._seed).sample(studied, len(studied))) if studied else None
        parents = []
        for probe in probes if shared else probes[:MOST_STUDIED]:
            self._jury.keep_time()
            shape = shared or Shape.of([probe.text], studied[:FEWEST_PARENTS]) or Shape.loose(probe.text)
            text = Variation(shape, (), Random(self._seed)).reduced(probe.text, SMALL)
            parents.append(Parent(replace(probe, text=text), shape))
        return parents

    def _secret(self, case: Case) -> Case:
        """A new case is no sample. The last group tends to allow the most."""
        cases = self._jury.cases
        is_fit = case.name and not case.is_sample
        return case if is_fit else next((each for each in reversed(cases) if not each.is_sample), cases[-1])
