import json
import os
from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.submissions import MANIFEST, base_name, before_renaming, find


def found(folder, names, expected=()):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name))
    return {each.student.id: each for each in find(folder, expected)}


def test_a_folder_or_a_file_for_each_student(tmp_path):
    names = ["a/main.c", "a/Z.h", "a/src/x.c", "a/.DS_Store", "b.c", "b.h", "__MACOSX/._b.c", ".hidden/x", "c\udcff/x"]
    files = {student: list(each.files) for student, each in found(tmp_path, names).items()}
    assert files == {"a": ["Z.h", "main.c", "src/x.c"], "b": ["b.c", "b.h"], "c\\xff": ["x"]}


def test_links_and_pipes_are_not_files(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/link").symlink_to(__file__)
    (tmp_path / "a/up").symlink_to("..")
    os.mkfifo(tmp_path / "a/pipe")
    assert list(found(tmp_path, ["a/x.c"])["a"].files) == ["x.c"]


def test_canvas_names(tmp_path):
    names = [
        *("studenta_LATE_4021_100_a.c", "studenta_LATE_4021_99_z_1_2_.c", "étudiant_b_7_5_Main-2.java"),
        *("studentc_8_text.html", "LATE_anon_a1B2c_6_x.py"),
    ]
    students = found(tmp_path, names, expected={"Main.java"})
    assert {user: (each.student.name, list(each.files)) for user, each in students.items()} == {
        "4021": ("studenta", ["z_1_2_.c", "a.c"]),
        "7": ("étudiant_b", ["Main.java"]),
        "8": ("studentc", []),
        "anon_a1B2c": ("anon_a1B2c", ["x.py"]),
    }
    assert students["4021"].student.file_ids == (99, 100)
    assert [user for user, each in students.items() if each.withheld] == ["8"]


def test_of_two_uploads_with_one_name_the_later_gets_it(tmp_path):
    files = found(tmp_path, ["a_1_5_Main.java", "a_1_6_Main-1.java"], {"Main.java"})["1"].files
    assert {name: path.name for name, path in files.items()} == {
        "1~Main.java": "a_1_5_Main.java",
        "Main.java": "a_1_6_Main-1.java",
    }


@pytest.mark.parametrize(
    ("shown", "evidence", "name"),
    [
        ("Main-1.java", ["Main.java"], "Main.java"),
        ("hw-1.c", ["main.c"], "hw-1.c"),
        ("hw-1.c", ["hw.c", "hw-1.c"], "hw-1.c"),
        ("hw-1-2.c", ["hw-1.c"], "hw-1.c"),
        ("a-1.tar.gz", ["a.tar.gz"], "a.tar.gz"),
        ("Makefile-3", ["Makefile"], "Makefile"),
        ("a-0f8fad5b-d9cb-469f-a165-708677289501.c", ["a.c"], "a.c"),
    ],
)
def test_renaming_is_undone_only_on_evidence(shown, evidence, name):
    assert before_renaming(shown, evidence) == name


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("./\\\0 :aé\n"), st.sampled_from([1, 100]))
def test_any_name_becomes_one_part_of_a_path(text, times):
    name = base_name(text * times)
    assert PurePath(name).parts == (name,)
    assert name != ".."
    assert name.isprintable()
    assert len(name.encode()) <= 240


def test_a_student_added_to_canvas_files_is_kept_and_dates_are_not_ids(tmp_path):
    assert list(found(tmp_path / "mixed", ["a_1_5_x.c", "b_2_6_x\n.c", "emailed/x.c"])) == ["1", "2", "emailed"]
    assert list(found(tmp_path / "dated", ["a_2026_10_hw.c", "b_2026_10_hw.c"])) == ["a_2026_10_hw", "b_2026_10_hw"]
    with pytest.raises(SetupError, match="student 1 twice"):
        found(tmp_path / "twice", ["a_1_5_x.c", "b_2_6_x.c", "1/x.c"])


@pytest.mark.parametrize(("path", "version", "reason"), [("../x", 1, "outside"), ("x", 2, "newer"), (5, "", "damaged")])
def test_a_manifest_that_cannot_be_trusted(tmp_path, path, version, reason):
    origin = {"url": "", "course": 1, "assignment": 1, "title": ""}
    downloads = [{"student": {"id": "1", "name": "a"}, "files": {path: "x"}}]
    (tmp_path / MANIFEST).write_text(json.dumps({"format": version, "origin": origin, "downloads": downloads}))
    with pytest.raises(SetupError, match=reason):
        find(tmp_path, ())
