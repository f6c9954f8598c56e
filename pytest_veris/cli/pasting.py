"""Text that is pasted or piped. A terminal's own line editing would cut each line at 4,095 characters, or fewer."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

END = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
ENDS, ERASES, KILL, NEWLINE = b"\x04\0", b"\x7f\b", 0x15, 0x0A
"""A Ctrl-D that was typed ahead arrives as NUL."""


@contextmanager
def pasting() -> Iterator[Callable[[], bytes]]:
    """Gives a function that reads up to the next end of input."""
    if sys.platform == "win32" or not os.isatty(0):
        yield lambda: b"".join(_chunks())
        return
    import termios

    old, new = termios.tcgetattr(0), termios.tcgetattr(0)
    new[0] |= termios.ICRNL
    new[3] = (new[3] | termios.ECHO) & ~(termios.ICANON | termios.ECHOCTL)
    new[6][termios.VMIN], new[6][termios.VTIME] = 1, 0
    keys = (key for chunk in _chunks() for key in chunk)
    try:
        termios.tcsetattr(0, termios.TCSANOW, new)
        yield lambda: _edited(keys)
    finally:
        termios.tcsetattr(0, termios.TCSANOW, old)


def _chunks() -> Iterator[bytes]:
    return iter(lambda: os.read(0, 1 << 16), b"")


def _edited(keys: Iterator[int]) -> bytes:
    """As a terminal has it, Ctrl-D ends a line that was begun, and else the input."""
    text, line = bytearray(), bytearray()
    for key in keys:
        if key in ENDS:
            print("\n" if line else "\r", end="", flush=True)
        if key in ENDS and not line:
            break
        if key in ERASES or key == KILL:
            old = line.decode(errors="surrogateescape")
            kept = "" if key == KILL else old[:-1]
            print("\b \b" * (len(old) - len(kept)), end="", flush=True)
            line[:] = kept.encode(errors="surrogateescape")
        elif key in ENDS or key == NEWLINE:
            text += line + b"\n"
            line.clear()
        else:
            line.append(key)
    return bytes(text + line)
