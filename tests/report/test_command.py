"""The `veris` command."""

import pytest

from pytest_veris.cli.arguments import pytest_arguments
from pytest_veris.cli.main import main

LONG = "".join(f"{number}\n" for number in range(5000))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a.py", "--veris-solution=a.py"),
        ("a.py b.py data -x", "--veris-solution=a.py --veris-solution=b.py --veris-data=data -x"),
        (
            "a.py d.zip --time-limit 2 --debug",
            "--veris-solution=a.py --veris-data=d.zip --veris-time-limit=2 --veris-debug",
        ),
        ("a.py --veris-flags -O0 -k x", "--veris-solution=a.py --veris-flags=-O0 -k x"),
        ("package", "--veris-package=package"),
        ("data", "--veris-solution=data"),
        ("--lf", "--lf"),
        ("a.py --time-limit=2 data", "--veris-solution=a.py --veris-data=data --veris-time-limit=2"),
        ("-x a.py -k data data", "--veris-solution=a.py --veris-data=data -x -k data"),
        ("a.py -x test_own.py", "--veris-solution=a.py -x test_own.py"),
        ("a.py::2", "--veris-solution=a.py a.py::2"),
        ("deep", "--veris-package=deep"),
        ("p q", "--veris-solution=p --veris-solution=q"),
    ],
)
def test_the_short_form(project, typed, meant):
    project.write({"data/main.py": "", "package/problem.yaml": "", "deep/day1/p/problem.yaml": ""})
    project.write({"p/a.py": "", "p/1.in": "", "q/a.py": "", "q/1.in": "", "deep/day1/p/data/secret/1.in": ""})
    assert pytest_arguments(typed.split()) == meant.split()


def test_show_prints_each_part_in_full(project, capsysbinary):
    def show(*args):
        return main(["show", *args]), *capsysbinary.readouterr()

    code = "import sys; text = open(0).read(); print(text, end=''); sys.stderr.write(text + 'end')"
    project.write({"sol.py": code}).cases({"a": (LONG, LONG), "b": (LONG, LONG.replace("4000", "x")), "c": ("1", "1")})
    assert b"Nothing has been judged" in show("a")[2]
    judged = project.veris("sol.py", "data")
    assert (judged.returncode, b"warning" in judged.stdout) == (1, False)
    project.veris("sol.py", "data", "--case=c")
    parts = {"input": LONG, "output": LONG, "expected": LONG.replace("4000", "x"), "stderr": LONG + "end"}
    assert {part: show("b", part)[1].decode() for part in parts} == parts
    assert project.veris("show", "@1", "output").stdout.decode() == LONG
    assert show("c", "--output")[1] == b"1"
    assert b"token 4001: expected x, got 4000" in show("b", "diff")[1]
    assert b"token 4001" in show()[1]
    assert show("z") == (4, b"", b"ERROR: The last run has no case z. Try a, b, c or @1.\n")
