import os
import subprocess
import sys
import time

import pytest

from pytest_veris.cli.run import shortcut
from pytest_veris.results.naming import case_called, labels

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell's conventions")

DOUBLE = "import sys\nn = int(input())\nprint(2 * n)\nprint('hm', file=sys.stderr)\nsys.exit(3 * (n == 7))\n"


def veris(project, *args, given=b"", variables=None):
    environment = project.environment() | (variables or {})
    return subprocess.run(["veris", *args], cwd=project.path, env=environment, input=given, capture_output=True)


def settled(project, *args):
    """What a run prints, once that run needs no builder."""
    for _ in range(5):
        done = veris(project, "run", *args, variables={"PYTHONPROFILEIMPORTTIME": "1"})
        assert b" pytest\n" not in done.stderr
        if b"msgspec" not in done.stderr:
            return done.stdout
        time.sleep(0.03)
    raise AssertionError("no shortcut was kept")


def test_run_gives_the_programs_own_streams_and_exit_code(project):
    project.write({"sol.py": DOUBLE, "windows.txt": b"\xef\xbb\xbf5\r\n"}).cases({"big": ("40\n", "80\n")})
    assert veris(project, "run", "big").stdout == b"80\n"
    piped = veris(project, "run", "sol.py", given=b"7\n")
    assert (piped.returncode, piped.stdout) == (3, b"14\n")
    assert piped.stderr.startswith(b"hm\n[exit code 3, ") and piped.stderr.endswith(b"MiB]\n")
    assert veris(project, "run", "sol.py", "windows.txt").stdout == b"10\n"
    assert b"There is no file or case small. Try data/big." in veris(project, "run", "small").stderr


@pytest.mark.needs("gcc")
def test_a_shortcut_never_outlives_what_it_came_from(project):
    source = '#include <stdio.h>\n#include "n.h"\n#ifndef M\n#define M 0\n#endif\nint main() { printf("%d", N + M); }'
    project.write({"sol.c": source, "lib/n.h": "#define N 1\n", "pytest.ini": "[pytest]\nveris_flags = -Ilib\n"})
    assert settled(project, "sol.c") == b"1"
    for expected, files in {
        b"2": {"lib/n.h": "#define N 2\n"},
        b"3": {"n.h": "#define N 3\n"},
        b"13": {"pytest.ini": "[pytest]\nveris_flags = -DM=10\n"},
    }.items():
        project.write(files)
        assert settled(project, "sol.c") == expected
    broken = veris(project.write({"sol.c": "int main( {"}), "run", "sol.c")
    assert (broken.returncode, broken.stdout) == (4, b"") and b"does not compile" in broken.stderr


def at_once(project, *args, given=b""):
    """What a run prints, or None if it needed the builder."""
    done = veris(project, "run", *args, given=given, variables={"PYTHONPROFILEIMPORTTIME": "1"})
    return None if b"msgspec" in done.stderr else done.stdout


def test_judging_leaves_a_shortcut_that_outlasts_plain_files(project, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # the judging's pytest would remove it
    os.makedirs(shortcut.folder(), exist_ok=True)
    new = f"{DOUBLE}# not in the cache yet: {time.time_ns()}\n"
    project.write({"sol.py": new, "1.in": "1\n", "1.ans": "2\n", ".pytest_cache/x": ""})
    assert veris(project, variables={"PYTHONPROFILEIMPORTTIME": "1"}).returncode == 0
    project.write({"out.txt": "", "0.in": "5\n"})
    assert at_once(project, "1") == at_once(project, "sol.py", given=b"1") == b"2\n"
    assert veris(project, "run", "@1").stdout == b"10\n"
    assert b"any of other.py, sol.py" in veris(project.write({"other.py": DOUBLE}), "run", "1").stderr


def test_a_packages_shortcut_ends_with_any_change_in_it(project):
    path = "submissions/accepted/a.py"
    project.write({"problem.yaml": "name: x\n", path: DOUBLE, "data/secret/1.in": "1\n", "data/secret/1.ans": "2\n"})
    assert settled(project, path, "1") == b"2\n"
    project.write({"problem.yaml": "name: y\n"})
    assert at_once(project, path, "1") is None


@pytest.mark.parametrize(
    ("names", "shown", "two"),
    [
        ("1 3 4", "1 3 4", None),
        ("in/0000 in/0001 in/0002", "0 1 2", "in/0002"),
        ("big small", "1 2", "small"),
        ("1 2 big", "1 2 3", "2"),
        ("1 3 big", "@1 @2 @3", None),
        ("sample/1 secret/1 secret/2", "@1 @2 @3", "secret/2"),
    ],
)
def test_a_label_in_the_grid_is_never_another_cases_name(names, shown, two):
    names = names.split()
    assert labels(names) == shown.split()
    assert [case_called(label, names) for label in labels(names)] == names
    assert (case_called("2", names), case_called("@2", names)) == (two, names[1])


def test_run_reports_a_signal_and_keeps_the_input_safe(project):
    project.write({"sol.py": "import os\nopen('/dev/stdin', 'w').write('x')\nos.abort()\n", "1.in": "1\n"})
    done = veris(project, "run", "1")
    assert done.returncode == 134 and b"[SIGABRT" in done.stderr
    assert (project.path / "1.in").read_text() == "1\n"


def test_run_serves_named_files(project):
    ini = "[pytest]\nveris_input_file = t.in\nveris_output_file = t.out\n"
    project.write({"sol.py": "open('t.out', 'w').write(open('t.in').read() * 2)", "pytest.ini": ini})
    assert veris(project, "run", given=b"ab").stdout == b"abab"
    assert not (project.path / "t.out").exists()


def test_the_debugger_has_the_keyboard_and_the_program_the_case(project):
    project.write({"sol.py": "n = int(input())\nprint(1 // (n - 21))\n", "1.in": "21\n"})
    assert b"42" in veris(project, "run", "1", "--debugger", given=b"c\np n * 2\nq\nq\n").stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("in/09.txt", "out/09.txt"), ("in/10.txt", "out/10.txt")),
        (("a1.in", "a1.out", "b1.in", "b1.out", "b.py"), ("a2.in", "a2.out")),
        (("x.in", "x.ans"), ("x-2.in", "x-2.ans")),
        ((), ("1.in", "1.ans")),
    ],
)
def test_a_new_case_is_named_as_the_others_are(project, old, new):
    project.write({"a.py": DOUBLE, **dict.fromkeys(old, "1\n")})
    added = veris(project, "add", "a.py", given=b"4")
    assert (project.path / new[0]).read_text() == "4\n", added
    veris(project, "add", "a.py", "--accept", added.stdout.decode().split("--accept ")[1].split("`")[0])
    assert (project.path / new[1]).read_text() == "8\n"


def test_add_loses_no_answer_and_guesses_no_solution(project):
    project.write({"sol.py": DOUBLE, "1.in": "1\n", "1.ans": "5\n", "2.in": "7\n"})
    assert b"Case 1 has this input already" in veris(project, "add", given=b"1\n").stderr
    assert veris(project, "add", "--accept", "1").returncode == 0
    assert [(project.path / name).read_text() for name in ("1.ans", ".1.ans.1.bak")] == ["2\n", "5\n"]
    assert veris(project, "add", "--accept", "2").returncode == 4 and not (project.path / "2.ans").exists()
    assert b"any of other.py, sol.py" in veris(project.write({"other.py": DOUBLE}), "add", given=b"3").stderr


def test_a_pasted_line_may_be_long_and_a_typed_one_corrected(project):
    import pexpect

    project.write({"sol.py": DOUBLE})
    adding = pexpect.spawn("veris add", cwd=project.path, env=project.environment())
    adding.expect("Paste the input")
    adding.send("7 " * 3000 + "\r\x04")
    adding.expect("Paste the answer")
    adding.send("no\x15é\x7f42\x04\x04")
    adding.expect("Added")
    assert [(project.path / name).read_text() for name in ("1.in", "1.ans")] == ["7 " * 3000 + "\n", "42\n"]


def test_a_solution_with_a_helpers_name_is_named(project):
    project.write({"validate_bst.py": DOUBLE, "brute.py": DOUBLE, "1.in": "1\n"})
    for command in ([], ["run", "1"]):
        assert b"as in `veris validate_bst.py`" in veris(project, *command).stderr
