"""What a problem's inputs have in common: their layout, and what holds for the values in all of them."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, starmap

from msgspec import Struct

from pytest_veris.shrink.document import Cell, Name, Node, own_cells, words_of
from pytest_veris.shrink.inference import infer
from pytest_veris.shrink.layout import LOOSE, Layout, Lines, read
from pytest_veris.shrink.properties import Properties, of_numbers
from pytest_veris.shrink.roles import Roles

from .vocabulary import Vocabulary

INFERENCE_SECONDS = 3
MENDED = {"ascending", "descending", "distinct"}
FEWEST_PAIRS, WIDEST_ROW, RARE = 8, 6, 0.01


class Shape(Struct, frozen=True):
    layout: Layout
    roles: Roles
    invariants: dict[tuple[Name, Name], Properties] = {}
    """What holds for each column of numbers in every run, such as that it ascends."""
    orders: dict[tuple[Name, Name], set[int]] = {}
    """For two numbers of one line, the signs that their difference usually has, unless it has all three."""
    unique: set[Name] = set()
    """The runs in which no row is repeated."""
    vocabularies: dict[Name, Vocabulary] = {}

    @classmethod
    def of(cls, texts: Sequence[bytes], others: Sequence[bytes] = ()) -> "Shape | None":
        """The layout fits all `texts`. The rest is learnt from those of `others` too that it fits."""
        inputs = list(map(lines_of, texts))
        if not (layout := infer(inputs, False, time.monotonic() + INFERENCE_SECONDS)):
            return None
        documents = list(filter(None, (read(layout, lines) for lines in [*inputs, *map(lines_of, others)])))
        invariants: dict[tuple[Name, Name], Properties] = {}
        for key, cells in (column for document in documents for column in listed(document)):
            if len(cells) > 2:
                holding = of_numbers([cell.value or 0 for cell in cells])
                invariants[key] = invariants.get(key, holding) & holding
        together: dict[tuple[Name, Name], list[tuple[Cell, Cell]]] = {}
        for left, right in (pair for document in documents for pair in pairs(document)):
            together.setdefault((left.name, right.name), []).append((left, right))
        runs = [run for document in documents for run in document.runs() if len(run.children) > 2]
        repeating = {run.name for run in runs if len(set(map(row_key, run.children))) < len(run.children)}
        return cls(
            layout,
            Roles(documents),
            {key: holding & MENDED for key, holding in invariants.items() if holding & MENDED},
            {key: signs for key, seen in together.items() if (signs := _order(seen))},
            {run.name for run in runs if isinstance(run.children[0], Node)} - repeating,
            {name: found for name, words in words_of(documents).items() if (found := Vocabulary.of(words))},
        )

    @classmethod
    def loose(cls, text: bytes) -> "Shape":
        return cls(LOOSE, Roles(list(filter(None, [read(LOOSE, lines_of(text))]))))


def _order(seen: list[tuple[Cell, Cell]]) -> set[int]:
    """Numbers of different sizes, such as a vertex and a weight, are in order only by chance."""
    lefts, rights = ([cell.value or 0 for cell in side] for side in zip(*seen, strict=True))
    signs = {each for each, count in Counter(starmap(sign, seen)).items() if count > RARE * len(seen)}
    overlap = max(lefts) > min(rights) and max(rights) > min(lefts)
    return signs if overlap and len(seen) >= FEWEST_PAIRS and len(signs) < 3 else set()


def lines_of(text: bytes) -> Lines:
    return [line.split() for line in text.splitlines()]


def listed(document: Node) -> Iterator[tuple[tuple[Name, Name], list[Cell]]]:
    """Each run's columns of numbers."""
    for run in document.runs():
        columns: dict[Name, list[Cell]] = {}
        for cell in (cell for child in run.children for cell in own_cells(child) if cell.value is not None):
            columns.setdefault(cell.name, []).append(cell)
        yield from (((run.name, name), cells) for name, cells in columns.items())


def pairs(document: Node) -> Iterator[tuple[Cell, Cell]]:
    """The numbers that stand on one short line."""
    for line in document.walk():
        if isinstance(line, Node) and line.joint == b" " and len(line.children) <= WIDEST_ROW:
            yield from combinations([x for x in line.children if isinstance(x, Cell) and x.value is not None], 2)


def sign(left: Cell, right: Cell) -> int:
    first, second = float(left.text), float(right.text)
    return (first > second) - (first < second)


def row_key(row: Cell | Node) -> tuple[bytes, ...]:
    """Its first two values, in any order if they are numbers: an edge, or a point."""
    cells = [row] if isinstance(row, Cell) else row.cells()
    texts = [cell.text for cell in cells]
    return tuple(sorted(texts[:2]) if all(cell.value is not None for cell in cells) else texts)
