"""A submission keeps the group that it was saved with, but Canvas grades the groups of today."""

import random
from unittest.mock import ANY

import pytest
from fake_canvas import FAILED, IDS

from pytest_veris.modes.grade.submissions import read_manifest


@pytest.fixture(autouse=True)
def groups(canvas):
    canvas.assignment["group_category_id"] = 1
    for user, group in {1: 7, 2: 7, 3: 8, 4: 8}.items():
        canvas.enrol(user, group=group)


def test_a_student_who_moved_gets_the_new_groups_grade(canvas, work, upload, veris_canvas, tmp_path):
    seven, eight = work(1, 40), work(3, 90)
    canvas.groups[1] = 8
    upload(seven, eight)
    assert canvas.scores == {1: 90, 2: 40, 3: 90, 4: 90}
    assert "nothing to send" in upload(seven, eight)
    veris_canvas("download", *IDS, "--into=hw")
    downloads = read_manifest(tmp_path / "hw").downloads
    assert {each.student.name: each.student.file_ids for each in downloads} == {
        "group_7": seven.student.file_ids,
        "group_8": eight.student.file_ids,
    }


def test_another_groups_work_earns_a_group_nothing(canvas, work, upload):
    seven = work(1, 40)
    canvas.groups[1] = 8
    assert "another group's" in upload(seven, status=1)
    assert canvas.scores == {2: 40}
    upload(work(1, None, withheld="another group's"), work(2, 50), status=1)
    assert canvas.scores == {2: 50}


def test_one_who_joins_gets_the_grade_and_one_who_leaves_keeps_the_work(canvas, work, upload):
    grades = work(1, 40), work(3, 90)
    canvas.enrol(5, group=8)
    canvas.groups[2] = None
    upload(*grades)
    assert canvas.scores == {1: 40, 2: 40, 3: 90, 4: 90, 5: 90}


def test_one_members_own_grade_holds_the_group_back(canvas, work, upload):
    upload(work(1, 40), work(3, 40))
    canvas.grade(2, 10.0)
    assert "the grade of student_2 was set in Canvas" in upload(work(1, 50), work(3, 50), status=1)
    assert canvas.scores == {1: 40, 2: 10, 3: 50, 4: 50}


@pytest.mark.parametrize("change", ["move", "grade"])
def test_a_change_during_the_upload_stops_the_group(canvas, work, upload, change):
    acts = {"move": lambda: canvas.groups.update({3: 7}), "grade": lambda: canvas.grade(2, 10.0)}
    canvas.fail("GET", "submissions/1", acts[change])
    assert "in the meantime" in upload(work(1, 40), status=1)
    assert canvas.writes == []


def test_a_member_out_of_sight_is_not_graded_blindly(canvas, work, upload):
    canvas.groups[9] = 7
    assert "cannot see" in upload(work(1, 40), status=1)
    assert canvas.writes == []


def test_an_adjustment_and_an_undo_are_the_whole_groups(canvas, work, upload, veris_canvas):
    veris_canvas("adjust", *IDS, "group_7", "5", "Early")
    upload(work(1, 40, **FAILED))
    assert (canvas.scores, len(canvas.comments)) == ({1: 45, 2: 45}, 2)
    assert veris_canvas("undo", *IDS, "--yes")[0] == 0
    assert (canvas.scores, canvas.comments) == ({}, [])
    canvas.groups[1] = 8
    assert "different adjustments" in upload(work(2, 40), work(3, 90), status=1)
    assert canvas.scores == {2: 45}


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_events_loses_a_grade_that_was_set_by_hand(canvas, work, upload, veris_canvas, seed):
    generator, by_hand = random.Random(seed), {}
    for turn in range(10):
        user, event = generator.randint(1, 4), generator.choice(["grade", "erase", "move", "submit", "fault", "undo"])
        if event == "grade":
            by_hand[user] = turn + 0.5
            canvas.grade(user, by_hand[user])
        elif event == "erase":
            by_hand.pop(user, None)
            canvas.grade(user, None)
        elif event == "move":
            canvas.groups[user] = generator.choice([7, 8, None])
        elif event == "submit":
            canvas.submit(user, {"a.c": ""})
        elif event == "fault":
            canvas.fail("PUT", "", "drop", landed=generator.random() < 0.5, times=generator.randint(1, 3))
        else:
            veris_canvas("undo", *IDS, "--yes")
        fields = generator.choice([{}, FAILED])
        grades = [work(each, 50 + turn, **fields) for each in range(1, 5)]
        upload(*grades, status=ANY)
        assert by_hand.items() <= canvas.scores.items()
    canvas.faults.clear()
    upload(*grades, status=ANY)
    written = len(canvas.writes)
    upload(*grades, status=ANY)
    assert len(canvas.writes) == written > 0
