"""Deciding what an upload would change, without changing anything. Every student gets a step."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import file_digest
from pytest_veris.results.gradebook import Grade, Gradebook, plain
from pytest_veris.skeleton import loader

from .history import is_ours, last_told
from .journal import AdjustmentEntry, Journal
from .roster import NOTHING, Team
from .shapes import Assignment
from .telling import Message, Note, messages_for, note_for


class Change(msgspec.Struct, frozen=True):
    team: Team
    score: Decimal
    note: Note
    page: Path
    messages: tuple[Message, ...]
    adjustment: AdjustmentEntry | None

    @property
    def sets_score(self) -> bool:
        return not all(record.is_graded(self.score) for record in self.team.members)

    @property
    def writes(self) -> bool:
        return self.sets_score or bool(self.note.text)


class Skip(msgspec.Struct, frozen=True):
    """`settled` means that nobody has to do anything about it. `foreign` is a student whose grade is in the way."""

    name: str
    reason: str
    settled: bool = False
    team: Team | None = None
    score: Decimal | None = None
    foreign: int | None = None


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


class Planner:
    def __init__(self, book: Gradebook, graded: datetime, assignment: Assignment, journal: Journal) -> None:
        if book.faults:
            raise SetupError("\n".join([*book.faults, "Nothing is uploaded until you fix that and grade again."]))
        self._graded, self._assignment, self._journal = graded, assignment, journal
        self._by_student: dict[int | None, list[Grade]] = defaultdict(list)
        self._by_files: dict[tuple[int, ...], list[Grade]] = defaultdict(list)
        for grade in book.grades:
            self._by_student[grade.student.canvas_id].append(grade)
            if assignment.grades_groups and grade.student.file_ids and grade.total is not None:
                self._by_files[grade.student.file_ids].append(grade)

    def strangers(self, teams: Sequence[Team]) -> list[Skip]:
        enrolled = {user for team in teams for user in team.users}
        students = [grade.student for user, own in self._by_student.items() if user not in enrolled for grade in own]
        return [Skip(each.name, f"{each.id} is not the Canvas id of a student in this assignment") for each in students]

    def step(self, team: Team, overwrite: Collection[int]) -> Change | Skip:
        if not team.members:
            return Skip(team.name, "excused", settled=True, team=team)
        grade = self._grade_of(team)
        if isinstance(grade, str) or grade.total is None:
            reason = grade if isinstance(grade, str) else grade.withheld
            is_listed = any(user in self._by_student for user in team.users)
            is_decided = not team.ungraded and not (is_listed and is_ours(self._journal, team.members[0]))
            return Skip(team.name, reason, settled=is_decided or (reason == NOTHING), team=team)
        adjustments = [self._journal.adjustments.get(record.user_id) for record in team.members]
        if len({each and each.points for each in adjustments}) > 1:
            return Skip(team.name, "members of one group have different adjustments", team=team)
        adjustment = adjustments[0]
        score = grade.total + (adjustment.points if adjustment else 0)
        if obstacle := self._obstacle(team, score, overwrite):
            return obstacle
        note = note_for(grade, score, adjustment, team.members[0], self._journal)
        messages = [each for one in team.members for each in messages_for(grade, self._assignment, one, self._journal)]
        change = Change(team, score, note, Path(grade.feedback), tuple(messages), adjustment)
        last = last_told(self._journal, team.members[0])
        if (change.writes or messages) and last and last.report and last.report > self._graded:
            return Skip(team.name, "was graded again after this report was made", team=team)
        if note.has_page and not (change.page.is_file() and file_digest(change.page) == grade.feedback_digest):
            return Skip(team.name, f"{change.page} is gone or is another run's; grade again", team=team, score=score)
        return change

    def _grade_of(self, team: Team) -> Grade | str:
        """The grade of the team's present work, or why there is none."""
        if team.lack:
            return team.lack
        files, records = team.work.file_ids, {record.user_id: record for record in team.everyone}
        own = [(grade, record) for user, record in records.items() for grade in self._by_student.get(user, ())]
        fitting = [
            grade
            for grade, record in own
            if record.file_ids == files
            if grade.student.attempt in (None, record.attempt) and grade.student.file_ids in ((), files)
        ]
        # The report may name a student who has left the group since.
        fitting = fitting or [
            grade for grade in self._by_files.get(files, ()) if grade.student.canvas_id not in records
        ]
        if not fitting:
            return (
                "the work in Canvas is not the work that was graded; download it again" if own else "not in this report"
            )
        if len({grade.total for grade in fitting}) > 1:
            return "members of one group have different totals"
        return fitting[0]

    def _obstacle(self, team: Team, score: Decimal, overwrite: Collection[int]) -> Skip | None:
        if self._assignment.grading_type == "pass_fail" and score not in (0, self._assignment.points_possible):
            reason = f"a complete/incomplete assignment takes 0 or full points, not {plain(score)}"
            return Skip(team.name, reason, team=team)
        for record in team.members:
            is_free = record.entered_score is None or record.is_graded(score) or record.user_id in overwrite
            if not is_free and not is_ours(self._journal, record):
                whose = f"the grade of {record.name}" if team.group else "the grade"
                return Skip(team.name, f"{whose} was set in Canvas", team=team, score=score, foreign=record.user_id)
        return None
