"""A submission stops once its expectation is settled, and no sooner."""

from sample_problem import HEAD, LEGACY, NO_SECRET, cases, except_on, slow_on, wrong_on

MORE = cases(secret__c=4, secret__d=5, secret__e=6, secret__f=7, secret__g=8)
QUICK = HEAD + "limits: {time_limit: 0.5, time_resolution: 0.5}\n"
ALL = ["sample/1", *(f"secret/{name}" for name in "abcdefg")]


def ran(result, submission):
    return {case["name"]: case["verdict"] for case in result.solutions[submission]["cases"]}


def test_by_the_legacy_rules_the_first_secret_rejection_decides(package, verify):
    package(LEGACY | MORE | {"submissions/wrong_answer/a.py": wrong_on(1, 3, 7)})
    result = verify("-k", "wrong_answer", "--veris-jobs=1")
    assert ran(result, "wrong_answer/a.py") == {"sample/1": "WA", "secret/a": "AC", "secret/b": "WA"}
    result.stdout.fnmatch_lines(["*--veris-all-cases runs the rest.", "*a.py*first caught by sample/1"])
    result = verify("-k", "wrong_answer", "--veris-all-cases")
    assert [*ran(result, "wrong_answer/a.py")] == ALL
    result.stdout.fnmatch_lines(["*a.py*caught by sample/1, secret/b, secret/f"])


def test_a_later_case_that_could_break_a_rule_is_still_tried(package, verify):
    also_crashes = "import sys\n" + except_on([2, 8], "print(-1) if n == 2 else sys.exit(1)")
    also_wrong = except_on([2, 3], "while n == 2: pass")
    submissions = {
        "wrong_answer/also_crashes.py": also_crashes,
        "rejected/anyhow.py": also_crashes,
        "time_limit_exceeded/slow.py": slow_on(*range(2, 9)),
        "time_limit_exceeded/also_wrong.py": also_wrong,
    }
    package(MORE | {"problem.yaml": QUICK} | {f"submissions/{name}": text for name, text in submissions.items()})
    result = verify("-k", "_answer or rejected or exceeded", "--veris-jobs=1")
    assert result.failed == {"wrong_answer/also_crashes.py", "time_limit_exceeded/also_wrong.py"}
    assert ran(result, "rejected/anyhow.py") == {"sample/1": "AC", "secret/a": "WA"}
    assert ran(result, "time_limit_exceeded/slow.py") == {"sample/1": "AC", "secret/a": "TLE"}


def test_cases_under_another_rule_are_not_spared(package, verify):
    rules = "partial/*:\n  secret/a: {required: [TLE]}\n  secret/g: {permitted: [AC]}\n"
    files = {"submissions/submissions.yaml": rules, "submissions/partial/a.py": slow_on(2, 8)}
    package(MORE | {"problem.yaml": QUICK} | files)
    result = verify("-k", "partial", "--veris-jobs=1")
    result.stdout.fnmatch_lines(["*may only get AC on secret/g, but got TLE on secret/g*"])


def test_a_verdict_that_is_demanded_of_a_later_group_is_checked(package, verify):
    groups = {f"data/secret/{name}/test_group.yaml": "" for name in ("g1", "g2")} | cases(
        secret__g1__a=2, secret__g2__a=3
    )
    slow = {"submissions/time_limit_exceeded/a.py": "# @EXPECTED_GRADES@ TLE AC\n" + slow_on(2, 3)}
    package(NO_SECRET | groups | slow | {"problem.yaml": QUICK})
    verify("-k", "exceeded", "--veris-jobs=1").stdout.fnmatch_lines(["*should get AC on secret/g2, but got TLE*"])


def test_a_fault_behind_a_tle_is_found_by_a_strict_run_and_then_by_every_run(package, verify):
    late = "import time\n" + except_on([2, 8], "while time.process_time() < (9 if n == 2 else 0.3): pass")
    package(MORE | {"problem.yaml": QUICK, "submissions/time_limit_exceeded/a.py": late})
    runs = [verify("-k", "exceeded", "--veris-jobs=1", *more) for more in ([], ["--veris-strict"], [])]
    assert [run.ret for run in runs] == [0, 1, 1]


def test_a_lucky_pass_is_neither_trusted_nor_remembered(package, verify, monkeypatch):
    flaky = "import os\nn = int(input())\nprint(2 * n if os.environ['LUCKY'] or n != 3 else 0)"
    package({"problem.yaml": QUICK, "submissions/accepted/right.py": flaky})
    runs = []
    for lucky in ("", "yes", ""):
        monkeypatch.setenv("LUCKY", lucky)
        runs.append(verify("-k", "accepted"))
    assert [run.ret for run in runs] == [1, 0, 1]
    assert "got WA on secret/b in an earlier run" in runs[1].text
