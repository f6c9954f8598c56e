"""Text for people: figures in words, and escaping, after which nothing can move a cursor or hide."""

import re
from collections.abc import Sequence

MAYBE_INVISIBLE = re.compile(r"[^\n -~]")
NAMES = {"\t": r"\t", "\r": r"\r", "\0": r"\0", "\n": r"\n"}


def visible(content: bytes | str) -> str:
    """Escapes stand for control characters, invisible ones and invalid UTF-8. Newlines stay."""
    text = content.decode(errors="surrogateescape") if isinstance(content, bytes) else content
    return MAYBE_INVISIBLE.sub(_escape, text)


def quoted(content: bytes | str) -> str:
    """As `visible`, on one line."""
    return visible(content).replace("\n", NAMES["\n"])


def prose(content: bytes | str) -> str:
    """As `visible`, for what a compiler or a crash says, where tabs and CRLF are only layout."""
    text = content.decode(errors="surrogateescape") if isinstance(content, bytes) else content
    return visible(text.replace("\r\n", "\n").expandtabs(4))


def character_start(data: bytes, place: int) -> int:
    """The nearest place, at or before this one, where a cut splits no character of UTF-8."""
    tail = range(place, max(0, place - 3) - 1, -1)
    return next((each for each in tail if each >= len(data) or data[each] & 0xC0 != 0x80), place)


def _escape(found: re.Match[str]) -> str:
    character = found[0]
    if character.isprintable():
        return character
    if 0xDC80 <= ord(character) <= 0xDCFF:  # a byte that was not UTF-8
        return f"\\x{ord(character) - 0xDC00:02x}"
    return NAMES.get(character) or (f"\\x{ord(character):02x}" if character < "\x80" else f"\\u{ord(character):04x}")


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:.2f} s"


def size(count: int) -> str:
    if count < 1024:
        return f"{count} B"
    return f"{count / 1024:.0f} KiB" if count < 1 << 20 else f"{count / (1 << 20):.1f} MiB"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
