"""Real runtimes and compilers fail here, and what they say is kept apart from what the program says."""

import subprocess
import sys

import pytest

from pytest_veris.skeleton.error_reports import own_output

PYTHON = f"{sys.executable} -S a.py"
JAVA = 'class A { public static void main(String[] a) { System.out.print("own"); %s } }'


def case(tool, source, command, own):
    return pytest.param(source, command, own, marks=pytest.mark.needs(tool), id=f"{tool}: {source[-30:]}")


@pytest.mark.parametrize(
    ("source", "command", "own"),
    [
        case("sh", 'print "Hello, 7"', PYTHON, ""),
        case("sh", "if 7:\nx", PYTHON, ""),
        case("sh", "input('own ')", PYTHON, "own"),
        case("sh", "print('own')\ntry: 7 / 0\nexcept Exception: raise ValueError(7)", PYTHON, "own"),
        case("sh", "print('own', end='' if 7 is 7 else '')", PYTHON, "own"),
        case("sh", "exit = __import__('sys').exit; exit('usage: a 7')", PYTHON, "usage: a 7"),
        case("sh", "", f"{sys.executable} b.py", ""),
        case("sh", "", "cat b7.txt; nothing7; ./nothing7", ""),
        case("bash", "echo own; nothing7\nif then 7", "bash a.sh", "own"),
        case("gcc", 'int main() { puts("Hello, 7") }', "gcc a.c && ./a.out", ""),
        case("gcc", "int f(); int main() { f(); }", "gcc a.c", ""),
        case("gcc", "#include <assert.h>\nint main() { assert(7 == 8); }", "gcc a.c && ./a.out; true", ""),
        case(
            "java",
            JAVA % 'throw new Error("7\\n8", new Error());',
            "java -Xshare:auto -XX:TieredStopAtLevel=1 a.java",
            "own",
        ),
        case("java", JAVA % "7", "java -XX:TieredStopAtLevel=1 a.java", ""),
        case("node", "console.log('own'); null[7]", "node a.js", "own"),
    ],
)
def test_only_the_programs_own_words_are_left(tmp_path, source, command, own):
    for suffix in ("py", "sh", "c", "java", "js"):
        (tmp_path / f"a.{suffix}").write_text(f"{source}\n")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    output = subprocess.run(command, shell=True, cwd=tmp_path, text=True, **pipes).stdout
    assert output.strip()
    assert own_output(output, ["cat"], True).strip() == own, output


@pytest.mark.parametrize(
    ("source", "command", "own"),
    [
        case(
            "sh", "import traceback\ntry: 7 / 0\nexcept Exception: traceback.print_exc()\nprint('own')", PYTHON, "own"
        ),
        case("sh", "import threading\nthreading.Thread(target=lambda: 7 / 0).start()", PYTHON, ""),
        case("sh", "class A:\n def __del__(self): 7 / 0\nA()", PYTHON, ""),
        case("java", JAVA % 'new Error("7").printStackTrace();', "java -XX:TieredStopAtLevel=1 a.java", "own"),
    ],
)
def test_a_traceback_is_a_report_whatever_the_exit_code(tmp_path, source, command, own):
    for suffix in ("py", "java"):
        (tmp_path / f"a.{suffix}").write_text(f"{source}\n")
    done = subprocess.run(command, shell=True, cwd=tmp_path, text=True, capture_output=True, check=True)
    assert done.stderr
    assert own_output(done.stdout + done.stderr, [], False).strip() == own
