"""New inputs from old ones. Most keep the layout and the counts; a validator has to say which are valid."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.shrink.dimension import Dimension
from pytest_veris.shrink.document import Cell, Name, Node, own_cells, render
from pytest_veris.shrink.inference import infer
from pytest_veris.shrink.layout import LOOSE, Layout, Lines, read
from pytest_veris.shrink.properties import Properties, of_numbers
from pytest_veris.shrink.removal import removals
from pytest_veris.shrink.roles import Roles

LITERAL = re.compile(rb"(?<![\w.])(\d[\d_']{0,24})(?:\s*(\*\*|\^|<<|[eE])\s*(\d\d?))?")
MOST_CELLS, MOST_REMOVALS = 200_000, 300
INFERENCE_SECONDS = 3
MENDED = {"ascending", "descending", "distinct"}


def numbers_in(text: bytes) -> list[int]:
    """Those that a validator's source spells out. Its bounds are among them."""
    found = set()
    for digits, operator, power in LITERAL.findall(text):
        base, exponent = int(re.sub(rb"\D", b"", digits)), int(power or 0)
        found.add({b"": base, b"**": base**exponent, b"^": base**exponent, b"<<": base << exponent}.get(operator))
        found.add(base * 10**exponent if operator in (b"e", b"E") else None)
    return sorted(number for number in found if number is not None and 2 < number < 2**63)


class Shape(Struct, frozen=True):
    """What some inputs have in common."""

    layout: Layout
    roles: Roles
    invariants: dict[tuple[Name, Name], Properties] = {}
    """What holds for each column of numbers in every run, such as that it ascends."""

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Shape | None":
        inputs = list(map(_lines, texts))
        if not (layout := infer(inputs, False, time.monotonic() + INFERENCE_SECONDS)):
            return None
        documents = list(filter(None, (read(layout, lines) for lines in inputs)))
        invariants: dict[tuple[Name, Name], Properties] = {}
        for key, cells in (column for document in documents for column in _listed(document)):
            if len(cells) > 2:
                holding = of_numbers([cell.value or 0 for cell in cells])
                invariants[key] = invariants.get(key, holding) & holding
        return cls(layout, Roles(documents), {key: x & MENDED for key, x in invariants.items() if x & MENDED})

    @classmethod
    def loose(cls, text: bytes) -> "Shape":
        return cls(LOOSE, Roles(list(filter(None, [read(LOOSE, _lines(text))]))))


class Variation(Struct, frozen=True):
    shape: Shape
    bounds: Sequence[int]
    random: Random

    def varied(self, text: bytes) -> bytes:
        """After a few edits."""
        edits = (self._one_value, self._column, self._all_columns, self._reorder, self._cut, self._grow)
        for edit in self.random.choices(edits, (8, 4, 2, 1, 3, 2), k=self.random.choice((1, 1, 2, 2, 3, 5))):
            text = self._edited(text, edit)
        return self._edited(text, self._mend) if self.shape.invariants and self.random.random() < 0.8 else text

    def enlarged(self, text: bytes) -> bytes:
        """With a count at one of the bounds."""
        text = self._edited(text, lambda document: self._grow(document, to_bound=True))
        text = self._edited(text, self.random.choice((self._column, self._all_columns)))
        return self._edited(text, self._mend) if self.shape.invariants else text

    def reduced(self, text: bytes, size: int) -> bytes:
        while len(text) > size and len(smaller := self._edited(text, self._halve)) < 0.9 * len(text):
            text = smaller
        return text

    def _edited(self, text: bytes, edit: Callable[[Node], bytes | None]) -> bytes:
        """An edit changes the document, or gives the new text."""
        document = read(self.shape.layout, _lines(text))
        return (edit(document) or render(document, {})) + b"\n" if document else text

    def _columns(self, document: Node) -> list[list[Cell]]:
        columns: dict[Name, list[Cell]] = {}
        for cell in document.cells():
            if cell.name not in self.shape.roles.counters:
                columns.setdefault(cell.name, []).append(cell)
        return list(columns.values())

    def _one_value(self, document: Node) -> None:
        if columns := self._columns(document):
            column = self.random.choice(columns)
            cell = self.random.choice([column[0], column[-1], *self.random.choices(column, k=3)])
            cell.text = self._value(cell, self.random.choice([column, column, self.random.choice(columns)]))

    def _column(self, document: Node) -> None:
        if columns := self._columns(document):
            self._refill(self.random.choice(columns))

    def _all_columns(self, document: Node) -> None:
        """Small values meet by chance, in ties and in touching ends."""
        top = self.random.choice((0, 0, 2, 3, 5, 10, 30))
        for column in self._columns(document):
            if column[0].name not in self.shape.roles.counts and column[0].name not in self.shape.roles.bounds:
                self._refill(column, top)

    def _refill(self, column: list[Cell], top: int = 0) -> None:
        random, first = self.random, column[0]
        if top and first.value is not None:
            least = max(self._range(first)[0], -top)
            texts = [first.spell(least + step) for step in range(top + 1)]
        else:
            texts = [self._value(first, column) for _ in range(random.choice((1, 2, 3, min(len(column), 1000))))]
        for cell in column:
            if (cell.value is None) == (first.value is None):
                cell.text = random.choice(texts)

    def _value(self, cell: Cell, others: list[Cell]) -> bytes:
        random, seen = self.random, self.shape.roles.cells.get(cell.name) or [cell]
        other = random.choice(others)
        if cell.value is None:
            return random.choice([*random.choices(seen, k=2), other if other.name == cell.name else cell]).text
        low, high = self._range(cell)
        bound, step = random.choice(self.bounds or [high]), random.choice((-1, 1))
        near = other.value if other.value is not None else cell.value
        spread = low + random.random() * (high - low)
        scaled = low + (high - low + 1) ** random.random() - 1
        choices = [low, high, low + 1, high - 1, cell.value + step, cell.value + step, near, near, near + step]
        choices += [spread, scaled, scaled, low + random.randrange(10), cell.value * 2, cell.value // 2]
        choices += [random.choice(seen).value or 0, -cell.value if low < 0 else cell.value + 2 * step]
        value = min(high, max(low, random.choice(choices)))
        if cell.name not in self.shape.roles.bounds and random.random() < 0.25:  # past what the cases have
            beyond = next((each for each in self.bounds if each >= high), bound)
            value = random.choice([0, 1, low - 1, high + 1, bound, bound - 1, beyond, -beyond if low < 0 else beyond])
        return cell.spell(value)

    def _range(self, cell: Cell) -> tuple[float, float]:
        roles = self.shape.roles
        seen = roles.cells.get(cell.name, [])
        values = [each.value for each in (cell, *seen[:: 1 + len(seen) // 200]) if each.value is not None]
        count = cell.scope.get(roles.bounds.get(cell.name, ()))
        if count and count.value:
            return min(*values, 1), max(min(*values, 1), count.value - (0 in values))
        return min(values), max(values)

    def _mend(self, document: Node) -> None:
        """Numbers that ascend or differ in every case most likely have to."""
        for key, cells in _listed(document):
            invariants, values = self.shape.invariants.get(key, set()), [cell.value or 0 for cell in cells]
            if "distinct" in invariants:
                order = sorted(range(len(values)), key=values.__getitem__)
                top = self._range(cells[order[-1]])[1]
                for lower, higher in pairwise(order):
                    values[higher] = max(values[higher], values[lower] + 1)
                for below, place in enumerate(reversed(order)):
                    values[place] = min(values[place], max(top, len(values)) - below)
            if invariants & {"ascending", "descending"}:
                values.sort(reverse="ascending" not in invariants)
            for cell, value in zip(cells, values, strict=True) if invariants else ():
                cell.text = cell.spell(value)

    def _reorder(self, document: Node) -> None:
        if runs := [run for run in document.runs() if len(run.children) > 1]:
            children = self.random.choice(runs).children
            self.random.shuffle(children)
            if self.random.random() < 0.6:
                children.sort(key=_values, reverse=self.random.random() < 0.5)

    def _cut(self, document: Node) -> bytes | None:
        proposals = list(islice(removals(document, self.shape.roles), MOST_REMOVALS))
        return render(document, proposals[int(len(proposals) * self.random.random() ** 2)]()) if proposals else None

    def _halve(self, document: Node) -> bytes | None:
        halves = [render(document, proposal()) for proposal in islice(removals(document, self.shape.roles), 3)]
        return min(halves, key=len, default=None)

    def _grow(self, document: Node, to_bound: bool = False) -> None:
        if not (dimensions := [each for each in self.shape.roles.dimensions(document) if each.runs]):
            return
        dimension = self.random.choice(dimensions)
        more = self.random.choice((1, 1, 2, 3, dimension.size))
        if to_bound:
            most = MOST_CELLS * dimension.size // max(1, sum(len(run.cells()) for run in dimension.runs))
            sizes = [bound for bound in self.bounds if dimension.size < bound <= most]
            more = self.random.choice(sizes) - dimension.size if sizes else more
        self._extend(dimension, more)

    def _extend(self, dimension: Dimension, more: int) -> None:
        """A row that names an element is given the new one, so that a tree or a permutation remains one."""
        labels = set(dimension.labels)
        for run in (run for run in dimension.runs if run.children):
            for number, row in enumerate(self.random.choices(run.children, k=more * run.factor)):
                run.children.append(copy := _copy(row))
                own = [new for old, new in zip(_cells(row), _cells(copy), strict=True) if old in labels]
                label = dimension.first + dimension.size + number // run.factor
                if len(own) > 1:
                    own[0].text = b"%d" % self.random.choice(
                        (label - 1, self.random.randint(min(dimension.first, label - 1), label - 1))
                    )
                if own:
                    own[-1].text = b"%d" % (label - (len(own) == 1 and len(run.children) <= label - dimension.first))
        dimension.counter.text = b"%d" % (dimension.size + more)


def _lines(text: bytes) -> Lines:
    return [line.split() for line in text.splitlines()]


def _listed(document: Node) -> Iterator[tuple[tuple[Name, Name], list[Cell]]]:
    """Each run's columns of numbers."""
    for run in document.runs():
        columns: dict[Name, list[Cell]] = {}
        for cell in (cell for child in run.children for cell in own_cells(child) if cell.value is not None):
            columns.setdefault(cell.name, []).append(cell)
        yield from (((run.name, name), cells) for name, cells in columns.items())


def _cells(part: Cell | Node) -> list[Cell]:
    return [part] if isinstance(part, Cell) else part.cells()


def _values(part: Cell | Node) -> list[tuple[float, bytes]]:
    return [(cell.value or 0, cell.text) for cell in _cells(part)]


def _copy(part: Cell | Node) -> Cell | Node:
    return replace(part) if isinstance(part, Cell) else replace(part, children=list(map(_copy, part.children)))
