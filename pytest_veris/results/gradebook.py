"""The outcome of grading, as the JSON report stores it and as exports and uploads read it."""

import json
from decimal import Decimal
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError, too_new
from pytest_veris.skeleton.model import Notice, Skeleton

from .case import CaseResult
from .solution import SolutionResult


class Origin(msgspec.Struct, frozen=True):
    """The Canvas assignment that submissions were downloaded from."""

    url: str
    course: int
    assignment: int
    title: str


class Student(msgspec.Struct, frozen=True):
    """`id` is the folder's name or the Canvas user id. `attempt` and `file_ids` say which work was graded."""

    id: str
    name: str
    attempt: int | None = None
    file_ids: tuple[int, ...] = ()
    late: bool = False
    seconds_late: int = 0
    """0 where only the fact is known, as in Canvas's zip."""

    @property
    def label(self) -> str:
        return self.name if self.name == self.id else f"{self.name} ({self.id})"

    @property
    def canvas_id(self) -> int | None:
        return int(self.id) if self.id.isascii() and self.id.isdigit() else None


class Earned(msgspec.Struct, frozen=True):
    """What a student got on one test. A folder of cases or a report of unit tests can earn part of the points."""

    points: Decimal
    out_of: Decimal
    passed: bool


class Grade(msgspec.Struct, frozen=True):
    """Either a total, or the reason why it is withheld. `notices` and `tests` are keyed by test."""

    student: Student
    total: Decimal | None
    withheld: str = ""
    comment: str = ""
    notices: dict[str, Notice] = {}
    tests: dict[str, Earned] = {}
    """Every test if there is a total, a skipped one as failed. Reports of 0.1.0 have none."""
    feedback: str = ""
    """The absolute path of the student's page, if one was asked for."""
    feedback_digest: str = ""
    repairs: tuple[str, ...] = ()
    """What was done to the files so that they could be graded."""


class Gradebook(msgspec.Struct, frozen=True):
    """`faults` are the grading machine's. Any of them blocks the whole upload."""

    descriptor: str
    skeleton: str
    disarm: bool
    grades: tuple[Grade, ...]
    faults: tuple[str, ...] = ()
    origin: Origin | None = None
    full_marks: Decimal | None = None
    """The best total without typed scores. Reports of 0.1.0 lack it."""
    doubts: tuple[str, ...] = ()
    """Signs of a broken skeleton, a sentence each."""


class Mark(msgspec.Struct, frozen=True):
    """What one test of a skeleton gave a student, besides its verdict."""

    points: Decimal = Decimal(0)
    fault: str = ""
    """A fault of the grading machine."""
    display: str = ""
    """What `print_file` and `print_output` ask for, if it is yet to be shown."""
    parts: tuple[CaseResult, ...] = ()
    """The cases or unit tests that failed."""


class ClassResult(msgspec.Struct, frozen=True):
    skeleton: Skeleton
    book: Gradebook
    students: dict[str, SolutionResult]
    """By id."""
    marks: dict[str, dict[str, Mark]]
    """By id, and then by test."""

    @property
    def is_settled(self) -> bool:
        return not self.book.faults and all(solution.complete for solution in self.students.values())

    @property
    def totals(self) -> list[Decimal]:
        return [grade.total for grade in self.book.grades if grade.total is not None]

    @property
    def rows(self) -> list[tuple[Grade, SolutionResult]]:
        """The students of whose tests any was run."""
        return [(grade, own) for grade in self.book.grades if (own := self.students[grade.student.id]).results]


def read_gradebook(path: Path) -> Gradebook:
    try:
        report = json.loads(path.read_bytes())  # msgspec refuses the escapes of a file name that is not UTF-8
        if report["format"] != 1:
            raise too_new(path)
        book = msgspec.convert(report["gradebook"], Gradebook)
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError):
        raise SetupError(f"{path} is not the report of a class. Grade with --veris-json=PATH to get one.") from None
    if not all(grade.total is None or grade.total.is_finite() for grade in book.grades):
        raise SetupError(f"{path} holds a total that is not a number.")
    return book


def output_of(case: CaseResult) -> str:
    """As much as was kept."""
    if not (output := case.evidence.output):
        return ""
    text = output.data.decode(errors="replace").replace("\r\n", "\n")
    return "[...]\n" * bool(output.offset) + text + "\n[...]" * (output.offset + len(output.data) < output.size)


def plain(number: Decimal) -> str:
    """Without an exponent or a trailing point, either of which makes Canvas erase a grade."""
    return format(number.normalize() + 0, "f")
