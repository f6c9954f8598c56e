import re
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/examples/stress"
SEED = "import sys\nseed = int(sys.argv[1])\n"
ARRAYS = f"""{SEED}
import random
random.seed(seed)
print(n := random.randint(20, 30))
print(*random.choices(range(1, 10), k=n))
"""
READS_ARRAY = "input()\nvalues = list(map(int, input().split()))\n"
PROGRAMS = {"gen.py": SEED + "print(seed)", "sol.py": "print(input())", "brute.py": "print(input())"}


def stress(project, *args, solution="sol.py", reference="brute.py"):
    given = [f"--veris-reference={reference}"] if reference else []
    result = project.judge(solution, "--veris-generator=gen.py", "--veris-stress=120", *given, *args)
    result.stress = result.solution and result.solution["stress"]
    return result


def saved(project, folder="stress"):
    return {path.name: path.read_text() for path in (project.path / folder).glob("*")}


def test_a_wrong_answer_is_found_shrunk_saved_and_judged_from_then_on(project):
    shutil.copytree(EXAMPLE, project.path, dirs_exist_ok=True)
    assert project.judge("sol.py", "--veris-data=data").solution["verdict"] == "AC"

    result = stress(project, "--veris-data=data", "--veris-validator=validate.py", "--html=page.html")
    seed, files = result.stress["seed"], saved(project, "data/stress")
    assert (result.ret, result.stress["verdict"]) == (1, "WA")
    assert (files[f"seed-{seed}.in"], files[f"seed-{seed}.ans"]) == ("2\n1 1\n", "1\n")
    assert (
        files[f"seed-{seed}-original.in"]
        == project.pytester.run(sys.executable, "gen.py", str(seed)).stdout.str() + "\n"
    )
    assert f"seed {seed} (gen.py {seed})" in result.text and "unchecked" not in result.text
    assert f"Shrunk to 3 tokens: data/stress/seed-{seed}.in" in (project.path / "page.html").read_text("utf-8")
    assert (result.solution["verdict"], result.solution["complete"]) == ("AC", False)
    assert project.veris("show", "@1", "input").stdout == b"2\n1 1\n"

    judged = project.judge("sol.py", "--veris-data=data")
    assert judged.verdicts == {"sample": "AC", f"stress/seed-{seed}": "WA", f"stress/seed-{seed}-original": "WA"}


def test_nothing_is_overwritten_and_nothing_saved_twice(project):
    project.write(PROGRAMS | {"sol.py": "print(0)", "stress/seed-7-original.ans": "mine"})
    for _ in range(2):
        assert stress(project, "--veris-seed=7", "--veris-shrink=0").stress["original"] == "stress/seed-7-original-2.in"
    assert saved(project) == {
        "seed-7-original.ans": "mine",
        "seed-7-original-2.in": "7\n",
        "seed-7-original-2.ans": "7\n",
    }


def test_a_right_solution_passes_when_time_is_up(project):
    result = stress(project.write(PROGRAMS), "--veris-stress=0.3")
    assert (result.ret, result.stress["verdict"], result.report["notes"], saved(project)) == (0, "AC", [], {})
    assert f"seeds 1 to {result.stress['tried']}" in result.text


@pytest.mark.parametrize("options", [["--veris-jobs=1"], ["--veris-jobs=4"], ["-n2"]], ids=" ".join)
def test_the_lowest_failing_seed_is_reported_however_it_is_run(project, options):
    generator = SEED + "assert sys.argv[2:] == ['a b', 'c']\nprint(seed)"
    project.write(PROGRAMS | {"gen.py": generator, "sol.py": "print(min(5, int(input())))"})
    result = stress(project, "--veris-generator-args='a b' c", "--veris-shrink=0", *options)
    assert (result.stress["seed"], result.stress["generator_call"]) == (6, "gen.py 6 'a b' c")


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [("1 / 0", "RE"), ("while True: pass", "TLE"), ("hoard = b'x' * (200 << 20)", "MLE")],
)
def test_without_a_reference_crashes_and_limits_are_found_and_shrunk(project, fault, verdict):
    project.write({"gen.py": ARRAYS, "sol.py": f"{READS_ARRAY}if 7 in values:\n    {fault}\n"})
    result = stress(project, "--veris-time-limit=1", "--veris-memory-limit=100", "--veris-shrink=300", reference=None)
    assert result.stress["verdict"] == verdict
    assert (project.path / result.stress["shrunk"]).read_text() == "1\n7\n"
    assert not list(project.path.glob("stress/*.ans"))
    assert "validity is unchecked" in result.text and "no answer to save" in result.text


def test_a_custom_checker_needs_no_reference(project):
    checker = "def check(input, output, answer):\n    return int(output) == max(map(int, input.split()[1:]))\n"
    project.write({"gen.py": ARRAYS, "sol.py": READS_ARRAY + "print(values[0])", "check.py": checker})
    result = stress(project, "--veris-checker=check.py", reference=None)
    assert (result.stress["verdict"], result.stress["shrunk_tokens"]) == ("WA", 3)


def test_the_checker_in_use_judges(project):
    project.write(PROGRAMS | {"sol.py": "print(int(input()) + 1e-8)"})
    assert stress(project, "--veris-checker=epsilon", "--veris-stress=0.2").ret == 0


def test_a_candidate_needs_the_validator_the_reference_and_the_same_verdict(project):
    project.write(
        {
            "gen.py": SEED + "print(seed + 40, seed + 50, seed + 60)",
            "validate.py": "a, b, c = map(int, input().split())\nraise SystemExit(42 if a >= 3 else 43)",
            "brute.py": "assert int(input().split()[1]) >= 4\nprint('right')",
            "sol.py": "assert int(input().split()[2]) >= 5\nprint('wrong')",
        }
    )
    stress(project, "--veris-validator=validate.py", "--veris-shrink=300")
    assert saved(project)["seed-1.in"] == "3 4 5\n"


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (
            {"gen.py": SEED + "assert seed < 3, 'no more'\nprint(1)"},
            "the generator gen.py failed: AssertionError: no more",
        ),
        ({"brute.py": "raise SystemExit(3)"}, "the reference brute.py failed: exit code 3"),
        ({"brute.py": "("}, "the reference brute.py does not compile"),
        ({"sol.py": "print(0)", "validate.py": "raise SystemExit('too small')"}, "validator rejects the input"),
    ],
    ids=["generator", "reference", "build", "invalid input"],
)
def test_a_helper_that_fails_is_an_internal_error(project, broken, message):
    result = stress(project.write(PROGRAMS | {"validate.py": ""} | broken), "--veris-validator=validate.py")
    result.assert_outcomes(errors=1)
    assert list(result.verdicts.values()) == ["IE"]
    assert message in result.text
    assert saved(project) == {}


def test_a_generator_that_ignores_its_seed_is_pointed_out(project):
    result = stress(project.write(PROGRAMS | {"gen.py": "print(5)"}), "--veris-stress=0.3", "--veris-jobs=2")
    assert "always prints the same input" in result.text


def test_with_named_files_the_reference_may_use_the_standard_streams(project):
    project.write(PROGRAMS | {"sol.py": "print(int(open('a.in').read()) % 3, file=open('a.out', 'w'))"})
    result = stress(project, "--veris-input-file=a.in", "--veris-output-file=a.out", "--veris-shrink=0")
    assert (result.stress["verdict"], result.stress["seed"]) == ("WA", 3)


def test_a_generator_that_prints_as_on_windows_gives_a_clean_case(project):
    project.write(PROGRAMS | {"gen.py": SEED + r"sys.stdout.buffer.write(b'\xef\xbb\xbf%d\r\n' % seed)", "sol.py": ""})
    stress(project, "--veris-shrink=0")
    assert (project.path / "stress/seed-1-original.in").read_bytes() == b"1\n"


def test_a_case_that_cannot_be_saved_is_still_shown(project):
    result = stress(project.write(PROGRAMS | {"sol.py": "print(0)", "stress": "a file"}), "--veris-shrink=0")
    assert result.ret == 1
    assert "expected 1, got 0" in result.text and "cannot be saved" in result.text


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--veris-generator=gen.py"], "--veris-solution=PATH"),
        (["--veris-solution=sol.py", "--veris-stress=1"], "--veris-generator=PATH"),
        (["--veris-solution=sol.py", "--veris-generator=gen.py", "--veris-data=data.zip"], "cannot be saved"),
    ],
)
def test_a_bad_request_is_a_usage_error(project, args, complaint):
    result = project.write(PROGRAMS | {"data.zip": ""}).run(*args)
    assert result.ret == 4 and complaint in result.text


def test_an_interactor_judges_by_itself(project):
    interactor = "import sys\nprint(n := open(sys.argv[1]).read().strip(), flush=True)\nsys.exit(42 + (input() != n))"
    project.write(PROGRAMS | {"sol.py": "print(min(3, int(input())))", "talk.py": interactor})
    result = stress(project, "--veris-interactor=talk.py", "--veris-protocol=kattis", reference=None)
    assert (result.stress["verdict"], saved(project)) == ("WA", {"seed-4-original.in": "4\n"})


def test_each_solution_has_a_test_of_its_own(project):
    result = stress(project.write(PROGRAMS | {"bad.py": "("}), "--veris-solution=bad.py", "--veris-stress=0.1")
    result.assert_outcomes(passed=1, errors=1)
    assert "CE: bad.py does not compile" in result.text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_is_live_and_an_interrupt_keeps_the_original(project):
    slow = "import time\ntime.sleep(0.5)"
    project.write(PROGRAMS | {"gen.py": ARRAYS, "sol.py": slow, "validate.py": "import time\ntime.sleep(0.5)"})
    options = ["sol.py", "--generator=gen.py", "--reference=brute.py", "--validator=validate.py", "--shrink=600"]
    environment = project.environment() | {"TERM": "xterm"}
    with pexpect.spawn("veris", options, cwd=project.path, env=environment, timeout=90) as terminal:
        terminal.expect(r"sol\.py: \d+ inputs, \d+ a second")
        terminal.expect("WA found; shrinking")
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 2
    assert sorted(saved(project)) == ["seed-1-original.ans", "seed-1-original.in"]


def test_the_commands_in_the_guide_print_what_it_shows(project):
    shutil.copytree(EXAMPLE, project.path, dirs_exist_ok=True)
    guide = (EXAMPLE.parents[1] / "stress.md").read_text("utf-8")
    commands, [shown, *_] = (
        re.findall(rf"^```{kind}\n(.*?)^```", guide, re.DOTALL | re.MULTILINE) for kind in ("sh", "text")
    )
    runs = [subprocess.run(each, shell=True, env=project.environment(), capture_output=True) for each in commands]
    assert [run.returncode for run in runs] == [1, 1, 1]
    assert [line for line in shown.splitlines() if line not in runs[0].stdout.decode()] == []


def test_a_packages_checker_and_validator_serve_a_stress_test(project):
    package = {
        "p/problem.yaml": "problem_format_version: 2025-09\nlimits: {time_limit: 2}",
        "p/output_validator/check.py": "import sys\nexit(42 + (abs(int(input())) != int(open(sys.argv[2]).read())))",
        "p/input_validators/large.py": "raise SystemExit(42 + (int(input()) < 5))",
        "p/submissions/accepted/sol.py": "n = int(input())\nprint(-n if n < 30 else 0)",
        "found/.keep": "",
    }
    project.write(PROGRAMS | package).cases({1: ("5", "5")}, "p/data/secret")
    result = stress(project, "--veris-data=found", "--veris-seed=25", solution="p/submissions/accepted/sol.py")
    assert (result.stress["seed"], result.stress["validated"], result.solution["time_limit"]) == (30, True, 2)
    inside = stress(project, "--veris-seed=25", solution="p/submissions/accepted/sol.py")
    assert (inside.stress["seed"], inside.stress["original"]) == (30, "stress/p/seed-30-original.in")
    assert not list((project.path / "p").rglob("stress"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the shortcuts")
def test_the_shortcuts_neither_hide_a_failure_nor_make_one_up(project):
    once = project.path / "once"
    solutions = {
        "chance.sh": f"read n; if [ $n = 9 ] && mkdir {once}; then echo 0; else echo $n; fi",
        "leaves.sh": "read n; ls; touch left; echo $((n < 20 ? n : 0))",
        "reopens.sh": "read n; printf ' ' >/dev/stdout; echo $((n < 20 ? n : 0)) >/dev/stdout; echo >/dev/stdout",
        "spaces.sh": 'read n; echo " $((n < 20 ? n : 0)) "',
        "long.sh": "read n; echo $n; [ $n = 20 ] && yes ' ' | head -c 300000 && echo 0; true",
        "forked.py": "n = int(input())\nprint(n * (n < 20) * ('fork_server' not in open('/proc/self/cmdline').read()))",
    }
    project.write(PROGRAMS | solutions | {"gen.sh": "echo $1", "brute.sh": "cat"})
    options = [f"--veris-solution={name}" for name in solutions] + ["--veris-generator=gen.sh", "--veris-shrink=0"]
    report = stress(project, *options, solution="chance.sh", reference="brute.sh").report
    found = {each["path"]: (each["stress"]["verdict"], each["stress"]["seed"]) for each in report["solutions"]}
    assert found == dict.fromkeys(solutions, ("WA", 20)) | {"chance.sh": ("WA", 9)}


@pytest.mark.parametrize("options", [["--veris-generator=gen.py"], ["--veris-shrink-case=2"]], ids=["search", "shrink"])
def test_a_reference_that_contradicts_a_stored_answer_is_not_trusted(project, options):
    project.write(PROGRAMS | {"sol.py": "print(0)"}).cases({1: ("1", "1"), 2: ("2", "5")})
    result = project.judge("sol.py", "--veris-data=data", "--veris-reference=brute.py", *options)
    result.assert_outcomes(errors=1)
    assert "the reference brute.py disagrees with 2.ans" in result.text and saved(project, "data/stress") == {}
