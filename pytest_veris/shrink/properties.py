"""The properties that a generator may give its inputs on purpose. Each function names those that hold."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

Properties = set[Hashable]


def of_numbers(values: Sequence[float]) -> Properties:
    return _holding(
        zero_sum=sum(values) == 0,
        ascending=all(left <= right for left, right in pairwise(values)),
        descending=all(left >= right for left, right in pairwise(values)),
        distinct=len(set(values)) == len(values),
        constant=len(set(values)) == 1,
        parents_from_0=all(value <= index for index, value in enumerate(values)),
        parents_from_1=all(value <= index + 1 for index, value in enumerate(values)),
    )


def of_characters(text: Sequence[bytes]) -> Properties:
    once = {("once", char) for char, count in Counter(text).items() if count == 1}
    return {*once, ("first", text[0]), ("last", text[-1])} | _holding(
        ascending=all(left <= right for left, right in pairwise(text)),
        descending=all(left >= right for left, right in pairwise(text)),
        distinct=len(once) == len(text),
        palindrome=text == text[::-1],
        balanced=_is_balanced(text),
        no_leading_zero=text[0] != b"0" or len(text) == 1,
    )


def of_rows(rows: Sequence[tuple[bytes, ...]]) -> Properties:
    found = _holding(distinct=len(set(rows)) == len(rows))
    if any(len(row) != len(rows) for row in rows):
        return found
    diagonal = frozenset(row[index] for index, row in enumerate(rows))
    return {*found, ("diagonal", diagonal)} | _holding(
        diagonal_apart=sum(text in diagonal for row in rows for text in row) == len(rows),
        symmetric=list(zip(*rows, strict=True)) == list(rows),
    )


def of_graph(edges: Sequence[tuple[int, int]], vertices: int) -> Properties:
    leaders: dict[int, int] = {}

    def leader(vertex: int) -> int:
        while (above := leaders.get(vertex, vertex)) != vertex:
            leaders[vertex] = leaders.get(above, above)
            vertex = leaders[vertex]
        return vertex

    joins = []
    for tail, head in edges:
        joins.append(leader(tail) != leader(head))
        leaders[leader(tail)] = leader(head)
    return _holding(
        connected=sum(joins) == vertices - 1,
        tree_first=sum(joins[: vertices - 1]) == vertices - 1,
        forest=all(joins),
        no_loops=all(tail != head for tail, head in edges),
        no_repeated_arcs=len(set(edges)) == len(edges),
        no_repeated_edges=len(set(map(frozenset, edges))) == len(edges),
        acyclic=_is_acyclic(edges),
    )


def _is_balanced(text: Sequence[bytes]) -> bool:
    unmatched: list[bytes] = []
    for char in text:
        if unmatched and unmatched[-1] + char in (b"()", b"[]", b"{}"):
            unmatched.pop()
        elif char in b"()[]{}":
            unmatched.append(char)
    return not unmatched


def _is_acyclic(arcs: Sequence[tuple[int, int]]) -> bool:
    heads = defaultdict(list)
    for tail, head in arcs:
        heads[tail].append(head)
    try:
        TopologicalSorter(heads).prepare()
    except CycleError:
        return False
    return True


def _holding(**properties: bool) -> Properties:
    return {name for name, holds in properties.items() if holds}
