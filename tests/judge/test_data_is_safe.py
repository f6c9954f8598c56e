"""Programs that write to all that they are given change no data."""

import os

import pytest
from systems import linux_only

from pytest_veris.files.cache import content_digest
from pytest_veris.judge.supervisor import inputs

VANDAL = """
import os, sys
def wreck(path):
    for harm in (
        lambda: open(path, "r+").write("wrecked"),
        lambda: open(path, "w").close(),
        lambda: os.open(path, os.O_RDONLY | os.O_TRUNC),
        lambda: os.chmod(path, 0),
        lambda: os.remove(os.path.realpath(path)),
    ):
        try: harm()
        except OSError: pass
def wreck_all():
    if os.path.isfile("/proc/self/fd/0"): wreck("/proc/self/fd/0")
    for path in filter(os.path.isfile, sys.argv[1:]):
        for name in os.listdir(os.path.dirname(path)):
            if os.path.isfile(beside := os.path.join(os.path.dirname(path), name)): wreck(beside)
"""


def state(folder):
    return {path: (content_digest(path), path.stat().st_mode) for path in folder.rglob("*") if path.is_file()}


def test_no_program_of_a_package_changes_its_data(project):
    solution = VANDAL + "print(input()); wreck_all()"
    project.write(
        {
            "p/problem.yaml": "name: p\nvalidation: custom\n",
            "p/input_validators/v.py": VANDAL + "wreck_all(); sys.exit(42)",
            "p/output_validators/c.py": VANDAL
            + "hint = open(sys.argv[1][:-2] + 'hint').read().strip(); is_right = sys.stdin.read().strip() == hint\n"
            + "wreck_all(); sys.exit(42 if is_right else 43)",
            "p/submissions/accepted/a.py": solution,
            "p/submissions/accepted/b.py": f"{solution}\n# another",
            "p/data/secret/1.hint": "7\n",
            "p/data/secret/2.hint": "8\n",
        }
    ).cases({"1": ("7\n", "7\n"), "2": (b"8\r\n", b"8\r\n")}, "p/data/secret")
    before = state(project.path / "p")
    result = project.run("--veris-package=p", "--veris-time-limit=10")
    assert state(project.path / "p") == before
    assert result.ret == 0, result.text


@pytest.mark.usefixtures("back_end")
@pytest.mark.parametrize("role", ["checker", "interactor"])
@pytest.mark.parametrize(("protocol", "ending"), [("kattis", "sys.exit(42)"), ("testlib", "sys.exit(0)")])
def test_no_checker_or_interactor_changes_the_data(bench, role, protocol, ending):
    harm = "del sys.argv[2]; " * (role == "interactor" and protocol == "testlib") + "wreck_all()"
    program = bench.validator("vandal.py", f"{VANDAL}{harm}; {ending}", protocol, role)
    bench.write("1.hint", "hint")
    result = bench.judge(VANDAL + "wreck_all()", "7\n", "", **{role: program})
    assert result.verdict == "AC"
    assert [(bench.folder / name).read_text() for name in ("1.in", "1.ans", "1.hint")] == ["7\n", "", "hint"]


def test_a_testlib_interactor_called_as_a_kattis_one_is_an_error(bench):
    interactor = bench.validator("i.py", "import sys; open(sys.argv[2], 'w')", "kattis", "interactor")
    assert bench.judge("pass", "7\n", "8\n", interactor=interactor).verdict == "IE"
    assert (bench.folder / "1.ans").read_text() == "8\n"


def test_a_checker_finds_its_cases_files_and_shared_ones_beside_the_input(bench):
    for name in ("1.hint", "1.extra.txt", "words.txt", "10.in", "10.ans", "small.in", "small.ans"):
        bench.write(name, "")
    code = "import os, sys; print(*sorted(os.listdir(os.path.dirname(sys.argv[1]))), file=sys.stderr); sys.exit(42)"
    result = bench.judge("pass", checker=bench.validator("c.py", code, "kattis"))
    assert result.message == "1.ans 1.extra.txt 1.hint 1.in c.py sol.py words.txt"


def test_other_cases_are_not_copied(bench):
    first, hint, _ = (bench.write(name, "") for name in ("sum.in.1", "sum.in.1.hint", "sum.in.2"))
    assert set(bench.environment.copies.beside(first)) - {first} == {hint}


@pytest.mark.usefixtures("back_end")
def test_standard_input_can_be_measured_and_mapped(bench):
    code = "import mmap, os; print(os.fstat(0).st_size, mmap.mmap(os.dup(0), 0, access=mmap.ACCESS_READ)[:].decode())"
    assert bench.judge(code, "abc", "3 abc").verdict == "AC"


@linux_only
@pytest.mark.parametrize("can_mount", [True, False])
def test_a_huge_input_is_safe_too(tmp_path, monkeypatch, can_mount):
    monkeypatch.setattr(inputs, "LARGEST_IN_MEMORY", 0)
    if not can_mount:
        monkeypatch.setattr(inputs, "OPEN_TREE", -1)
    (tmp_path / "1.in").write_text("7\n")
    before, tools = state(tmp_path), {}
    exec(VANDAL.replace("os.remove(os.path.realpath(path))", "os.remove(path)"), tools)
    file = inputs.open_input(str(tmp_path / "1.in"), str(tmp_path / "work"))
    assert os.read(file, 10) == b"7\n"
    assert os.readlink(f"/proc/self/fd/{file}") != str(tmp_path / "1.in")
    tools["wreck"](f"/proc/self/fd/{file}")
    os.close(file)
    assert state(tmp_path) == before
