"""Deciding what an upload would change, without changing anything."""

import html
import re
from decimal import Decimal
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.results.gradebook import Grade, Gradebook, plain
from pytest_veris.skeleton import loader
from pytest_veris.skeleton.model import Notice

from .journal import Journal
from .shapes import Assignment, CanvasSubmission, teams


class Message(msgspec.Struct, frozen=True):
    recipient: CanvasSubmission
    test: str
    notice: Notice


class Change(msgspec.Struct, frozen=True):
    """One grade. `team` holds those who get it; the request names the first."""

    name: str
    team: tuple[CanvasSubmission, ...]
    score: Decimal
    comment: str
    messages: tuple[Message, ...]

    def is_stored(self, record: CanvasSubmission) -> bool:
        # Canvas keeps a float, which older versions round to two places.
        scores = (float(self.score), round(float(self.score), 2))
        return not record.ungraded and float(record.entered_score or 0) in scores

    def comment_due(self, record: CanvasSubmission) -> str:
        """Each request adds its comment again, so one that is there already is left out."""
        own = [each for each in record.submission_comments if each.attempt in (record.attempt, None)]
        return "" if any(_wording(each.comment) == _wording(self.comment) for each in own) else self.comment

    @property
    def writes_grade(self) -> bool:
        return not all(map(self.is_stored, self.team)) or bool(self.comment_due(self.team[0]))


class Skip(msgspec.Struct, frozen=True):
    """`settled` means that nobody has to do anything about it."""

    name: str
    reason: str
    settled: bool = False


def _wording(comment: str) -> str:
    """What is left of a comment whether or not Canvas takes it for HTML."""
    return re.sub(r"<[^<>]*>|\s", "", html.unescape(comment))


def is_disarmed(book: Gradebook) -> bool:
    """Setting `disarm` after grading counts too."""
    return book.disarm or (Path(book.skeleton).is_file() and loader.load(Path(book.skeleton)).disarm)


def refuse_unsuitable(assignment: Assignment) -> None:
    reasons = {
        "is moderated, so grades have to go through its moderator": assignment.moderated_grading,
        "is graded anonymously, which named reports and messages would defeat": (
            assignment.anonymous_grading or assignment.anonymize_students
        ),
        "is not published; publish it first": not assignment.published,
        "is set to 'Not Graded', so Canvas would store no score": assignment.grading_type == "not_graded",
    }
    for reason, applies in reasons.items():
        if applies:
            raise SetupError(f"{assignment.name} {reason}.")


def plan(
    book: Gradebook, assignment: Assignment, records: list[CanvasSubmission], journal: Journal
) -> list[Change | Skip]:
    refuse_unsuitable(assignment)
    if book.faults:
        raise SetupError("\n".join([*book.faults, "Nothing is uploaded until that is cured and the class regraded."]))
    team_of: dict[int | None, list[CanvasSubmission]] = {
        record.user_id: team for team in teams(assignment, records) for record in team
    }
    totals: dict[int, set[Decimal | None]] = {}
    for grade in book.grades:
        if team := team_of.get(grade.student.canvas_id):
            totals.setdefault(team[0].user_id, set()).add(grade.total)
    steps: list[Change | Skip] = []
    graded = set()
    for grade in book.grades:
        name, team = grade.student.name, team_of.get(grade.student.canvas_id)
        if team is None:
            steps.append(Skip(name, f"{grade.student.id} is not the Canvas id of a student in this assignment"))
        elif len(totals[team[0].user_id]) > 1:
            steps.append(Skip(team[0].name, "members of one group have different totals"))
        elif team[0].user_id not in graded:
            graded.add(team[0].user_id)
            steps.append(_step(grade, assignment, team, journal))
    return steps


def _step(grade: Grade, assignment: Assignment, team: list[CanvasSubmission], journal: Journal) -> Change | Skip:
    student, lead = grade.student, team[0]
    own = next(record for record in team if record.user_id == student.canvas_id)
    name = (assignment.grades_groups and lead.group.name) or lead.name
    if lead.excused:
        return Skip(name, "excused", settled=True)
    if grade.total is None:
        return Skip(name, grade.withheld)
    if not own.attachments:
        return Skip(name, "has submitted no file to this assignment")
    if student.attempt not in (None, own.attempt) or student.file_ids not in ((), own.file_ids):
        return Skip(name, "the work in Canvas is not the work that was graded; download it again")
    if assignment.grading_type == "pass_fail" and grade.total not in (0, assignment.points_possible):
        return Skip(name, f"a complete/incomplete assignment takes 0 or full points, not {plain(grade.total)}")
    members = tuple(record for record in team if not record.excused)
    messages = tuple(
        Message(member, test, notice)
        for member in members
        for test, notice in grade.notices.items()
        if journal.delivery(member.user_id, member.attempt, test) != "sent"
    )
    return Change(name, members, grade.total, grade.comment, messages)
