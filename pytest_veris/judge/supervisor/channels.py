"""One direction of a dialogue: a relay, which records it, or a plain pipe, which is several times as fast."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .system import System

MESSAGES_KEPT = 200
"""From each end of the dialogue."""
MESSAGE_BYTES_KEPT = 400
PIPE_BYTES = 256 << 10
"""No less than a relay holds, so that what does not block there does not block here."""


class Transcript:
    def __init__(self) -> None:
        self.count = 0
        self._head: list[tuple[str, bytes]] = []
        self._tail: deque[tuple[str, bytes]] = deque(maxlen=MESSAGES_KEPT)

    def add(self, speaker: str, data: bytes) -> None:
        if len(data) > MESSAGE_BYTES_KEPT:
            data = data[: MESSAGE_BYTES_KEPT // 2] + b" ... " + data[-MESSAGE_BYTES_KEPT // 2 :]
        (self._head if self.count < MESSAGES_KEPT else self._tail).append((speaker, data))
        self.count += 1

    def messages(self) -> list[tuple[str, bytes]]:
        left_out = self.count - len(self._head) - len(self._tail)
        gap = [("gap", b"%d messages left out" % left_out)] if left_out > 0 else []
        return [*self._head, *gap, *self._tail]


class Relay(threading.Thread):
    """Carries one side's words to the other. It outlasts the listener, so the speaker never meets SIGPIPE."""

    def __init__(self, speaker: str, transcript: Transcript) -> None:
        super().__init__(daemon=True)
        self._source, self.speaker_end = os.pipe()
        self.listener_end, self._target = os.pipe()
        self._speaker = speaker
        self._transcript = transcript
        self.carried = 0
        self._may_close = threading.Event()
        self.start()

    def run(self) -> None:
        while data := os.read(self._source, 1 << 16):
            self._transcript.add(self._speaker, data)
            self.carried += len(data)
            try:
                while data:
                    data = data[os.write(self._target, data) :]
            except OSError:
                continue
        os.close(self._source)
        self._may_close.wait()
        os.close(self._target)

    def release(self) -> None:
        """Let the listener see the end of its input, when that comes."""
        self._may_close.set()

    def abandon(self) -> None:
        """The listener has ended."""

    def finish(self) -> None:
        self.join(1)


class Pipe:
    """As a relay does, it holds back the end of the listener's input, and spares the speaker SIGPIPE."""

    carried = 0
    """It is not known."""

    def __init__(self, system: System) -> None:
        self._system = system
        self.listener_end, self.speaker_end = os.pipe()
        self._readers, self._writers = [os.dup(self.listener_end)], [os.dup(self.speaker_end)]
        if sys.platform == "linux":
            import fcntl

            try:  # noqa: SIM105 - contextlib is too heavy for the supervisor
                fcntl.fcntl(self.speaker_end, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            except PermissionError:
                pass

    def release(self) -> None:
        if self._writers:
            os.close(self._writers.pop())

    def abandon(self) -> None:
        if self._readers:
            self._system.drain(self._readers.pop(), lambda _: None)

    def finish(self) -> None:
        if self._readers:
            os.close(self._readers.pop())
