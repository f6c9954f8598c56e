import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris.skeleton.model import SkeletonTest
from pytest_veris.skeleton.words import default_target, expand, fill, split

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("g++ %s -o out", ["g++", "%s", "-o", "out"]),
        ("out.exe ", ["out.exe"]),
        ("""sh -c 'a | b' "c; d" \\& #e""", ["sh", "-c", "a | b", "c; d", "&", "#e"]),
    ],
)
def test_splitting(command, words):
    assert split(command, windows=False) == words


def test_a_backslash_is_literal_on_windows():
    assert split(r'C:\bin\g++ "a b\" c', windows=True) == [r"C:\bin\g++", "a b\\", "c"]


def test_a_whole_string_that_names_a_program_is_not_split(tmp_path):
    program = tmp_path / "my tool & co"
    program.touch(0o755)
    assert split(str(program)) == [str(program)]


@quick
@given(st.lists(st.text("a '\"\\|;\n", min_size=1), min_size=1))
def test_quoted_words_come_back(words):
    assert split(shlex.join(words), windows=False) == words


@pytest.mark.parametrize(
    ("keys", "files", "target"),
    [
        ({"target_file": "t.c", "single_file": True}, ["a.c"], "t.c"),
        ({"single_file": True, "ask_for_target": True}, ["b.c", "a.c"], "b.c"),
        ({"ask_for_target": True}, ["a.c"], "a.c"),
        ({}, ["a.c", "b.c"], None),
        ({"single_file": True}, [], None),
    ],
)
def test_the_first_rule_that_applies_wins(keys, files, target):
    assert default_target(SkeletonTest("t", "true", **keys), files) == target


@pytest.mark.parametrize(
    ("command", "expanded"),
    [
        ("cat *.py *.c", "cat ./-b.py a.py *.c"),
        ("cat '*.py'", "cat *.py"),
        ("find -name *.py", "find -name *.py"),
        ("calc 2 * 3", "calc 2 * 3"),
    ],
)
def test_a_pattern_of_files_is_expanded(tmp_path, command, expanded):
    for name in ("a.py", "-b.py"):
        (tmp_path / name).touch()
    assert expand(SkeletonTest("t", command), split(command), tmp_path) == expanded.split()


def test_filling():
    assert fill(["cc", "%s", "-o%s.%s"], "a b%s.c") == ["cc", "a b%s.c", "-oa b%s.c.a b%s.c"]
    assert fill(["cc", "%s", "x%s"], "-o.c") == ["cc", "./-o.c", "x-o.c"]
    assert fill(["cc", "%s"], "@a.tar.gz", include_filetype=False) == ["cc", "./@a.tar"]
    assert fill(["sh", "-c", "cc %s"], "-o.c") == ["sh", "-c", "cc ./-o.c"]
    assert fill(["cc", "%s"], None) == ["cc", "%s"]


@quick
@given(st.text("a $'\"\\;*()\n", min_size=1))
def test_a_name_stays_text_in_a_shell_script(name):
    argv = fill(["sh", "-c", """for w in %s "%s" '%s'; do printenv w; done"""], name)
    assert subprocess.run(argv, env={"w": ""}, capture_output=True, text=True).stdout == f"{name}\n" * 3
