"""A small grammar of input formats. Each part reads its share of an input into a document."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from .document import Cell, Name, Node, Repetition

Lines = Sequence[Sequence[bytes]]
Scope = Mapping[Name, Cell]

# Anything longer, or with a leading zero, is a string of digits.
_NUMBER = re.compile(rb"-?(?:0|[1-9]\d{0,18})(\.\d{1,18})?")
_KINDS = {True: re.compile(rb"\d"), False: re.compile(rb"\D+")}
_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)


def number(token: bytes) -> float | None:
    if match := _NUMBER.fullmatch(token):
        return float(token) if match[1] else int(token)
    return None


def characters(word: bytes) -> list[bytes]:
    return _CHARACTER.findall(word)


def without(scope: Scope, unwanted: Name) -> dict[Name, Cell]:
    return {name: cell for name, cell in scope.items() if name != unwanted}


class MisfitError(Exception):
    """The input does not have this layout."""


class Reader(Struct):
    """A position among the lines of a text, the tokens of a line or the characters of a word."""

    units: Sequence[Sequence[bytes]] | Sequence[bytes]
    scope: Scope = {}
    depth: int = 0
    at: int = 0

    @property
    def left(self) -> int:
        return len(self.units) - self.at

    def take(self) -> Sequence[bytes] | bytes:
        if self.at >= len(self.units):
            raise MisfitError
        self.at += 1
        return self.units[self.at - 1]

    def token(self) -> bytes:
        token = self.take()
        assert isinstance(token, bytes)
        return token

    def within(self, units: Sequence[bytes] | Lines, name: Name, parts: "Sequence[Part]", joint: bytes) -> Node:
        """Read all of some smaller units. The numbers among them stay in scope."""
        inner = Reader(units, self.scope, self.depth)
        node = Node(name, [part.read(inner) for part in parts], joint)
        if inner.left:
            raise MisfitError
        self.scope = inner.scope
        return node


class Size(Struct, frozen=True):
    """`factor * counter + offset`, as the n - 1 edges of a tree."""

    counter: Name
    factor: int = 1
    offset: int = 0

    def of(self, scope: Scope) -> int:
        """The size, or -1 where there is no such count."""
        value = scope[self.counter].value if self.counter in scope else None
        return self.factor * value + self.offset if isinstance(value, int) else -1


class Character(Struct, frozen=True):
    name: Name

    def read(self, reader: Reader) -> Cell:
        return Cell(self.name, reader.token(), None, {}, reader.depth)


class Token(Struct, frozen=True):
    """A number or a word."""

    name: Name
    length: Size | None = None
    is_word: bool = False

    def read(self, reader: Reader) -> Cell | Node:
        text = reader.token()
        if self.is_word or (value := number(text)) is None:
            spelling = Repeat((*self.name, b"length"), Character((*self.name, b"character")), self.length)
            return reader.within(characters(text), self.name, [spelling], b"")
        cell = Cell(self.name, text, value, reader.scope, reader.depth)
        reader.scope = {**reader.scope, self.name: cell}
        return cell


class LineLayout(Struct, frozen=True):
    name: Name
    parts: "tuple[Part, ...]"

    def read(self, reader: Reader) -> Node:
        tokens = reader.take()
        assert not isinstance(tokens, bytes)
        return reader.within(tokens, self.name, self.parts, b" ")


class CommandLayout(Struct, frozen=True):
    """A line whose first token says what the others mean, as `1 l r` beside `2 i x`."""

    name: Name
    is_numbered: bool

    def read(self, reader: Reader) -> Node:
        tokens = reader.take()
        if isinstance(tokens, bytes) or not tokens or not _KINDS[self.is_numbered].fullmatch(tokens[0]):
            raise MisfitError
        kind = (*self.name, tokens[0], len(tokens))
        arguments = (Token((*kind, index)) for index in range(1, len(tokens)))
        return reader.within(tokens, self.name, [Character((*kind, 0)), *arguments], b" ")


class Block(Struct, frozen=True):
    """Several lines that repeat together, as one of t cases."""

    name: Name
    parts: "tuple[Part, ...]"

    def read(self, reader: Reader) -> Node:
        return Node(self.name, [part.read(reader) for part in self.parts])


class Repeat(Struct, frozen=True):
    """As many of a part as `size` says or, without one, up to the last `spare` units."""

    name: Name
    item: "Part"
    size: Size | None = None
    spare: int = 0

    def read(self, reader: Reader) -> Repetition:
        count = self.size.of(reader.scope) if self.size else reader.left - self.spare
        if not 0 <= count <= reader.left:
            raise MisfitError
        counter = reader.scope[self.size.counter] if self.size else Cell(self.name, b"", 0, reader.scope, reader.depth)
        outer = inner = {**reader.scope, counter.name: counter}
        if isinstance(self.item, Block):  # The number of cases says nothing about what is in them.
            inner = without(outer, counter.name)
        run = Repetition(self.name, [], counter=counter, factor=self.size.factor if self.size else 1)
        reader.depth += 1
        while len(run.children) < count and (self.size or reader.left > self.spare):
            reader.scope = inner
            run.children.append(self.item.read(reader))
        reader.scope, reader.depth = outer, reader.depth - 1
        if not self.size:
            counter.value = len(run.children)
        return run


Part = Character | Token | LineLayout | CommandLayout | Block | Repeat
Layout = tuple[Part, ...]

LOOSE: Layout = (Repeat((0,), LineLayout((0, 0), (Repeat((0, 0, 0), Token((0, 0, 0, 0))),))),)
"""Any lines of any tokens."""


def read(layout: Layout, lines: Lines) -> Node | None:
    """The document, or None if the lines have another layout."""
    try:
        return Reader(()).within(lines, (), layout, b"\n")
    except MisfitError:
        return None
