"""Stands in for a validator: an input is taken to be valid if it keeps what all the generator's inputs share."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations
from math import gcd
from operator import le

from . import properties
from .document import Cell, Name, Node, Repetition, render, words_of
from .roles import Roles

# A length that is unstated, never varies and is this short belongs to the format, as in a date or a sudoku.
_FIXED_LENGTH = 32
_VOCABULARY = 12
_PAIRED = 50


class Invariants:
    def __init__(self, documents: Sequence[Node], roles: Roles) -> None:
        self._roles = roles
        self._keywords = {name for name, words in words_of(documents).items() if _are_keywords(words)}
        self._shared: dict[Hashable, properties.Properties] = {}
        self._seen: dict[Hashable, set[Hashable]] = defaultdict(set)
        for document in documents:
            for key, holding in self._properties(document):
                self._shared[key] = self._shared.get(key, holding) & holding
            for key, trait in self._traits(document):
                self._seen[key].add(trait)
        self._ranges = {name: self._range(name, cells) for name, cells in roles.cells.items()}

    def kept_by(self, document: Node) -> bool:
        return (
            all(self._in_range(cell) for cell in _all_cells(document))
            and all(trait in self._seen[key] for key, trait in self._traits(document))
            and all(self._shared.get(key, holding) <= holding for key, holding in self._properties(document))
        )

    def _range(self, name: Name, cells: list[Cell]) -> tuple[float, float, int]:
        """The least and the greatest value, and the step that all the values keep, as 2 where all are even."""
        values = {cell.value for cell in cells if cell.value is not None} or {0}
        least, most = min(values), max(values)
        step = gcd(*(int(value - least) for value in values)) if len(values) > 4 and type(sum(values)) is int else 0
        mirrors_count = self._seen.get(("order", name, self._roles.bounds.get(name))) == {0}
        if (name in self._roles.counts and not _is_fixed(cells)) or mirrors_count:
            least = min(least, (least - 1) % (step or 1) + 1)
        return least, most, step

    def _in_range(self, cell: Cell) -> bool:
        if cell.value is None:
            return True
        least, most, step = self._ranges.get(cell.name, (1, 0, 0))
        return least <= cell.value <= most and not (step and (cell.value - least) % step)

    def _traits(self, document: Node) -> Iterator[tuple[Hashable, Hashable]]:
        """Things that have to have been seen before: characters, keywords, and how two numbers compare."""
        for cell in _all_cells(document):
            yield ("character", cell.name), cell.text if cell.value is None else None
            for other in cell.scope.values():
                if cell.value is not None and other.value is not None and self._related(cell, other):
                    yield ("order", cell.name, other.name), (cell.value > other.value) - (cell.value < other.value)
        for word in document.words():
            if word.name in self._keywords:
                yield ("word", word.name), render(word, {})

    def _related(self, cell: Cell, other: Cell) -> bool:
        """Counts fall freely, whatever else happens to lie below them, unless that is a label or a neighbour."""
        roles = self._roles
        if cell.name in roles.counts:
            return other.name not in roles.counts and cell.depth == other.depth
        return other.name not in roles.counts or cell.depth == other.depth or roles.bounds.get(cell.name) == other.name

    def _properties(self, document: Node) -> Iterator[tuple[Hashable, properties.Properties]]:
        for run in document.runs():
            columns = defaultdict(list)
            for cell in _all_cells(run):
                columns[cell.name].append(cell)
            for name, cells in columns.items():
                numbers = [cell.value for cell in cells if cell.value is not None]
                if name in self._roles.counts:
                    yield (run.name, name), properties.of_numbers(numbers) & {"constant"}
                elif numbers:
                    yield (run.name, name), properties.of_numbers(numbers)
                else:
                    yield (run.name, name), properties.of_characters([cell.text for cell in cells])
            if rows := [tuple(c.text for c in row.cells()) for row in run.children if isinstance(row, Node)]:
                yield (run.name, "rows"), properties.of_rows(rows)
        for dimension in self._roles.dimensions(document):
            for run in dimension.holders:
                if edges := dimension.edges(run):
                    yield (run.name, dimension.counter.name, "graph"), properties.of_graph(edges, dimension.size)


def hides_a_formula(roles: Roles) -> bool:
    """Whether some unstated length grows with the numbers before it, as a string of n + m or 2 ** n letters does."""
    for cells in roles.cells.values():
        first = cells[0]
        if first.text or _is_fixed(cells):
            continue
        names = [name for name, other in first.scope.items() if other.text and other.depth == first.depth]
        points = [
            ([cell.scope[name].value or 0 for name in names if name in cell.scope], cell.value or 0)
            for cell in cells[:_PAIRED]
        ]
        ordered = ((one, other) for one, other in permutations(points, 2) if all(map(le, one[0], other[0])))
        if set(names) - roles.counts and all(one[1] <= other[1] for one, other in ordered):
            return True
    return False


def _is_fixed(lengths: list[Cell]) -> bool:
    values = {cell.value or 0 for cell in lengths}
    return not lengths[0].text and min(values) == max(values) <= _FIXED_LENGTH


def _all_cells(node: Node) -> Iterator[Cell]:
    """The cells in a node, and the lengths that it does not state."""
    for part in node.walk():
        if isinstance(part, Cell):
            yield part
        elif isinstance(part, Repetition) and part.counter.name == part.name:
            yield part.counter


def _are_keywords(words: list[bytes]) -> bool:
    """Words from a short list, or of a pattern such as `12:30` that only the generator knows."""
    is_pattern = any(len(set(column)) == 1 for column in zip(*words, strict=False)) and len(set(map(len, words))) == 1
    return len(set(words)) <= min(_VOCABULARY, len(words) / 3) or (is_pattern and len(words[0]) <= _FIXED_LENGTH)
