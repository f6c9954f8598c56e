"""Several problems in one run, a problem's own settings, unchecked cases, and ordinary tests beside them."""

import json
import os

import pytest

from pytest_veris.modes.judging import JudgeMode
from pytest_veris.modes.mode import Context, Ending
from pytest_veris.results.case import Build, CaseResult, Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.settings import Settings

NEXT, DOUBLE = "print(int(input()) + 1)", "print(2 * int(input()))"


def verdicts(report):
    return {each["path"]: each["verdict"] for each in report["solutions"]}


def veris(project, *args):
    done = project.veris(*args, "--json=report.json")
    done.text = (done.stdout + done.stderr).decode()
    done.report = json.loads((project.path / "report.json").read_text()) if done.returncode != 4 else None
    return done


@pytest.fixture
def two(project):
    project.write({"a/sol.py": NEXT, "b/sol.py": NEXT})
    return project.cases({1: ("3", "4")}, "a").cases({1: ("3", "6"), 2: ("1", "2")}, "b")


def test_each_solution_has_its_own_data_and_settings(two):
    two.write({"a/pytest.ini": "[pytest]\nveris_memory_limit = 64\n", "a/big.py": f"x = b'x' * (150 << 20)\n{NEXT}"})
    done = veris(two, "-k", "py", "a/sol.py", "--tb", "no", "a/big.py", "b/sol.py")
    cases = {each["path"]: [case["verdict"] for case in each["cases"]] for each in done.report["solutions"]}
    assert cases == {"a/sol.py": ["AC"], "a/big.py": ["MLE"], "b/sol.py": ["WA", "AC"]}
    assert "data: a · settings: a/pytest.ini" in done.text
    assert "data: b · settings: no file" in done.text


def test_a_repository_is_judged_whole_and_what_is_left_is_named(two):
    two.write({"flat/c.py": NEXT, "flat/d.py": DOUBLE, "flat/d_slow.py": NEXT, "flat/e.py": "", "a/gen.py": ""})
    two.cases({"c1": ("3", "4"), "d1": ("3", "6"), "f1": ("", "")}, "flat").cases({1: ("", "")}, "unsolved/tests")
    two.write({"bad/sol.py": NEXT, "bad/pytest.ini": "[pytest]\nveris_time_limit = soon", "bad/1.in": ""})
    package = {"problem.yaml": "name: P", "submissions/accepted/x.py": NEXT, "data/secret/1.in": "1\n"}
    two.write({f"day1/p/{name}": text for name, text in (package | {"data/secret/1.ans": "2\n"}).items()})
    done = veris(two, ".", "--html=page.html")
    assert verdicts(done.report) == {
        "a/sol.py": "AC",
        "b/sol.py": "WA",
        "bad/sol.py": "IE",
        "flat/c.py": "AC",
        "flat/d.py": "AC",
        "flat/d_slow.py": "WA",
        "day1/p/submissions/accepted/x.py": "AC",
    }
    assert done.report["left_out"] == {
        "Sources without cases": ["flat/e.py"],
        "Taken for helpers or modules": ["a/gen.py"],
        "Cases without a source": ["bad", "flat/f1.in", "unsolved"],
    }
    for text in (done.text, (two.path / "page.html").read_text()):
        assert "4 problems · 6 solutions · 3 AC, 2 WA, 1 IE" in text
        assert "Sources without cases: flat/e.py" in text
    assert "lie in no package: a/sol.py" in two.run("--veris-package=.", "-k", "configuration").text


def test_a_contest_under_xdist_and_again_with_lf(two):
    result = two.judge(".", "-n2")
    assert verdicts(result.report) == {"a/sol.py": "AC", "b/sol.py": "WA"}
    again = two.write({"b/sol.py": DOUBLE}).run("--lf")
    again.assert_outcomes(passed=1, deselected=2)
    assert [each["build"] and each["build"]["cached"] for each in again.report["solutions"]] == [None, False]
    assert [each["build"]["cached"] for each in two.judge(".").report["solutions"]] == [True, True]


def test_a_selected_solution_that_does_not_compile_is_in_the_table(two):
    text = two.write({"b/sol.py": "print("}).judge(".", "-k", "py").text
    assert "2 problems · 2 solutions" in text
    assert "partial run  compile error" in text


def test_the_current_folder_is_searched_and_not_its_parent(two, monkeypatch):
    monkeypatch.chdir("a")
    result = two.run("--veris-solution=.", "--veris-json=../report.json")
    assert (result.ret, verdicts(result.report)) == (0, {"sol.py": "AC"})


def test_an_ini_file_says_nothing_about_the_problem_next_door(two, monkeypatch):
    two.write({"a/pytest.ini": "[pytest]\nveris_checker = none\nveris_solution = sol.py"})
    two.run("a").assert_outcomes(passed=1)
    monkeypatch.chdir("a")
    two.run("--veris-solution=../b/sol.py").assert_outcomes(passed=1, failed=1)


def test_the_ini_file_beside_a_solutions_cases_applies(project):
    project.write({"solutions/a.py": DOUBLE, "solutions/b.py": DOUBLE})
    project.write({"data/a/pytest.ini": "[pytest]\nveris_abs_epsilon = 2"})
    project.cases({1: ("3", "4")}, "data/a").cases({1: ("3", "4")}, "data/b")
    for data in ([], ["--veris-data=data"]):
        assert verdicts(project.judge("solutions", *data).report) == {"solutions/a.py": "AC", "solutions/b.py": "WA"}


def test_a_folder_is_one_program_only_if_it_holds_one(project):
    project.write({"one/main.py": "import part", "one/part.py": NEXT, "s/email.py": NEXT, "s/email2.py": DOUBLE})
    result = project.cases({1: ("3", "4")}).judge("one", "--veris-solution=s", "--veris-data=data")
    assert verdicts(result.report) == {"one": "AC", "s/email.py": "AC", "s/email2.py": "WA"}


@pytest.mark.needs("gcc")
def test_a_program_in_a_contest_is_linked_with_its_parts(two):
    main = '#include <stdio.h>\n#include "four.h"\nint main(void) { printf("%d", four()); }'
    two.write({"a/main.c": main, "a/four.h": "int four(void);", "a/four.c": "int four(void) { return 4; }"})
    assert verdicts(two.judge("a").report) == {"a/main.c": "AC", "a/sol.py": "AC"}
    two.write({"c/main.c": main.replace('#include "four.h"', "int four(void);"), "c/x.c": "int four() { return 4; }"})
    assert verdicts(two.cases({1: ("", "4")}, "c").judge("c").report) == {"c": "AC"}


def test_a_script_that_reads_nothing_is_no_solution_beside_the_real_one(two):
    result = two.write({"a/a.py": NEXT, "a/boom.py": "print(0)", "a/wrong.py": "print(0)"}).judge("a")
    assert verdicts(result.report) == {"a/a.py": "AC", "a/sol.py": "AC", "a/wrong.py": "WA"}
    assert result.report["left_out"] == {"Taken for helpers or modules": ["a/boom.py"]}


def test_inputs_without_answers_are_run_and_counted(project):
    project.write({"sol.py": NEXT, "data/secret/1.in": "41", "data/secret/2.in": "1"})
    alone = project.judge("sol.py")
    assert (alone.ret, alone.solution["verdict"]) == (5, "unchecked")
    result = project.cases({1: ("1", "2")}, "data/sample").judge("sol.py")
    result.assert_outcomes(passed=1, skipped=2)
    result.stdout.fnmatch_lines(
        ["output", "*1 ? 42", "sol.py  final verdict ? AC  1 AC, 2 unchecked * 1 of 3 checked*"]
    )
    result = project.write({"data/secret/2.in": "x", "data/secret/3.ans": ""}).judge("sol.py")
    assert (result.ret, result.solution["verdict"], result.verdicts["data/secret/2"]) == (1, "IE", "RE")
    assert "data/secret/3.ans has no input" in result.text


def test_the_verdict_of_one_selection_never_stands_for_another(two):
    assert two.judge("b/sol.py").solution["verdict"] == "WA"
    assert two.judge("b/sol.py", "--veris-data-regex=2").solution["verdict"] == "AC"
    assert "WA still stands" in two.judge("b/sol.py", "--veris-case=2").text


def test_an_ini_key_hides_no_ordinary_test(two):
    two.write({"tests/test_it.py": "def test_bad(): assert 0", "a/test1.txt": ">>> 1\n2\n"})
    two.write({"pytest.ini": "[pytest]\ntestpaths = tests\nveris_solution = a/sol.py"})
    two.run().assert_outcomes(passed=1, failed=1)
    two.run("--lf").assert_outcomes(failed=1, deselected=1)
    two.write({"pytest.ini": "[pytest]\nveris_solution = a/sol.py"}).run().assert_outcomes(passed=1, failed=1)
    two.write({"pytest.ini": "[pytest]\nveris_data = a"}).run("tests").assert_outcomes(failed=1)
    two.run("tests", "--veris-solution=a/sol.py").assert_outcomes(passed=1, failed=1)
    two.run("--lf").assert_outcomes(failed=1, deselected=1)


def test_data_that_is_named_as_tests_is_not_ignored(two):
    result = two.judge("a/sol.py", "b")
    assert (result.ret, "b holds no tests" in result.text) == (4, True)


def test_a_ready_command_runs_where_it_was_typed(two):
    two.write({"b/factor.txt": "2", "b/times.py": "print(int(open('b/factor.txt').read()) * int(input()))"})
    assert verdicts(veris(two, "--command", "python b/times.py | cat").report) == {"python b/times.py | cat": "AC"}
    assert verdicts(veris(two, "a", "--command=python b/times.py").report) == {"python b/times.py": "WA"}
    two.write({"b/factor.txt": "0", "b/times.py": NEXT}).run("--lf").assert_outcomes(passed=1)


@pytest.mark.skipif(not os.path.exists("/proc/self/mem"), reason="needs a file that not even root can read")
def test_an_unreadable_solution_is_a_usage_error(two):
    (two.path / "a/locked.py").symlink_to("/proc/self/mem")
    result = two.judge("a/locked.py")
    assert (result.ret, "INTERNALERROR" in result.text) == (4, False)


def test_two_versions_of_a_solution_get_no_verdict_together(two, environment):
    """Under xdist each worker builds for itself, so a save can come between two builds."""
    settings = Settings(solution=(two.path / "b/sol.py",))
    mode = JudgeMode(Context(settings=settings, environment=environment, console=None, folder=two.path))
    for job, version in zip(mode.jobs, ("before", "after"), strict=True):
        case = CaseResult(name=job.name, verdict=Verdict.AC)
        mode.record(job, ItemResult.of_case(job.group, case, Build(ok=True, version=version)))
    mode.conclude(Ending(is_filtered=False, was_interrupted=False, last_verdicts={}))
    assert (mode.run.solutions[0].verdict, "saved during the run" in mode.run.notes[0]) == (Verdict.IE, True)


def test_a_package_that_is_only_begun_is_named(project):
    project.write({"a/sol.py": "print(1)", "b/sol.py": "print(1)", "c/problem.yaml": "name: C"})
    project.cases({1: ("", "1")}, "a").cases({1: ("", "1")}, "b")
    assert project.judge(".").report["left_out"] == {"Packages without data or submissions": ["c"]}
