import csv
import json
import sys
import zipfile

import pytest

BUILD_THEN_RUN = {
    "build": {"command": "cp %s out", "test_must_pass": True},
    "first": {"command": "out.exe ", "output_match": "1"},
    "second": {"command": "out", "output_match": "2"},
}
SCRIPTS = {"a/x": "#!/bin/sh\necho 1 2", "b/x": "#!/bin/sh\necho 1"}


@pytest.mark.parametrize("sandbox", ["off", None])
def test_what_decides_a_test(grade, sandbox):
    def script(text, **keys):
        return {"command": "sh -c", "args": [text], **keys}

    never = {"output_match": "never", "negate_match": True}
    cases = {
        "exit code alone": (script("exit 3", negate_match=True), "RE"),
        "match ignores it": (script("echo ok; exit 3", output_match="ok"), "AC"),
        "one pipe": (script("echo a; echo b >/dev/stderr; echo c", output_match="a\nb\nc\n", exact_match=True), "AC"),
        "input": ({"command": "cat /dev/stdin", "input": "é", "output_match": "é", "exact_match": True}, "AC"),
        "no input": ({"command": "cat", "output_match": "", "exact_match": True}, "AC"),
        "regex": (script("echo abc", output_regex="b+c$"), "AC"),
        "timeout": (script("sleep 60 & sleep 60", timeout=0.2, **never), "TLE"),
        "flood": ({"command": "yes", **never}, "OLE"),
        "memory": ({"command": "tail /dev/zero", **never}, "MLE"),
        "not there": ({"command": "./nothing", **never}, "RE"),
        "not a program": ({"command": "./true", **never}, "RE"),
        "no interpreter": ({"command": "./broken", **never}, "RE"),
        "a name is no program": ({"command": "%s", "target_file": "true"}, "RE"),
        "whole string": ({"command": "./my tool"}, "AC"),
        "exit code wanted": (script("exit 3", exit_code=3), "AC"),
        "and a match": (script("echo ok", exit_code=3, output_match="ok"), "RE"),
        "::[odd]": ({"command": "true", "point_val": -0.7}, "AC"),
    }
    files = {"a/true": "echo", "a/broken": "#!/no/such/shell\n", "a/my tool": "#!/bin/sh\n"}
    tests = {name: test for name, (test, _) in cases.items()}
    result = grade(tests, files, "--veris-memory-limit=100", sandbox=sandbox)
    assert dict(zip(cases, result.verdicts["a"].split(), strict=True)) == {name: cases[name][1] for name in cases}
    assert result.report["gradebook"]["grades"][0]["total"] == "6.3"


def test_a_timeout_is_by_the_clock_however_many_cores_work(grade):
    spin = "timeout 0.6 sh -c 'while :; do :; done'"
    tests = {"t": {"command": "sh -c", "args": [f"{spin} & {spin} & wait"], "timeout": 1}}
    assert grade(tests, {"a/x": ""}).verdicts == {"a": "AC"}


@pytest.mark.parametrize("options", [(), ("-n2",)])
def test_tests_build_on_each_other_and_students_do_not(grade, project, options):
    tests = BUILD_THEN_RUN | {"second": BUILD_THEN_RUN["second"] | {"print_output": True, "fail_comment": "No 2."}}
    tests["build"] = tests["build"] | {"command": "sh -c 'cp %s out && grep -q echo out'"}
    result = grade(tests, SCRIPTS | {"c/conftest.py": "raise SystemExit(9)"}, *options)
    result.assert_outcomes(passed=5, failed=2, skipped=2)
    assert result.scores == {"a": 3, "b": 2, "c": 0}
    assert [each["comment"] for each in result.report["gradebook"]["grades"]] == ["", "No 2.", ""]
    result.stdout.fnmatch_lines(["--- a, second: output", "1 2", "b * 2  second WA", "c * 0  build RE*2 skipped"])
    assert not list(project.path.glob("class/*/out"))


def test_a_partial_run_repeats_earlier_tests_and_gives_no_total(grade, project):
    selected = grade(BUILD_THEN_RUN, SCRIPTS, "-k", "second", "--veris-csv=grades.csv")
    assert (selected.verdicts, selected.scores) == ({"a": "AC", "b": "WA"}, {"a": None, "b": None})
    assert not (project.path / "grades.csv").exists()
    assert grade(BUILD_THEN_RUN, SCRIPTS, "--veris-csv=grades.csv").scores == {"a": 3, "b": 2}
    whole = (project.path / "grades.csv").read_text()
    rerun = project.write({"class/b/x": SCRIPTS["a/x"]}).run("--lf")
    rerun.assert_outcomes(passed=1)
    assert "2 still stands, for earlier work" in rerun.text
    assert [each["total"] for each in rerun.report["gradebook"]["grades"]] == [None, None]
    assert (project.path / "grades.csv").read_text() == whole


def test_stopping_at_a_failure_gives_that_student_no_total(grade):
    assert grade(BUILD_THEN_RUN, SCRIPTS | {"b/x": "#!/bin/sh"}, "-x").scores == {"a": 3, "b": None}


def test_a_first_program_that_is_missing_stops_everything(grade):
    result = grade({"t": {"command": "no-such-compiler %s"}}, SCRIPTS)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert 'lacks no-such-compiler, which test "t" needs' in result.text


@pytest.mark.parametrize("command", ["no-such-tool out", "sh -c 'grep -q 2 out && no-such-tool out | cat'"])
def test_a_later_program_that_is_missing_withholds_every_total(grade, project, command):
    result = grade(BUILD_THEN_RUN | {"late": {"command": command}}, SCRIPTS, "--veris-csv=grades.csv")
    assert result.scores == {"a": None, "b": None}
    assert "lacks no-such-tool" in result.report["gradebook"]["faults"][0]
    assert not (project.path / "grades.csv").exists()


def test_a_program_that_only_some_built_is_not_the_machines_fault(grade):
    tests = {"make": {}, "run": {"command": "made"}, "script": {"command": "sh -c 'cd . && sh %s'"}}
    students = {"a/x": "echo 'sh: 1: cd: not found'; exit 127", "b/x": "cp /bin/true made"}
    assert grade(tests, students).scores == {"a": 0, "b": 3}


def test_with_no_terminal_a_student_needs_a_person(grade, project):
    tests = {"pick": {"ask_for_target": True, "test_must_pass": True}, "score": {"prompt_for_score": True}}
    result = grade(tests, {"a/x": "", "a/y": "", "b/x": "", "c/x": "exit 1"}, "--veris-csv=grades.csv")
    assert result.scores == {"a": None, "b": None, "c": 0}
    result.stdout.fnmatch_lines(["a * needs a person to choose*", "b * needs a person to type*"])
    assert (project.path / "grades.csv").read_text().splitlines()[1:] == ["c,,,c,,0,0,0,"]


def test_by_default_student_code_sees_nothing_of_the_grader(grade, project, canvas):
    wanted = " ".join(str(project.path / name) for name in ("hw.json", "class/b/x", "notes", "shared/data"))
    students = {"a/x": f"cat {wanted} 2>/dev/null; printenv CANVAS_API_TOKEN", "b/x": "echo other"}
    project.write({"notes": "private", "shared/data": "shared"})
    tests = {"t": {"output_match": "shared", "exact_match": True}}
    assert grade(tests, students, "--veris-share=shared", sandbox=None).scores == {"a": 1, "b": 0}
    assert grade({"t": {"command": "printenv CANVAS_API_TOKEN"}}, {}).scores == {"a": 0, "b": 0}


def test_a_file_that_the_sandbox_would_hide_is_an_error_and_not_a_class_of_zeros(grade, project):
    project.write({"check.sh": ""})
    result = grade({"t": {"command": "sh", "args": [str(project.path / "check.sh")]}}, SCRIPTS, sandbox=None)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert f"--veris-share={project.path / 'check.sh'}" in result.text


def test_the_interpreter_of_this_environment_runs_in_the_sandbox(grade):
    tests = {"t": {"command": sys.executable, "args": ["%s"], "numeric_match": [42]}}
    assert grade(tests, {"a.py": "print(6 * 7)"}, sandbox=None).scores == {"a": 1}


def test_canvas_zip_to_csv_and_page(project):
    with zipfile.ZipFile(project.path / "submissions.zip", "w") as archive:
        archive.writestr("studenta_LATE_4021_88_main-1.sh", "echo '<script>alert(1)</script>\x1b[2J' 5")
        archive.writestr(f"=cmd()<b>_4022_90_{'n' * 255}", "")
        archive.writestr("=cmd()<b>_4022_91_main.sh", "")
        archive.writestr("studentc_4023_text.html", "")
    test = {"command": "sh %s", "target_file": "main.sh", "numeric_match": [5], "point_val": 1000.5}
    project.write({"hw/hw.json": json.dumps({"descriptor": "@HW", "tests": {"t": test | {"print_output": True}}})})
    result = project.run(
        "--veris-skeleton=hw", "--veris-submissions=submissions.zip", "--veris-csv=g.csv", "--html=r.html"
    )
    assert list(csv.reader((project.path / "g.csv").read_text().splitlines())) == [
        [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "'@HW",
            "t Current Points",
            "Late (not in Final Score)",
        ],
        ["'=cmd()<b>", "4022", "", "", "", "0", "0", ""],
        ["studenta", "4021", "", "", "", "1000.5", "1000.5", "yes"],
    ]
    assert "submitted a text or a link" in result.text
    assert "\x1b" not in result.text
    page = (project.path / "r.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert "=cmd()<b>" not in page
    assert "900.45 to 1000.5" in page


def test_gradescope(grade, project):
    tests = {
        "a": {"point_val": 2.5},
        "b": {"output_match": "?", "fail_comment": "No.", "test_must_pass": True},
        "c": {},
    }
    grade(tests, {"main.sh": "echo '<b>'"}, "--veris-gradescope=results/results.json")
    results = json.loads((project.path / "results/results.json").read_text())
    assert results["score"] == 2.5
    assert [(each["status"], each["score"], each["max_score"]) for each in results["tests"]] == [
        ("passed", 2.5, 2.5),
        ("failed", 0, 1),
        ("failed", 0, 1),
    ]
    assert results["tests"][1]["output"].endswith("No.\n<b>\n")
    assert {each["output_format"] for each in (results, *results["tests"])} == {"text"}


def test_a_students_conftest_is_not_imported_from_inside_the_class(project):
    skeleton = json.dumps({"descriptor": "HW", "tests": {"t": {"command": "false"}}})
    project.write({"hw.json": skeleton, "test_student/conftest.py": "open('imported', 'w')"})
    for options in (["--veris-skeleton=hw.json", "--veris-submissions=."], ["--lf"]):
        project.run(*options).stdout.fnmatch_lines(["test_student  *"])
    assert not (project.path / "imported").exists()
