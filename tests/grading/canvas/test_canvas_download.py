import pytest
from fake_canvas import IDS, TOKEN

from pytest_veris.modes.grade.submissions import find, read_manifest


@pytest.fixture
def download(veris_canvas, tmp_path):
    def download(*options, status=0):
        code, printed = veris_canvas("download", *IDS, "--into=hw", *options)
        assert code == status, printed
        return {
            int(each.student.id): each.withheld or {name: path.read_text() for name, path in each.files.items()}
            for each in find(tmp_path / "hw", ())
        }

    return download


def test_listing(veris_canvas):
    assert veris_canvas("courses") == (0, "      11  Programming 1\n      13  Algorithms\n")
    assert veris_canvas("assignments", "--course=11") == (0, "      22  Homework 1\n")


def test_without_a_terminal_nothing_is_picked(veris_canvas):
    status, printed = veris_canvas("download")
    assert status == 4
    assert "--course=ID:\n      11  Programming 1" in printed


def test_every_page_is_read_through_both_kinds_of_throttling(canvas, download):
    for user in range(1, 9):
        canvas.submit(user, {"a.c": f"by {user}"})
    canvas.fail("GET", "submissions", "429", after=1, times=5)
    canvas.fail("GET", "download", "403", times=5)
    canvas.fail("GET", "download", "502", after=2)
    canvas.fail("GET", "download", "drop", after=4)
    assert download() == {user: {"a.c": f"by {user}"} for user in range(1, 9)}


def test_any_other_403_is_final(canvas, veris_canvas):
    canvas.fail("GET", "courses", "forbidden")
    assert "does not allow" in veris_canvas("courses")[1]
    assert len(canvas.log) == 1


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("429", "keeps throttling"), ("502", "502 Bad Gateway"), ("login page", "not answer like Canvas")],
)
def test_a_lasting_fault_is_named(canvas, veris_canvas, fault, reason):
    canvas.fail("GET", "courses", fault, times=100)
    status, printed = veris_canvas("courses")
    assert status == 4
    assert reason in printed


def test_a_wrong_token_or_id_is_named(veris_canvas, monkeypatch):
    assert "no such course" in veris_canvas("assignments", "--course=99")[1]
    for token, reason in (("old", "does not accept CANVAS_API_TOKEN"), ("a\nb", "no token has"), ("", "Set CANVAS")):
        monkeypatch.setenv("CANVAS_API_TOKEN", token)
        assert reason in veris_canvas("courses")[1]


def test_the_address_may_be_pasted_from_a_browser(canvas, veris_canvas, monkeypatch):
    monkeypatch.setenv("CANVAS_API_URL", f"{canvas.url}/courses/11/ ")
    assert veris_canvas("courses")[0] == 0


def test_plain_http_is_for_loopback_only():
    from pytest_veris.canvas.client import Client
    from pytest_veris.errors import SetupError

    with pytest.raises(SetupError, match="https"):
        Client("http://canvas.invalid", TOKEN)


def test_the_token_goes_to_canvas_only(canvas, download):
    canvas.submit(1, {"a.c": "redirected"})
    canvas.submit(2, {"a.c": "direct"})
    attachment = canvas.students[2]["attachments"][0]
    attachment["url"] = f"{canvas.storage.url}/{attachment['id']}?signature=signed"
    assert download() == {1: {"a.c": "redirected"}, 2: {"a.c": "direct"}}
    assert [token for _, _, token in canvas.storage.log] == [None, None]


def test_a_next_page_on_another_origin_is_refused(canvas, veris_canvas):
    for user in range(1, 5):
        canvas.enrol(user)
    canvas.next_origin = canvas.storage.url
    assert veris_canvas("download", *IDS)[0] == 4
    assert canvas.storage.log == []


def test_the_excused_are_left_out_and_on_request_the_graded(canvas, download):
    canvas.enrol(1, workflow_state="graded", score=0.0, entered_score=0.0)
    canvas.enrol(2, excused=True)
    canvas.enrol(3, score=5.0, entered_score=5.0)
    for user in (2, 3, 4, 5):
        canvas.submit(user, {"a.c": ""})
    canvas.students[5].update(entered_score=9.0, workflow_state="graded")
    assert download() == {1: "submitted nothing", 3: {"a.c": ""}, 4: {"a.c": ""}, 5: {"a.c": ""}}
    assert list(download("--ungraded")) == [3, 4]


def test_a_resubmission_gets_its_name_back_and_replaces_the_first(canvas, download):
    canvas.submit(1, {"Main.java": "first", "old.txt": ""})
    download()
    canvas.submit(1, {"Main.java": "second", "hw-1.c": "", "my notes.txt": ""})
    assert list(download()[1].items()) == [("Main.java", "second"), ("hw-1.c", ""), ("my notes.txt", "")]


def test_names_stay_inside_the_folder(canvas, download):
    canvas.submit(1, {"../../x.c": "1", "..\\x.c": "2", "..": "3", "n" * 255: "4"})
    assert download()[1] == {"3~x.c": "1", "x.c": "2", "file": "3", "n" * 240: "4"}


def test_a_failed_file_withholds_its_student_and_the_rest_is_not_fetched_again(canvas, download):
    for user in (1, 2, 3):
        canvas.submit(user, {"a.c": "whole"})
    canvas.students[2]["attachments"][0]["url"] = ""
    cut = str(canvas.students[3]["attachments"][0]["id"])
    canvas.storage.files[cut] = b"who"
    assert download(status=1) == {
        1: {"a.c": "whole"},
        2: "a.c was not downloaded: the file is locked",
        3: "a.c was not downloaded: 3 bytes came instead of 5",
    }
    canvas.storage.files[cut] = b"whole"
    assert download(status=1)[3] == {"a.c": "whole"}
    assert len(canvas.storage.log) == 3


def test_a_group_is_downloaded_once(canvas, download):
    canvas.assignment["group_category_id"] = 1
    canvas.enrol(1, group=7, excused=True)
    canvas.enrol(2, group=7)
    canvas.enrol(3, group=7)
    for user in (1, 4, 5):
        canvas.submit(user, {"a.c": ""})
    assert list(download()) == [2, 4, 5]


def test_every_student_is_accounted_for_and_a_screenshot_is_no_work(canvas, veris_canvas, download, tmp_path):
    canvas.enrol(1, late=True, seconds_late=90)
    canvas.submit(1, {"a.c": "work"})
    canvas.submit(2, {}, "online_text_entry")
    canvas.submit(3, {"websnappr20260301.png": "picture"}, "online_url")
    canvas.enrol(4)
    canvas.enrol(5, excused=True)
    assert download(status=1) == {
        1: {"a.c": "work"},
        2: "submitted a text entry, not a file",
        3: "submitted a link, not a file",
        4: "submitted nothing",
    }
    printed = veris_canvas("download", *IDS, "--into=hw")[1]
    assert all(f"student_{user}: " in printed for user in (2, 3, 4, 5))
    assert "in hw: 1 of 5" in printed
    student = read_manifest(tmp_path / "hw").downloads[0].student
    assert (student.late, student.seconds_late) == (True, 90)


def test_a_student_is_named_by_id_or_by_a_name_that_fits_one(canvas, veris_canvas, tmp_path):
    for user in (1, 12, 13):
        canvas.submit(user, {"a.c": ""})
    for name, user in (("1", 1), ("Student_1", 1), ("_13", 13)):
        assert f"student-{user}: 1 of 1" in veris_canvas("download", *IDS, f"--student={name}")[1]
    assert "fits student_1 (1), student_12 (12), student_13 (13)" in veris_canvas("download", *IDS, "--student=stu")[1]
    assert 'no student "3"' in veris_canvas("download", *IDS, "--student=3")[1]
