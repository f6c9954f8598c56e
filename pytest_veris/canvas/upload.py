"""Carrying out one planned change. Doing so a second time adds no comment and sends no message."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from pytest_veris.results.gradebook import plain

from .client import Client
from .comments import as_shown
from .connection import Refused, Unanswered
from .history import has_landed
from .journal import Delivery, GradeEntry, Journal, MessageEntry, OutcomeEntry
from .plan import Change
from .roster import Team
from .shapes import Assignment, CanvasSubmission
from .telling import Message

GRADE_TRIES = 3


def changed_since(client: Client, team: Team, now: Sequence[CanvasSubmission]) -> str:
    """A write has no precondition, so the team is read again just before it."""
    if team.group and client.members(team.group) != team.users:
        return "the group was changed in the meantime"
    for planned, current in zip(team.members, now, strict=True):
        if current.excused or current.attempt != planned.attempt:
            return f"{'excused' if current.excused else 'submitted again'} in the meantime"
        if current.entered_score != planned.entered_score:
            return "the grade was changed in Canvas in the meantime"
    return ""


class Uploader:
    def __init__(self, client: Client, assignment: Assignment, journal: Journal, graded: datetime) -> None:
        self._client, self._assignment, self._journal = client, assignment, journal
        self._began, self._graded = datetime.now(UTC), graded

    def apply(self, change: Change) -> list[str]:
        """Return what a person has to look into. Raise when Canvas cannot even be read, as going on is pointless."""
        if problem := self._store(change):
            return [problem]
        return [problem for message in change.messages if (problem := self._send(message))]

    def _store(self, change: Change) -> str | None:
        team, note = change.team, change.note
        try:
            file = self._attach(change) if note.has_page else None
        except (Refused, Unanswered) as error:
            return f"not graded, as the feedback page was not taken: {error}"
        now = self._read(team)
        if reason := changed_since(self._client, team, now):
            return f"not graded: {reason}"
        if not change.writes:
            return None
        entries = [self._announce(change, record) for record in now]
        # One number labels every member's copy of the comment.
        attempt = now[0].attempt if len({record.attempt for record in now}) == 1 else None
        grade, comment = plain(change.score) if change.sets_score else None, as_shown(note.text)
        for pause in self._client.pauses[:GRADE_TRIES]:
            try:
                reply = self._client.put_grade(self._assignment, now[0].user_id, grade, comment, attempt, file)
            except Refused as error:
                for record in now:
                    self._journal.add(OutcomeEntry(record.user_id, "refused"))
                return f"not graded: {error}"
            except Unanswered as error:
                failure = str(error)
                time.sleep(pause)
                now = self._read(team)
                if all(map(has_landed, entries, now)):
                    return self._confirm(change, now)
                is_half_done = all(record.is_graded(change.score) for record in now)
                if not is_half_done and (reason := changed_since(self._client, team, now)):
                    return f"not graded: {reason}"
            else:
                # In a group, the top of the reply may be another member's.
                stored = {each.user_id: each for each in (reply, *reply.all_submissions)}
                if not team.group and len(stored) > 1:
                    return "joined a group in the meantime, all of which got this grade; see Canvas's grade history"
                return self._confirm(change, [stored.get(each.user_id, each) for each in now])
        return f"not graded: {failure}"

    def _read(self, team: Team) -> list[CanvasSubmission]:
        return [self._client.record(self._assignment, record.user_id) for record in team.members]

    def _attach(self, change: Change) -> int:
        user = change.team.members[0].user_id
        return self._client.upload_page(self._assignment, user, change.note.page_name, change.page.read_bytes())

    def _announce(self, change: Change, record: CanvasSubmission) -> GradeEntry:
        entry = GradeEntry(
            record.user_id,
            record.name,
            record.attempt,
            record.entered_score,
            record.entered_grade,
            change.score,
            upload=self._began,
            report=self._graded,
            sets_score=not record.is_graded(change.score),
            remarks=change.note.remarks,
            comment=change.note.text,
            last_comment=max((each.id for each in record.submission_comments), default=0),
        )
        self._journal.add(entry)
        return entry

    def _confirm(self, change: Change, stored: Sequence[CanvasSubmission]) -> str | None:
        for record in stored:
            self._journal.add(OutcomeEntry(record.user_id, "sent", record.graded_at))
        for record in stored:
            if not record.is_graded(change.score):
                shown = "no score" if record.entered_score is None else plain(record.entered_score)
                return f"Canvas stored {shown} instead of {plain(change.score)}; the journal has the earlier grade"
        return None

    def _send(self, message: Message) -> str | None:
        user, attempt = message.recipient.user_id, message.recipient.attempt
        about = f'the message about "{message.test}" to {message.recipient.name}'
        unknown = f"unknown whether {about} arrived; it is not sent again, so look under Inbox > Sent"

        def note(delivery: Delivery) -> None:
            self._journal.add(MessageEntry(user, attempt, message.test, delivery, message.is_correction))

        earlier = self._journal.messages(user, attempt).get(message.test)
        if earlier and earlier.is_correction == message.is_correction:
            return unknown if earlier.delivery == "unknown" else None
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
