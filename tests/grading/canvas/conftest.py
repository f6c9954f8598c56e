"""Grades for the students of the fake Canvas, and their upload."""

from decimal import Decimal

import msgspec
import pytest
from fake_canvas import IDS

from pytest_veris.results.gradebook import Grade, Gradebook, Student


@pytest.fixture
def work(canvas):
    """The grade of a student's present work."""

    def work(user, total, **fields):
        if "attachments" not in canvas.students.get(user, {}):
            canvas.submit(user, {"a.c": ""})
        record = canvas.students[user]
        student = Student(str(user), f"student_{user}", record["attempt"], (record["attachments"][0]["id"],))
        return Grade(student, None if total is None else Decimal(total), **fields)

    return work


@pytest.fixture
def upload(veris_canvas, tmp_path):
    def upload(*grades, options=("--yes",), status=0, **fields):
        book = Gradebook(**{"descriptor": "HW", "skeleton": "hw.json", "disarm": False, "grades": grades} | fields)
        (tmp_path / "report.json").write_bytes(msgspec.json.encode({"format": 1, "gradebook": book}))
        code, printed = veris_canvas("upload", "report.json", *IDS, *options)
        assert code == status, printed
        return printed

    return upload
