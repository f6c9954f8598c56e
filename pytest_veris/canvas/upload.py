"""Carrying out one planned change. Doing so a second time adds no comment and sends no message."""

import time

from pytest_veris.results.gradebook import plain

from .client import Client, Refused, Unanswered
from .journal import Delivery, GradeEntry, Journal, MessageEntry
from .plan import Change, Message
from .shapes import Assignment, CanvasSubmission

GRADE_TRIES = 3


class Uploader:
    def __init__(self, client: Client, assignment: Assignment, journal: Journal) -> None:
        self._client, self._assignment, self._journal = client, assignment, journal

    def apply(self, change: Change) -> list[str]:
        """Return what a person has to look into. Raise when Canvas cannot even be read, as going on is pointless."""
        if problem := self._store(change):
            return [problem]
        return [problem for message in change.messages if (problem := self._send(message))]

    def _store(self, change: Change) -> str | None:
        planned, failure = change.team[0], ""
        for tries in range(GRADE_TRIES + 1):
            # A write has no precondition, and one that went unanswered may have landed.
            current = self._client.record(self._assignment, planned.user_id)
            if current.excused or current.attempt != planned.attempt:
                return f"not graded: {'excused' if current.excused else 'submitted again'} in the meantime"
            stored = change.is_stored(current) and (tries > 0 or all(map(change.is_stored, change.team)))
            if stored and not change.comment_due(current):
                return None
            if current.entered_score != planned.entered_score and not change.is_stored(current):
                return "not graded: the grade was changed in Canvas in the meantime"
            if tries < GRADE_TRIES:
                try:
                    return self._put(change, current)
                except Refused as error:
                    return f"not graded: {error}"
                except Unanswered as error:
                    failure = str(error)
                    time.sleep(self._client.pauses[tries])
        return f"not graded: {failure}"

    def _put(self, change: Change, current: CanvasSubmission) -> str | None:
        for old in (current, *change.team[1:]):
            self._journal.add(
                GradeEntry(old.user_id, old.name, old.attempt, old.entered_score, old.entered_grade, change.score)
            )
        reply = self._client.put_grade(self._assignment, current, plain(change.score), change.comment_due(current))
        # In a group, the top of the reply may be another member's.
        own = next((each for each in (*reply.all_submissions, reply) if each.user_id == current.user_id), None)
        own = own or self._client.record(self._assignment, current.user_id)
        if change.is_stored(own):
            return None
        stored = "no score" if own.entered_score is None else plain(own.entered_score)
        return f"Canvas stored {stored} instead of {plain(change.score)}; the journal has the earlier grade"

    def _send(self, message: Message) -> str | None:
        user, attempt = message.recipient.user_id, message.recipient.attempt
        about = f'the message about "{message.test}" to {message.recipient.name}'
        unknown = f"unknown whether {about} arrived; it is not sent again, so look under Inbox > Sent"

        def note(delivery: Delivery) -> None:
            self._journal.add(MessageEntry(user, attempt, message.test, delivery))

        if (earlier := self._journal.delivery(user, attempt, message.test)) in ("sent", "unknown"):
            return unknown if earlier == "unknown" else None
        note("unknown")
        try:
            self._client.send_message(self._assignment.course_id, user, message.notice)
        except Unanswered:
            return unknown
        except Refused as error:
            note("refused")
            return f"{about} was not sent: {error}"
        note("sent")
        return None
