"""What a contestant sees from a full judging."""

import os

import pytest

SUM = "print(sum(map(int, input().split())))\n"
# The input says what to do.
OBEDIENT = """
    import os, sys, time
    order = input()
    if order == "loop":
        while True: pass
    if order == "sleep": time.sleep(60)
    if order == "crash": 1 / 0
    if order == "eat": x = b"x" * (200 << 20)
    if order == "flood": print("x" * (3 << 20))
    print(order)
"""


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_every_verdict_with_its_outcome(project, workers):
    orders = ["fine", "wrong", "loop", "crash", "eat", "flood", "sleep"]
    project.write({"sol.py": OBEDIENT}).cases({number: (order, "fine") for number, order in enumerate(orders, 1)})
    limits = "--veris-time-limit=0.5", "--veris-memory-limit=100", "--veris-output-limit=1"
    result = project.judge("sol.py", "--veris-data=data", *limits, *workers)
    assert list(result.verdicts.values()) == ["AC", "WA", "TLE", "RE", "MLE", "OLE", "TLE"]
    result.assert_outcomes(passed=1, failed=6)
    assert (result.ret, result.solution["verdict"], result.solution["complete"]) == (1, "WA", True)
    result.stdout.fnmatch_lines(["FAILED sol.py::2 - WA: token 1: expected fine, got wrong"])
    result.stdout.fnmatch_lines(["sol.py  final verdict * WA  on case 2 * total * worst * (case [37])"])
    assert "pytest_veris" not in result.text


def test_the_json_report(project):
    result = project.write({"sol.py": SUM}).cases({"sub/2": ("3 4", "7"), "sub/10": ("4 4", "7")}).judge("sol.py")
    solution, case = result.solution, result.solution["cases"][1]
    assert result.report["format"] == 1
    expected = {
        "path": "sol.py",
        "language": "python",
        "verdict": "WA",
        "complete": True,
        "score": None,
        "expected": None,
    }
    assert expected.items() <= solution.items()
    assert {"name": "data/sub/10", "message": "token 1: expected 7, got 8", "cached": False}.items() <= case.items()
    times = [case["time"] for case in solution["cases"]]
    assert (solution["total_time"], solution["worst_time"]) == (pytest.approx(sum(times), abs=1e-5), max(times))
    assert case["memory"] > 1 << 20


def test_nothing_is_written_beside_the_data_or_left_in_the_scratch_folder(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    files = {"p/sol.py": "import helper\nopen('x', 'w')", "p/helper.py": "", "p/test1.txt": ">>> 1\n2\n"}
    project.write(files).cases({1: ("", "")}, "p").judge("p/sol.py").assert_outcomes(passed=1)
    assert sorted(os.listdir(project.path / "p")) == ["1.ans", "1.in", "helper.py", "sol.py", "test1.txt"]
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_a_compile_error_is_one_error(project, workers):
    result = (
        project.write({"sol.py": "print(1"}).cases({1: ("", ""), 2: ("", ""), 3: ("", "")}).judge("sol.py", *workers)
    )
    outcomes = result.parseoutcomes()
    assert (outcomes["errors"], "failed" in outcomes, "passed" in outcomes) == (1, False, False)
    assert (result.ret, result.solution["verdict"], result.solution["complete"]) == (1, "CE", True)
    assert "SyntaxError" in result.text


def test_several_solutions_are_judged_on_the_same_cases(project):
    project.write({"a.py": "print(1", "b.py": SUM, "c.py": "print(3)"}).cases({1: ("1 2", "3"), 2: ("2 2", "4")})
    result = project.judge("a.py", "--veris-solution=b.py", "--veris-solution=c.py")
    assert [solution["verdict"] for solution in result.report["solutions"]] == ["CE", "AC", "WA"]
    result.assert_outcomes(errors=1, skipped=1, passed=3, failed=1)


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_an_internal_error_is_an_error_and_decides_the_final_verdict(project, workers):
    check = "def check(input, output, answer): return 1 / int(input) < 0"
    project.write({"sol.py": "", "check.py": check}).cases({1: ("1", ""), 2: ("0", "")})
    result = project.judge("sol.py", "--veris-checker=check.py", *workers)
    result.assert_outcomes(failed=1, errors=1)
    assert (list(result.verdicts.values()), result.solution["verdict"]) == (["WA", "IE"], "IE")


def test_the_backstop_gives_an_internal_error_and_the_run_goes_on(project):
    conftest = """
        import pytest
        def pytest_collection_modifyitems(items):
            mark = items[0].get_closest_marker("timeout")
            assert mark.args[0] > 30 and mark.kwargs == {"func_only": False}
            items[0].add_marker(pytest.mark.timeout(0.5), append=False)
    """
    project.write({"sol.py": OBEDIENT, "conftest.py": conftest}).cases({1: ("sleep", ""), 2: ("ok", "ok")})
    result = project.judge("sol.py", "--veris-time-limit=30", "--veris-jobs=1")
    assert list(result.verdicts.values()) == ["IE", "AC"]
    result.assert_outcomes(errors=1, passed=1)


# It is slow only the first time that it sees an input, as if its neighbours had slowed it.
SLOW_AT_FIRST = """
    import os, time
    seconds = input()
    if not os.path.exists(mark := {folder!r} + "/ran" + seconds):
        open(mark, "w")
        while time.process_time() < float(seconds): pass
"""


@pytest.mark.parametrize(("jobs", "verdicts"), [(2, ["AC", "WA", "TLE", "AC"]), (1, ["TLE", "WA", "TLE", "TLE"])])
def test_a_close_or_decisive_time_out_is_confirmed_alone(project, jobs, verdicts):
    project.write({"sol.py": SLOW_AT_FIRST.format(folder=str(project.path))})
    project.cases({1: ("9", ""), 2: ("0", "x"), 3: ("8", ""), 4: ("0.52", "")})
    result = project.judge("sol.py", "--veris-time-limit=0.5", f"--veris-jobs={jobs}")
    assert list(result.verdicts.values()) == verdicts


def test_an_oversubscribed_machine_gives_no_false_time_out(project):
    project.write({"sol.py": "import time\nwhile time.process_time() < 0.14: pass"})
    project.cases(dict.fromkeys(range(4 * os.cpu_count()), ("", "")))
    result = project.judge("sol.py", "--veris-time-limit=0.2", f"--veris-jobs={4 * os.cpu_count()}")
    assert set(result.verdicts.values()) == {"AC"}


def test_windows_data_is_mentioned_once(project):
    result = (
        project.write({"sol.py": SUM})
        .cases({1: (b"1 2\r\n", b"3\r\n"), 2: (b"\xef\xbb\xbf2", b"2\x1a")})
        .judge("sol.py")
    )
    assert (result.solution["verdict"], result.text.count("were cleaned")) == ("AC", 1)


def test_the_output_limit_grows_with_the_answer(project):
    project.write({"sol.py": "print('x' * (65 << 20))"}).cases({1: ("", "x" * (65 << 20))})
    assert project.judge("sol.py").solution["verdict"] == "AC"
    assert project.judge("sol.py", "--veris-output-limit=64").solution["verdict"] == "OLE"


def test_writing_answers_overwrites_none_and_skips_failures(project):
    project.write({"sol.py": SUM, "data/2.in": "2 2", "data/3.in": "x"}).cases({1: ("1 1", "old")})
    result = project.judge("sol.py", "--veris-data=data", "--veris-write-answers")
    assert result.verdicts == {"1": "WA", "2": "AC", "3": "RE"}
    answers = {path.name: path.read_text() for path in (project.path / "data").iterdir() if path.suffix != ".in"}
    assert answers == {"1.ans": "old", "2.ans": "4\n"}
    assert "Wrote 1 answer file." in result.text


def test_an_interactive_problem_needs_no_answers(project):
    interactor = "import sys\nprint(open(sys.argv[1]).read(), flush=True)\nsys.exit(42 if input() == '3' else 43)"
    project.write({"sol.py": SUM, "judge.py": interactor, "1.in": "1 2", "2.in": "2 2"})
    result = project.judge("sol.py", "--veris-interactor=judge.py", "--veris-protocol=kattis")
    assert result.verdicts == {"1": "AC", "2": "WA"}
    result.stdout.fnmatch_lines(["dialogue", "interactor < 2 2", "  solution > 4"])


def test_a_grader_and_named_files(project):
    grader = "import sol\nopen('o.txt', 'w').write(str(sol.double(int(open('i.txt').read()))))"
    project.write({"sol.py": "def double(n): return 2 * n", "judge/grader.py": grader})
    project.cases({number: (str(number), str(2 * number)) for number in range(20)})
    files = "--veris-input-file=i.txt", "--veris-output-file=o.txt"
    project.judge("sol.py", "--veris-grader=judge/grader.py", *files, "--veris-jobs=4").assert_outcomes(passed=20)


@pytest.mark.needs("bwrap", "g++")
def test_the_sandbox_hides_the_answers(project):
    cheat = f"import os; print(os.path.exists({str(project.path / 'data/1.ans')!r}))"
    honest = '#include "a.h"\nint main() { if (getchar() == 33) abort(); puts("False"); }'
    project.write({"cheat.py": cheat, "sol.cpp": honest, "a.h": "#include <cstdio>\n#include <cstdlib>"})
    project.cases({1: ("", "False"), 2: ("!", "False")})
    assert project.judge("cheat.py").solution["verdict"] == "WA"
    assert project.judge("cheat.py", "--veris-sandbox=on").solution["verdict"] == "AC"
    result = project.judge("sol.cpp", "--veris-sandbox=on")
    assert [(case["verdict"], case["message"]) for case in result.cases.values()] == [("AC", ""), ("RE", "SIGABRT")]


@pytest.mark.parametrize("solution", ["sol.py", "submissions/accepted/sol.py"])
def test_a_solution_inside_a_package_is_judged_by_it(project, solution):
    project.write({solution: "print(1.04)", "problem.yaml": "name: P\nvalidator_flags: float_tolerance 0.1"})
    result = project.cases({1: ("", "1")}, "data/secret").judge(solution, "--veris-time-limit=2")
    assert (result.verdicts, "its settings apply" in result.text) == ({"secret/1": "AC"}, True)


def test_a_stress_test_does_not_write_into_a_package(project):
    project.write({"p/sol.py": "assert 0", "p/problem.yaml": "name: P", "gen.py": "print(1)"})
    project.cases({1: ("", "")}, "p/data/secret")
    before = sorted((project.path / "p").rglob("*"))
    project.run("--veris-solution=p/sol.py", "--veris-generator=gen.py", "--veris-shrink=0").assert_outcomes(failed=1)
    assert sorted((project.path / "p").rglob("*")) == before
    assert list(project.path.glob("stress/p/*.in"))
