"""What a jury says outside the format's own files."""

import shutil

import pytest
from sample_problem import HEAD, LEGACY, NO_SECRET, RIGHT, cases, checker, except_on, wrong_on

from pytest_veris.errors import SetupError
from pytest_veris.formats.locate import find_packages
from pytest_veris.formats.reading import read_package

CRASHES = except_on([3], "raise ValueError")
DRAFT = {"problem.yaml": HEAD.replace("2025-09", "2023-07-draft")}
LANGUAGES = """
    cpp: {compile: 'g++ -g -O2 -std=gnu++20 -o {binary} {files} -Wall -fdiagnostics-color=always'}
    old: {priority: 1001, files: 'old.cpp', compile: 'g++ -std=gnu++14 -o {binary} {files}'}
    python2: {priority: 900, files: '*.py', run: 'pypy {mainfile}'}
    python3: {run: 'pypy3 {mainfile}'}
    cpython3: {priority: 801, files: '*.py', run: 'python3 {mainfile}'}
"""


@pytest.mark.parametrize("version", [LEGACY, {}])
def test_expected_results(package, verify, version):
    submissions = {
        "wrong_answer/crashes.py": f"# @EXPECTED_RESULTS@: WRONG-ANSWER, RUN-ERROR\n{CRASHES}",
        "wrong_answer/leftover.py": f"# @EXPECTED_RESULTS@: CORRECT\n{wrong_on(3)}",
        "mixed/either.py": f"# @expected_results@: correct, wrong_answer (it depends)\n{RIGHT}",
        "mixed/neither.py": f"# @EXPECTED_RESULTS@: CORRECT, TIMELIMIT\n{wrong_on(3)}",
    }
    package(version | {f"submissions/{name}": text for name, text in submissions.items()})
    result = verify()
    assert (result.failed, len(result.solutions)) == ({"mixed/neither.py"}, 5)
    assert "leftover.py: @EXPECTED_RESULTS@ says CORRECT, unlike its folder" in "\n".join(result.package["warnings"])


def test_expected_grades(package, verify):
    files = {
        "data/secret/testdata.yaml": "on_reject: continue",
        "submissions/wrong_answer/true.py": f"# @EXPECTED_GRADES@ AC AC WA\n{wrong_on(4)}",
        "submissions/wrong_answer/false.py": f"# @EXPECTED_GRADES@ AC WA WA\n{wrong_on(4)}",
    }
    package(LEGACY | NO_SECRET | cases(secret__g1__a=2, secret__g2__a=3, secret__g10__a=4) | files)
    result = verify()
    assert result.failed == {"wrong_answer/false.py"}
    assert "should get WA on secret/g2, but got AC" in result.text


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ("@EXPECTED_RESULTS@: CORRECT, SLOW", "unknown verdict SLOW"),
        ("@EXPECTED_GRADES@ AC WA", "has 2 verdicts, but data/secret has 0 groups"),
    ],
)
def test_a_faulty_tag_is_an_error(package, tag, message):
    assert message in read_package(package({"submissions/accepted/right.py": f"# {tag}\n"})).errors[0]


@pytest.mark.needs("pypy3")
def test_the_contests_python_runs(project, package, verify):
    project.write({"languages.yaml": LANGUAGES})
    package({f"submissions/accepted/{name}": f"import __pypy__\n{RIGHT}" for name in ("right.py", "folder/main.py")})
    result = verify("-k", "accepted")
    assert (result.ret, result.solutions["accepted/right.py"]["language"]) == (0, "pypy")


def test_the_contests_flags_apply_and_a_missing_python_is_named(package, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == "python3")
    sources = dict.fromkeys(["submissions/accepted/old.cpp", "submissions/accepted/new.cpp"], "")
    problem = read_package(package({"languages.yaml": LANGUAGES} | sources))
    assert problem.flags["cpp"] == ("-UONLINE_JUDGE", "-O2", "-std=gnu++20")
    assert [each.source.flags for each in problem.submissions] == [(), ("-std=gnu++14",), ()]
    assert problem.warnings == ["languages.yaml: pypy3 is not installed, so python3 runs in its place"]


@pytest.mark.parametrize(
    "file",
    [
        {".timelimit": "1.5\n"},
        {"domjudge-problem.ini": "timelimit='1.5'\n"},
        {"../problems.yaml": "[{id: o, time_limit: 2}, {id: p, time_limit: 1.5}]"},
    ],
)
def test_the_contests_limit_is_read(package, file):
    assert read_package(package(LEGACY | file)).timing.contest == 1.5


def test_names_that_the_format_forbids_are_ignored_with_a_warning(package):
    names = ["data/secret/a (1).in", "input_validators/positive.py~", "submissions/accepted/a copy.py"]
    problem = read_package(package(dict.fromkeys(names, "")))
    assert (len(problem.cases), len(problem.validators), len(problem.submissions), problem.errors) == (3, 1, 1, [])
    assert sorted(text.partition(":")[0] for text in problem.warnings) == names


def test_an_unused_output_validator_is_a_warning(package):
    problem = read_package(package(LEGACY | {"output_validators/a.py": ""}))
    assert (problem.errors, "is unused" in problem.warnings[0]) == ([], True)


@pytest.mark.parametrize("newer", [{}, {"submissions/submissions.yaml": ""}])
@pytest.mark.parametrize("args", ["float_tolerance 1e-6", "[float_tolerance, 1e-6]"])
def test_a_draft_has_its_own_names(package, newer, args):
    files = {"data/testdata.yaml": f"output_validator_args: {args}", "problem_statement/problem.en.tex": "x"}
    problem = read_package(package(DRAFT | newer | files | {"statement/problem.en.md": None}))
    assert ({case.checker_args for case in problem.cases}, problem.warnings) == ({("float_tolerance", "1e-6")}, [])


def test_included_files_are_merged_and_lie_in_the_working_folder(package, verify):
    files = {
        "include/default/one.txt": "1",
        "include/python3/helper.py": "if __name__ == '__main__':\n    print('self-test')\n",
        "submissions/accepted/right.py": "import helper\nprint(int(input()) * (1 + int(open('one.txt').read())))\n",
        "submissions/accepted/table/run.py": "print(int(input()) * int(open('table.txt').read()))\n",
        "submissions/accepted/table/table.txt": "2",
    }
    package(files)
    verify("-k", "accepted").assert_outcomes(passed=2)


def test_packages_are_found_at_any_depth(project):
    names = ["c/a", "c/practice/b", "c/years/1/2/3/4/c"]
    project.write({f"{name}/problem.yaml": "" for name in [*names, "c/a/tests/inner", "c/node_modules/x"]})
    assert list(find_packages(project.path / "c", None)) == [project.path / name for name in names]


def test_a_tps_task_is_refused_by_its_name(project):
    project.write({"task/solutions.json": "{}", "task/problem.json": "{}"})
    with pytest.raises(SetupError, match="tps task"):
        read_package(*find_packages(project.path, None))


def test_a_legacy_problem_yaml_may_give_the_contests_limit(package):
    limited = {"problem.yaml": "name: Doubling\nlimits: {time_limit: 1.5}\n"}
    problem = read_package(package(LEGACY | limited))
    assert (problem.timing.contest, problem.warnings) == (1.5, [])
    problem = read_package(package(LEGACY | limited | {".timelimit": "3\n"}))
    assert problem.timing.contest == 1.5
    assert "DOMjudge's file says 3 s" in problem.warnings[0]


def test_domjudges_legacy_multi_pass(package):
    settings = "name: Doubling\nvalidation: custom multi-pass\nlimits: {validation_passes: 26}\n"
    problem = read_package(package(LEGACY | {"problem.yaml": settings, "output_validator/check.py": checker("")}))
    assert (problem.passes, problem.interactor, problem.warnings) == (26, None, [])
    assert [code.path.name for code in problem.checkers] == ["output_validator"]


def test_the_folder_bad_holds_invalid_inputs_and_answers(package):
    problem = read_package(package(LEGACY | {"data/bad/input.in": "0\n"} | cases(bad__answer=1)))
    claims = {test.case.name: (test.valid_input, test.invalid_answer) for test in problem.validator_tests}
    assert (claims, problem.warnings) == ({"bad/answer": (True, True), "bad/input": (False, False)}, [])


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("submissions/accepted/a.exe", "MZ", "submissions/accepted/a.exe: is not judged"),
        ("generators/generators.yml", "data: {}", "generators/generators.yml: is not read"),
        ("output_validator/check.py", "", "output_validator: is unused"),
        ("submissions/accepted/right.py", "# @EXPECTED_SCORE@: 60", "submissions: @EXPECTED_SCORE@ is not checked"),
    ],
)
def test_what_is_passed_over_is_named(package, name, text, warning):
    problem = read_package(package(LEGACY | {name: text}))
    assert [each[: len(warning)] for each in problem.warnings] == [warning]
    assert [each.name for each in problem.submissions] == ["accepted/right.py"]
    assert problem.answerer.path.name == "right.py"


def test_the_output_validator_finds_the_submitted_files(package, verify):
    body = (
        "import glob\n"
        "[source] = glob.glob('*.py')\n"
        "if 'eval' in open(source).read() + open('rules.txt').read(): sys.exit(43)\n"
        "open(source, 'w').close()"
    )
    files = {"include/default/rules.txt": "", "submissions/wrong_answer/cheat.py": "print(2 * eval(input()))\n"}
    root = package(files | {"output_validator/check.py": checker(body)})
    result = verify("-k", "checker or answer or accepted")
    assert (result.ret, result.solutions["wrong_answer/cheat.py"]["verdict"]) == (0, "WA")
    assert (root / "submissions/accepted/right.py").read_text() == RIGHT


def test_a_recipe_that_is_given_twice_is_a_repeated_case_and_an_included_one_is_not(package, verify):
    groups = "{g1: {data: {a: {in: '2'}, b: {in: '2'}, c: {in: '3'}}}, g2: {include: [c]}}"
    package(NO_SECRET | {"generators/generators.yaml": f"data: {{secret: {{data: {groups}}}}}"})
    warnings = verify("-k", "data").package["warnings"]
    assert warnings == ["1 input in more than one case\nsecret/g1/a = secret/g1/b"]
