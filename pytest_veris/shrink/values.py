"""Proposes smaller numbers and earlier characters: whole columns first, then equal values together, then each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from .document import Cell, Edits, Node
from .proposal import Proposal, spans
from .roles import Roles


def simplifications(document: Node, roles: Roles) -> Iterator[Proposal]:
    cells = [cell for cell in document.cells() if cell.name not in roles.counters]
    columns, equals = defaultdict(list), defaultdict(list)
    for cell in cells:
        columns[cell.name].append(cell)
        equals[cell.text, cell.value].append(cell)
    plainest = {name: _plainest(roles.cells.get(name, column)) for name, column in columns.items()}

    plain_values = [cell for cell in cells if cell.name not in roles.bounds and cell.name not in roles.counts]
    for column in plain_values, *columns.values():
        if numbers := [cell for cell in column if cell.value is not None]:
            for least in 0, 1, *(seen.value or 0 for seen in plainest[numbers[0].name][:1]):
                yield partial(_rank, numbers, least)
            for divisor in 1000, 10, 2, 3, 5, 7:
                yield partial(_divide, numbers, divisor)
    for column, span in spans([column for column in columns.values() if len(column) > 3], len):
        if len(span) > 3:
            yield partial(_set, column[span.start : span.stop], plainest[column[0].name][0].text)
    for group in *(group for group in equals.values() if len(group) > 1), *([cell] for cell in cells):
        for text in _simpler(group[0], plainest[group[0].name]):
            yield partial(_set, group, text)


def _plainest(seen: Sequence[Cell]) -> list[Cell]:
    """The two plainest values that the generator has put in a place."""
    distinct = {cell.text: cell for cell in seen}
    return sorted(distinct.values(), key=lambda cell: (abs(cell.value or 0), len(cell.text), cell.text))[:2]


def _simpler(cell: Cell, plainest: Sequence[Cell]) -> Iterator[bytes]:
    if cell.value is None:
        yield from (seen.text for seen in plainest)
        return
    whole, sign = int(abs(cell.value)), -1 if cell.value < 0 else 1
    yield from map(cell.spell, (0, 1, sign, 2 * sign, abs(cell.value), sign * whole))
    yield plainest[0].text
    # The shrinker repeats a step for as long as it works, which makes this a binary search.
    for shift in range(1, whole.bit_length()):
        yield cell.spell(sign * (whole - (whole >> shift)))
    yield cell.spell(sign * (whole - 2))


def _set(cells: Sequence[Cell], text: bytes) -> Edits:
    return dict.fromkeys(cells, text)


def _rank(cells: Sequence[Cell], least: float) -> Edits:
    """Keep only the order of the numbers."""
    ranks = {value: rank for rank, value in enumerate(sorted({cell.value or 0 for cell in cells}))}
    return {cell: cell.spell(least + ranks[cell.value or 0]) for cell in cells}


def _divide(cells: Sequence[Cell], divisor: int) -> Edits:
    """Round away from zero, since positive numbers often have to stay so."""
    return {
        cell: cell.spell(value // divisor if value < 0 else -(-value // divisor))
        for cell in cells
        if (value := cell.value)
    }
