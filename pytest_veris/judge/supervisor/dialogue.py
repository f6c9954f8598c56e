"""A solution and an interactor, joined by their standard streams.

Who failed first is decided by cause, never by a race. When the solution fails, the interactor is not told until it has
dealt with all that the solution said. If it ends before it is told, it ended first.
"""

from __future__ import annotations

import os

from .channels import Pipe, Relay, Transcript
from .system import AWAITING_PIPE, SLEEPING
from .watched import TICK, Watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .system import System

LONGEST_UNAWARE = 5
"""Seconds after which an interactor is told of the solution's failure anyway: one that polls never seems to wait."""
LONGEST_SHORT = 1000
"""Messages."""


class Interaction:
    def __init__(self, system: System, accepting_codes: list[int], recording: str) -> None:
        self._system = system
        self._accepting_codes = accepting_codes
        self._transcript = Transcript()
        # Without a relay, only the system's count tells a deadlock from a quick exchange.
        self._written_before = 0 if recording == "whole" else system.written()
        self._recording = recording if self._written_before else "whole"
        self._queries, self._replies = (
            Pipe(system) if self._recording == "none" else Relay(speaker, self._transcript)
            for speaker in ("solution", "interactor")
        )
        self._replies.release()  # some interactors signal by closing their output
        self._is_told = False
        self._traffic_at_tick = 0
        self._quiet_ticks = 0
        self._ticks_unaware = 0

    def hold(self, solution_command: dict[str, Any], interactor_command: dict[str, Any]) -> dict[str, Any]:
        queries, replies = self._queries, self._replies
        self._output_limit = solution_command["limits"]["output"]
        try:
            try:
                solution = Watched(self._system, solution_command, replies.listener_end, queries.speaker_end)
                interactor = Watched(self._system, interactor_command, queries.listener_end, replies.speaker_end)
            finally:
                for channel in (queries, replies):
                    os.close(channel.speaker_end)
                    os.close(channel.listener_end)
            interactor_first = self._follow(solution, interactor)
        finally:
            queries.release()
            self._system.sweep()
            queries.finish()
            replies.finish()
        if self._recording == "none" and self._is_too_long(self._traffic()):
            solution.stopped_by = "length"
        return {
            "solution": solution.facts(queries.carried),
            "interactor": interactor.facts(replies.carried),
            "interactor_first": interactor_first,
            "transcript": self._transcript.messages(),
        }

    def _follow(self, solution: Watched, interactor: Watched) -> bool:
        """Wait for both to end. True if the interactor ended without having been told that the solution had."""
        while interactor.is_alive():
            if not solution.is_alive():
                self._replies.abandon()
                if solution.child.status == 0 and not self._is_told:
                    self._tell(solution)
            self._system.wait(interactor.until_tick())
            if interactor.is_alive() and not interactor.until_tick():
                self._tick(solution, interactor)
        self._queries.abandon()
        if interactor.child.status not in self._accepting_codes and solution.is_alive():
            solution.stop("interactor")
        while solution.is_alive():
            self._system.wait(solution.until_tick())
            if solution.is_alive() and not solution.until_tick():
                is_idle = solution.child.sample() <= AWAITING_PIPE and not self._system.is_relaying()
                solution.tick(is_idle, self._queries.carried)
        return not self._is_told

    def _tick(self, solution: Watched, interactor: Watched) -> None:
        thinking = interactor.child.sample()
        activity = solution.child.sample() if solution.is_alive() else AWAITING_PIPE
        is_relaying, traffic = self._system.is_relaying(), self._traffic()
        is_silent = not is_relaying and traffic == self._traffic_at_tick
        self._traffic_at_tick = traffic
        is_quiet = is_silent and activity == thinking == AWAITING_PIPE
        self._quiet_ticks = self._quiet_ticks + 1 if is_quiet else 0
        is_stalled = self._quiet_ticks * TICK > self._system.patience
        interactor.tick(thinking == SLEEPING or (self._is_told and is_stalled), 0)
        if solution.is_alive() and not solution.stopped_by and self._is_too_long(traffic):
            solution.stop("length")
            interactor.stop("length")
        elif solution.is_alive():
            solution.tick(activity == SLEEPING or is_stalled, self._queries.carried)
        elif not self._is_told:
            self._ticks_unaware += 1
            if is_stalled or self._ticks_unaware * TICK > LONGEST_UNAWARE:
                self._tell(solution)

    def _traffic(self) -> int:
        """Messages; or without a relay, all the bytes that both sides have written anywhere."""
        return self._system.written() - self._written_before if self._recording == "none" else self._transcript.count

    def _is_too_long(self, traffic: int) -> bool:
        """To be worth recording; or to be sure, without a record, that the solution kept to the output limit."""
        longest: int = self._output_limit if self._recording == "none" else LONGEST_SHORT
        return self._recording != "whole" and traffic > longest

    def _tell(self, solution: Watched) -> None:
        solution.child.kill()  # a descendant may still hold the pipe
        self._is_told = True
        self._queries.release()
