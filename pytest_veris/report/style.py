"""How verdicts and figures look, and what a terminal can show."""

import re
from collections.abc import Container, Sequence

from msgspec import Struct
from rich.cells import cell_len, set_cell_size

from pytest_veris.results.case import Verdict

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class Look(Struct, frozen=True):
    title: str
    icon: str
    plain_icon: str
    colour: int
    """Of the 256 that terminals have."""


LOOKS = {
    Verdict.AC: Look("Accepted", "✓", "+", 28),
    Verdict.WA: Look("Wrong answer", "✗", "X", 160),
    Verdict.TLE: Look("Time limit exceeded", "⏰", "T", 26),
    Verdict.RE: Look("Runtime error", "!", "!", 88),
    Verdict.MLE: Look("Memory limit exceeded", "M", "M", 92),
    Verdict.OLE: Look("Output limit exceeded", "O", "O", 166),
    Verdict.IE: Look("Internal error", "?", "?", 242),
    Verdict.CE: Look("Compile error", "C", "C", 136),
    Verdict.UNCHECKED: Look("Unchecked", "○", "o", 66),
}


class Style(Struct, frozen=True):
    width: int = 100
    has_colour: bool = False
    has_unicode: bool = True

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.has_colour and text else text

    def bold(self, text: str) -> str:
        return self.paint(text, "1")

    def dim(self, text: str) -> str:
        return self.paint(text, "2")

    def tint(self, text: str, verdict: Verdict) -> str:
        return self.paint(text, f"38;5;{LOOKS[verdict].colour}")

    def fill(self, text: str, verdict: Verdict) -> str:
        return self.paint(text, f"1;97;48;5;{LOOKS[verdict].colour}")

    def icon(self, verdict: Verdict) -> str:
        return LOOKS[verdict].icon if self.has_unicode else LOOKS[verdict].plain_icon

    def badge(self, verdict: Verdict) -> str:
        text = label(verdict, self.icon(verdict))
        return self.fill(f" {text} ", verdict) if self.has_colour else text

    def symbol(self, unicode: str, plain: str) -> str:
        return unicode if self.has_unicode else plain

    def join(self, *parts: str) -> str:
        return self.dim(self.symbol(" · ", ", ")).join(filter(None, parts))

    def clip(self, text: str, width: int) -> str:
        """Cut text, which holds no colour, to a width."""
        if width_of(text) <= width:
            return text
        dots = self.symbol("…", "...")
        return set_cell_size(text, max(0, width - len(dots))) + dots


def label(verdict: Verdict, icon: str) -> str:
    """An icon that is only the verdict's initial would read as a stutter."""
    return verdict if verdict.startswith(icon) else f"{icon} {verdict}"


def width_of(text: str) -> int:
    """Columns in a terminal."""
    return cell_len(COLOUR_CODE.sub("", text))


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def table(rows: Sequence[Sequence[str]], right: Container[int] = (), indent: str = "") -> list[str]:
    """Cells may hold colour. The columns whose numbers are in `right` are aligned to the right."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def aligned(column: int, cell: str) -> str:
        space = " " * (widths[column] - width_of(cell))
        return space + cell if column in right else cell + space

    return [(indent + "  ".join(map(aligned, range(len(row)), row))).rstrip() for row in rows]
