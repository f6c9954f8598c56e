"""Runs the passes until none helps or time is up. This is the one place that decides what is smaller and adopts it."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate, islice
from typing import Literal

from msgspec import Struct

from .document import Node, render
from .inference import infer
from .invariants import Invariants, hides_a_formula
from .layout import LOOSE, Layout, Lines, read
from .proposal import Proposal
from .recount import recounts
from .removal import removals
from .roles import Roles
from .values import simplifications

Oracle = Callable[[Sequence[bytes]], Sequence[bool]]
"""Says of each of some inputs whether it is valid, as far as is known, and still fails in the same way."""

_Pass = Callable[[Node, Roles], Iterator[Proposal]]

MOST_VALUES = 400_000
_VALUE = re.compile(rb"-?[1-9]\d{0,18}\b|[^ ]")
# Values can creep down for ever. After this many steps that leave the length alone, only a shorter input counts.
_PATIENCE = 100
_STUDIED_BYTES, _FEWEST_STUDIED = 100_000, 4


class Shrunk(Struct, frozen=True):
    text: bytes
    tried: int
    ending: Literal["smallest", "out of time", "too large", "not understood"]


def shrink(
    text: bytes, samples: Sequence[bytes], trial: Oracle, *, validated: bool, seconds: float, batch: int = 1
) -> Shrunk:
    """`samples` are other inputs of the same generator. `trial` gets up to `batch` inputs at a time."""
    if _is_too_large(text):
        return Shrunk(text, 0, "too large")
    shrinker = _Shrinker(text, trial, time.monotonic() + seconds, batch)
    # Spacing is tidied unless the failure depends on it; then each line is one word.
    tidy = b"".join(b" ".join(line.split()) + b"\n" for line in text.splitlines())
    shrinker.splits_lines = tidy == text or trial([tidy])[0]
    inputs = [shrinker.lines(each) for each in _enough([text, *samples])]
    layout = infer(inputs, not validated, time.monotonic() + seconds / 3)
    documents = [document for lines in inputs if layout and (document := read(layout, lines))]
    roles = Roles(documents)
    if not validated:
        if not layout or hides_a_formula(roles):
            return Shrunk(text, 0, "not understood")
        shrinker.invariants = Invariants(documents, roles)

    before = None
    while shrinker.best != before and not shrinker.out_of_time:
        before = shrinker.best
        if layout:
            shrinker.run(layout, roles, removals, simplifications)
        if validated and shrinker.best == before:
            # With a validator to catch wrong guesses, try what this input alone suggests, and then anything.
            lines = shrinker.lines(before)
            for guess in infer([lines], False, time.monotonic() + seconds / 20), LOOSE:
                if guess and (document := read(guess, lines)):
                    passes = (recounts,) if guess is LOOSE else ()
                    shrinker.run(guess, Roles([document]), removals, *passes, simplifications)
    return Shrunk(shrinker.best, shrinker.tried, "out of time" if shrinker.out_of_time else "smallest")


def _is_too_large(text: bytes) -> bool:
    """Whether it holds more numbers, characters and lines than a tree of them could be edited in good time."""
    return len(text) > MOST_VALUES and any(islice(_VALUE.finditer(text), MOST_VALUES, None))


def _enough(texts: Sequence[bytes]) -> list[bytes]:
    """As many as can be studied in a moment, but a few however large they are."""
    distinct = [text for text in dict.fromkeys(texts) if not _is_too_large(text)]
    affordable = sum(total <= _STUDIED_BYTES for total in accumulate(map(len, distinct)))
    return distinct[: max(affordable, _FEWEST_STUDIED)]


def _size(text: bytes) -> tuple[int, int, bytes]:
    return len(text.split()), len(text), text


class _Shrinker(Struct):
    best: bytes
    trial: Oracle
    deadline: float
    batch: int
    splits_lines: bool = True
    invariants: Invariants | None = None
    tried: int = 0
    creeping: int = 0
    seen: set[bytes] = set()

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def lines(self, text: bytes) -> Lines:
        return [line.split() if self.splits_lines else [line] for line in text.splitlines()]

    def run(self, layout: Layout, roles: Roles, *passes: _Pass) -> None:
        """Run each pass to its end. After a success it goes on from the same step, on the smaller input."""
        for propose in passes:
            step: int | None = 0
            while step is not None and not self.out_of_time and (document := read(layout, self.lines(self.best))):
                proposals = islice(enumerate(propose(document, roles)), step, None)
                step = self._adopt_first(self._candidates(layout, document, proposals))

    def _candidates(
        self, layout: Layout, document: Node, proposals: Iterator[tuple[int, Proposal]]
    ) -> Iterator[tuple[int, bytes]]:
        """The proposals that are worth a trial: smaller, new, and in keeping with the generator's invariants."""
        limit = _size(self.best)[: 3 if self.creeping < _PATIENCE else 2]
        for step, proposal in proposals:
            if self.out_of_time:
                return
            text = render(document, proposal()) + b"\n"
            if _size(text) < limit and (digest := blake2b(text, digest_size=16).digest()) not in self.seen:
                self.seen.add(digest)
                if not self.invariants or (
                    (edited := read(layout, self.lines(text))) and self.invariants.kept_by(edited)
                ):
                    yield step, text

    def _adopt_first(self, candidates: Iterator[tuple[int, bytes]]) -> int | None:
        while batch := list(islice(candidates, self.batch)):
            self.tried += len(batch)
            outcomes = self.trial([text for _, text in batch])
            if failing := [candidate for candidate, fails in zip(batch, outcomes, strict=True) if fails]:
                step, text = min(failing, key=lambda candidate: _size(candidate[1]))
                self.creeping = self.creeping + 1 if len(text) == len(self.best) else 0
                self.best = text
                return step
        return None
