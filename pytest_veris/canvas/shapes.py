"""The parts of Canvas's replies that are used here."""

from datetime import datetime
from decimal import Decimal
from math import isclose

import msgspec


class Course(msgspec.Struct, frozen=True):
    id: int
    name: str | None = None  # A course that is closed by date may have none.


class Assignment(msgspec.Struct, frozen=True):
    id: int
    course_id: int
    name: str
    points_possible: Decimal | None = None
    grading_type: str | None = None
    submission_types: tuple[str, ...] = ()
    published: bool = True
    post_manually: bool | None = None
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None
    moderated_grading: bool | None = None
    anonymous_grading: bool | None = None
    anonymize_students: bool | None = None

    @property
    def path(self) -> str:
        return f"courses/{self.course_id}/assignments/{self.id}"

    @property
    def grades_groups(self) -> bool:
        return self.group_category_id is not None and not self.grade_group_students_individually


class Attachment(msgspec.Struct, frozen=True):
    id: int
    display_name: str
    filename: str = ""
    size: int | None = None
    url: str | None = None


class UploadSlot(msgspec.Struct, frozen=True):
    upload_url: str
    upload_params: dict[str, str | int | None] = {}


class User(msgspec.Struct, frozen=True):
    id: int
    name: str | None = None


class CanvasGroup(msgspec.Struct, frozen=True):
    """Work that was submitted with no group has a group without an id."""

    id: int | None = None
    name: str | None = None
    group_category_id: int | None = None


class Comment(msgspec.Struct, frozen=True):
    id: int
    comment: str
    attempt: int | None = None
    author_id: int | None = None
    attachments: tuple[Attachment, ...] = ()


class CanvasSubmission(msgspec.Struct, frozen=True):
    """What Canvas calls a Submission: a student's standing in an assignment, whether or not they submitted."""

    user_id: int
    attempt: int | None = None
    submission_type: str | None = None
    submitted_at: datetime | None = None
    late: bool | None = None
    seconds_late: float | None = None
    entered_score: Decimal | None = None  # `score` is what a late policy leaves of it.
    entered_grade: str | None = None
    points_deducted: Decimal | None = None
    graded_at: datetime | None = None
    excused: bool | None = None
    grade_matches_current_submission: bool | None = None
    attachments: tuple[Attachment, ...] = ()
    user: User | None = None
    group: CanvasGroup = CanvasGroup()  # As of the last submission, grade or comment. The student may have moved since.
    submission_comments: tuple[Comment, ...] = ()
    all_submissions: tuple["CanvasSubmission", ...] = ()

    @property
    def name(self) -> str:
        return (self.user and self.user.name) or str(self.user_id)

    @property
    def files(self) -> tuple[Attachment, ...]:
        """A link has an attachment too: Canvas's screenshot of the page."""
        uploaded = self.attachments if self.submission_type in ("online_upload", None) else ()
        return tuple(sorted(uploaded, key=lambda attachment: attachment.id))

    @property
    def file_ids(self) -> tuple[int, ...]:
        return tuple(attachment.id for attachment in self.files)

    @property
    def ungraded(self) -> bool:
        return self.entered_score is None or self.grade_matches_current_submission is False

    @property
    def is_floored(self) -> bool:
        """The late policy took all the points, after which Canvas no longer knows how many there were."""
        return bool(self.points_deducted) and (self.entered_score or 0) <= (self.points_deducted or 0)

    def holds(self, score: Decimal | None) -> bool:
        """Whether entering `score` would leave the present grade."""
        if score is None or self.entered_score is None:
            return score == self.entered_score
        deducted = self.points_deducted or 0
        entered = float(score if score >= deducted else min(score, Decimal(0)) + deducted)
        # Canvas adds floats, and older versions round them to two places.
        return any(isclose(self.entered_score, each, abs_tol=1e-9) for each in (entered, round(entered, 2)))

    def is_graded(self, score: Decimal) -> bool:
        return not self.ungraded and self.holds(score)
