"""Cases, their groups and their order."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

DIGITS = re.compile(r"([0-9]+)")


Words = tuple[str, ...]
CheckerScores = Literal["ignored", "forbidden", "free", "percent", "share", "capped", "required", "objective"]
EVERY_VALIDATOR = "*"
SEED = "{seed}"
ROOT = "."
"""The name of the group that holds all others."""


class Code(Struct, frozen=True):
    """A program, as a file or a folder. Without a language, its file names decide."""

    path: Path
    language: str | None = None
    entry: str | None = None
    flags: Words = ()
    beside: tuple[Path, ...] = ()
    """Files that are built with it."""
    protocol: str | None = None
    """How a checker, an interactor or a validator is called."""
    stands_alone: bool = False
    """Its neighbours are other submissions, so it imports none of them, not even one named string.py."""


class Recipe(Struct, frozen=True):
    """How a case's files are made. Its pairs start with a file's extension, such as `.in` or `.ans`."""

    generator: Code | None = None
    args: Words = ()
    file: str | None = None
    """The input is this file of the generator's, and not what it prints."""
    stem: str | None = None
    """The generator may write the case's files under this name."""
    stdin: Path | None = None
    """What the generator reads."""
    answers_on_stderr: bool = False
    """The answer is what the generator writes to standard error."""
    retries: tuple[Words, ...] = ()
    """Arguments to try in turn if it fails."""
    given: tuple[tuple[str, Path | str], ...] = ()
    """Files to copy, and texts. They replace what the generator made."""
    links: tuple[tuple[str, str], ...] = ()
    """Files that equal another of the case's."""
    answerer: Code | None = None
    empty_answer: bool = False
    """An answer that nothing else makes is an empty file, as it is for an interactor."""
    patterns: tuple[tuple[str, str], ...] = ()
    """Regular expressions that the files should match."""
    hashes: tuple[tuple[str, str], ...] = ()
    """The SHA-256 that the files must have."""


class Case(Struct, frozen=True, kw_only=True):
    name: str
    input: Path
    answer: Path | None = None
    answer_target: Path | None = None
    """Where the layout would have the missing answer."""
    recipe: Recipe | None = None
    """With one, `input` is where the layout has or would have the input, until `LoadedProblem` has made it."""
    is_sample: bool = False
    args: Words = ()
    """For the solution."""
    checker_args: Words = ()
    """For the checker or the interactor."""
    validator_args: dict[str, Words] = {}
    answer_validator_args: dict[str, Words] = {}
    files: Path | None = None
    """A folder whose contents are copied into the solution's working folder."""
    points: float = 0
    """What it earns if accepted; infinity leaves that to the checker."""
    checker_scores: CheckerScores = "free"
    shown_output: Path | None = None
    """What the statement shows as a right output, which the checker therefore has to accept."""
    feedback: Path | None = None
    """The folder that a Kattis validator keeps from one pass to the next. The judge sets it."""
    submitted: dict[str, Path] = {}
    """The solution's files, by name, which that validator finds in its working folder. The judge sets them."""


class Group(Struct, frozen=True, kw_only=True):
    """Cases and smaller groups, and how their results combine. `pass-fail` pays the top of `bounds` or nothing."""

    name: str = ROOT
    children: tuple["Case | Group", ...] = ()
    aggregation: str = "sum"
    verdict_mode: str = "first_error"
    accept_if_any: bool = False
    stop_at_reject: bool = False
    ignore_sample: bool = False
    reject_score: float = 0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    enforces_bounds: bool = True
    requires: Words = ()
    grader_args: Words | None = None
    """None unless the package's own grader combines the results."""

    @property
    def title(self) -> str:
        return "tests" if self.name == ROOT else self.name.removeprefix("secret/")

    def cases(self) -> Iterator[Case]:
        for child in self.children:
            yield from child.cases() if isinstance(child, Group) else [child]

    def groups(self) -> Iterator["Group"]:
        yield self
        for child in self.children:
            if isinstance(child, Group):
                yield from child.groups()

    def mapped(self, change: Callable[[Case], Case | None]) -> "Group":
        """With each case changed, or left out for None. A group that is left empty goes too."""
        children = (child.mapped(change) if isinstance(child, Group) else change(child) for child in self.children)
        kept = (child for child in children if child and (isinstance(child, Case) or child.children))
        return replace(self, children=tuple(kept))


def natural_key(name: str) -> tuple[str, str]:
    """Sorts 2 before 10, and a folder's cases together."""
    # Behind its length, a number sorts as text.
    numbered = DIGITS.sub(lambda digits: f"0{chr(len(value := digits[0].lstrip('0')) + 48)}{value}", name)
    return numbered.lower().replace("/", "\0"), name
