import pytest
from sample_problem import HEAD, RIGHT, busy_for, cases, checker, wrong_on


def fresh(result):
    """The cases that were really run, for each submission that had any."""
    runs = {name: [x["name"] for x in each["cases"] if not x["cached"]] for name, each in result.solutions.items()}
    return {name: names for name, names in runs.items() if names}


ALL = ["sample/1", "secret/a", "secret/b"]


def test_only_what_an_edit_touches_runs_again(package, project, verify, monkeypatch):
    package({"submissions/wrong_answer/off.py": wrong_on(3), "output_validator/check.py": checker("")})
    everything = {"accepted/right.py": ALL, "wrong_answer/off.py": ALL}
    assert fresh(verify()) == everything
    again = verify()
    assert fresh(again) == {}
    again.stdout.fnmatch_lines(["*accepted/right.py*remembered"])
    project.write({"p/submissions/accepted/right.py": f"{RIGHT}#\n", "p/data/secret/a.yaml": "args: [x]"})
    assert fresh(verify()) == {"accepted/right.py": ALL, "wrong_answer/off.py": ["secret/a"]}
    project.write({"p/output_validator/check.py": checker("pass")})
    assert fresh(verify()) == everything
    assert fresh(verify("--veris-memory-limit=500")) == everything
    monkeypatch.setenv("CI", "true")
    assert fresh(verify()) == everything


def test_unexpected_and_close_results_are_not_remembered(package, verify):
    limits = "limits: {time_limit: 0.4, time_resolution: 0.1}\n"
    submissions = {"submissions/accepted/close.py": busy_for(0.181), "submissions/accepted/off.py": wrong_on(3)}
    package({"problem.yaml": HEAD + limits} | submissions)
    verify()
    assert fresh(verify()) == {"accepted/close.py": ALL, "accepted/off.py": ALL}


def test_a_rejudging_overturns_what_was_remembered(package, project, verify):
    switch = project.path / "switch"
    package({"submissions/accepted/right.py": f"import os\nassert not os.path.exists({str(switch)!r})\n{RIGHT}"})
    assert verify().ret == 0
    switch.touch()
    assert verify("--veris-rejudge").failed == {"accepted/right.py"}
    assert verify().failed == {"accepted/right.py"}


def test_a_remembered_input_is_validated_again_when_it_changes(package, project, verify):
    package()
    assert verify("-k", "validator").ret == 0
    project.write({"p/data/secret/b.in": "0\n"})
    assert verify("-k", "validator").failed == {"validator/positive.py"}


def test_identical_cases_run_once(package, project, verify):
    log = project.path / "log"
    package(
        cases(secret__c=3, secret__d=1)
        | {"submissions/accepted/right.py": f"open({str(log)!r}, 'a').write('x')\n{RIGHT}"}
    )
    assert len(verify().solutions["accepted/right.py"]["cases"]) == 5
    assert log.read_text() == "xxx"


def test_a_library_and_a_hint_are_part_of_a_result(package, project, verify, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "lib")
    reads_hint = "assert not open(sys.argv[1][:-2] + 'hint').read()"
    hints = {f"data/{name}.hint": "" for name in ALL}
    submission = {"submissions/accepted/right.py": f"import mine\n{RIGHT}"}
    package(hints | submission | {"output_validator/check.py": checker(reads_hint)})
    project.write({"lib/mine.py": ""})
    verify()
    assert fresh(verify()) == {}
    project.write({"lib/mine.py": "exit(1)"})
    assert verify().failed == {"accepted/right.py"}
    project.write({"lib/mine.py": ""})
    verify()
    project.write({"p/data/secret/b.hint": "x"})
    assert "accepted/right.py" in verify().failed


@pytest.mark.needs("g++", "javac", "java")
def test_an_unchanged_package_builds_and_runs_nothing_in_any_language(package, verify):
    java = "class A { public static void main(String[] a) { System.out.print(2 * (System.in.read() - 48)); } }"
    package(
        {
            "submissions/accepted/A.java": java.replace("a) {", "a) throws Exception {"),
            "submissions/accepted/a.cpp": '#include <cstdio>\nint main() { printf("%d", 2 * (getchar() - 48)); }',
        }
    )
    assert verify("--veris-time-limit=20").ret == 0
    again = verify("--veris-time-limit=20")
    assert fresh(again) == {}
    assert [each["build"]["cached"] for each in again.solutions.values()] == [True] * 3
