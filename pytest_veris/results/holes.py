"""What a search for the holes in one problem's tests came to."""

from msgspec import Struct

from .case import CaseResult


class Hole(Struct, frozen=True, kw_only=True):
    """A wrong program that passes every case."""

    solution: str
    line: int
    before: str
    after: str
    mistake: str
    mutant: str
    """The saved source's path."""
    result: CaseResult
    """On the input that proves it wrong."""

    @property
    def change(self) -> str:
        return f"line {self.line}: {self.before}  ->  {self.after}"


class MissingCase(Struct, frozen=True, kw_only=True):
    """A valid input, its answer, and the holes that it proves."""

    input: str
    answer: str
    beside: str
    """The case whose group and arguments it has."""
    holes: list[Hole]


class Disagreement(Struct, frozen=True, kw_only=True):
    """A valid input on which the checker rejects accepted solutions, given the output of another."""

    input: str
    answerer: str
    solutions: list[str]
    result: CaseResult
    """That of the first."""


class MutantCounts(Struct, kw_only=True):
    made: int = 0
    caught: int = 0
    """A case rejects them, or they take much longer than their originals."""
    proved: int = 0
    survived: int = 0
    """They pass every case, and were not proved wrong. Many are right."""
    undecided: int = 0
    """Time ran out before they had met every case."""


class HoleReport(Struct, kw_only=True):
    path: str
    format: str
    seed: int
    seconds: float = 0
    mutants: MutantCounts
    inputs: int = 0
    """How many new ones were tried."""
    trusted: list[str] = []
    """The solutions that agree on every answer."""
    cases: list[MissingCase] = []
    closing: list[str] = []
    """The fewest inputs that close every hole. Where it takes no more, they are as they were before shrinking."""
    disagreements: list[Disagreement] = []
    left_out: list[str] = []
    closing_command: str = ""
