"""New inputs from old ones. Most keep the layout and the counts; a validator has to say which are valid."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.shrink.dimension import Dimension
from pytest_veris.shrink.document import Cell, Name, Node, render
from pytest_veris.shrink.layout import number, read
from pytest_veris.shrink.removal import removals

from .shape import Shape, lines_of, listed, pairs, row_key, sign

LITERAL = re.compile(rb"(?<![\w.])(\d[\d_']{0,24})(?:\s*(\*\*|\^|<<|[eE])\s*(\d\d?))?")
MOST_CELLS, MOST_REMOVALS, REDRAWS = 200_000, 300, 6


def numbers_in(text: bytes) -> list[int]:
    """Those that a validator's source spells out. Its bounds are among them."""
    found = set()
    for digits, operator, power in LITERAL.findall(text):
        base, exponent = int(re.sub(rb"\D", b"", digits)), int(power or 0)
        found.add({b"": base, b"**": base**exponent, b"^": base**exponent, b"<<": base << exponent}.get(operator))
        found.add(base * 10**exponent if operator in (b"e", b"E") else None)
    return sorted(number for number in found if number is not None and 2 < number < 2**63)


class Variation(Struct, frozen=True):
    shape: Shape
    bounds: Sequence[int]
    random: Random
    keep_time: Callable[[], None] = lambda: None
    """Called between edits, and may raise."""

    def varied(self, text: bytes) -> bytes:
        """After a few edits, or with nothing left but the layout."""
        random = self.random
        edits = (self._one_value, self._column, self._all_columns, self._reorder, self._cut, self._grow, self._pattern)
        count = random.choice((1, 1, 2, 2, 3, 5))
        if random.random() < 0.4:
            text = self._edited(self._resized(text, round(random.choice((6, 12, 60)) ** random.random())), self._afresh)
            count = random.choice((0, 0, 1))
        for edit in random.choices(edits, (8, 4, 2, 1, 3, 2, 2), k=count):
            text = self._edited(text, edit)
        return self._edited(text, self._mend) if random.random() < 0.85 else text

    def enlarged(self, text: bytes) -> bytes:
        """With a count at one of the bounds."""

        def enlarge(document: Node) -> None:
            self._grow(document, to_bound=True)
            self.keep_time()
            self._mend_columns(document)

        # Editing a large input takes seconds, so its values are drawn while it is still small.
        text = self._edited(
            self._resized(text, min([200, *(bound // 2 for bound in self.bounds if bound > 20)])),
            self.random.choice((self._column, self._afresh)),
        )
        return self._edited(self._edited(text, self._mend), enlarge)

    def _resized(self, text: bytes, size: int) -> bytes:
        """With about so many rows."""

        def grow(document: Node) -> None:
            for dimension in self.shape.roles.dimensions(document)[:3]:
                if dimension.runs and dimension.size < size and self.random.random() < 0.7:
                    self._extend(dimension, self.random.randint(1, size - dimension.size))

        return self._edited(self.reduced(text, 12 * size), grow)

    def reduced(self, text: bytes, size: int) -> bytes:
        while len(text) > size and len(smaller := self._edited(text, self._halve)) < 0.9 * len(text):
            text = smaller
        return text

    def _edited(self, text: bytes, edit: Callable[[Node], bytes | None]) -> bytes:
        """An edit changes the document, or gives the new text."""
        self.keep_time()
        document = read(self.shape.layout, lines_of(text))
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

    def _afresh(self, document: Node) -> None:
        """Every value drawn by itself, from a small range, a middling one, the whole, or its top."""
        random, roles = self.random, self.shape.roles
        shared = random.choice((2, 4, 10, 30, 100, 1000, math.inf, math.inf, -10, -math.inf))
        keeps_labels = random.random() < 0.5  # so that a tree or a permutation remains one
        for column in self._columns(document):
            if (first := column[0]).name in roles.counts or (keeps_labels and first.name in roles.bounds):
                continue
            if first.value is None:
                letters = sorted({cell.text for cell in roles.cells.get(first.name, column)[:2000]})
                letters = random.sample(letters, min(len(letters), random.choice((2, 3, 100))))
                for cell in column:
                    cell.text = random.choice(letters)
                continue
            width = shared if random.random() < 0.8 else random.choice((3, 30, math.inf))
            low, high = self._range(first, is_wide=random.random() < 0.3)
            if first.name in roles.bounds:
                width = math.inf
            if width < 0:
                low = max(low, high + width) if width > -math.inf else low + (high - low) * 0.9
            else:
                low = max(low, min(high - width, -width / 2))
                high = min(high, low + width)
            for cell in column:
                if cell.value is not None:
                    if cell.name in roles.bounds and cell.scope is not first.scope and len(column) < 300:
                        low, high = self._range(cell)
                    is_real = isinstance(cell.value, float) and random.random() < 0.7
                    cell.text = cell.spell(
                        random.uniform(low, high) if is_real else random.randint(int(low), int(high))
                    )

    def _pattern(self, document: Node) -> None:
        """A row again, a short period, or a mirror image."""
        if runs := [run for run in document.runs() if len(run.children) > 1]:
            rows, period = self.random.choice(runs).children, self.random.randint(1, 3)
            match self.random.choice(("again", "again", "period", "mirror")):
                case "again":
                    rows[self.random.randrange(len(rows))] = _copy(self.random.choice(rows))
                case "period":
                    rows[:] = [_copy(rows[place % period]) for place in range(len(rows))]
                case _:
                    rows[:] = [_copy(rows[min(place, len(rows) - 1 - place)]) for place in range(len(rows))]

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
        root = int(max(1, scaled) ** 0.5)
        round_ones = [2 ** int(math.log2(max(1, scaled))), 10 ** int(math.log10(max(1, scaled))), root * root]
        choices += [random.choice(round_ones) + random.choice((-1, 0, 0, 1)), cell.value + near, abs(cell.value - near)]
        value = min(high, max(low, random.choice(choices)))
        if cell.name not in self.shape.roles.bounds and random.random() < 0.25:  # past what the cases have
            beyond = next((each for each in self.bounds if each >= high), bound)
            value = random.choice([0, 1, low - 1, high + 1, bound, bound - 1, beyond, -beyond if low < 0 else beyond])
            if random.random() < 0.4:
                value = random.choice((random.uniform(0, bound), bound ** random.random(), random.randrange(10)))
        return cell.spell(value)

    def _range(self, cell: Cell, is_wide: bool = False) -> tuple[float, float]:
        """What the cases have. A wide one goes on to one of the bounds."""
        roles = self.shape.roles
        seen = roles.cells.get(cell.name, [])
        values = [each.value for each in (cell, *seen[:: 1 + len(seen) // 200]) if each.value is not None]
        count = cell.scope.get(roles.bounds.get(cell.name, ()))
        if count and count.value:
            first = roles.firsts[count.name]
            return min(*values, first), max(min(*values, first), count.value - 1 + first)
        if is_wide:
            values += [1, self.random.choice([bound for bound in self.bounds if bound >= max(values)][:3] or values)]
        return min(values), max(values)

    def _mend(self, document: Node) -> None:
        """What holds in every case most likely has to."""
        self._mend_rows(document)
        self._mend_columns(document)

    def _mend_columns(self, document: Node) -> None:
        for key, cells in listed(document) if self.shape.invariants else ():
            invariants, values = self.shape.invariants.get(key, set()), [number(cell.text) or 0 for cell in cells]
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

    def _mend_rows(self, document: Node) -> None:
        for run in document.runs() if self.shape.unique or self.shape.orders else ():
            seen: set[tuple[bytes, ...]] = set()
            for row in (row for row in run.children if isinstance(row, Node) and row.joint == b" "):
                for _ in range(REDRAWS):
                    if self._ordered(row) and not (run.name in self.shape.unique and row_key(row) in seen):
                        break
                    if cells := [x for x in row.cells()[:4] if isinstance(x.value, int)]:
                        cell = self.random.choice(cells)
                        low, high = self._range(cell)
                        near = (cell.value or 0) + self.random.randint(-3, 3)
                        is_label = cell.name in self.shape.roles.bounds
                        cell.text = cell.spell(
                            self.random.randint(int(low), int(high)) if is_label else min(high, max(low, near))
                        )
                seen.add(row_key(row))
        for line in document.children:
            if isinstance(line, Node) and line.joint == b" ":
                self._ordered(line)

    def _ordered(self, line: Node) -> bool:
        """Swap the numbers that are in an order which no case has. Says whether that was enough."""
        is_fine, counters = True, self.shape.roles.counters
        for left, right in pairs(Node((), [line])):
            signs = self.shape.orders.get((left.name, right.name), {-1, 0, 1})
            if sign(left, right) not in signs and left.name not in counters and right.name not in counters:
                left.text, right.text = left.spell(number(right.text) or 0), right.spell(number(left.text) or 0)
                is_fine &= sign(left, right) in signs
        return is_fine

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
            for place, row in enumerate(self.random.choices(run.children, k=more * run.factor)):
                run.children.append(copy := _copy(row))
                own = [new for old, new in zip(_cells(row), _cells(copy), strict=True) if old in labels]
                label = dimension.first + dimension.size + place // run.factor
                if len(own) > 1:
                    own[0].text = b"%d" % self.random.choice(
                        (label - 1, self.random.randint(min(dimension.first, label - 1), label - 1))
                    )
                if own:
                    own[-1].text = b"%d" % (label - (len(own) == 1 and len(run.children) <= label - dimension.first))
        dimension.counter.value = dimension.size + more
        dimension.counter.text = b"%d" % dimension.size


def _cells(part: Cell | Node) -> list[Cell]:
    return [part] if isinstance(part, Cell) else part.cells()


def _values(part: Cell | Node) -> list[tuple[float, bytes]]:
    return [(cell.value or 0, cell.text) for cell in _cells(part)]


def _copy(part: Cell | Node) -> Cell | Node:
    return replace(part) if isinstance(part, Cell) else replace(part, children=list(map(_copy, part.children)))
