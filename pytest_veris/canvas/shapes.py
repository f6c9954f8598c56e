"""The parts of Canvas's replies that are used here."""

from decimal import Decimal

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


class Named(msgspec.Struct, frozen=True):
    """A user or a group. A student in no group has a group without an id."""

    id: int | None = None
    name: str | None = None


class Comment(msgspec.Struct, frozen=True):
    comment: str
    attempt: int | None = None


class CanvasSubmission(msgspec.Struct, frozen=True):
    """What Canvas calls a Submission: a student's standing in an assignment, whether or not they submitted."""

    user_id: int
    attempt: int | None = None
    workflow_state: str = "unsubmitted"
    entered_score: Decimal | None = None  # `score` is what a late policy leaves of it.
    entered_grade: str | None = None
    excused: bool | None = None
    grade_matches_current_submission: bool | None = None
    attachments: tuple[Attachment, ...] = ()
    user: Named = Named()
    group: Named = Named()
    submission_comments: tuple[Comment, ...] = ()
    all_submissions: tuple["CanvasSubmission", ...] = ()

    @property
    def name(self) -> str:
        return self.user.name or str(self.user_id)

    @property
    def file_ids(self) -> tuple[int, ...]:
        return tuple(sorted(attachment.id for attachment in self.attachments))

    @property
    def ungraded(self) -> bool:
        return self.entered_score is None or self.grade_matches_current_submission is False


def teams(assignment: Assignment, records: list[CanvasSubmission]) -> list[list[CanvasSubmission]]:
    """The sets of students that one grade goes to, with the excused last."""
    by_key: dict[tuple[str, int], list[CanvasSubmission]] = {}
    for record in records:
        group = record.group.id if assignment.grades_groups else None
        by_key.setdefault(("user", record.user_id) if group is None else ("group", group), []).append(record)
    return [sorted(team, key=lambda record: (bool(record.excused), not record.attachments)) for team in by_key.values()]
