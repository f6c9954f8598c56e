"""An input as a tree of lines, tokens and characters, and the text of that tree after some edits."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

Name = tuple[int | bytes, ...]
"""A place in a layout. All the numbers of one array have one name, in every case and in every input."""


class Cell(Struct, eq=False):
    """A number or a character."""

    name: Name
    text: bytes
    value: float | None
    scope: "Mapping[Name, Cell]"
    """The single numbers before it that could count or bound it."""
    depth: int
    """How many runs it lies in."""

    def spell(self, value: float) -> bytes:
        """Write another value with as many decimals as this one."""
        decimals = len(self.text.partition(b".")[2])
        return b"%.*f" % (decimals, value) if decimals else b"%d" % value


class Node(Struct, eq=False):
    name: Name
    children: "list[Cell | Node]"
    joint: bytes | None = None
    """What stands between the children, if they make up a whole text, line or word."""

    def walk(self) -> "Iterator[Cell | Node]":
        for child in self.children:
            yield child
            if isinstance(child, Node):
                yield from child.walk()

    def cells(self) -> list[Cell]:
        return [part for part in self.walk() if isinstance(part, Cell)]

    def words(self) -> "list[Node]":
        return [part for part in self.walk() if isinstance(part, Node) and part.joint == b""]

    def runs(self) -> "list[Repetition]":
        return [part for part in self.walk() if isinstance(part, Repetition)]


class Repetition(Node, eq=False, kw_only=True):
    """Cases, rows, tokens or characters that are alike, and the number that counts them."""

    counter: Cell
    """Where the input states no count, this is a cell with no text, outside the tree."""
    factor: int = 1
    """Children for each unit of the count."""


Edits = Mapping[Cell | Node, bytes | None]
"""New texts for cells, and None for whatever is to go."""


def own_cells(part: Cell | Node) -> list[Cell]:
    """The cells of a part that lie in no further run."""
    if isinstance(part, Cell):
        return [part]
    return [] if isinstance(part, Repetition) else [cell for child in part.children for cell in own_cells(child)]


def words_of(documents: Iterable[Node]) -> dict[Name, list[bytes]]:
    texts: dict[Name, list[bytes]] = {}
    for word in (word for document in documents for word in document.words()):
        texts.setdefault(word.name, []).append(render(word, {}))
    return texts


def render(node: Node, edits: Edits) -> bytes:
    return b"".join(_pieces(node, edits))


def _pieces(node: Node, edits: Edits) -> list[bytes]:
    pieces = []
    for child in node.children:
        if isinstance(child, Cell):
            if (text := edits.get(child, child.text)) is not None:
                pieces.append(text)
        elif child not in edits:
            pieces += _pieces(child, edits)
    if node.joint is None:
        return pieces
    return [node.joint.join(pieces)] if pieces or node.joint else []  # A line may be empty, but not a word.
