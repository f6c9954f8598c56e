"""New values for the cells of an input: small ones, ties, neighbours and bounds."""

import math
import re
from collections.abc import Sequence
from random import Random

from msgspec import Struct

from pytest_veris.shrink.document import Cell, Name, Node

from .shape import Shape

LITERAL = re.compile(rb"(?<![\w.])(\d[\d_']{0,24})(?:\s*(\*\*|\^|<<|[eE])\s*(\d\d?))?")


def numbers_in(text: bytes) -> list[int]:
    """Those that a validator's source spells out. Its bounds are among them."""
    found = set()
    for digits, operator, power in LITERAL.findall(text):
        base, exponent = int(re.sub(rb"\D", b"", digits)), int(power or 0)
        found.add({b"": base, b"**": base**exponent, b"^": base**exponent, b"<<": base << exponent}.get(operator))
        found.add(base * 10**exponent if operator in (b"e", b"E") else None)
    return sorted(number for number in found if number is not None and 2 < number < 2**63)


class Values(Struct, frozen=True):
    shape: Shape
    bounds: Sequence[int]
    random: Random

    def change_one(self, document: Node) -> None:
        if columns := self._columns(document):
            column = self.random.choice(columns)
            cell = self.random.choice([column[0], column[-1], *self.random.choices(column, k=3)])
            cell.text = self._value(cell, self.random.choice([column, column, self.random.choice(columns)]))

    def refill_one(self, document: Node) -> None:
        if columns := self._columns(document):
            self._refill(self.random.choice(columns))

    def refill_all(self, document: Node) -> None:
        """Small values meet by chance, in ties and in touching ends."""
        top = self.random.choice((0, 0, 2, 3, 5, 10, 30))
        for column in self._columns(document):
            if column[0].name not in self.shape.roles.counts and column[0].name not in self.shape.roles.bounds:
                self._refill(column, top)

    def draw_afresh(self, document: Node) -> None:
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
            low, high = self.range_of(first, is_wide=random.random() < 0.3)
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
                        low, high = self.range_of(cell)
                    is_real = isinstance(cell.value, float) and random.random() < 0.7
                    cell.text = cell.spell(
                        random.uniform(low, high) if is_real else random.randint(int(low), int(high))
                    )

    def _columns(self, document: Node) -> list[list[Cell]]:
        columns: dict[Name, list[Cell]] = {}
        for cell in document.cells():
            if cell.name not in self.shape.roles.counters:
                columns.setdefault(cell.name, []).append(cell)
        return list(columns.values())

    def _refill(self, column: list[Cell], top: int = 0) -> None:
        random, first = self.random, column[0]
        if top and first.value is not None:
            least = max(self.range_of(first)[0], -top)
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
        low, high = self.range_of(cell)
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

    def range_of(self, cell: Cell, is_wide: bool = False) -> tuple[float, float]:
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
