"""What a student is told with a grade: nothing twice, and a correction of whatever no longer holds."""

from collections.abc import Iterator
from decimal import Decimal

import msgspec

from pytest_veris.files.cache import digest
from pytest_veris.results.gradebook import Grade, plain
from pytest_veris.skeleton.model import Notice

from . import comments
from .history import last_told
from .journal import AdjustmentEntry, Journal, Remarks
from .shapes import Assignment, CanvasSubmission

CORRECTION = "Correction: this work was graded again, and earns {}. This replaces the tests' earlier feedback."
ATTACHED = "Your feedback page is attached."


class Note(msgspec.Struct, frozen=True):
    """The comment to add, if any. After it the student has been told `remarks`."""

    remarks: Remarks
    text: str = ""
    has_page: bool = False
    is_correction: bool = False

    @property
    def page_name(self) -> str:
        return f"feedback-{self.remarks.page}.html"


class Message(msgspec.Struct, frozen=True):
    recipient: CanvasSubmission
    test: str
    notice: Notice
    is_correction: bool = False


def signed(points: Decimal) -> str:
    return f"{'+' * (points > 0)}{plain(points)}"


def note_for(
    grade: Grade, score: Decimal, adjustment: AdjustmentEntry | None, record: CanvasSubmission, journal: Journal
) -> Note:
    adjusted = f"Adjusted by {signed(adjustment.points)}: {adjustment.reason}" if adjustment else ""
    results = digest(grade.total, grade.comment, sorted((name, each.points) for name, each in grade.tests.items()))[:8]
    # A page counts as the same while its results are, though a program may print other text on each run.
    now = Remarks(f"{grade.comment}\n{adjusted}".strip(), results if grade.feedback else "")
    told = _told(now, score, record, journal)
    said, lines = told.text.splitlines(), now.text.splitlines()
    has_page, is_page_outdated = now.page not in ("", told.page), told.page not in ("", results)
    if is_correction := is_page_outdated or not set(said) <= set(lines):
        lines.insert(0, CORRECTION.format(plain(score)))
    else:
        lines = [line for line in lines if line not in said]
    remarks = Remarks(now.text, now.page if is_page_outdated else now.page or told.page)
    return Note(remarks, "\n".join([*lines, *[ATTACHED] * has_page]).strip(), has_page, is_correction)


def _told(now: Remarks, score: Decimal, record: CanvasSubmission, journal: Journal) -> Remarks:
    last = last_told(journal, record)
    if last and last.remarks:
        return last.remarks
    # What 0.1.0 or another computer said is known only to Canvas.
    present = comments.on_attempt(record)
    names = {file.display_name for each in present for file in each.attachments}
    page = now.page if Note(now).page_name in names else ""
    if any(comments.says(each, now.text) or comments.says(each, f"{now.text}\n{ATTACHED}") for each in present):
        return Remarks(now.text, page)
    return Remarks(present[-1].comment if present and last and last.new_score != score else "", page)


def messages_for(grade: Grade, assignment: Assignment, record: CanvasSubmission, journal: Journal) -> Iterator[Message]:
    """One whose delivery is unknown is among them, so that it is reported again."""
    earlier = journal.messages(record.user_id, record.attempt)
    due = [Message(record, test, notice) for test, notice in grade.notices.items()]
    for test in earlier:
        if test not in grade.notices and (test not in grade.tests or grade.tests[test].passed):
            body = f'Your work was graded again. The earlier message about the test "{test}" no longer applies.'
            due.append(Message(record, test, Notice(f"Correction: {assignment.name}", body), is_correction=True))
    for message in due:
        last = earlier.get(message.test)
        if not last or (last.is_correction, last.delivery) != (message.is_correction, "sent"):
            yield message
