"""Grading again: whose grades may change, what students are told, and the way back."""

import os
import random
from decimal import Decimal

import pytest
from fake_canvas import FAILED, IDS

from pytest_veris.files.cache import file_digest
from pytest_veris.results.gradebook import Earned

INTENDED = ("--yes", "--as-intended")


@pytest.fixture
def undo(veris_canvas):
    def undo(*options, status=0):
        code, printed = veris_canvas("undo", *IDS, "--yes", *options)
        assert code == status, printed
        return printed

    return undo


@pytest.fixture
def page(tmp_path):
    def page(text):
        (path := tmp_path / "page.html").write_text(text)
        return {"feedback": str(path), "feedback_digest": file_digest(path)}

    return page


def test_grades_set_by_hand_stay_until_their_student_is_named(canvas, work, upload):
    upload(*(work(user, 70) for user in (1, 2, 3)))
    canvas.grade(1, 0.0)
    canvas.grade(2, 95.0)
    again = [work(user, 80, **FAILED) for user in (1, 2, 3)]
    printed = upload(*again, status=1)
    assert "student_2   95   80  skipped: the grade was set in Canvas" in printed
    assert "--overwrite=1 --overwrite=2" in printed
    assert (canvas.scores, len(canvas.comments), len(canvas.messages)) == ({1: 0, 2: 95, 3: 80}, 1, 1)
    upload(*again, options=("--yes", "--overwrite=student_2"), status=1)
    assert canvas.scores == {1: 0, 2: 80, 3: 80}


def test_a_grade_that_only_equals_ours_is_not_ours(canvas, work, upload):
    canvas.submit(1, {"a.c": ""})
    canvas.grade(1, 70.0)
    canvas.fail("PUT", "/3", "forbidden")
    upload(work(1, 70, **FAILED), work(2, 70), work(3, 70), work(4, 70), status=1)
    for user in (2, 4):
        canvas.submit(user, {"a.c": "again"})
    for user in (2, 3):
        canvas.grade(user, 70.0)
    upload(*(work(user, 80) for user in (1, 2, 3, 4)), status=1)
    assert canvas.scores == {1: 70, 2: 70, 3: 70, 4: 80}


def test_a_late_policy_that_takes_all_points_hides_no_change(canvas, work, upload):
    canvas.late_penalty = 10.1
    for user in (1, 2, 3):
        canvas.enrol(user, late=True)
    grades = work(1, 5), work(2, 5), work(3, "26.2")
    upload(*grades)
    assert "nothing to send" in upload(*grades)
    canvas.grade(2, 0.0)
    upload(work(1, 50), work(2, 50), work(3, 50), status=1)
    assert [each["score"] for each in canvas.students.values()] == [39.9, 0, 39.9]


def test_every_student_has_a_row(canvas, work, upload):
    canvas.submit(2, {"websnappr.png": ""}, "online_url")
    canvas.enrol(3)
    canvas.submit(4, {"a.c": "after the download"})
    printed = upload(work(1, 70), work(2, 0), status=1)
    assert all(each in printed for each in ("a link, not", "submitted nothing", "not in this report", "3 of 4"))
    assert canvas.scores == {1: 70}
    canvas.grade(2, 50.0)
    canvas.grade(4, 50.0)
    upload(work(1, 70), work(2, 0))


@pytest.mark.parametrize(
    ("totals", "book", "sign"),
    [
        ((60, 60, 60), {"doubts": ('No student passed "mean".',)}, 'No student passed "mean"'),
        ((0, 0, 0), {}, "No student earned a point"),
        ((120, 5), {}, "up to 120 points, and Homework 1 is out of 100"),
        ((10, 7), {"full_marks": Decimal(10)}, "up to 10 points"),
    ],
)
def test_signs_of_a_broken_skeleton_stop_even_yes(canvas, work, upload, totals, book, sign):
    grades = [work(user, total, **FAILED) for user, total in enumerate(totals, 1)]
    assert sign in upload(*grades, status=1, **book)
    assert canvas.writes == []
    upload(*grades, options=(*INTENDED, "--student=1"), **book)
    upload(*grades, **book)
    assert tuple(canvas.scores.values()) == totals


def test_a_regrade_that_lowers_most_grades_stops(canvas, work, upload):
    upload(*(work(user, 90) for user in range(1, 5)))
    assert "lowers 3 of 4" in upload(work(1, 40), work(2, 40), work(3, 40), work(4, 90), status=1)
    assert set(canvas.scores.values()) == {90}


def test_an_outdated_complaint_is_corrected_once(canvas, work, upload):
    upload(work(1, 70, **FAILED), work(2, 70))
    for _ in range(2):
        upload(work(1, 100), work(2, 100))
    (_, complaint), (user, correction) = canvas.comments
    assert (complaint, user) == ("Wrong mean.", 1)
    assert correction.startswith("Correction: this work was graded again, and earns 100.")
    assert [subject for _, subject, _ in canvas.messages] == ["Mean", "Correction: Homework 1"]
    upload(work(1, 70, **FAILED), work(2, 100))
    assert (canvas.comments[-1], canvas.messages[-1][1]) == ((1, "Wrong mean."), "Mean")


def test_a_test_that_still_fails_in_silence_gets_no_correction(canvas, work, upload):
    upload(work(1, 70, **FAILED))
    upload(work(1, 70, comment="Wrong mean.", tests={"mean": Earned(Decimal(0), Decimal(30), passed=False)}))
    assert (len(canvas.comments), len(canvas.messages)) == (1, 1)


def test_comments_stay_text(canvas, work, upload):
    pieces = ["#include <vector>", "a<b", "c > d", "&amp;", "&", "</p>", "<br>", "é", "  x", "\ny", "<!--"]
    generator = random.Random(1)
    texts = [*pieces[:8], *("." + "".join(generator.choices(pieces, k=5)) for _ in range(12))]
    grades = [work(user, 70, comment=text) for user, text in enumerate(texts, 1)]
    canvas.fail("PUT", "", "drop", landed=True, times=len(texts))
    upload(*grades)
    assert [text for _, text in canvas.comments] == texts


@pytest.mark.parametrize("confirmation", [302, 201])
def test_a_page_goes_once_for_each_result(canvas, work, upload, page, tmp_path, monkeypatch, confirmation):
    canvas.storage.confirms_with = confirmation
    canvas.fail("PUT", "", "502", landed=True)
    upload(work(1, 70, **FAILED, **page("first")))
    upload(work(1, 70, **FAILED, **page("the same results")))
    upload(work(1, 70, **FAILED))
    upload(work(1, 70, **FAILED, **page("the same results")))
    assert canvas.pages == [(1, "first")]
    upload(work(1, 100, **page("second")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another computer"))
    upload(work(1, 100, **page("second")))
    assert (canvas.pages, len(canvas.comments)) == ([(1, "first"), (1, "second")], 2)
    assert [token for _, _, token in canvas.storage.log] == [None, None]


def test_no_grade_goes_without_its_own_page(canvas, work, upload, page):
    grade = work(1, 70, **page("own"))
    canvas.fail("POST", "files", "forbidden")
    assert "page was not taken" in upload(grade, status=1)
    page("of a later run")
    assert "another run's" in upload(grade, status=1)
    assert canvas.scores == {}


def test_an_adjustment_survives_regrades(canvas, work, upload, veris_canvas):
    upload(work(1, 70), work(2, 70))
    assert "Give the reason" in veris_canvas("adjust", *IDS, "1", "-5")[1]
    for _ in range(2):
        assert veris_canvas("adjust", *IDS, "1", "-2.5", "No <name> in the file")[0] == 0
    assert "67.5  comment, -2.5 for No <name>" in upload(work(1, 70), work(2, 70))
    upload(work(1, 90), work(2, 90))
    assert (canvas.scores, canvas.comments) == ({1: 87.5, 2: 90}, [(1, "Adjusted by -2.5: No <name> in the file")])
    veris_canvas("adjust", *IDS, "1", "0")
    assert "correction" in upload(work(1, 90), work(2, 90))
    assert canvas.scores == {1: 90, 2: 90}


def test_an_older_report_does_not_revert_a_regrade(canvas, work, upload, veris_canvas, tmp_path):
    upload(work(1, 70))
    os.replace(tmp_path / "report.json", tmp_path / "first.json")
    os.utime(tmp_path / "first.json", (1e9, 1e9))
    upload(work(1, 90))
    assert "graded again after this report" in veris_canvas("upload", "first.json", *IDS, "--yes")[1]
    assert canvas.scores == {1: 90}


def test_undo_goes_back_one_upload_at_a_time(canvas, work, upload, undo, veris_canvas):
    canvas.submit(1, {"a.c": ""})
    canvas.grade(1, 40.0)
    upload(work(1, 70), work(2, 70, **FAILED), options=("--yes", "--overwrite=1"))
    upload(work(1, 100), work(2, 100))
    assert veris_canvas("undo", *IDS)[0] == 1
    canvas.fail("DELETE", "", "502")
    assert "not wholly undone" in undo(status=1)
    assert "cannot be taken back" in undo()
    assert (canvas.scores, canvas.comments) == ({1: 70, 2: 70}, [(2, "Wrong mean.")])
    undo()
    assert (canvas.scores, canvas.comments) == ({1: 40}, [])
    assert "no upload to undo" in undo()
    upload(work(1, 70), work(2, 70, **FAILED), status=1)
    assert (canvas.scores, canvas.comments) == ({1: 40, 2: 70}, [(2, "Wrong mean.")])


def test_undo_leaves_what_was_set_by_hand_and_whom_it_is_not_asked_for(canvas, work, upload, undo):
    upload(*(work(user, 70) for user in (1, 2, 3)))
    canvas.grade(1, 95.0)
    undo("--student=2")
    assert canvas.scores == {1: 95, 3: 70}
    assert "set in Canvas since" in undo(status=1)
    assert canvas.scores == {1: 95}
