"""The one model into which every package format is read."""

import math
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..judge.results import Verdict
from .globs import matches

Words = tuple[str, ...]
Verdicts = frozenset[Verdict]
CheckerScores = Literal["ignored", "forbidden", "free", "percent", "capped", "required"]

ANY: Verdicts = frozenset({Verdict.AC, Verdict.WA, Verdict.TLE, Verdict.RE, Verdict.MLE, Verdict.OLE})
EVERY_VALIDATOR = "*"
ROOT = "."
"""The name of the group that holds all others."""


class Code(Struct, frozen=True):
    """A program, as a file or a folder. Without a language, its file names decide."""

    path: Path
    language: str | None = None
    entry: str | None = None
    standard: str = ""
    """Of C++, such as `17`."""
    beside: tuple[Path, ...] = ()


class Recipe(Struct, frozen=True):
    """How to generate an input: it is what the generator prints, or the `file` that it writes."""

    generator: Code
    args: Words
    file: str | None = None


class Test(Struct, frozen=True, kw_only=True):
    """One case. `points` is what it earns if accepted; infinity leaves that to the checker."""

    name: str
    input: Path
    answer: Path | None
    """None until it is generated."""
    args: Words = ()
    checker_args: Words = ()
    validator_args: dict[str, Words] = {}
    files: Path | None = None
    points: float = 0
    checker_scores: CheckerScores = "ignored"
    shown_output: Path | None = None
    """What the statement shows as a right output, which the checker therefore has to accept."""
    recipe: Recipe | None = None


class Group(Struct, frozen=True, kw_only=True):
    """Cases and smaller groups, and how their results combine. `pass-fail` pays the top of `bounds` or nothing."""

    name: str
    children: tuple["Test | Group", ...]
    aggregation: str = "sum"
    verdict_mode: str = "first_error"
    accept_if_any: bool = False
    stop_at_reject: bool = False
    ignore_sample: bool = False
    reject_score: float = 0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    requires: Words = ()
    grader_args: Words | None = None
    """None unless the package's own grader combines the results."""

    @property
    def title(self) -> str:
        return "tests" if self.name == ROOT else self.name.removeprefix("secret/")

    def tests(self) -> Iterator[Test]:
        for child in self.children:
            yield from child.tests() if isinstance(child, Group) else [child]

    def groups(self) -> Iterator["Group"]:
        yield self
        for child in self.children:
            if isinstance(child, Group):
                yield from child.groups()

    def narrowed(self, names: Container[str]) -> "Group":
        """With only these cases, and the groups that hold one."""
        children = (child.narrowed(names) if isinstance(child, Group) else child for child in self.children)
        kept = (child for child in children if (child.children if isinstance(child, Group) else child.name in names))
        return replace(self, children=tuple(kept))


class Rule(Struct, frozen=True, kw_only=True):
    """What a submission must do on the cases that `cases` matches; None is all of them."""

    cases: str | None = None
    permitted: Verdicts = ANY
    required: Verdicts = ANY
    score: tuple[float, float] | None = None
    message: str = ""
    bound: Literal["lower", "upper"] | None = None
    """Which side of the time limit its time fixes."""

    def covers(self, name: str) -> bool:
        return self.cases is None or matches(self.cases, name)


class Submission(Struct, frozen=True):
    """A solution and what is demanded of it. `kind` is its folder or tag."""

    name: str
    source: Code
    kind: str = ""
    rules: tuple[Rule, ...] = ()


class Claim(Struct, frozen=True):
    """A test of the package's own validators: is this input valid, and does this output get this verdict?"""

    test: Test
    valid_input: bool | None = None
    output: Path | None = None
    verdict: Verdict = Verdict.AC


class Timing(Struct, frozen=True):
    """The time limit, if it is given, and the margins that it must keep to the submissions on both sides."""

    given: float | None = None
    below: float = 1
    above: float = 1
    resolution: float = 1


class Findings(Struct):
    """What is wrong with a package. Slips are warnings unless the user asks for strictness."""

    errors: list[str] = []
    slips: list[str] = []


class Package(Struct, frozen=True, kw_only=True):
    """A problem. Sizes are bytes and times are seconds."""

    root: Path
    format: str
    findings: Findings
    data: Group
    timing: Timing
    memory_limit: int
    output_limit: int
    submissions: tuple[Submission, ...] = ()
    validators: tuple[Code, ...] = ()
    claims: tuple[Claim, ...] = ()
    checkers: tuple[Code, ...] = ()
    interactor: Code | None = None
    grader: Code | None = None
    answerer: Code | None = None
    """Writes the answers that the package lacks."""
    passes: int = 1
    scoring: bool = False
    minimize: bool = False
    overall_only: bool = False
    """As in problemtools, rules look at the overall verdict alone."""
    includes: dict[str, tuple[Path, ...]] = {}
    constants: dict[str, str] = {}
    input_file: str | None = None
    output_file: str | None = None

    @property
    def polygon(self) -> bool:
        return self.format == "polygon"
