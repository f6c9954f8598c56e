"""The journal held against Canvas: whose a student's grade is, and what they have been told."""

from . import comments
from .journal import GradeEntry, Journal, Write
from .shapes import CanvasSubmission


def has_landed(entry: GradeEntry, record: CanvasSubmission) -> bool:
    """For a request that got no answer."""
    is_commented = not entry.comment or comments.find(record, entry.comment, entry.last_comment) is not None
    return is_commented and (not entry.sets_score or record.is_graded(entry.new_score))


def standing(journal: Journal, record: CanvasSubmission) -> list[Write]:
    """The writes that reached Canvas and were not undone, oldest first. 0.1.0 noted no outcomes, so all its count."""
    return [
        write
        for write in journal.writes[record.user_id]
        if not write.is_undone and write.delivery != "refused"
        if write.delivery == "sent" or write.entry.upload is None or _left_a_trace(write.entry, record)
    ]


def is_ours(journal: Journal, record: CanvasSubmission) -> bool:
    """Whether the grade in Canvas is the last one that we wrote. The token's owner also grades by hand."""
    last = next((write for write in reversed(standing(journal, record)) if write.entry.sets_score), None)
    if last is None or not record.holds(last.entry.new_score):
        return False
    if record.is_floored and last.graded_at not in (None, record.graded_at):
        return False
    # Somebody may have given a later attempt the same score.
    return record.ungraded or any(write.entry.attempt == record.attempt for write in journal.writes[record.user_id])


def last_told(journal: Journal, record: CanvasSubmission) -> GradeEntry | None:
    """Our latest write about the present attempt."""
    entries = [write.entry for write in standing(journal, record) if write.entry.attempt == record.attempt]
    return entries[-1] if entries else None


def _left_a_trace(entry: GradeEntry, record: CanvasSubmission) -> bool:
    """The comment comes after the grade, and stays when the grade is changed."""
    if entry.comment:
        return comments.find(record, entry.comment, entry.last_comment) is not None
    return record.holds(entry.new_score)
