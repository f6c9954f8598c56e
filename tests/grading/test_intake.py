import io
import os
import tarfile
import time
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris.files.scratch import Scratch
from pytest_veris.modes.grade.intake import archives, take_in
from pytest_veris.modes.grade.intake.one_student import is_one_students
from pytest_veris.modes.grade.needs import FileNeeds
from pytest_veris.modes.grade.submissions import Download, StudentWork, find
from pytest_veris.modes.grade.working_copy import WorkingCopy
from pytest_veris.results.gradebook import Student
from pytest_veris.skeleton.model import Skeleton, SkeletonTest

PYTHON, ELF = "python3 hw1.py", b"\x7fELF"


def needs_of(command, *required):
    return FileNeeds(
        Skeleton(Path("hw.json"), "HW", (SkeletonTest("t", command),), False, required), [".py", ".c", ".java"], ()
    )


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, 2, 3, 4, 6)), text)
    return data.getvalue()


def tarred(name, kind=tarfile.REGTYPE):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo(name)).type, member.linkname = kind, __file__
        archive.addfile(member)
    return data.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.fixture(scope="module")
def take():
    scratch = Scratch()

    def take(command, files, *required):
        folder = write(scratch.path(), files := files if isinstance(files, dict) else dict.fromkeys(files, ""))
        work = StudentWork(Student("ann", "ann"), {name: folder / name for name in files})
        return take_in(work, needs_of(command, *required), scratch.path)

    yield take
    scratch.close()


@pytest.mark.parametrize(
    ("command", "files", "repaired"),
    [
        *(
            (PYTHON, [name], ["hw1.py"])
            for name in ("HW1.py", "hw1 (2).py", "hw1.py.py", "hw1.py.txt", "hw_1 - Copy.py")
        ),
        (PYTHON, ["ann.py"], ["hw1.py"]),
        ("gcc a.c b.c", ["a/a.c", "a/util.h", "a/README", "b/b.c"], ["a.c", "util.h", "a/README", "b.c"]),
        ("gcc a/a.c b/b.c", ["a.c", "a.h", "b.c", "c.c"], ["a/a.c", "a/a.h", "b/b.c", "c.c"]),
        (PYTHON, ["Smith_HW1 final.py", "a.pdf"], ["hw1.py", "a.pdf"]),
        ("javac *.java", ["src/main/java/A.java", "src/test/java/T.java"], ["A.java", "src/test/java/T.java"]),
        ("gcc a.c -o run", {"a.c": "", "run": "#!/bin/sh"}, ["a.c"]),
        (PYTHON, ["a/b/HW1.py", "a/b/lib/x.py", "a/README"], ["hw1.py", "lib/x.py", "a/README"]),
        (PYTHON, ["a/hw1.py", "a/old/hw1.py"], ["hw1.py", "old/hw1.py"]),
        (PYTHON, {"hw1.zip": zipped({"hw1/hw1.py": "", "__MACOSX/hw1/._hw1.py": ""})}, ["hw1.py"]),
        (PYTHON, {"hw1.tgz": tarred("./x/hw1.py")}, ["hw1.py"]),
        ("python3 %s", {"a.zip": zipped({"a/b.py": "", "a/.idea/x.xml": ""})}, ["b.py"]),
        (
            "javac *.java",
            {"Main-1.java": "class Main", "Account-1.java": "class Account"},
            ["Main.java", "Account.java"],
        ),
        (
            "javac src/p/Main.java",
            {"Main.java": "", "B.java": "", "x.txt": ""},
            ["src/p/Main.java", "src/p/B.java", "x.txt"],
        ),
        (
            "make",
            {"Makefile-1": "sort: sort.o", "sort-1.c": "", "sort": ELF, "lib.o": ELF},
            ["Makefile", "sort.c", "lib.o"],
        ),
    ],
)
def test_a_repair_is_made_and_said(take, command, files, repaired):
    work = take(command, files)
    assert (list(work.files), work.withheld, bool(work.repairs)) == (repaired, "", True)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (PYTHON, ["hw1.py", "HW1.py", "data.zip"]),
        (PYTHON, ["hw2.py", "test_hw1.py"]),
        *((PYTHON, [name]) for name in ("test_hw1.py", "hw10.py", "hw1_2.py")),
        (PYTHON, ["hw1_a.py", "hw1_b.py"]),
        (PYTHON, {"hw1.py": "1\r\n", "a.zip": zipped({"a/hw1.py": "1\n"})}),
        ("java p.A", {"A.java": "package p;"}),
        ("java A", {"A.java": "package p; import p.q.B;"}),
        ("java A", {"A.java": "package p;", "B.java": "package q;"}),
        ("python3 %s", ["part-1.py", "part-2.py"]),
        ("make", {"makefile": "hw: hw-1.c", "hw-1.c": ""}),
        ("make -C src", ["src/Makefile"]),
        ("unzip %s", ["a.zip"]),
        ("java p.Main", ["p/Main.java"]),
        ("javac Main.java", {"main.java": "public class main {}"}),
        ("./tool x.c", {"tool": ELF, "x.c": ""}),
    ],
)
def test_what_fits_or_is_only_similar_is_left_alone(take, command, files):
    work = take(command, files)
    assert (list(work.files), work.withheld, work.repairs) == (list(files), "", ())


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([], "submitted nothing"),
        (["websnappr20260301-1-x.png"], "submitted a link, not a file"),
        (["Report.pdf"], "hw1.py is missing; submitted Report.pdf"),
        (["HW1.py", "hw1 (1).py"], "hw1.py could be any of HW1.py, hw1 (1).py"),
        (["a/hw1.py", "b/hw1.py"], "hw1.py could be the one in a/ or in b/"),
        ({"a.zip": zipped({"hw1.py": "1"}), "b.zip": zipped({"hw1.py": "2"})}, "there are two versions of hw1.py"),
        ({"hw1.py": "1", "final.zip": zipped({"a/hw1.py": "2"})}, "two versions of hw1.py, one of them in final.zip"),
        *(({"hw1.py": text}, "not source code") for text in ("{\\rtf1", '{\n "cells": []}', zipped({"a.xml": ""}))),
        ({"a.zip": "PK"}, "cannot unpack a.zip: File is not a zip file"),
        ({"a.zip": zipped({"../hw1.py": ""})}, "leads outside"),
        ({"a.tgz": tarred("../hw1.py")}, "leads outside"),
        ({"a.tgz": tarred("hw1.py", tarfile.SYMTYPE)}, "hw1.py is missing"),
        ({"a.zip": zipped({"a": "", "b": "", "hw1.py": ""})}, "cannot unpack a.zip: it holds more than"),
    ],
)
def test_a_person_decides(take, monkeypatch, files, reason):
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    assert reason in take(PYTHON, files, "hw1.py").withheld


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_marked_source_becomes_plain(take, encoding):
    assert take(PYTHON, {"hw1.py": "# é\r\n".encode(encoding)}).files["hw1.py"].read_text("utf-8") == "# é\n"


def test_a_package_that_the_tests_do_not_expect_is_taken_out(take):
    work = take("java A", {"src/hw/A.java": "// a\npackage hw;\nclass A {}", "src/hw/B.java": "package hw;"})
    assert [path.read_text() for path in work.files.values()] == ["// a\n\nclass A {}", ""]
    assert work.repairs[-1] == "took the classes out of the package hw"


def test_times_are_kept_and_a_binary_is_older_than_any_source(take, tmp_path):
    work = take("make", {"a.zip": zipped({"Makefile": "", "main.c": "", "other": ELF})})
    folder = WorkingCopy(tmp_path, work.files, bool).folder
    assert time.localtime((folder / "main.c").stat().st_mtime)[:6] == (2020, 1, 2, 3, 4, 6)
    assert (folder / "other").stat().st_mtime < (folder / "main.c").stat().st_mtime


NAMES = st.sampled_from(["hw1.py", "HW1.py", "hw1-1.py", "hw1 (2).py", "x.txt", "hw1"])
PATHS = st.builds("".join, st.tuples(st.sampled_from(["", "a/", "a/a/", "b/", "a/hw1.py.d/", "a/x.txt_/"]), NAMES))


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(PATHS, min_size=1, max_size=5, unique=True))
def test_no_repair_loses_a_file(take, names):
    work = take(PYTHON, {name: name for name in names})
    assert [path.read_text() for path in work.files.values()] == names


def test_restoring_a_source_never_writes_through_a_link(tmp_path):
    write(tmp_path, {"sent/src/a.py": "sent", "private/a.py": "private"})
    copy = WorkingCopy(tmp_path, {"src/a.py": tmp_path / "sent/src/a.py"}, bool)
    (copy.folder / "src").rename(copy.folder / "old")
    (copy.folder / "src").symlink_to(tmp_path / "private")
    copy.prepare({})
    assert [(tmp_path / name).read_text() for name in ("work/src/a.py", "private/a.py")] == ["sent", "private"]


@pytest.mark.parametrize(
    ("command", "files", "is_one"),
    [
        (PYTHON, {"hw1.py": "", "helper.py": "", "README.md": "", "data/x.txt": ""}, True),
        ("javac src/Main.java", {"src/Main.java": "", "doc/a.txt": ""}, True),
        ("python3 %s", {"main.py": "import helper", "helper.py": ""}, True),
        ("python3 %s", {"ann.py": "import math", "bob.py": ""}, False),
        (PYTHON, {"hw1.py": "", "ann/hw1.py": ""}, False),
        (PYTHON, {"ann.py": "", "bob.py": ""}, False),
    ],
)
def test_one_students_folder(tmp_path, command, files, is_one):
    assert is_one_students(write(tmp_path, files), needs_of(command), ()) == is_one


@pytest.mark.parametrize(
    ("names", "read"),
    [
        (["team_1_4501_9001_main.py"], {"4501": ["main.py"]}),
        (["team_101_45_9001_a.py", "b_46_9002_a.py"], {"45": ["a.py"], "46": ["a.py"]}),
        (["a_45_9001_20261234_hw.py", "b_46_9002_hw.py"], {"45": ["20261234_hw.py"], "46": ["hw.py"]}),
        (["team_1_2_LATE_45_9_1_a.py"], {"45": ["1_a.py"]}),
    ],
)
def test_numbers_in_a_groups_or_a_files_name(tmp_path, names, read):
    assert {each.student.id: list(each.files) for each in find(write(tmp_path, dict.fromkeys(names, "")), ())} == read


def test_a_links_screenshot_is_no_submission(tmp_path):
    [work] = find(write(tmp_path, {"a_1_link.html": "", "a_1_9_screenshot.png": ""}), ())
    assert "link" in work.withheld


def test_a_download_that_the_teacher_renamed_or_removed(tmp_path):
    download = Download(Student("1", "a"), {"1/9/wrong.py": "wrong.py"})
    assert list(download.submission(write(tmp_path, {"1/9/hw1.py": ""}), ()).files) == ["hw1.py"]
    os.remove(tmp_path / "1/9/hw1.py")
    assert "1/9/wrong.py is gone" in download.submission(tmp_path, ()).withheld
