"""A package's own generators, validator and main solution, against its accepted submissions."""

import pytest

RIGHT = "print(2 * int(input()))\n"
PACKAGE = {
    "problem.yaml": "problem_format_version: 2025-09\nlimits: {time_limit: 5}\n",
    "generators/generators.yaml": """\
        solution: /submissions/accepted/main.py
        data:
          secret:
            data:
              negative: echo.py -{seed}
              large: echo.py {seed}00
    """,
    "generators/echo.py": "import sys\nprint(sys.argv[1])\n",
    "input_validators/positive.py": "raise SystemExit(42 + (int(input()) < 7))\n",
    "submissions/accepted/main.py": RIGHT,
    "submissions/accepted/odd.py": "n = int(input())\nprint(2 * n if 0 < n < 150 else 0)\n",
    "submissions/wrong_answer/zero.py": "print(0)\n",
}


def write(project, changes=(), folder="p"):
    project.write({f"{folder}/{name}": text for name, text in (PACKAGE | dict(changes)).items()})


def stress(project, *args):
    result = project.run("--veris-stress=1.5", "--veris-json=report.json", *args)
    result.tests = {each["path"].rpartition("/")[2]: each["stress"] for each in result.report["solutions"]}
    return result


def test_the_accepted_submissions_are_held_against_the_main_one(project):
    write(project)

    before = sorted((project.path / "p").rglob("*"))
    tests = stress(project, "--veris-package=p").tests
    assert {name: each["verdict"] for name, each in tests.items()} == {"main.py": "AC", "odd.py": "WA"}
    assert tests["odd.py"]["generator_call"] == f"echo.py {tests['odd.py']['seed']}00"
    assert (project.path / tests["odd.py"]["shrunk"]).parent == project.path / "stress/p"
    assert (project.path / tests["odd.py"]["shrunk"]).read_text() == "150\n"
    assert sorted((project.path / "p").rglob("*")) == before


def test_a_crash_of_the_main_solution_is_found_and_saved_where_it_is_asked(project):
    write(project, {"submissions/accepted/main.py": "assert abs(int(input())) < 0\n", "data/secret/.keep": ""})
    solution = "--veris-solution=p/submissions/accepted/main.py"
    [test] = stress(
        project, solution, "--veris-data=p/data/secret", "--veris-shrink=0", "--veris-stress=20"
    ).tests.values()
    assert (test["verdict"], test["original"]) == ("RE", f"p/data/secret/stress/seed-{test['seed']}-original.in")


def test_inputs_that_are_never_valid_prove_nothing(project):
    write(project, {"input_validators/positive.py": "raise SystemExit(43)\n"})
    result = stress(project, "--veris-solution=p/submissions/wrong_answer/zero.py", "--veris-stress=0.3")
    assert (result.tests["zero.py"]["verdict"], result.ret) == ("IE", 1)


def test_a_contest_that_holds_saved_cases_is_still_its_packages(project):
    write(project, folder="c/p")
    project.cases({"seed-1": ("9", "18")}, "c/stress/p")
    listed = project.veris("c", "--stress=1", "--collect-only", "-q").stdout.decode().split()
    assert [word for word in listed if "::" in word] == [
        f"c/p/submissions/accepted/{name}.py::stress" for name in ("main", "odd")
    ]


def test_a_package_without_seeds_needs_a_generator(project):
    write(project, {"generators/generators.yaml": "data: {secret: {data: {a: {in: '9', ans: '18'}}}}\n"})
    result = project.run("--veris-package=p", "--veris-stress=1")
    assert (result.ret, "takes a seed" in result.text) == (pytest.ExitCode.USAGE_ERROR, True)
