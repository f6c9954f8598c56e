"""All that judging needs from an operating system. `linux`, `portable` and `windows` implement it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# What a tree of processes is doing, from least to most active.
SLEEPING, AWAITING_PIPE, RUNNING = range(3)


class Child:
    """A started program, with all its descendants."""

    pid: int
    status: int | None = None
    """The exit code, or minus the signal's number, once it has ended."""
    cpu = 0.0
    memory = 0

    def sample(self) -> int:
        """Bring `cpu` and the peak `memory` up to date, and say what the program is doing."""
        raise NotImplementedError

    def note_end(self) -> None:
        """Take over the last figures, where another thread waits for them."""

    def kill(self) -> None:
        raise NotImplementedError


class System:
    patience = 0.0
    """Seconds of silence after which a program that seems to await a pipe is believed to."""

    def receive(self) -> Any:
        """The judge's next request. Raises EOFError when the judge has gone."""
        raise NotImplementedError

    def spawn(self, command: dict[str, Any], stdin: int, stdout: int, stderr: int) -> Child:
        raise NotImplementedError

    def drain(self, pipe: int, sink: Callable[[bytes], None]) -> None:
        """Pass all that arrives on a pipe to `sink`, until `sweep` closes it."""
        raise NotImplementedError

    def wait(self, seconds: float) -> None:
        """Sleep at most this long, and note the children that ended. Raises EOFError when the judge has gone."""
        raise NotImplementedError

    def is_relaying(self) -> bool:
        """Whether another thread of the supervisor is at work, or waits for a core."""
        return False

    def written(self) -> int:
        """The bytes that we and all our descendants, past and present, have written. 0 if that cannot be known."""
        return 0

    def sweep(self) -> None:
        """End every process that is left, and finish draining."""
        raise NotImplementedError

    def close(self) -> None:
        self.sweep()
