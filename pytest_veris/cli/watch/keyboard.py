"""Keys as they are pressed, without waiting for Enter."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

KEY = re.compile(r"\x1b[\[O][0-9;]*.|[\0\xe0].|.", re.DOTALL)
# An arrow as terminals send it in their two modes, and as Windows does.
ALIASES = {
    **dict.fromkeys(("\x1b[A", "\x1b[D", "\x1bOA", "\x1bOD", "\xe0H", "\xe0K"), "p"),
    **dict.fromkeys(("\x1b[B", "\x1b[C", "\x1bOB", "\x1bOC", "\xe0P", "\xe0M"), "n"),
    **dict.fromkeys("\r\n", "a"),
}


def read_keys(seconds: float) -> list[str]:
    """The keys pressed so far. If there are none, it waits for up to so many seconds."""
    return [ALIASES.get(key, key.lower()) for key in KEY.findall(_typed(seconds))]


if sys.platform == "win32":
    import msvcrt

    unbuffered = nullcontext

    def _typed(seconds: float) -> str:
        time.sleep(seconds)
        return "".join(msvcrt.getwch() for _ in iter(msvcrt.kbhit, False))

else:
    import select
    import termios
    import tty

    @contextmanager
    def unbuffered() -> Iterator[None]:
        settings = termios.tcgetattr(0) if os.isatty(0) else None
        try:
            if settings:
                tty.setcbreak(0, termios.TCSANOW)
            yield
        finally:
            if settings:
                with suppress(termios.error):  # The terminal may have been closed.
                    termios.tcsetattr(0, termios.TCSANOW, settings)

    def _typed(seconds: float) -> str:
        if not select.select([0], [], [], seconds)[0]:
            return ""
        if not (typed := os.read(0, 1024)):
            time.sleep(seconds)  # There is no keyboard, but saves still count.
        return typed.decode("ascii", "ignore")
