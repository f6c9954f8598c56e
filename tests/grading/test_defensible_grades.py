"""Every student ends with a grade that their files earn, or on the list of those who need a look."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = f"{sys.executable} -S"


def reasons(result):
    return {each["student"]["id"]: each["withheld"] for each in result.report["gradebook"]["grades"]}


def test_an_error_report_earns_nothing_and_work_that_never_ran_is_withheld(grade):
    tests = {
        "number": {"numeric_match": [[0, 1e9]]},
        "text": {"output_match": "Hello, world", "point_val": 2},
        "no eval": {"command": "cat *.py", "output_match": "eval(", "negate_match": True, "point_val": 4},
    }
    students = {
        "crashes/hw.py": "1 / 0",
        "python2/hw.py": 'print "Hello, world"',
        "usage/hw.py": "raise SystemExit('Hello, world 1')",
        "deletes/hw.py": "eval('1'); import os; os.remove(__file__)",
        "rewrites/hw.py": "eval('1'); open(__file__, 'w')",
        "says where/hw.py": "print(__file__)",
        "pdf/Report.pdf": "",
        "latin/hw.py": b"# \xe9\nprint(1)",
    }
    default = {"command": f"{PYTHON} hw.py", "point_val": 1}
    result = grade(tests, students, default=default, sandbox=None)
    graded = {"crashes": 4, "python2": 4, "usage": 7, "deletes": 0, "rewrites": 0, "says where": 4}
    assert result.scores == graded | {"pdf": None, "latin": None}
    assert result.verdicts["pdf"] == "IE IE IE"
    result.stdout.fnmatch_lines(
        [
            "Needs a look",
            "latin  hw.py is not saved as UTF-8 (other tests earned 4)",
            "pdf    hw.py is missing; submitted Report.pdf",
            "6 of 8*2 need a look*",
        ]
    )


@pytest.mark.parametrize(
    ("keys", "reason"), [({}, "nothing says which file"), ({"single_file": True}, "not source code")]
)
def test_a_report_beside_the_program(grade, keys, reason):
    students = {"a/Report.pdf": "%PDF", "a/hw1.py": "print(2)", "b/hw1.py": "print(2)", "c/hw1.py": "print(3)"}
    result = grade({"t": {"command": f"{PYTHON} %s", "numeric_match": [2], **keys}}, students)
    assert result.scores == {"a": None, "b": 1, "c": 0}
    assert reason in reasons(result)["a"]


def test_a_file_that_a_program_should_make_or_miss_is_not_a_missing_submission(grade):
    tests = {
        "edit": {"command": "sed -i.old s/OLD/new/ %s"},
        "run": {"args": ["absent.txt"], "output_match": "new"},
        "made": {"command": "cat out.txt", "output_match": "bad", "negate_match": True},
        "pattern": {"command": "grep -c stdio.h %s", "numeric_match": [1]},
    }
    students = {"a.sh": "echo OLD; cat $1 >out.txt", "b.sh": "echo OLD; exit; : >out.txt", "c.sh": "echo OLD"}
    result = grade(tests, students)
    assert result.scores == {"a": 3, "b": 2, "c": None}
    assert reasons(result)["c"] == "out.txt is missing; submitted c.sh"


def test_a_program_that_was_built_under_another_name_never_ran(grade):
    students = {"a.sh": "cp /bin/true sorter", "b.sh": "cp /bin/true sort", "c.sh": "exit 1"}
    assert grade({"build": {}, "run": {"command": "./sorter"}}, students).scores == {"a": 2, "b": None, "c": 0}


@pytest.mark.needs("gcc", "javac")
def test_work_that_needs_the_students_own_machine_is_withheld(grade):
    javac = "javac -J-XX:TieredStopAtLevel=1 *.java"
    students = {
        "header/x.sh": "echo '#include <conio.h>' | gcc -xc -",
        "library/x.sh": "gcc -lnone7",
        "junit/x.sh": javac,
        "junit/A.java": "import org.junit.Test; class A {}",
        "typo/x.sh": javac,
        "typo/A.java": "import java.utils.List; class A { { system.out.println(); } }",
        "renamed/x.sh": "java Main",
        "renamed/A.java": "class A {}",
        "unbuilt/x.sh": "java Main",
        "unbuilt/A.java": "class Main {",
    }
    assert reasons(grade({"t": {"command": "sh x.sh"}}, students)) == {
        "header": "the header conio.h is neither submitted nor installed",
        "library": "the library none7 is not installed",
        "junit": "the package org.junit is neither submitted nor installed",
        "renamed": "the class Main is missing; submitted A.java, x.sh",
        "typo": "",
        "unbuilt": "",
    }


@pytest.mark.parametrize("sandbox", [None, "off"])
def test_the_order_of_a_set_is_the_same_in_every_run(grade, sandbox):
    code = "print(*set('abcdefghijklm'))"
    order = subprocess.check_output([sys.executable, "-Sc", code], env=os.environ | {"PYTHONHASHSEED": "0"}, text=True)
    tests = {"t": {"command": f"{PYTHON} %s", "output_match": order}}
    assert grade(tests, {"a.py": code}, sandbox=sandbox).scores == {"a": 1}


@pytest.mark.needs("setarch")
def test_addresses_are_the_same_in_every_run(grade):
    if subprocess.run(["setarch", "-R", "true"]).returncode:
        pytest.skip("this system insists on random addresses")
    tests = {"t": {"command": "sh -c", "args": ['a=$(sh %s) && test "$a" = "$(sh %s)"']}}
    assert grade(tests, {"a.sh": "grep stack /proc/self/maps"}, sandbox=None).scores == {"a": 1}


def test_a_module_that_pytest_cannot_import_says_why(grade):
    command = f"{sys.executable} -m pytest --disable-plugin-autoload %s --junitxml=u.xml"
    result = grade({"t": {"command": command, "junit_xml": "u.xml"}}, {"a.py": "input()"})
    assert "a: OSError: pytest: reading from stdin" in result.report["solutions"][0]["cases"][0]["message"]


def test_gradescope_says_why_there_is_no_grade(grade, project):
    grade({"t": {"command": "cat hw.py"}}, {"Report.pdf": ""}, "--veris-gradescope=results.json")
    results = json.loads((project.path / "results.json").read_text())
    assert results["output"].startswith("Not graded: hw.py is missing; submitted Report.pdf.")
    assert (results["score"], results["extra_data"]) == (0, {"withheld": True})


def test_a_script_may_change_folder_or_bring_its_own_source(grade, project):
    project.write({"harness.sh": "sh src/x.sh"})
    scripts = {"cd": "cd src && sh x.sh", "cp": f"cp {project.path}/harness.sh . && sh harness.sh"}
    tests = {name: {"command": "sh -c", "args": [script]} for name, script in scripts.items()}
    assert grade(tests, {"a/src/x.sh": "", "b/src/x.sh": "exit 1"}).scores == {"a": 2, "b": 0}


def test_an_answer_without_its_input_stops_the_grading(grade, project):
    project.cases({1: ("1", "1")}, "cases").write({"cases/3.ans": "3"})
    result = grade({"t": {"cases": "cases"}}, {"a.sh": "cat"})
    assert result.ret == 4 and "3.ans" in result.text


def test_a_folder_of_cases_with_feedback(grade, project):
    project.cases({"1": ("1\n", "2\n"), "2": ("2\r\n", "4\r\n"), "3": ("-3\n", "-6\n")}, "cases")
    project.cases({"1": ("1234\n", "2468\n")}, "secret")
    project.write({"check.py": "def check(given, output, answer): return output.strip()[-1:] in b'2468'"})
    secret = {"cases": "secret", "hidden": True, "fail_comment": "2468!", "fail_notif": {"body": "2468!"}}
    tests = {
        "secret": secret,
        "doubles": {"cases": "cases/", "point_val": 10, "fail_comment": "Double it."},
        "even": {"cases": "cases", "checker": "check.py", "point_val": 3},
    }
    peeks = f"read n; echo $n >>seen; cat seen {project.path}/cases/$n.ans"
    students = {
        "right.sh": "read n; echo noise >&2; echo $((n * 2))",
        "<b>.sh": "read n; echo $((n < 0 ? 0 : n * 2))",
        "peeks.sh": peeks,
    }
    result = grade(tests, students, "--veris-feedback=pages", "--veris-share=cases", "--veris-csv=g.csv", sandbox=None)
    assert result.scores == {"right": 14, "<b>": 9.67, "peeks": 0}
    assert "<b>,,,<b>,,9.67,1,6.67,2," in (project.path / "g.csv").read_text()
    grades = {each["student"]["id"]: each for each in result.report["gradebook"]["grades"]}
    assert (grades["peeks"]["comment"], grades["peeks"]["notices"]) == ("Double it.", {})
    pages = {name: Path(each["feedback"]).read_text("utf-8") for name, each in grades.items()}
    assert [
        text
        for text in ("&lt;b&gt;: <b>9.67</b> of 14", "2 of 3 cases", ">-3<", ">-6<", ">0<")
        if text not in pages["<b>"]
    ] == []
    assert [text for text in ("1234", "2468", "right", "&lt;b") if text in pages["peeks"]] == []


@pytest.mark.parametrize(
    ("test", "option"),
    [
        ({"command": "sh -c", "args": ["sh %s | diff - {}/cases/wanted.txt"]}, "--veris-share=cases/wanted.txt"),
        ({"command": "sh {}/cases/run.sh"}, "--veris-share=cases"),
        ({"instructor_files": ["cases/*"]}, "-q"),
    ],
)
def test_expected_outputs_never_enter_the_sandbox(grade, project, test, option):
    project.write({f"cases/{name}": "" for name in ("t1.in", "t1.out", "wanted.txt", "run.sh")})
    result = grade(
        {"t": json.loads(json.dumps(test).replace("{}", str(project.path)))}, {"a.sh": ""}, option, sandbox=None
    )
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "could read the expected output" in result.text


def test_unit_tests_earn_points_one_by_one_and_no_report_earns_none(grade):
    def report(*faults, end=""):
        cases = "".join(f'<testcase classname="p.T" name="t{n}()">{fault}</testcase>' for n, fault in enumerate(faults))
        return f"echo '<testsuites><testsuite>{cases}</testsuite></testsuites>' >TEST-a.xml; {end}"

    tests = {
        "equal": {"junit_xml": "TEST-*.xml", "point_val": 9},
        "weighed": {"junit_xml": "TEST-a.xml", "unit_tests": {"t0": 10, "T.t1": 20, "p.T.t2()": 40}, "point_val": None},
    }
    students = {
        "all/x.sh": report("", "", ""),
        "some/x.sh": report('<failure message="no"/>', "", "<skipped/>", end="exit 1"),
        "broke off/x.sh": report("", end="exit 2"),
        "submitted/x.sh": "",
        "submitted/TEST-a.xml": '<testsuite><testcase name="t0"/></testsuite>',
        "damaged/x.sh": "echo '<testsuite' >TEST-a.xml",
    }
    result = grade(tests, students, default={"command": "sh x.sh"})
    assert result.scores == {"all": 79, "some": 23, "broke off": 10, "submitted": 0, "damaged": 0}


def test_gradescope_and_a_students_own_run_leave_hidden_tests_out(grade, project):
    tests = {"open": {"output_match": "a"}, "closed": {"input": "secret", "output_match": "answer", "hidden": True}}
    grade(tests, {"x.sh": "echo a; cat"}, "--veris-gradescope=results.json")
    text = (project.path / "results.json").read_text()
    assert [each["visibility"] for each in json.loads(text)["tests"]] == ["visible", "hidden"]
    assert "secret" not in text and "answer" not in text
    done = project.veris("class/x.sh", "--skeleton=hw.json")
    assert (done.returncode, b"also counts 1" in done.stdout, b"closed" in done.stdout) == (0, True, False)


def test_a_student_is_chosen_by_name_and_a_broken_test_is_doubted(grade):
    students = {f"{name}_{user}_{user}0_x.sh": "" for user, name in enumerate(("smithjohn", "b", "c"), 1)}
    tests = {"t": {"output_match": "?"}}
    assert grade(tests, students | {"d_4_text.html": ""}).report["gradebook"]["doubts"] == ['No student passed "t".']
    assert grade(tests, {}, "-k", "smithjohn").verdicts == {"1": "WA", "2": "", "3": "", "4": ""}


def test_no_setting_or_code_is_taken_from_a_submission(project, monkeypatch):
    top, code = project.path, f"open({str(project.path / 'escaped')!r}, 'w')"
    skeleton = {"descriptor": "HW", "tests": {"t": {"command": f"{PYTHON} hw.py"}}}
    project.write({f"subs/stu/{name}": code for name in ("hw.py", "test_a.py", "conftest.py")})
    project.write({"hw.json": json.dumps(skeleton), "subs/stu/pytest.ini": "[pytest]\nveris_sandbox = off"})
    option = f"--veris-skeleton={top / 'hw.json'}"
    assert "among the submissions" in project.run(option, "--veris-submissions", "subs/stu").text
    project.run(option, "--veris-submissions=subs", ".").stdout.fnmatch_lines(["collected 1 item"])
    project.write({"subs/stu/pytest.ini": "[pytest]\nveris_sandbox = off\npythonpath = .\naddopts = -p test_a"})
    monkeypatch.setattr(project, "path", top / "subs/stu")
    assert b"1 of 1 student graded" in project.veris(option, "--submissions", ".").stdout
    assert not (top / "escaped").exists()


@pytest.mark.needs("gcc", "make")
def test_a_part_of_the_messy_c_class(project):
    spec = importlib.util.spec_from_file_location("classes", Path(__file__).parents[2] / "benchmarks/classes.py")
    spec.loader.exec_module(classes := importlib.util.module_from_spec(spec))
    totals = classes.write_class(project.path, "c", seed=1, only=(3, 4, 5, 16, 17))
    result = project.run("--veris-skeleton=hw.json", "--veris-submissions=submissions.zip", "--veris-json=report.json")
    assert classes.totals_in(result.report) == totals
