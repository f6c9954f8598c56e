import shutil

import pytest
from sample_problem import HEAD, LEGACY, RIGHT, busy_for, cases, checker, except_on, slow_on, wrong_on

QUICK = HEAD + "limits: {time_limit: 0.3, time_resolution: 0.1}\n"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_sound_package_is_green_and_left_alone(package, verify):
    root = package(
        {
            "problem.yaml": QUICK,
            "submissions/wrong_answer/off.py": wrong_on(3),
            "submissions/time_limit_exceeded/slow.py": slow_on(2),
            "submissions/run_time_error/crash.py": except_on([2], "1 / 0"),
        }
    )
    before = snapshot(root)
    result = verify("--veris-strict")
    result.assert_outcomes(passed=10)
    assert {name: (each["verdict"], each["expected"]) for name, each in result.solutions.items()} == {
        "accepted/right.py": ("AC", True),
        "run_time_error/crash.py": ("RE", True),
        "time_limit_exceeded/slow.py": ("TLE", True),
        "wrong_answer/off.py": ("WA", True),
    }
    assert result.package["fastest_too_slow"] >= 0.45
    result.stdout.fnmatch_lines(["*slowest *needs 2x*", "*wrong_answer/off.py*caught only by secret/b"])
    assert snapshot(root) == before


def test_each_fault_fails_its_own_item_and_last_failed_reruns_them(package, project, verify):
    package(
        {
            "data/secret/lonely.in": "5\n",
            **cases(secret__zero=0),
            "submissions/accepted/off.py": wrong_on(2),
            "submissions/accepted/broken.py": "print(",
            "submissions/wrong_answer/passes.py": RIGHT,
            "submissions/wrong_answer/crashes.py": wrong_on(1) + "assert n != 3\n",
        }
    )
    result = verify()
    assert result.failed == {
        "configuration",
        "validator/positive.py",
        "accepted/off.py",
        "accepted/broken.py",
        "wrong_answer/passes.py",
        "wrong_answer/crashes.py",
    }
    for text in (
        "data/secret/lonely.in: this input has no answer",
        "rejects 1 input: secret/zero",
        "passes.py should get WA, but passes every case",
        "crashes.py may only get AC or WA, but got RE on secret/b",
    ):
        assert text in result.text
    assert result.solutions["accepted/broken.py"]["verdict"] == "CE"
    project.run("--lf").assert_outcomes(failed=5, errors=1)


def test_warnings_fail_only_when_strict(package, verify):
    package(LEGACY | {"problem.yaml": "name: a\nname: b\nlimits: {colour: red}\n", "submissions/slowish/a.py": RIGHT})
    result = verify()
    assert result.ret == 0
    assert [warning.partition(";")[0] for warning in result.package["warnings"]] == [
        "problem.yaml: the key name is repeated",
        "problem.yaml: unknown key limits.colour is ignored",
        "submissions/slowish/a.py: is not judged",
    ]
    assert verify("--veris-strict").failed == {"configuration"}


def test_a_language_that_cannot_run_fails_unless_left_out(package, project, verify):
    package({"submissions/accepted/a.scala": "", "submissions/accepted/b.c": "", "input_validators/v.viva": ""})
    project.write({"table.toml": '[c]\ntool = "no-such-compiler"\n'})
    result = verify("--veris-languages=table.toml")
    assert result.failed == {"accepted/a.scala", "accepted/b.c", "validator/v.viva"}
    assert "--veris-skip-language=c." in result.text
    verify(*(f"--veris-skip-language={name}" for name in ("scala", "C", "viva"))).assert_outcomes(passed=6, skipped=4)
    assert verify("--veris-skip-language=klingon").ret == pytest.ExitCode.USAGE_ERROR


def test_validator_tests(package, verify):
    claims = {"data/invalid_input/true.in": "-1\n", "data/invalid_input/false.in": "1\n"}
    for name, output in {"invalid_output/true": 9, "invalid_output/false": 8, "valid_output/true": 8}.items():
        claims |= {f"data/{name}.in": "4\n", f"data/{name}.ans": "8\n", f"data/{name}.out": f"{output}\n"}
    package(claims | cases(valid_output__false=4) | {"data/valid_output/false.out": "9\n", "data/sample/1.out": "7"})
    assert verify().failed == {"invalid_input/false", "invalid_output/false", "valid_output/false", "checker"}


def test_checktestdata_and_validator_arguments(package, verify):
    package(
        {
            "problem.yaml": HEAD + "constants: {most: 2}\n",
            "input_validators/small.ctd": "INT(1, {{most}}) NEWLINE\n",
            "input_validators/broken.ctd": "INT(\n",
            "input_validators/silent.py": "",
            "input_validators/bound/__main__.py": "import sys\nsys.exit(42 + (int(input()) > int(sys.argv[1])))\n",
            "data/sample/test_group.yaml": "input_validator_args: {bound: [1]}\n",
            "data/secret/test_group.yaml": "input_validator_args: {bound: ['{{most}}']}\n",
            "data/secret/b.yaml": "input_validator_args: {bound: [3]}\n",
        }
    )
    result = verify("-vv")
    assert result.failed == {"validator/small.ctd", "validator/broken.ctd", "validator/silent.py"}
    assert "rejects 1 input: secret/b" in result.text
    assert "exit code 0, where 42 means valid" in result.text


def test_a_checker_that_crashes_on_junk_fails(package, verify):
    package({"output_validator/check.py": checker("int(output)")})
    result = verify()
    assert result.failed == {"checker"}
    assert "crashes on junk: nothing on sample/1" in result.text


def test_a_checker_that_crashes_is_an_error_and_no_rejection(package, verify):
    crashes = checker("assert output != '-1' or n != 9")
    package(cases(secret__z=9) | {"output_validator/check.py": crashes, "submissions/rejected/a.py": wrong_on(2, 9)})
    result = verify("-k", "rejected", "--veris-all-cases")
    result.assert_outcomes(errors=1)
    assert result.solutions["rejected/a.py"]["verdict"] == "IE"


@pytest.mark.needs("sh")
def test_scripts_includes_constants_arguments_and_files(package, verify):
    package(
        {
            "problem.yaml": HEAD + "constants: {k: {value: 2, word: two}}\n",
            "output_validator/build": "#!/bin/sh\necho built > stamp\n",
            "output_validator/run": """\
                #!/bin/sh
                [ -e "${0%/*}/stamp" ] && [ "$(cat)" = "$(cat "$2")$4" ] && exit 42
                exit 43
            """,
            "include/python3/factor.py": "FACTOR = {{k}}\n",
            "data/secret/b.yaml": "args: [x]\noutput_validator_args: [xy]\n",
            "data/secret/b.files/more": "y",
            "data/sample/1.ans.statement": "",
            "submissions/accepted/right.py": """
                import factor, os, string, sys
                more = open("more").read() if os.path.exists("more") else ""
                print(factor.FACTOR * int(input()), *sys.argv[1:], more, sep="")
                assert "{{k.word}}" == "two" and string.digits
            """,
            "submissions/accepted/string.py.disabled": "",
        }
    )
    result = verify()
    assert (result.ret, result.solutions["accepted/right.py"]["verdict"]) == (0, "AC")


def test_a_submission_does_not_import_its_neighbours(package, verify):
    package(
        {"submissions/accepted/string.py": RIGHT, "submissions/accepted/a.py": f"from string import digits\n{RIGHT}"}
    )
    assert verify().ret == 0


def test_interactive_and_multi_pass(package, verify):
    interactor = """
        import sys
        n, answer = (int(open(path).read()) for path in sys.argv[1:3])
        print(n, flush=True)
        if sys.stdin.readline().strip() != str(2 * n):
            sys.exit(43)
        if n < 100:
            with open(sys.argv[3] + "nextpass.in", "w") as file:
                print(n + 100, file=file)
        sys.exit(42)
    """
    package(
        {
            "problem.yaml": HEAD + "type: [interactive, multi-pass]\n",
            "output_validator/talk.py": interactor,
            "submissions/wrong_answer/second.py": wrong_on(103),
        }
    )
    result = verify()
    assert result.ret == 0
    assert result.solutions["wrong_answer/second.py"]["cases"][2]["message"].startswith("pass 2")


def test_rules_of_submissions_yaml(package, verify):
    rules = """
        wrong_answer: {permitted: [AC, WA, RTE]}
        "mixed/{good,bad}.py":
          sample: {permitted: [AC]}
          secret/*: {required: [WA], message: too small}
        mixed/quiet.py: {message: too large}
        mixed/folder: {entrypoint: start.py, language: python3, permitted: [AC]}
    """
    package(
        {
            "output_validator/check.py": checker("if output == '-1': write('judgemessage.txt', 'far too small')"),
            "submissions/submissions.yaml": rules,
            "submissions/wrong_answer/both.py": wrong_on(1) + "assert n != 3\n",
            "submissions/mixed/good.py": wrong_on(3),
            "submissions/mixed/bad.py": wrong_on(1, 3),
            "submissions/mixed/quiet.py": wrong_on(3),
            "submissions/mixed/folder/start.py": RIGHT,
            "submissions/mixed/folder/main.py": "",
        }
    )
    assert verify().failed == {"mixed/bad.py", "mixed/quiet.py"}


def test_the_limit_is_derived_from_every_submission_that_may_not_time_out(package, verify):
    limits = "limits: {time_resolution: 0.5, time_multipliers: {ac_to_time_limit: 4}}\n"
    package({"problem.yaml": HEAD + limits, "submissions/wrong_answer/a.py": busy_for(0.14) + "print(0)\n"})
    assert verify("-k", "right").package["time_limit"] == 1


def test_both_margins_of_a_given_limit_are_checked(package, verify):
    limits = "limits: {time_limit: 0.2, time_resolution: 0.1, time_multipliers: {time_limit_to_tle: 4}}\n"
    one_case = dict.fromkeys(cases(sample__1=0, secret__b=0))
    slow = {"submissions/accepted/a.py": busy_for(0.11), "submissions/time_limit_exceeded/b.py": busy_for(0.25)}
    package({"problem.yaml": HEAD + limits} | one_case | slow)
    result = verify()
    assert result.failed == {"time-limit"}
    assert "the limit of 0.2 s should be at least 2 times the" in result.text
    assert "b.py on secret/a should take at least 4 times the" in result.text


def test_legacy_submissions_are_judged_as_problemtools_does(package, verify):
    package(
        LEGACY
        | {
            "problem.yaml": "limits: {time_safety_margin: 3}\nvalidator_flags: float_tolerance 0.01\n",
            "submissions/accepted/float.py": "print(2.001 * int(input()))\n",
            "submissions/wrong_answer/then_crashes.py": wrong_on(1) + "assert n != 3\n",
            "submissions/wrong_answer/late.py": except_on([1], "import time; time.sleep(0.45); print(0)"),
            "submissions/run_time_error/wrong_first.py": wrong_on(1) + "assert n != 3\n",
        }
    )
    result = verify("--veris-time-limit=0.3")
    assert result.failed == {"run_time_error/wrong_first.py"}
    assert [warning for warning in result.package["warnings"] if "caught only by sample/1" not in warning] == [
        "wrong_answer/late.py gets its folder's verdict only with a limit of 0.9 s"
    ]


def test_a_contest_with_a_zip_and_an_unreadable_package_under_xdist(package, project, verify):
    package({"submissions/wrong_answer/b.py": wrong_on(3), "submissions/accepted/<b>.py": RIGHT}, folder="contest/a")
    package({"problem.yaml": "name: [\n"}, folder="contest/b")
    shutil.make_archive(project.path / "contest/c", "zip", project.path, package(folder="c").name)
    result = verify("-n2", "--html=page.html", path="contest")
    result.assert_outcomes(passed=15, failed=1)
    assert "problem.yaml is not valid YAML" in result.text
    assert [(each["path"], each["time_limit"]) for each in result.report["packages"]] == [
        ("contest/a", 1),
        ("contest/c.zip", 1),
    ]
    page = (project.path / "page.html").read_text("utf-8")
    assert "wrong_answer/b.py is caught by 1 case" in page
    assert "accepted/&lt;b&gt;.py: is ignored" in page
    assert "<b>.py" not in page


def test_a_folder_without_a_package_is_a_usage_error(project, verify):
    project.write({"p/notes.txt": "", "broken.zip": "PK"})
    for path, text in (("p", "No problem package in"), ("broken.zip", "Cannot unpack")):
        result = verify(path=path)
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        assert text in result.text


def test_a_package_needs_an_accepted_submission(package, verify):
    package({"problem.yaml": QUICK, "submissions/accepted/right.py": None})
    result = verify()
    assert (result.failed, "no accepted submission" in result.text) == ({"configuration"}, True)


def test_a_contests_packages_share_one_queue(package, project, verify):
    """Each submission waits for the other package's to have started."""
    for own, other in ("ab", "ba"):
        meet = f"""
            import os, time
            open({str(project.path / own)!r}, "w")
            while not os.path.exists({str(project.path / other)!r}): time.sleep(0.01)
            print(2 * int(input()))
        """
        one_case = dict.fromkeys(cases(secret__b=0, sample__1=0))
        limit = {"problem.yaml": HEAD + "limits: {time_limit: 30}\n"}
        package(one_case | limit | {"submissions/accepted/right.py": meet}, folder=f"contest/{own}")
    result = verify("--veris-jobs=2", "-k", "right", path="contest")
    assert [each["verdict"] for each in result.report["solutions"]] == ["AC", "AC"]
