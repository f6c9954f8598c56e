"""Taking an upload back: its grades, where they still stand, and its comments."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

import msgspec

from pytest_veris.results.gradebook import plain

from . import comments
from .client import Client
from .connection import Refused, Unanswered
from .history import is_ours, standing
from .journal import GradeEntry, Journal, UndoEntry
from .plan import Skip
from .roster import Team
from .shapes import Assignment
from .upload import changed_since


class Reversal(msgspec.Struct, frozen=True):
    team: Team
    upload: datetime
    entries: dict[int, GradeEntry]
    score: Decimal | None
    sets_score: bool


def plan_undo(teams: Sequence[Team], journal: Journal) -> list[Reversal | Skip]:
    """For the latest upload that wrote to any of `teams`."""
    writes = {record.user_id: standing(journal, record) for team in teams for record in team.members}
    upload = max((write.upload for own in writes.values() for write in own), default=None)
    steps = []
    for team in teams:
        own = [write.entry for user in team.users for write in writes.get(user, ()) if write.upload == upload]
        if upload and own:
            # 0.1.0 noted each try, and the first has the earlier grade.
            steps.append(_step(team, upload, {entry.user: entry for entry in reversed(own)}, journal))
    return steps


def _step(team: Team, upload: datetime, entries: dict[int, GradeEntry], journal: Journal) -> Reversal | Skip:
    if any(record.user_id not in entries for record in team.members):
        return Skip(team.name, "the group was changed since", team=team)
    pairs = [(record, entries[record.user_id]) for record in team.members]
    earlier = [entry.old_score for _, entry in pairs]
    if not any(entry.sets_score for _, entry in pairs) or all(one.holds(entry.old_score) for one, entry in pairs):
        return Reversal(team, upload, entries, team.members[0].entered_score, sets_score=False)
    if not all(is_ours(journal, record) for record, entry in pairs if entry.sets_score):
        return Skip(team.name, "the grade was set in Canvas since", team=team)
    if len(set(earlier)) > 1:
        listed = ", ".join(
            f"{one.name} {'-' if each is None else plain(each)}" for (one, _), each in zip(pairs, earlier, strict=True)
        )
        return Skip(team.name, f"a group takes one grade, and the earlier ones were {listed}", team=team)
    if earlier[0] is not None and any(record.attempt != entry.attempt for record, entry in pairs):
        return Skip(team.name, "submitted again since, and any grade would be taken for the new work's", team=team)
    return Reversal(team, upload, entries, earlier[0], sets_score=True)


def revert(client: Client, assignment: Assignment, journal: Journal, reversal: Reversal) -> list[str]:
    """Return what a person has to look into. Each request can be repeated, so the journal is told last."""
    team = reversal.team
    now = [client.record(assignment, record.user_id) for record in team.members]
    if reason := changed_since(client, team, now):
        return [f"not undone: {reason}"]
    user, entry = now[0].user_id, reversal.entries[now[0].user_id]
    try:
        if reversal.sets_score:
            client.put_grade(assignment, user, "" if reversal.score is None else plain(reversal.score))
            if not client.record(assignment, user).holds(reversal.score):
                return ["Canvas did not take the earlier grade"]
        # Canvas deletes the other members' copies with it.
        if entry.comment and (comment := comments.find(now[0], entry.comment, entry.last_comment)):
            client.delete_comment(assignment, user, comment.id)
    except (Refused, Unanswered) as error:
        return [f"not wholly undone: {error}"]
    for record in now:
        journal.add(UndoEntry(record.user_id, reversal.upload))
    return []
