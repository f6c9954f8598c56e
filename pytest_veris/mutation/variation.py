"""New inputs from old ones. Most keep the layout and the counts; a validator has to say which are valid."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.shrink.dimension import Dimension
from pytest_veris.shrink.document import Cell, Node, render
from pytest_veris.shrink.layout import read
from pytest_veris.shrink.removal import removals

from .mending import mend, mend_columns, mend_words
from .shape import Shape, lines_of
from .values import Values

MOST_CELLS, MOST_REMOVALS = 200_000, 300


class Variation(Struct, frozen=True):
    shape: Shape
    bounds: Sequence[int]
    random: Random
    keep_time: Callable[[], None] = lambda: None
    """Called between edits, and may raise."""

    @property
    def _values(self) -> Values:
        return Values(self.shape, self.bounds, self.random)

    def varied(self, text: bytes) -> bytes:
        """After a few edits, or with nothing left but the layout."""
        random, values = self.random, self._values
        edits = (
            values.change_one,
            values.refill_one,
            values.refill_all,
            self._reorder,
            self._cut,
            self._grow,
            self._pattern,
        )
        count = random.choice((1, 1, 2, 2, 3, 5))
        if random.random() < 0.4:
            size = round(random.choice((6, 12, 60)) ** random.random())
            text = self._edited(self._resized(text, size), values.draw_afresh)
            count = random.choice((0, 0, 1))
        for edit in random.choices(edits, (8, 4, 2, 1, 3, 2, 2), k=count):
            text = self._edited(text, edit)
        return self._edited(text, partial(mend, self._values)) if random.random() < 0.85 else text

    def enlarged(self, text: bytes) -> bytes:
        """With a count at one of the bounds."""

        def enlarge(document: Node) -> None:
            self._grow(document, to_bound=True)
            self.keep_time()
            mend_columns(self._values, document)

        # Editing a large input takes seconds, so its values are drawn while it is still small.
        text = self._edited(
            self._resized(text, min([200, *(bound // 2 for bound in self.bounds if bound > 20)])),
            self.random.choice((self._values.refill_one, self._values.draw_afresh)),
        )
        return self._edited(self._edited(text, partial(mend, self._values)), enlarge)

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
        if not document:
            return text
        if cut := edit(document):
            return self._edited(cut + b"\n", lambda _: None) if self.shape.vocabularies else cut + b"\n"
        mend_words(self._values, document)  # at once, as a spoilt word may no longer be read as one
        return render(document, {}) + b"\n"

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

    def _reorder(self, document: Node) -> None:
        if runs := [run for run in document.runs() if len(run.children) > 1]:
            children = self.random.choice(runs).children
            self.random.shuffle(children)
            if self.random.random() < 0.6:
                children.sort(key=_order, reverse=self.random.random() < 0.5)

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


def _order(part: Cell | Node) -> list[tuple[float, bytes]]:
    return [(cell.value or 0, cell.text) for cell in _cells(part)]


def _copy(part: Cell | Node) -> Cell | Node:
    return replace(part) if isinstance(part, Cell) else replace(part, children=list(map(_copy, part.children)))
