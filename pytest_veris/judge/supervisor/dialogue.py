"""A solution and an interactor, joined by a relay that records what they say.

Who failed first is decided by cause, never by a race. When the solution fails, the interactor is not told until it has
dealt with all that the solution said. If it ends before it is told, it ended first.
"""

from __future__ import annotations

import os
import threading
from collections import deque

from .system import AWAITING_PIPE, SLEEPING
from .watched import TICK, Watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import System

MESSAGES_KEPT = 200
"""From each end of the dialogue."""
MESSAGE_BYTES_KEPT = 400
LONGEST_UNAWARE = 5
"""Seconds after which an interactor is told of the solution's failure anyway: one that polls never seems to wait."""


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
        self.may_close = threading.Event()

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
        self.may_close.wait()
        os.close(self._target)


class Interaction:
    def __init__(self, system: System, accepting_codes: list[int]) -> None:
        self._system = system
        self._accepting_codes = accepting_codes
        self._transcript = Transcript()
        self._queries = Relay("solution", self._transcript)
        self._replies = Relay("interactor", self._transcript)
        self._replies.may_close.set()  # some interactors signal by closing their output
        self._messages_at_tick = 0
        self._quiet_ticks = 0
        self._ticks_unaware = 0

    def hold(self, solution_command: dict[str, Any], interactor_command: dict[str, Any]) -> dict[str, Any]:
        queries, replies = self._queries, self._replies
        queries.start()
        replies.start()
        try:
            solution = Watched(self._system, solution_command, replies.listener_end, queries.speaker_end)
            interactor = Watched(self._system, interactor_command, queries.listener_end, replies.speaker_end)
        finally:
            for relay in (queries, replies):
                os.close(relay.speaker_end)
                os.close(relay.listener_end)
        interactor_first = self._follow(solution, interactor)
        self._system.sweep()
        queries.may_close.set()
        queries.join(1)
        replies.join(1)
        return {
            "solution": solution.facts(queries.carried),
            "interactor": interactor.facts(replies.carried),
            "interactor_first": interactor_first,
            "transcript": self._transcript.messages(),
        }

    def _follow(self, solution: Watched, interactor: Watched) -> bool:
        """Wait for both to end. True if the interactor ended without having been told that the solution had."""
        told = self._queries.may_close
        while interactor.is_alive():
            if not solution.is_alive() and solution.child.status == 0 and not told.is_set():
                self._tell(solution)
            self._system.wait(interactor.until_tick())
            if interactor.is_alive() and not interactor.until_tick():
                self._tick(solution, interactor)
        if interactor.child.status not in self._accepting_codes and solution.is_alive():
            solution.stop("interactor")
        while solution.is_alive():
            self._system.wait(solution.until_tick())
            if solution.is_alive() and not solution.until_tick():
                is_idle = solution.child.sample() <= AWAITING_PIPE and not self._system.is_relaying()
                solution.tick(is_idle, self._queries.carried)
        return not told.is_set()

    def _tick(self, solution: Watched, interactor: Watched) -> None:
        thinking = interactor.child.sample()
        activity = solution.child.sample() if solution.is_alive() else AWAITING_PIPE
        is_silent = not self._system.is_relaying() and self._transcript.count == self._messages_at_tick
        self._messages_at_tick = self._transcript.count
        is_quiet = is_silent and activity == thinking == AWAITING_PIPE
        self._quiet_ticks = self._quiet_ticks + 1 if is_quiet else 0
        is_stalled = self._quiet_ticks * TICK > self._system.patience
        told = self._queries.may_close.is_set()
        interactor.tick(thinking == SLEEPING or (told and is_stalled), 0)
        if solution.is_alive():
            solution.tick(activity == SLEEPING or is_stalled, self._queries.carried)
        elif not told:
            self._ticks_unaware += 1
            if is_stalled or self._ticks_unaware * TICK > LONGEST_UNAWARE:
                self._tell(solution)

    def _tell(self, solution: Watched) -> None:
        solution.child.kill()  # a descendant may still hold the pipe
        self._queries.may_close.set()
