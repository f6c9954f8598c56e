"""What the values of some inputs are for: which are counts, and which are labels that point into a count."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import le

from .dimension import Dimension, dimensions
from .document import Cell, Name, Node

# Labels never pass their count and come near it. Digits in an array of a hundred only do the first.
_NEAR = 0.75


class Roles:
    def __init__(self, documents: Sequence[Node]) -> None:
        counters = {run.counter for document in documents for run in document.runs()}
        self.counters = {counter.name for counter in counters}
        self.cells: dict[Name, list[Cell]] = defaultdict(list)
        for cell in [cell for document in documents for cell in document.cells()]:
            self.cells[cell.name].append(cell)
        for counter in counters:
            if not counter.text:
                self.cells[counter.name].append(counter)

        ceilings = {name: _ceilings(cells) for name, cells in self.cells.items() if name not in self.counters}
        # The n of a graph counts nothing that is listed, but both ends of every edge lie below it.
        inner = Counter(
            (name[:-1], above[0].name)
            for name, above in ceilings.items()
            if above and above[0].depth < self.cells[name][0].depth
        )
        self.counts = self.counters | {ceiling for (_, ceiling), fields in inner.items() if fields > 1}
        self.bounds: dict[Name, Name] = {}
        for name, above in ceilings.items():
            if name not in self.counts and (bound := next((c.name for c in above if c.name in self.counts), None)):
                self.bounds[name] = bound
        self.firsts = {bound: self._first_label(bound) for bound in set(self.bounds.values())}

    def dimensions(self, document: Node) -> list[Dimension]:
        return dimensions(document, self.bounds, self.firsts)

    def _first_label(self, bound: Name) -> int:
        labels = [cell for name in self.bounds if self.bounds[name] == bound for cell in self.cells[name] if cell.depth]
        reaches_count = any(cell.value == cell.scope[bound].value for cell in labels)
        return 0 if not reaches_count and any(cell.value == 0 for cell in labels) else 1


def _ceilings(cells: list[Cell]) -> list[Cell]:
    """The numbers in scope that these cells come near but never pass, the lowest first."""
    values = _integers(cells)
    totals = {}
    for name, ceiling in cells[0].scope.items():
        limits = _integers([cell.scope[name] for cell in cells if name in cell.scope])
        is_below = len(cells) == len(values) == len(limits) and all(map(le, values, limits))
        if is_below and max(values) + 1 >= _NEAR * max(limits):
            totals[ceiling] = sum(limits)
    return sorted(totals, key=totals.__getitem__)


def _integers(cells: list[Cell]) -> list[float]:
    return [cell.value or 0 for cell in cells if isinstance(cell.value, int)]
