"""Finds the simplest layout that fits all of some inputs: which numbers are counts, and what they count."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from heapq import heappop, heappush
from itertools import count as count_from

from msgspec import Struct
from msgspec.structs import replace

from .document import Name
from .layout import (
    Block,
    CommandLayout,
    Layout,
    LineLayout,
    Lines,
    MisfitError,
    Part,
    Reader,
    Repeat,
    Scope,
    Size,
    Token,
    characters,
    number,
    read,
    without,
)

_LINE_FORMULAS = (1, 0), (1, -1)
_TOKEN_FORMULAS = *_LINE_FORMULAS, (2, 0), (1, 1)
_MOST_FIELDS = 8
_MOST_COMMANDS = 8
_INPUTS_EXAMINED, _ROWS_EXAMINED = 12, 12
_MOST_GUESSES = 1000
# Each kind of line costs 1. What is rarer costs more, above all a length that nothing in the input states.
_USED_AGAIN, _INNER_BLOCK, _UNCOUNTED = 1, 3, 5

_Row = tuple[Sequence[bytes], Scope]


class _Guess(Struct, frozen=True):
    """The start of a layout, and how far it has got in each input. Of an open block it has read the first instance."""

    readers: list[Reader]
    cost: int = 0
    parts: Layout = ()
    outer: "_Guess | None" = None
    repeat: Repeat | None = None
    """What the open block will be the item of."""

    @property
    def next_name(self) -> Name:
        return *(self.outer.next_name if self.outer else ()), len(self.parts)

    def has_used(self, counter: Name) -> bool:
        """Whether some lines have been counted by this number already, or it lies outside the open block."""
        used = any(isinstance(part, Repeat) and part.size and part.size.counter == counter for part in self.parts)
        return used or bool(self.outer and counter in self.outer.readers[0].scope)

    def then(self, part: Part, cost: int) -> Iterator["_Guess"]:
        if moved := _advance(self.readers, part):
            yield _Guess(moved, self.cost + cost, (*self.parts, part), self.outer, self.repeat)


def infer(inputs: Sequence[Lines], cautious: bool, deadline: float) -> Layout | None:
    """A cautious layout leaves no length unexplained that some number in the input might state."""
    order = count_from()
    guesses = [(0, next(order), _Guess([Reader(lines) for lines in inputs[:_INPUTS_EXAMINED]]))]
    for _ in range(_MOST_GUESSES):
        if not guesses or time.monotonic() > deadline:
            break
        guess = heappop(guesses)[-1]
        if guess.outer or any(reader.left for reader in guess.readers):
            for longer in _extensions(guess, cautious):
                heappush(guesses, (longer.cost, next(order), longer))
        elif all(read(guess.parts, lines) for lines in inputs):
            return guess.parts
    return None


def _extensions(guess: _Guess, cautious: bool) -> Iterator[_Guess]:
    """Close the open block, or go on with some rows, one line or a new block."""
    name, readers, outer = guess.next_name, guess.readers, guess.outer
    if outer and guess.repeat and len(guess.parts) > 1:
        blocks = replace(guess.repeat, item=Block(outer.next_name, guess.parts))
        yield from outer.then(blocks, guess.cost - outer.cost)
    repetitions = list(_repetitions(guess, cautious))
    for size, spare, counts, cost in repetitions:
        rows = [row for reader, count in zip(readers, counts, strict=True) for row in _rows(reader, count)]
        for line, line_cost in _line((*name, 0), rows, cautious, alone=False):
            yield from guess.then(Repeat(name, line, size, spare), line_cost + cost)
    if all(reader.left for reader in readers):
        for line, cost in _line(name, [row for reader in readers for row in _rows(reader, 1)], cautious, alone=True):
            yield from guess.then(line, cost)
    for size, spare, counts, cost in repetitions:
        if len(name) <= 2 and not (size and size.offset):
            started = [
                replace(reader, scope=without(reader.scope, size.counter if size else name))
                for reader, count in zip(readers, counts, strict=True)
                if count
            ]
            cost += guess.cost + (_INNER_BLOCK if outer else 0)
            yield _Guess(started, cost, outer=guess, repeat=Repeat(name, Block(name, ()), size, spare))


def _repetitions(guess: _Guess, cautious: bool) -> Iterator[tuple[Size | None, int, list[int], int]]:
    """How often something could repeat here: its size and spare lines, its count in each input, and the cost."""
    readers = guess.readers
    for size in _sizes(readers[0].scope, _LINE_FORMULAS):
        counts = [size.of(reader.scope) for reader in readers]
        if max(counts) > 1 and all(0 <= count <= reader.left for count, reader in zip(counts, readers, strict=True)):
            yield size, 0, counts, _USED_AGAIN * guess.has_used(size.counter)
    if not guess.outer and not (cautious and readers[0].scope):
        # Up to the end of the input, or up to a last line that never changes.
        spare = int(len(readers) > 1 and len({str(reader.units[-1:]) for reader in readers}) == 1)
        if max(counts := [max(0, reader.left - spare) for reader in readers]) > 1:
            yield None, spare, counts, _UNCOUNTED


def _line(name: Name, rows: list[_Row], cautious: bool, alone: bool) -> Iterator[tuple[Part, int]]:
    """The best account of some lines, if there is any, and its cost."""
    widths = {len(tokens) for tokens, _ in rows}
    if max(widths) > 2 and (counted := _counted_line(name, rows)):
        yield counted, 1
    elif not alone and _are_commands([tokens for tokens, _ in rows]):
        yield CommandLayout(name, is_numbered=rows[0][0][0].isdigit()), 1
    elif len(widths) == 1 and max(widths) <= _MOST_FIELDS:
        yield LineLayout(name, _fields(name, rows, max(widths))), 1
    else:
        is_text = all(number(token) is None for tokens, _ in rows for token in tokens)
        nothing_counts = all(not cell.text for _, scope in rows for cell in scope.values())
        if not cautious or is_text or (nothing_counts and (alone or len(widths) == 1)):
            yield LineLayout(name, (Repeat((*name, 0), Token((*name, 0, 0))),)), 1 + _UNCOUNTED


def _advance(readers: list[Reader], part: Part) -> list[Reader] | None:
    moved = []
    with suppress(MisfitError):
        for reader in map(copy, readers):
            if isinstance(part, Repeat) and part.size and not isinstance(part.item, Block):
                reader.at += part.size.of(reader.scope)  # The finished layout is read in full anyway.
            else:
                part.read(reader)
            moved.append(reader)
        return moved
    return None


def _rows(reader: Reader, count: int) -> list[_Row]:
    lines = reader.units[reader.at : reader.at + count : 1 + count // _ROWS_EXAMINED]
    return [(line, reader.scope) for line in lines if not isinstance(line, bytes)]


def _sizes(scope: Scope, formulas: Sequence[tuple[int, int]]) -> list[Size]:
    """The sizes that the numbers in scope could state: the plainest first, and of those the nearest line's."""
    lines = list(dict.fromkeys(name[:-1] for name in scope))
    names = sorted(scope, key=lambda name: -lines.index(name[:-1]))
    return [Size(name, *formula) for formula in formulas for name in names]


def _size_of(lengths: list[tuple[int, Scope]]) -> Size | None:
    """The size that explains all these lengths. Lengths of at most 2 fit too much to be evidence."""
    if not any(length > 2 for length, _ in lengths):
        return None
    sizes = _sizes(lengths[0][1], _TOKEN_FORMULAS)
    return next((size for size in sizes if all(size.of(scope) == length for length, scope in lengths)), None)


def _counted_line(name: Name, rows: list[_Row]) -> LineLayout | None:
    """A line of n tokens, after up to two others that may include the n."""
    for width in range(min(2, *(len(tokens) for tokens, _ in rows)) + 1):
        head = LineLayout(name, _fields(name, rows, width))
        readers = [Reader([tokens[:width]], scope) for tokens, scope in rows]
        rests = [
            (tokens[width:], reader.scope)
            for (tokens, _), reader in zip(rows, _advance(readers, head) or [], strict=False)
        ]
        size = _size_of([(len(rest), scope) for rest, scope in rests])
        if size and (width == 0 or (size.offset, size.factor) == (0, 1)):
            item = _token((*name, width, 0), [(token, scope) for rest, scope in rests for token in rest[:3]])
            return LineLayout(name, (*head.parts, Repeat((*name, width), item, size)))
    return None


def _fields(name: Name, rows: list[_Row], width: int) -> tuple[Token, ...]:
    fields: tuple[Token, ...] = ()
    for index in range(width):
        before = _advance([Reader(tokens, scope) for tokens, scope in rows], Block(name, fields)) or []
        fields += (_token((*name, index), [(reader.token(), reader.scope) for reader in before]),)
    return fields


def _token(name: Name, tokens: list[tuple[bytes, Scope]]) -> Token:
    length = _size_of([(len(characters(token)), scope) for token, scope in tokens])
    has_digit_strings = any(token.isdigit() and number(token) is None for token, _ in tokens)
    is_numeric = all(number(token) is not None for token, _ in tokens)
    if is_numeric and len({len(token) for token, _ in tokens}) < 3:
        length = None  # Numbers that happen to have n digits.
    return Token(name, length, is_word=bool(length) or has_digit_strings)


def _are_commands(lines: Lines) -> bool:
    if not all(lines) or max(map(len, lines)) not in range(2, _MOST_FIELDS + 1):
        return False
    kinds = {line[0] for line in lines}
    if len(kinds) > _MOST_COMMANDS or len({(line[0], len(line)) for line in lines}) > len(kinds):
        return False
    if len(set(map(len, lines))) > 1 or not all(kind.isdigit() for kind in kinds):
        return len(kinds) < len(lines)
    # The first column of a small graph has few values too, but so has the second.
    return max(map(len, kinds)) == 1 and 2 * len(kinds) <= len({line[1] for line in lines})
