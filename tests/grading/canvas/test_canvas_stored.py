"""`stored/` has what `veris canvas grade` of 0.1.0 left after an upload, with a neutral address and paths."""

import shutil
from pathlib import Path

import pytest
from fake_canvas import ASSIGNMENT, IDS

from pytest_veris.canvas.journal import open_journal


@pytest.fixture(autouse=True)
def after_the_upload(canvas, tmp_path):
    shutil.copytree(Path(__file__).with_name("stored"), tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("hw/*.json"):
        path.write_text(path.read_text().replace("https://canvas.example.edu", canvas.url))
    with open_journal(canvas.url, ASSIGNMENT) as journal:
        shutil.copy(tmp_path / "journal.jsonl", journal.path)
    for user, mean in enumerate(["2.5", "2.50", "2"], 1):
        canvas.submit(user, {"a.sh": f"echo {mean}\n"})
    for user, score in {1: 100.0, 2: 70.0, 3: 70.0}.items():
        canvas.grade(user, score)
    for user in (2, 3):
        canvas.students[user]["submission_comments"].append({"id": user, "comment": "Wrong mean.", "attempt": 1})


def test_the_report_has_nothing_more_to_send(canvas, veris_canvas):
    assert veris_canvas("upload", "hw/grades.json", "--yes")[0] == 0
    assert canvas.writes == []


def test_a_regrade_reuses_the_folder_and_knows_what_was_written(canvas, veris_canvas, tmp_path):
    skeleton = tmp_path / "hw.json"
    skeleton.write_text(skeleton.read_text().replace("^2.5$", "^2"))
    canvas.grade(3, 95.0)
    status, printed = veris_canvas("grade", "hw.json", *IDS, "--into=hw", "--yes", "--veris-sandbox=off")
    assert (status, canvas.scores, canvas.storage.log) == (1, {1: 100, 2: 100, 3: 95}, []), printed
    assert [(user, text[:10]) for user, text in canvas.comments] == [
        (2, "Wrong mean"),
        (2, "Correction"),
        (3, "Wrong mean"),
    ]
    assert [(user, subject) for user, subject, _ in canvas.messages] == [(2, "Correction: Homework 1")]


def test_the_upload_can_be_undone(canvas, veris_canvas):
    status, printed = veris_canvas("undo", *IDS, "--yes")
    assert (status, canvas.scores) == (0, {})
    assert "did not note its comments" in printed
