"""A count with all that depends on it: the runs that it counts, and the values that point into them."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from .document import Cell, Name, Node, Repetition, own_cells


class Dimension(Struct):
    counter: Cell
    first: int
    """The label of the first element: 0 or 1."""
    runs: list[Repetition] = []
    labels: list[Cell] = []
    """Vertices, positions, the values of a permutation."""
    holders: dict[Repetition, dict[Cell | Node, list[int]]] = {}
    """For each run, the labels in each of its children."""

    @property
    def size(self) -> int:
        return int(self.counter.value or 0)

    def edges(self, run: Repetition) -> list[tuple[int, int]]:
        """A run as a graph: rows of two labels, or one label for each element, such as its parent."""
        rows = self.holders[run]
        if pairs := [(row[0], row[1]) for row in rows.values() if len(row) > 1]:
            return pairs
        if run.counter is not self.counter or run.factor > 1:
            return []
        start = self.first + self.size - len(run.children)
        return [(rows[child][0], own) for own, child in enumerate(run.children, start) if child in rows]


def dimensions(document: Node, bounds: Mapping[Name, Name], firsts: Mapping[Name, int]) -> list[Dimension]:
    """`bounds` names the count that each kind of label points into, and `firsts` where its labels start."""
    found: dict[Cell, Dimension] = {}

    def of(counter: Cell) -> Dimension:
        if counter not in found:
            found[counter] = Dimension(counter, firsts.get(counter.name, 1), holders=defaultdict(dict))
        return found[counter]

    runs = document.runs()
    for run in runs:
        of(run.counter).runs.append(run)
    labels: dict[Cell, tuple[Dimension, int]] = {}
    for cell in document.cells():
        counter = cell.scope.get(bounds.get(cell.name, ()))
        if counter and isinstance(cell.value, int) and cell.value >= of(counter).first:
            of(counter).labels.append(cell)
            labels[cell] = of(counter), cell.value
    for run in runs if labels else ():
        for child in run.children:
            for dimension, label in filter(None, map(labels.get, own_cells(child))):
                dimension.holders[run].setdefault(child, []).append(label)
    return list(found.values())
