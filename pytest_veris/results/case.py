"""Verdicts, and the records of one build and one case."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from .clues import Clues


class Verdict(StrEnum):
    AC = "AC"
    WA = "WA"
    TLE = "TLE"
    RE = "RE"
    MLE = "MLE"
    OLE = "OLE"
    IE = "IE"
    CE = "CE"
    UNCHECKED = "unchecked"
    """It ran within the limits, and there is no answer to compare with."""

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.AC, Verdict.UNCHECKED)


def final_verdict(in_case_order: Iterable[Verdict]) -> Verdict:
    verdicts = list(in_case_order)
    failures = [verdict for verdict in verdicts if verdict.is_failure]
    best = Verdict.UNCHECKED if set(verdicts) == {Verdict.UNCHECKED} else Verdict.AC
    return Verdict.IE if Verdict.IE in failures else next(iter(failures), best)


class Excerpt(Struct, frozen=True, gc=False, array_like=True):
    """A bounded part of a file."""

    data: bytes = b""
    size: int = 0
    """Of the whole file."""
    offset: int = 0
    line: int = 1
    """The number of the line in which `data` starts."""
    starts_mid_line: bool = False
    marks: tuple[tuple[int, int], ...] = ()
    """The spans of `data` that the checker rejects. An empty span marks a place where something is missing."""
    is_guess: bool = False
    """The checker named no place, so `marks` are only where the output and the answer differ."""

    @property
    def is_whole(self) -> bool:
        return len(self.data) == self.size


class Evidence(Struct, frozen=True, kw_only=True, gc=False, array_like=True):
    """What a person needs in order to understand a verdict."""

    input: Excerpt | None = None
    output: Excerpt | None = None
    answer: Excerpt | None = None
    stderr: bytes = b""
    """Its start and its end, if it is long."""
    transcript: tuple[tuple[str, bytes], ...] = ()
    input_path: str = ""
    answer_path: str = ""
    output_path: str = ""
    stderr_path: str = ""
    """These two are set where the record does not hold it all, and there was room to keep the rest."""


class Decision(Struct, frozen=True):
    verdict: Verdict
    message: str = ""
    hint: str = ""
    score: float | None = None
    score_multiplier: float | None = None
    excerpts: tuple[Excerpt, Excerpt] | None = None
    """The answer and the output, around their first difference."""
    crash: str = ""


class CaseResult(Struct, frozen=True, kw_only=True, array_like=True):
    name: str
    verdict: Verdict
    time: float = 0.0
    memory: int = 0
    message: str = ""
    hint: str = ""
    """The likely cause, or the option that would help."""
    elapsed: float = 0.0
    """What the time limit was applied to: `time`, or more if the solution was idle."""
    was_stopped: bool = False
    """The run was cut short, so its time is a lower bound."""
    score: float | None = None
    score_multiplier: float | None = None
    cached: bool = False
    cleaned: bool = False
    """The input had been saved on Windows."""
    evidence: Evidence = Evidence()
    crash: str = ""
    """For RE, its kind: a signal, an exception or an exit code."""
    clues: Clues | None = None

    @property
    def time_taken(self) -> float:
        """CPU time, unless the run was too slow by being idle."""
        return max(self.elapsed, self.time) if self.verdict is Verdict.TLE else self.time


class Build(Struct, frozen=True, kw_only=True):
    ok: bool
    output: str = ""
    hint: str = ""
    seconds: float = 0.0
    cached: bool = False
    fingerprint: str = ""
    """Changes whenever anything that the program is built from does."""
    version: str = ""
    """The same, unless some of that is not known: then `fingerprint` differs in every run, and this does not."""
    files: tuple[str, ...] = ()
    """The files that it was built from."""
    commands: tuple[str, ...] = ()
    """Those that built it."""
