import json
from decimal import Decimal

import msgspec
import pytest
from fake_canvas import ASSIGNMENT, COURSE, FAILED

from pytest_veris.canvas.client import Client
from pytest_veris.canvas.journal import open_journal
from pytest_veris.results.gradebook import Grade, Origin, Student
from pytest_veris.skeleton.model import Notice


def journal_path(canvas):
    with open_journal(canvas.url, ASSIGNMENT) as journal:
        return journal.path


def test_a_second_upload_writes_nothing_and_the_journal_has_the_earlier_grade(canvas, work, upload):
    canvas.enrol(1, score=40.0, entered_score=40.0, grade="40", entered_grade="40")
    grades = work(1, "87.5", **FAILED), work(2, 0)
    assert "student_1   40  87.5  comment, message\nstudent_2    -     0\n" in upload(
        *grades, options=("--yes", "--overwrite=1")
    )
    assert canvas.scores == {1: 87.5, 2: 0}
    assert (canvas.comments, canvas.messages) == ([(1, "Wrong mean.")], [(1, "Mean", "Look again.")])
    assert [method for method, _ in canvas.writes] == ["PUT", "POST", "PUT"]
    assert "nothing to send" in upload(*grades)
    assert len(canvas.writes) == 3
    first = json.loads(journal_path(canvas).read_text().splitlines()[0])
    assert (first["format"], first["user"], first["old_grade"], first["new_score"]) == (1, 1, "40", "87.5")


def test_nothing_is_written_unasked_disarmed_or_after_a_fault(canvas, work, upload, tmp_path):
    failed = work(1, 5, **FAILED)
    assert "--yes" in upload(failed, options=(), status=1)
    assert "disarmed" in upload(failed, disarm=True, options=("--yes", "--send-messages"))
    assert "no javac" in upload(failed, faults=("no javac",), status=4)
    assert "are for Other" in upload(failed, origin=Origin(canvas.url, COURSE, 23, "Other"), status=4)
    (tmp_path / "hw.json").write_text('{"descriptor": "HW", "disarm": true, "tests": {"t": {"command": "true"}}}')
    assert "disarmed" in upload(failed)
    assert canvas.writes == []


def test_grades_are_sent_as_plain_decimals(canvas, work, upload):
    upload(*(work(user, total) for user, total in enumerate(["1e-05", "1E+2", "5.", "-2.50", "-0"], 1)))
    assert canvas.scores == {1: 0.00001, 2: 100, 3: 5, 4: -2.5, 5: 0}
    assert "not a number" in upload(work(1, "NaN"), status=4)


def test_a_grade_that_canvas_erases_with_a_200_is_reported(canvas, work, upload):
    canvas.fail("PUT", "", lambda: canvas.assignment.update(grading_type="pass_fail"))
    assert "stored no score instead of 5" in upload(work(1, 5, **FAILED), status=1)
    assert canvas.messages == []


def test_pass_fail_takes_no_partial_score(canvas, work, upload):
    canvas.assignment["grading_type"] = "pass_fail"
    assert "0 or full points, not 50" in upload(work(1, 0), work(2, 50), work(3, 100), status=1)
    assert (canvas.scores, len(canvas.writes)) == ({1: 0, 3: 100}, 2)


def test_a_number_is_points_and_not_the_name_of_a_grade(canvas, work, upload):
    canvas.assignment["grading_type"], canvas.scheme = "gpa_scale", {"4": 100.0}
    upload(work(1, 4))
    assert canvas.scores == {1: 4}


def test_an_excusal_stays(canvas, work, upload):
    canvas.enrol(1, excused=True)
    assert "skipped: excused" in upload(work(1, 5, **FAILED))
    assert canvas.writes == []


def test_a_late_policy_is_left_to_canvas(canvas, work, upload):
    canvas.enrol(1, late=True)
    canvas.late_penalty = 10
    upload(work(1, 80))
    assert (canvas.students[1]["score"], canvas.scores) == (70, {1: 80})


def test_only_the_work_that_was_graded_gets_the_grade(canvas, work, upload):
    from_zip = msgspec.structs.replace(work(2, 5).student, attempt=None)
    grades = [work(1, 5), Grade(from_zip, Decimal(5)), work(3, None, withheld="needs a person")]
    for user in (1, 2):
        canvas.submit(user, {"a.c": "again"})
    canvas.enrol(4)
    printed = upload(*grades, *(Grade(Student(name, name), Decimal(5)) for name in ("4", "student_a")), status=1)
    assert printed.count("not the work that was graded") == 2
    assert all(reason in printed for reason in ("needs a person", "submitted nothing", "not the Canvas id"))
    assert canvas.writes == []


@pytest.mark.parametrize("change", [{"attempt": 2}, {"excused": True}, {"entered_score": 99.0}])
def test_a_change_after_the_review_is_not_overwritten(canvas, work, upload, change):
    canvas.fail("GET", "submissions/1", lambda: canvas.students[1].update(change))
    assert "in the meantime" in upload(work(1, 5, **FAILED), status=1)
    assert canvas.writes == []


@pytest.mark.parametrize("individually", [False, True])
def test_groups(canvas, work, upload, individually):
    canvas.assignment.update(group_category_id=1, grade_group_students_individually=individually)
    for user in (1, 2, 3):
        canvas.enrol(user, group=7, excused=user == 1)
    grades = [work(user, 5, **FAILED) for user in (1, 2, 3)]
    upload(*grades)
    upload(*grades)
    assert (canvas.scores, canvas.students[1]["excused"]) == ({2: 5, 3: 5}, True)
    assert [user for user, *_ in canvas.messages] == [2, 3]
    assert [user for user, *_ in canvas.comments] == ([2, 3] if individually else [1, 2, 3])
    assert [method for method, _ in canvas.writes].count("PUT") == 1 + individually


def test_a_group_with_two_totals_gets_neither(canvas, work, upload):
    canvas.assignment["group_category_id"] = 1
    canvas.enrol(1, group=7)
    canvas.enrol(2, group=7)
    assert "different totals" in upload(work(1, 5), work(2, 6), status=1)
    assert canvas.writes == []


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"moderated_grading": True}, "moderated"),
        ({"anonymous_grading": True}, "anonymously"),
        ({"published": False}, "not published"),
        ({"grading_type": "not_graded"}, "Not Graded"),
    ],
)
def test_unsuitable_assignments_are_refused(canvas, work, upload, setting, reason):
    canvas.assignment.update(setting)
    assert reason in upload(work(1, 5), status=4)
    assert canvas.writes == []


def test_no_message_goes_out_without_its_grade(canvas, work, upload):
    canvas.period_is_closed = True
    assert "grading period" in upload(work(1, 5, **FAILED), status=1)
    assert canvas.messages == []


def test_messages_wait_while_grades_are_hidden(canvas, work, upload):
    canvas.assignment["post_manually"] = True
    assert "held back: 1" in upload(work(1, 5, **FAILED))
    assert (canvas.scores, canvas.messages) == ({1: 5}, [])
    upload(work(1, 5, **FAILED), options=("--yes", "--send-messages"))
    assert (len(canvas.comments), len(canvas.messages)) == (1, 1)


def test_each_message_keeps_its_subject(canvas, work, upload):
    upload(work(1, 5, notices={"a": Notice("A", "one & é"), "b": Notice("B" * 300, "two")}))
    assert canvas.messages == [(1, "A", "one & é"), (1, "B" * 255, "two")]


def test_a_new_attempt_gets_its_own_comment_and_message(canvas, work, upload):
    upload(work(1, 5, **FAILED))
    canvas.submit(1, {"a.c": "again"})
    upload(work(1, 5, **FAILED))
    assert (len(canvas.comments), len(canvas.messages)) == (2, 2)


@pytest.mark.parametrize(
    ("fault", "landed"),
    [("429", False), ("403", False), ("502", False), ("502", True), ("drop", False), ("drop", True)],
)
@pytest.mark.parametrize("method", ["PUT", "POST"])
def test_a_failure_in_the_middle_repeats_nothing(canvas, work, upload, method, fault, landed):
    grades = [work(user, user, **FAILED) for user in (1, 2, 3)]
    canvas.fail(method, "", fault, landed=landed, after=1)
    is_unknown = method == "POST" and fault in ("502", "drop")
    for _ in range(2):
        assert ("unknown whether" in upload(*grades, status=int(is_unknown))) == is_unknown
        assert canvas.scores == {1: 1, 2: 2, 3: 3}
        assert [user for user, _ in canvas.comments] == [1, 2, 3]
        assert [user for user, *_ in canvas.messages] == ([1, 3] if is_unknown and not landed else [1, 2, 3])


def test_a_refused_message_is_sent_by_the_next_upload(canvas, work, upload):
    canvas.fail("POST", "", "forbidden")
    assert "was not sent" in upload(work(1, 5, **FAILED), status=1)
    upload(work(1, 5, **FAILED))
    assert len(canvas.messages) == 1


def test_an_outage_stops_the_upload_and_the_next_goes_on(canvas, work, upload):
    grades = [work(user, user, **FAILED) for user in (1, 2, 3)]
    canvas.fail("GET", r"submissions/\d+", "502", after=1, times=100)
    assert "stopped after 1 of 3" in upload(*grades, status=4)
    canvas.faults.clear()
    upload(*grades)
    assert (canvas.scores, len(canvas.writes)) == ({1: 1, 2: 2, 3: 3}, 6)


@pytest.mark.parametrize("call", ["put_grade", "send_message"])
def test_an_interrupt_just_after_a_write_repeats_nothing(canvas, work, upload, monkeypatch, call):
    real = getattr(Client, call)

    def interrupted(*args):
        real(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Client, call, interrupted)
        upload(work(1, 5, **FAILED), status=2)
    with journal_path(canvas).open("a") as journal:
        journal.write('{"event": "mess')
    upload(work(1, 5, **FAILED), work(2, 6), status=int(call == "send_message"))
    assert (canvas.scores, len(canvas.comments), len(canvas.messages)) == ({1: 5, 2: 6}, 1, 1)
    assert all(json.loads(line)["format"] == 1 for line in journal_path(canvas).read_text().splitlines())


def test_a_journal_in_use_damaged_or_newer_stops_the_upload(canvas, work, upload):
    with open_journal(canvas.url, ASSIGNMENT) as journal:
        assert "Another upload" in upload(work(1, 5), status=4)
    for line, reason in (("nonsense\n", "line 1"), ('{"format": 2}\n', "newer")):
        journal.path.write_text(line)
        assert reason in upload(work(1, 5), status=4)
    assert canvas.writes == []


def test_a_comment_that_canvas_rewrote_is_not_added_again(canvas, work, upload):
    failed = work(1, 5, comment="Use <b>&</b>\nhere.")
    upload(failed)
    canvas.students[1]["submission_comments"][0]["comment"] = "Use &amp;<br>here."
    upload(failed)
    assert len(canvas.writes) == 1


@pytest.mark.parametrize("text", ["[]", "nonsense", '{"format": 1, "solutions": []}'])
def test_a_file_that_is_no_report_of_a_class(veris_canvas, tmp_path, text):
    (tmp_path / "report.json").write_text(text)
    status, printed = veris_canvas("upload", "report.json")
    assert status == 4
    assert "--veris-json" in printed
