"""How verdicts and figures look, and what a terminal can show."""

import re
import unicodedata

from msgspec import Struct

from ..judge.results import Verdict

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class Look(Struct, frozen=True):
    title: str
    icon: str
    plain_icon: str
    colour: int
    """Of the 256 that terminals have."""
    css: str


LOOKS = {
    Verdict.AC: Look("Accepted", "✓", "+", 28, "#1a7f37"),
    Verdict.WA: Look("Wrong answer", "✗", "X", 160, "#d1242f"),
    Verdict.TLE: Look("Time limit exceeded", "⏰", "T", 26, "#0969da"),
    Verdict.RE: Look("Runtime error", "!", "!", 88, "#82071e"),
    Verdict.MLE: Look("Memory limit exceeded", "M", "M", 92, "#8250df"),
    Verdict.OLE: Look("Output limit exceeded", "O", "O", 166, "#bc4c00"),
    Verdict.IE: Look("Internal error", "?", "?", 242, "#6e7781"),
    Verdict.CE: Look("Compile error", "C", "C", 136, "#9a6700"),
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
        text = f"{self.icon(verdict)} {verdict}"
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
        text = text[: max(0, width - len(dots))]
        while text and width_of(text) + len(dots) > width:
            text = text[:-1]
        return text + dots


def width_of(text: str) -> int:
    """Columns in a terminal."""
    text = COLOUR_CODE.sub("", text)
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:.2f} s"


def size(count: int) -> str:
    if count < 1024:
        return f"{count} B"
    return f"{count / 1024:.0f} KiB" if count < 1 << 20 else f"{count / (1 << 20):.1f} MiB"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
