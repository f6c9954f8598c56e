"""Proposes to take elements out of a dimension, with its count and the labels that point into it kept in step."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from .dimension import Dimension
from .document import Cell, Edits, Node, Repetition
from .proposal import Proposal, spans
from .roles import Roles

_Relabel = Callable[[int], int]
_Doomed = dict[Repetition, list[Cell | Node]]
_Way = Callable[[Dimension, range], tuple[_Relabel, _Doomed]]

# A count far above the number of its labels, such as a side of a huge board, is better lowered as a number.
_SPARSE = 50


def removals(document: Node, roles: Roles) -> Iterator[Proposal]:
    dimensions = [each for each in roles.dimensions(document) if each.runs or each.size <= _SPARSE * len(each.labels)]
    for dimension, span in spans(dimensions, lambda dimension: dimension.size):
        for way in (_drop, _contract, _shift, _clamp, _leave) if dimension.labels else (_leave,):
            yield partial(_remove, dimension, span, way)


def _remove(dimension: Dimension, span: range, way: _Way) -> Edits:
    relabel, doomed = way(dimension, range(dimension.first + span.start, dimension.first + span.stop))
    edits: dict[Cell | Node, bytes | None] = {cell: b"%d" % relabel(int(cell.text)) for cell in dimension.labels}
    edits[dimension.counter] = b"%d" % (dimension.size - len(span))
    for run in dimension.runs:
        count = run.factor * len(span)
        if len(doomed.get(run, ())) != count:
            # A run of n - 1, such as the parents in a tree, has nothing for the first element.
            start = max(0, len(run.children) - run.factor * (dimension.size - span.start))
            doomed[run] = run.children[start : start + count]
    for run, children in doomed.items():
        edits |= dict.fromkeys(children)
        if run.counter is not dimension.counter:
            edits[run.counter] = b"%d" % ((run.counter.value or 0) - len(children) // run.factor)
    return edits


def _leave(dimension: Dimension, gone: range) -> tuple[_Relabel, _Doomed]:
    """The labels may be plain values after all."""
    return int, {}


def _clamp(dimension: Dimension, gone: range) -> tuple[_Relabel, _Doomed]:
    """Values that only have to stay below the count."""
    return partial(min, dimension.first + dimension.size - len(gone) - 1), {}


def _shift(dimension: Dimension, gone: range) -> tuple[_Relabel, _Doomed]:
    """Positions: they follow their elements, or move to a neighbour."""
    neighbour = max(dimension.first, gone.start - 1)
    return lambda label: neighbour if label in gone else label - len(gone) * (label >= gone.stop), {}


def _drop(dimension: Dimension, gone: range) -> tuple[_Relabel, _Doomed]:
    """Whatever names an element goes with it: its edges, its queries, its place in a permutation."""
    doomed = {
        run: [row for row, labels in rows.items() if any(label in gone for label in labels)]
        for run, rows in dimension.holders.items()
    }
    return _shift(dimension, gone)[0], doomed


def _contract(dimension: Dimension, gone: range) -> tuple[_Relabel, _Doomed]:
    """Vertices merge into the nearest that stays, so a tree remains a tree and a graph remains connected."""
    graph = next((run for run in dimension.holders if dimension.edges(run)), None)
    if graph is None:
        return _shift(dimension, gone)
    rows = {row: labels for row, labels in dimension.holders[graph].items() if len(labels) > 1}
    absorbs = defaultdict(list)
    for tail, head in dimension.edges(graph):
        absorbs[tail].append(head)
        if rows:
            absorbs[head].append(tail)
    heirs = {vertex: vertex for vertex in absorbs if vertex not in gone}
    queue = list(heirs)
    for vertex in queue:
        for neighbour in absorbs[vertex]:
            if neighbour in gone and neighbour not in heirs:
                heirs[neighbour] = heirs[vertex]
                queue.append(neighbour)
    ends = {row: frozenset(heirs.get(end, end) for end in labels[:2]) for row, labels in rows.items()}
    kept = {pair: row for row, pair in ends.items() if len(pair) > 1}
    shift = _shift(dimension, gone)[0]
    doomed = [row for row, pair in ends.items() if kept.get(pair) is not row]
    return lambda label: shift(heirs.get(label, label)), {graph: doomed}
