"""`stored/` holds a skeleton, a download folder, the grader's answers and a report, as 0.1.0 wrote them."""

import shutil
from decimal import Decimal
from pathlib import Path

from pytest_veris.results.gradebook import read_gradebook

STORED = Path(__file__).with_name("stored")


def test_remembered_answers_still_hold_for_files_that_are_now_repaired(project, tmp_path):
    shutil.copytree(STORED, project.path, dirs_exist_ok=True)
    shutil.copytree(STORED / "state", tmp_path / "state", dirs_exist_ok=True)
    result = project.run("--veris-skeleton=hw.json", "--veris-submissions=download", "--veris-json=report.json")
    assert [each["total"] for each in result.report["gradebook"]["grades"]] == ["8.5", "9"]


def test_a_report_opens():
    book = read_gradebook(STORED / "report.json")
    assert [(each.student.file_ids, each.total) for each in book.grades] == [((70, 71), Decimal("8.5")), ((80,), 4)]
