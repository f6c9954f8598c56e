"""Giving an edited input back what all the cases have in common, so that a validator is likelier to accept it."""

from itertools import pairwise

from pytest_veris.shrink.document import Cell, Node, render
from pytest_veris.shrink.layout import number

from .shape import listed, pairs, row_key, sign
from .values import Values

REDRAWS = 6


def mend(values: Values, document: Node) -> None:
    """What holds in every case most likely has to."""
    _mend_rows(values, document)
    mend_columns(values, document)


def mend_columns(values: Values, document: Node) -> None:
    for key, cells in listed(document) if values.shape.invariants else ():
        invariants, numbers = values.shape.invariants.get(key, set()), [number(cell.text) or 0 for cell in cells]
        if "distinct" in invariants:
            order = sorted(range(len(numbers)), key=numbers.__getitem__)
            top = values.range_of(cells[order[-1]])[1]
            for lower, higher in pairwise(order):
                numbers[higher] = max(numbers[higher], numbers[lower] + 1)
            for below, place in enumerate(reversed(order)):
                numbers[place] = min(numbers[place], max(top, len(numbers)) - below)
        if invariants & {"ascending", "descending"}:
            numbers.sort(reverse="ascending" not in invariants)
        for cell, value in zip(cells, numbers, strict=True) if invariants else ():
            cell.text = cell.spell(value)


def mend_words(values: Values, document: Node) -> None:
    for word in document.words() if values.shape.vocabularies else ():
        if not (vocabulary := values.shape.vocabularies.get(word.name)):
            continue
        is_counted = word.runs()[0].counter.text
        if not is_counted and not vocabulary.has(render(word, {})):
            word.children = [Cell(word.name, vocabulary.draw(values.random), None, {}, 0)]


def _mend_rows(values: Values, document: Node) -> None:
    for run in document.runs() if values.shape.unique or values.shape.orders else ():
        seen: set[tuple[bytes, ...]] = set()
        for row in (row for row in run.children if isinstance(row, Node) and row.joint == b" "):
            for _ in range(REDRAWS):
                if _ordered(values, row) and not (run.name in values.shape.unique and row_key(row) in seen):
                    break
                if cells := [x for x in row.cells()[:4] if isinstance(x.value, int)]:
                    cell = values.random.choice(cells)
                    low, high = values.range_of(cell)
                    near = (cell.value or 0) + values.random.randint(-3, 3)
                    is_label = cell.name in values.shape.roles.bounds
                    cell.text = cell.spell(
                        values.random.randint(int(low), int(high)) if is_label else min(high, max(low, near))
                    )
            seen.add(row_key(row))
    for line in document.children:
        if isinstance(line, Node) and line.joint == b" ":
            _ordered(values, line)


def _ordered(values: Values, line: Node) -> bool:
    """Swap the numbers that are in an order which no case has. Says whether that was enough."""
    is_fine, counters = True, values.shape.roles.counters
    for left, right in pairs(Node((), [line])):
        signs = values.shape.orders.get((left.name, right.name), {-1, 0, 1})
        if sign(left, right) not in signs and left.name not in counters and right.name not in counters:
            left.text, right.text = left.spell(number(right.text) or 0), right.spell(number(left.text) or 0)
            is_fine &= sign(left, right) in signs
    return is_fine
