"""An accepted solution, its mutants, and running them on the data."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Literal
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.files.cache import file_digest
from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.build import Builder, Program
from pytest_veris.mutation.mistakes import Mutation
from pytest_veris.mutation.schemata import GRAMMARS, blamed, changes_of, schema, switched_on
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Verdict

from .jury import Jury

SLOWER, SLACK = 2, 0.05
"""A mutant may take so many times as long as its original, and so many seconds more."""
OVERHEAD, BYTES_PER_START, BUILD = 0.003, 50_000, 1.5
MOST_IN_SCHEMA, SCHEMA_ATTEMPTS = 400, 4
EXTRA = 'it takes the extra; in a clone of veris, run pip install ".[mutate]"'


class NotAcceptedError(Exception):
    """A solution fails one of the problem's own cases."""


class Mutant(Struct, eq=False):
    original: "Original"
    number: int
    change: Mutation
    state: Literal["undecided", "caught", "survived", "proved", "broken"] = "undecided"
    schema: Program | None = None
    alone: Program | None = None
    """Built from the source with this one change, as a contestant's would be."""
    passed: set[str] = set()
    setbacks: int = 0

    @property
    def program(self) -> Program:
        program = self.alone or (self.schema and Switched(self.schema, switched_on([self.number])))
        assert program
        return program


class Switched(Program):
    """A schema with some of its changes on."""

    def __init__(self, schema: Program, switches: dict[str, str]) -> None:
        vars(self).update(vars(schema))
        self._switches = switches

    @property
    def environment(self) -> dict[str, str]:
        return super().environment | self._switches


class Original:
    def __init__(self, name: str, program: Program, jury: Jury, builder: Builder) -> None:
        self.name, self.program, self._jury, self._builder = name, program, jury, builder
        path = program.source.path
        files = [each for each in path.rglob("*") if program.language.owns(each)] if path.is_dir() else []
        self._files = sorted(files, key=lambda each: (-each.stat().st_size, each)) or [path]
        self.file = self._files[0]
        self.is_native = GRAMMARS.get(self.file.suffix) in ("c", "cpp")
        self.source = b""
        self.mutants: list[Mutant] = []
        self.start_up = 0.0
        self.failure = ""
        """Why it is not trusted."""
        self._runs: dict[str, tuple[float, str]] = {}
        self._forks: dict[str, tuple[float, int]] = {}

    def mutate(self, seed: int) -> str:
        """Returns why it has no mutants, if so."""
        if self.file.suffix not in GRAMMARS:
            return f"there are no mutants in {self.program.language.title}"
        try:
            parsed = (self._parsed(each) for each in self._files if each.suffix in GRAMMARS)
            self.file, self.source, changes = max(parsed, key=lambda each: len(each[2]))
        except ImportError:
            return EXTRA
        except (SyntaxError, ValueError, RecursionError):
            return "it cannot be parsed"
        Random(seed).shuffle(changes)
        self.mutants = [Mutant(self, number, change) for number, change in enumerate(changes, 1)]
        return "" if changes else "it has no room for a mistake"

    def _parsed(self, file: Path) -> tuple[Path, bytes, list[Mutation]]:
        source = b"".join(cleaned(file))
        for old, new in self.program.source.substitutions.items():
            source = source.replace(old.encode(), new.encode())
        beside = b"".join(each.read_bytes() for each in self._files if each != file)
        return file, source, changes_of(source, GRAMMARS[file.suffix], beside)

    def survives_forking(self) -> bool:
        """A script's first run is always a fresh one."""
        case = min(self._jury.cases, key=self.cost)
        with self._jury.environment.runner.forking():
            return not any(self._jury.run(self.program, case).verdict.is_failure for _ in range(2))

    def measure(self, case: Case) -> tuple[float, str]:
        """Its time, and the digest of its output. Raises NotAcceptedError."""
        if case.name not in self._runs and not self.failure:
            with self._jury.environment.scratch.file() as output, self._jury.environment.runner.forking(False):
                result = self._jury.run(self.program, case, output=output)
                if result.verdict.is_failure:
                    self.failure = f"it gets {result.verdict} on {case.name}"
                else:
                    self._runs[case.name] = result.elapsed, file_digest(output)
                    self.start_up = min(self.start_up or math.inf, result.elapsed + OVERHEAD)
        if self.failure:
            raise NotAcceptedError
        return self._runs[case.name]

    def is_accepted(self, seconds: float = math.inf) -> bool:
        """On every case. It is also false if that could not be seen in so many seconds."""
        end = time.monotonic() + seconds
        with suppress(NotAcceptedError):
            for case in sorted(self._jury.cases, key=self.cost):
                if case.name not in self._runs and time.monotonic() > end:
                    return False
                self.measure(case)
        return not self.failure

    @property
    def proof_cost(self) -> float:
        """Roughly, in seconds."""
        return sum(map(self.cost, self._jury.cases)) + BUILD * (GRAMMARS.get(self.file.suffix) != "python")

    @property
    def promise(self) -> float:
        """Its share of the time. Where runs are quick, the same time buys far more."""
        return (1 if self.is_native else 0.4) * min(1, 2 * BUILD / self.proof_cost)

    def note(self, case: Case, seconds: float, output: bytes) -> None:
        """A sweep's unchanged run was accepted."""
        self._forks[case.name] = seconds, hash(output)

    def has_printed(self, case: Case, output: bytes) -> bool:
        return case.name in self._forks and self._forks[case.name][1] == hash(output)

    def in_order(self, cases: Iterable[Case]) -> list[Case]:
        """The cheap and deadly first. Cases that follow each other tend to be alike, so equals are mixed."""
        kills = self._jury.kills
        return sorted(cases, key=lambda x: self.cost(x) * (1 + crc32(x.name.encode()) / 2**32) / (0.2 + kills[x.name]))

    def cost(self, case: Case) -> float:
        if case.name in self._forks and case.name not in self._runs:
            return self._forks[case.name][0] + self.start_up
        if case.name in self._runs:
            return self._runs[case.name][0] + OVERHEAD
        return (self.start_up or OVERHEAD) * (1 + self._jury.sizes[case.name] / BYTES_PER_START)

    def passes(self, mutant: Mutant, seconds: float = math.inf, slack: float = SLACK) -> bool:
        """Run it on the cases that it has not met, for about so long: the cheap and deadly first."""
        jury = self._jury
        for case in self.in_order(case for case in jury.cases if case.name not in mutant.passed):
            if seconds <= 0:
                return True
            took, right = self.measure(case)
            seconds -= took + OVERHEAD
            with jury.environment.runner.forking(False):  # as its original was run
                verdict = jury.glance(mutant.program, case, SLOWER * took + slack, "" if mutant.alone else right)
            if verdict.is_failure:
                jury.kills[case.name] += verdict is not Verdict.IE
                mutant.state = "caught"
                return False
            mutant.passed.add(case.name)
        mutant.state = "survived"
        return True

    def build_alone(self, mutant: Mutant) -> bool:
        """What it passed in a schema is forgotten: undefined behaviour may turn out otherwise there."""
        if not mutant.alone:
            program = self._build(mutant.change.applied(self.source))
            mutant.alone, mutant.passed = program, set()
            mutant.state = "undecided" if program.build.ok else "broken"
        return mutant.state != "broken"

    def build_together(self, mutants: list[Mutant]) -> Program | None:
        """Those that get no schema are left to be built alone."""
        grammar, chosen = GRAMMARS[self.file.suffix], {each.number: each for each in mutants}
        for _ in range(SCHEMA_ATTEMPTS):
            text = schema(self.source, grammar, {number: each.change for number, each in chosen.items()})
            program = self._build(text)
            if program.build.ok:
                case = min(self._jury.cases, key=self.cost)
                if not self._jury.run(Switched(program, switched_on([])), case).verdict.is_failure:
                    for each in chosen.values():
                        each.schema = program
                    return program
                break
            culprits = blamed(text, self.file.name, program.build.output)
            for number in culprits or [number for number, each in chosen.items() if each.change.form == "statement"]:
                del chosen[number]
        return None

    def _build(self, text: bytes) -> Program:
        source, jury = self.program.source, self._jury
        name = self.file.relative_to(source.path) if source.path.is_dir() else Path(self.file.name)
        with jury.environment.scratch.file(text) as path:
            overlay = {**source.overlay, name.as_posix(): path}
            program = self._builder.build(replace(source, overlay=overlay, time_limit=min(60, jury.time_left)))
        jury.keep_time()
        return program
