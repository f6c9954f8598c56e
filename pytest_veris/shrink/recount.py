"""Proposes to cut anything, and to lower some earlier number to match. For what no layout explains."""

from collections.abc import Iterator
from functools import partial

from .document import Cell, Edits, Node, Repetition
from .proposal import Proposal, spans
from .roles import Roles

_SHORT_LINE = 4


def recounts(document: Node, roles: Roles) -> Iterator[Proposal]:
    """The document has the loose layout."""
    runs = document.runs()
    # Counts stand in short lines, or open a long one.
    heads = {cell for run in runs[1:] for cell in run.children[: 1 if len(run.children) > _SHORT_LINE else None]}
    counts: list[Cell] = []
    nearby = {}
    for part in document.walk():
        nearby[part] = list(dict.fromkeys(counts[:_SHORT_LINE] + counts[-_SHORT_LINE:]))
        if part in heads and isinstance(part, Cell) and isinstance(part.value, int) and part.value > 0:
            counts.append(part)

    for run, span in spans(runs, lambda run: len(run.children)):
        for count in nearby[run.children[span.start]]:
            excess = int(count.text) - len(run.children)
            if run is runs[0] and excess < 0:  # Lines: so many rows, or one whole case.
                yield from (partial(_cut, run, span, count, fall) for fall in (len(span), 1))
            elif abs(excess) <= 1:
                yield partial(_cut, run, span, count, len(span))
    products = [(run, count) for run in runs for count in nearby[run] if _divides(count, run)]
    for (run, count), span in spans(products, lambda product: int(product[1].text)):
        stride = len(run.children) // int(count.text)
        yield partial(_cut, run, range(stride * span.start, stride * span.stop), count, len(span))


def _cut(run: Repetition, span: range, count: Cell, fall: int) -> Edits:
    return {**dict.fromkeys(run.children[span.start : span.stop]), count: b"%d" % max(0, int(count.text) - fall)}


def _divides(count: Cell, run: Repetition) -> bool:
    """As n does a line of n * m numbers."""
    return bool(run.children) and len(run.children) % int(count.text) == 0
