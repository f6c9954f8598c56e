"""The rules for the final verdict, and pytest's habits."""

import re
import xml.etree.ElementTree as ET

import pytest

RIGHT = "print(abs(int(input())))\n"
WRONG = "print(int(input()))\n"
FULL = ("sol.py", "--veris-data=data")


@pytest.fixture
def problem(project):
    return project.write({"sol.py": WRONG}).cases({1: ("100", "100"), 2: ("-20", "20"), 3: ("3", "3"), 10: ("-4", "4")})


def standing(result):
    solution = result.report["solutions"][0]
    return solution["verdict"], solution["complete"], [case["name"] for case in solution["cases"]]


def test_a_partial_run_never_awards_a_final_verdict(problem):
    result = problem.judge(*FULL, "--veris-case=1")
    assert (result.ret, standing(result)) == (0, (None, False, ["1"]))
    assert "No final verdict yet" in result.text
    assert standing(problem.judge(*FULL)) == ("WA", True, ["1", "2", "3", "10"])
    result = problem.judge(*FULL, "--veris-case=@3", "--veris-case=1")
    assert (result.ret, standing(result)) == (0, ("WA", False, ["1", "3"]))
    assert "WA still stands, for this source" in result.text
    problem.write({"sol.py": RIGHT})
    result = problem.run("--lf")
    assert (result.ret, standing(result)) == (0, ("WA", False, ["2", "10"]))
    assert "WA still stands, for an earlier source" in result.text
    assert standing(problem.judge(*FULL, "-k", "10")) == ("WA", False, ["10"])
    assert standing(problem.judge(*FULL))[:2] == ("AC", True)


def test_lf_after_an_ordinary_run_is_ordinary(problem):
    problem.write({"test_own.py": "def test_bad(): assert 0\ndef test_good(): pass"})
    problem.judge(*FULL).assert_outcomes(passed=2, failed=2)
    problem.run().assert_outcomes(passed=1, failed=1)
    result = problem.run("--lf")
    result.assert_outcomes(failed=1)
    assert "sol.py" not in result.text


def test_lf_from_another_folder_of_the_project(problem, monkeypatch):
    problem.write({"pytest.ini": ""}).judge(*FULL)
    monkeypatch.chdir("data")
    result = problem.run("--lf")
    result.assert_outcomes(failed=2, deselected=2)
    assert "FAILED ../sol.py::2 " in result.text


def test_lf_takes_further_options(problem):
    problem.judge(*FULL)
    problem.run("--lf", "--veris-checker=none").assert_outcomes(passed=2, deselected=2)


def test_lf_after_a_compile_error_runs_every_case(problem):
    problem.judge(*FULL)
    problem.write({"sol.py": "print("}).judge(*FULL)
    assert standing(problem.write({"sol.py": RIGHT}).run("--lf")) == ("CE", False, ["1", "2", "3", "10"])


def test_x_is_a_full_judging_only_in_case_order(problem):
    assert standing(problem.judge(*FULL, "-x", "--veris-order=smallest")) == (None, False, ["3", "10"])
    assert standing(problem.judge(*FULL, "-x")) == ("WA", True, ["1", "2"])


def test_ff_runs_failures_first_and_is_a_full_judging(problem):
    problem.judge(*FULL)
    result = problem.judge(*FULL, "--ff", "-v")
    assert re.findall(r"^sol.py::(\d+) (?:PASSED AC|FAILED WA) \d+ ms", result.text, re.MULTILINE) == [
        "2",
        "10",
        "1",
        "3",
    ]
    assert standing(result)[:2] == ("WA", True)


def test_stepwise(problem):
    assert standing(problem.judge(*FULL, "--sw")) == ("WA", True, ["1", "2"])
    problem.write({"sol.py": RIGHT})
    assert standing(problem.judge(*FULL, "--sw")) == ("WA", False, ["2", "3", "10"])


def test_a_test_id_selects_its_case_without_importing_the_solution(problem):
    assert standing(problem.judge(*FULL, "sol.py::10")) == (None, False, ["10"])


def test_odd_names_survive_lf(project):
    names = ["a[1]", "b::c", "d e'f\"", "<&>", "back\\slash", "числа", "new\nline", "%5B", "\udcff"]
    project.write({"my [sol].py": WRONG}).cases(dict.fromkeys(names, ("-1", "1")) | {"fine": ("1", "1")}, "d [1]")
    assert set(project.judge("my [sol].py", "--veris-data=d [1]").verdicts) == {*names, "fine"}
    project.run("--lf", "--junitxml=out.xml").assert_outcomes(failed=len(names), deselected=1)
    assert len(ET.parse(project.path / "out.xml").findall(".//failure")) == len(names)


def test_collect_only_runs_nothing(problem):
    problem.write({"sol.py": f"open({str(problem.path / 'ran')!r}, 'w')"})
    result = problem.judge(*FULL, "--collect-only", "-q")
    assert result.outlines[:4] == ["sol.py::1", "sol.py::2", "sol.py::3", "sol.py::10"]
    assert (result.report, (problem.path / "ran").exists()) == (None, False)


def test_durations_and_junit_are_the_solutions(problem):
    problem.write({"sol.py": f"import time\nwhile time.process_time() < 0.2: pass\n{WRONG}"})
    result = problem.judge(*FULL, "--durations=0", "--junitxml=out.xml", "--veris-jobs=4")
    shown = dict(map(reversed, re.findall(r"^(\S+)s \w+ +sol.py::(\d+)", result.text, re.MULTILINE)))
    assert shown == {name: f"{case['time']:.2f}" for name, case in result.cases.items()}
    test = ET.parse(problem.path / "out.xml").find(".//testcase[@name='2']")
    properties = {each.get("name"): each.get("value") for each in test.iter("property")}
    assert properties == {key: str(result.cases["2"][key]) for key in ("verdict", "time", "memory")}
    assert test.find("failure").get("message") == "WA: token 1: expected 20, got -20"


@pytest.mark.parametrize(
    "options",
    [
        ("-p", "no:cacheprovider"),
        ("-p", "randomly"),
        ("-p", "pytest_cov", "--cov=."),
        ("-s",),
        ("-p", "no:terminal"),
        ("-Werror",),
    ],
)
def test_beside_other_plugins_and_without_some(problem, options):
    result = problem.judge(*FULL, *options)
    assert (result.ret, standing(result)) == (1, ("WA", True, ["1", "2", "3", "10"]))


OWN_TESTS = """
    from hypothesis import given, settings, strategies
    from pytest_veris import Solution, Verdict

    def test_record(veris_solution: Solution):
        run = veris_solution.run("5\\n")
        assert (run.ok, run.stdout, run.output) == (True, "5\\n", b"5\\n") and run.time > 0 and run.memory > 0
        assert veris_solution.run("5", answer="6").verdict is Verdict.WA
        assert "ValueError" in veris_solution.run("x").stderr

    @settings(deadline=None, max_examples=10, derandomize=True)
    @given(number=strategies.integers(max_value=-1))
    def test_never_negative(veris_solution, number):
        assert int(veris_solution.run(str(number)).stdout) >= 0
"""


def test_users_own_tests_run_once_for_each_solution(project):
    project.write({"right.py": RIGHT, "wrong.py": WRONG, "test_own.py": OWN_TESTS})
    result = project.run("test_own.py", "--veris-solution=right.py", "--veris-solution=wrong.py")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["FAILED test_own.py::test_never_negative?wrong.py?*"])


def test_users_own_tests_run_beside_the_cases_only_when_named(problem):
    problem.write({"sol.py": RIGHT, "test_own.py": OWN_TESTS})
    problem.judge(*FULL).assert_outcomes(passed=4)
    problem.judge(*FULL, "test_own.py").assert_outcomes(passed=6)
    assert "needs --veris-solution" in problem.run("test_own.py").text
