import json
import sys

import pytest

from pytest_veris.files.cache import content_digest, digest
from pytest_veris.judge.check.tool_words import ToolWords
from pytest_veris.judge.run import Run
from pytest_veris.judge.tool_verdict import ToolEnding, tool_verdict
from pytest_veris.results.case import Verdict
from pytest_veris.results.objective import ScoredCase, Scores

STARTING_TOOL = """\
    import argparse, subprocess, traceback
    parser = argparse.ArgumentParser()
    parser.add_argument("-f", required=True)
    parser.add_argument("program", nargs="+")
    args = parser.parse_args()
    number = int(open(args.f).read())
    with subprocess.Popen(" ".join(args.program), shell=True, stdin=-1, stdout=-1, text=True) as child:
        try:
            print(number, file=child.stdin, flush=True)
            reply = child.stdout.readline()
            print("Read: wrong or right,", reply)
            assert int(reply) == 2 * number, "not the double"
            child.wait()
        except Exception:
            traceback.print_exc()
"""
TALKING_TOOL = """\
    import sys
    print(sys.argv[1], flush=True)
    if int(input()) != 2 * int(sys.argv[1]):
        sys.exit("Case #1 failed")
"""
SOLUTIONS = {
    "right.py": "print(2 * int(input()))",
    "wrong.py": "print(int(input()), flush=True); input()",
    "crash.py": "input(); 1 / 0",
    "slow.py": "while True: pass",
}


def verdicts(result):
    return {each["path"]: [case["verdict"] for case in each["cases"]] for each in result.report["solutions"]}


def judge_all(project, names, *options):
    return project.judge(names[0], *(f"--veris-solution={name}" for name in names[1:]), *options)


@pytest.mark.skipif(sys.platform == "win32", reason="such tools are refused there")
def test_a_tool_that_starts_the_solution_and_always_exits_with_0(project):
    project.write({**SOLUTIONS, "testing_tool.py": STARTING_TOOL})
    lost = project.judge("right.py", "--veris-tool=testing_tool.py")
    assert lost.verdicts == {"testing_tool": "IE"} and "did not start the solution" in lost.text
    project.write({"1.in": "4\n"})
    result = judge_all(project, [*SOLUTIONS], "--veris-tool=python3 testing_tool.py", "--veris-time-limit=0.5")
    assert verdicts(result) == {"right.py": ["AC"], "wrong.py": ["WA"], "crash.py": ["RE"], "slow.py": ["TLE"]}
    assert "not the double" in result.text


@pytest.mark.skipif(sys.platform == "win32", reason="such tools are refused there")
def test_a_tools_last_words_decide_and_the_solutions_do_not(project):
    endings = {
        "Your solution is not correct": "WA",
        "It didn't finish successfully": "WA",
        "4 queries, which is more than the allowed 3": "WA",
        "Found a valid solution": "AC",
        "Queries used: 3": "AC",
        "Better luck next time": "IE",
        "Gut gemacht": "IE",
    }
    noisy = "import sys, traceback\ntry: import absent\nexcept ImportError: traceback.print_exc()\n"
    tool = f"{STARTING_TOOL}        else: print({[*endings]}[number])\n"
    project.write({"sol.py": f"{noisy}print('Success.', file=sys.stderr)\n{SOLUTIONS['right.py']}", "tool.py": tool})
    project.write({f"{number}.in": f"{number}\n" for number in range(len(endings))})
    result = project.judge("sol.py", "--veris-tool=tool.py")
    assert verdicts(result) == {"sol.py": [*endings.values()]} and "--veris-tool-accepts" in result.text
    told = project.judge("sol.py", "--veris-tool=tool.py", "--veris-tool-accepts=Gut gemacht", "-k", "5 or 6")
    assert verdicts(told) == {"sol.py": ["WA", "AC"]}


def ending(text):
    """A leading ! stands for exit code 1."""
    run = Run(int(text.startswith("!")), 0, 0, 0, 0, 0, b"", "")
    return ToolEnding(run, ToolWords.of(text.encode().splitlines()), text)


@pytest.mark.parametrize(
    ("said", "for_nonsense", "accepts", "verdict"),
    [
        ("Write: wrong\n[*] OK: Caught all. Queries: 3", "Bad", None, "AC"),
        ("Read: 3\nUsed 3 queries, limit is 9.\nProgram exit code: 0", "Bad", None, "AC"),
        ("Total number of guesses: 3\nexit code: 0", "!", None, "AC"),
        ("Used 10 queries, limit is 9.", "Bad", None, "IE"),
        ("Queries used: 3", "Queries used: 0", None, "IE"),
        ("Success.", "Success.", None, "IE"),
        ("Nope", "!", None, "IE"),
        ("Nope\n> 5\nExit code: 0", "!", None, "IE"),
        ("Got 5, expected 7", "Bad", None, "IE"),
        ("Correct: 3 of 5", "Bad", None, "IE"),
        ("Correct: False", "Bad", None, "IE"),
        ("Correct. But too slow", "Bad", None, "IE"),
        ("Success.\nThat is over budget", "Bad", None, "IE"),
        ("Wrong guess\nSuccess.", "Bad", None, "IE"),
        ("Found a valid solution\nError: extra data", "Bad", None, "WA"),
        ("Wrong guesses: 3\nWell done", "Bad", "Well done", "AC"),
        ("Well done\nError: extra data", "Bad", "Well done", "WA"),
        ("That is not correct", "Bad", "correct", "WA"),
        ("0 of 5 were bad", "Bad", "0 of 5", "AC"),
        ("10 of 5 were bad", "Bad", "0 of 5", "WA"),
        ("Done", "Done", "Done", "IE"),
        ("Judge prints: 5", "!", "0", "AC"),
        ("Judge prints: 5", "Bad", "0", "IE"),
        ("!Success.", "!", None, "WA"),
    ],
)
def test_ac_needs_a_sign_that_nonsense_does_not_get(said, for_nonsense, accepts, verdict):
    assert tool_verdict(ending(said), lambda: ending(for_nonsense), accepts, is_over=True).verdict == verdict


@pytest.mark.skipif(sys.platform == "win32", reason="such tools are refused there")
def test_a_tool_that_forks_and_does_not_wait_for_the_solution(project):
    tool = """\
        import os, sys
        sys.argv[1:] or sys.exit(0)
        heard, told = os.pipe()
        if not os.fork():
            os.dup2(told, 1)
            os.execvp(sys.argv[1], sys.argv[1:])
        print("OK" if open(heard).readline() == "8\\n" else "Wrong")
    """
    late = "import time; print({}, flush=True); time.sleep(0.2); 1 / 0"
    solutions = {"right.py": "print(8)", "late.py": late.format(8), "wrong.py": late.format(7)}
    project.write({"testing_tool.py": tool, **solutions})
    result = judge_all(project, [*solutions], "--veris-tool=testing_tool.py")
    assert [*verdicts(result).values()] == [["AC"], ["RE"], ["WA"]]
    talking = project.judge("right.py", "--veris-interactor=testing_tool.py", "--veris-protocol=codejam")
    assert verdicts(talking) == {"right.py": ["IE"]} and "has judged nothing" in talking.text


def test_best_scores_follow_what_the_checker_needs(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.path / ".state"))
    check = "import rules\ndef check(input, output, answer):\n    return int(output) * rules.WEIGHT"
    project.write({"check.py": check, "rules.py": "WEIGHT = 100", "sol.py": "print(input())", "1.in": "3\n"})
    source, given = (content_digest(project.path / name) for name in ("check.py", "1.in"))
    stored = f".state/pytest-veris/best-scores-1/{digest([source], False)}.json"
    project.write({stored: json.dumps({digest(given, ()): 500})})

    def earlier_best():
        result = project.judge("sol.py", "--veris-objective=max", "--veris-checker=check.py")
        return result.report["objectives"][0]["cases"][0]["earlier_best"]

    assert earlier_best() == 500
    project.write({"rules.py": "WEIGHT = 1"})
    assert earlier_best() is None


@pytest.mark.parametrize(
    "options", [["--veris-tool=testing_tool.py 3"], ["--veris-interactor=testing_tool.py", "--veris-interactor-args=3"]]
)
def test_an_interactor_with_arguments_and_no_input(project, options):
    project.write({**SOLUTIONS, "testing_tool.py": TALKING_TOOL})
    result = judge_all(project, ["right.py", "wrong.py"], *options)
    assert verdicts(result) == {"right.py": ["AC"], "wrong.py": ["WA"]} and "Case #1 failed" in result.text


def test_scores_are_exact_and_the_best_are_kept(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.path / ".state"))
    project.write(
        {
            "gen.py": "import sys; print(sys.argv[1])",
            "check.py": "def check(input, output, answer):\n    return int(output) >= 0 and int(output)",
            "steady.py": "print(12345678900 + int(input()))",
            "bold.py": "print([0, 0, -1, 12345678903][int(input())])",
        }
    )
    options = ("--veris-objective=min", "--veris-checker=check.py", "--veris-generator=gen.py", "--veris-seeds=3")
    first = judge_all(project, ["steady.py", "bold.py"], *options, "--html=page.html")
    assert verdicts(first) == {"steady.py": ["AC"] * 3, "bold.py": ["AC", "WA", "AC"]}
    steady, bold = first.report["objectives"][0]["standings"]
    assert [(each["wins"], each["ties"], each["losses"]) for each in (steady, bold)] == [(1, 1, 1)] * 2
    assert "12,345,678,902" in first.text and "12,345,678,902" in (project.path / "page.html").read_text()
    (later,) = project.judge("steady.py", *options).report["objectives"]
    assert [case["earlier_best"] for case in later["cases"]] == [0, 12345678902, 12345678903]
    assert later["standings"][0]["relative"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("checker", "options"),
    [
        ('_, given, output = sys.argv; print("Score = " + open(output).read())', []),
        (
            "n = input(); open(sys.argv[3] + 'score.txt', 'w').write(n); exit(42 + (n == '0'))",
            ["--veris-protocol=kattis"],
        ),
    ],
)
def test_checker_programs_score_a_folder_of_bare_inputs(project, monkeypatch, checker, options):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.path / ".state"))
    project.write({"vis.py": f"import sys; {checker}", "sol.py": "print(input())"})
    project.write({"in/0000.txt": "12345678901\n", "in/0001.txt": "0\n"})
    result = project.judge("sol.py", "--veris-data=in", "--veris-objective=max", "--veris-checker=vis.py", *options)
    assert [case["verdict"] for case in result.cases.values()] == ["AC", "WA"]
    assert result.report["objectives"][0]["cases"][0]["best"] == 12345678901


def test_a_folders_inputs_need_no_answers_but_a_score(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.path / ".state"))
    check = "def check(input, output, answer):\n    return int(output) == 1 or int(output) / 4"
    project.write({"check.py": check, "sol.py": "print(input())", "in/0000.txt": "1\n", "in/0001.txt": "-5\n"})
    result = project.judge("sol.py", "--veris-objective=max", "--veris-checker=check.py")
    assert [(case["verdict"], case["score"]) for case in result.cases.values()] == [("IE", None), ("AC", -1.25)]


@pytest.mark.parametrize(
    ("minimize", "scores", "shares"),
    [(False, [50, 100], [0.5, 1]), (True, [50, 100], [1, 0.5]), (False, [-2, -8], [1, 0.25]), (False, [-1, 1], [0, 1])],
)
def test_relative_scores(minimize, scores, shares):
    table = Scores(minimize, ["a", "b"], [ScoredCase("1", scores, [Verdict.AC] * 2)])
    assert [each.relative for each in table.standings] == shares
