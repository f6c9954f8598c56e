"""Options, ini keys and usage errors."""

import random
import subprocess
import sys

import msgspec
import pytest

from pytest_veris.errors import SetupError
from pytest_veris.options import OPTIONS
from pytest_veris.settings import Settings, read_values


@pytest.fixture
def echo(project):
    return project.write({"sol.py": "print(open(0).read(), end='')"})


def test_every_option_has_a_setting():
    assert {option.name for option in OPTIONS} == {field.name for field in msgspec.structs.fields(Settings)}


PAIRS = {
    "spacing": ("1  2", "1 2"),
    "case": ("yes", "YES"),
    "small": ("0.0010005", "0.001"),
    "large": ("1000.0005", "1000"),
    "blanks": (b"a \n", "a\n"),
    "lines": ("a\n\n", "a\n"),
}


@pytest.mark.parametrize(
    ("options", "accepted"),
    [
        ("", "spacing blanks lines"),
        ("--veris-ignore-case", "spacing case blanks lines"),
        ("--veris-checker=epsilon --veris-ignore-case", "spacing case small large blanks lines"),
        ("--veris-abs-epsilon=1e-6", "spacing small blanks lines"),
        ("--veris-rel-epsilon=1e-6", "spacing large blanks lines"),
        ("--veris-abs-epsilon=0", "spacing blanks lines"),
        ("--veris-checker=diff", ""),
        ("--veris-ignore-trailing-whitespace", "blanks"),
        ("--veris-ignore-trailing-blank-lines", "lines"),
        ("--veris-checker=none", " ".join(PAIRS)),
    ],
)
def test_checker_options(echo, options, accepted):
    result = echo.cases(PAIRS).judge("sol.py", "--veris-data=data", *options.split())
    assert len(result.verdicts) == len(PAIRS)
    assert {name for name, verdict in result.verdicts.items() if verdict == "AC"} == set(accepted.split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--veris-solution=gone.py", "no such file"),
        ("--veris-solution=data/1.in", "Cannot tell the language"),
        ("--veris-language=cobol", "Known: c, cpp, "),
        ("--veris-time-limit=2s", "a number of seconds"),
        ("--veris-time-limit=nan", "a number of seconds"),
        ("--veris-jobs=0", "whole number above 0"),
        ("--veris-data-regex=(", "missing )"),
        ("--veris-data-regex=none", "has to match one of these in full: data/1"),
        ("--veris-data=empty", "No cases found"),
        ("--veris-case=one", "such as data/1"),
        ("--veris-rejudge", "is for packages"),
        ("--veris-case=@2", "@1 to @1"),
        ("--veris-checker=tokens", "not one of token, diff"),
        ("--veris-checker=diff --veris-ignore-case", "is for token and epsilon"),
        ("--veris-checker=sol.py", "--veris-protocol: kattis"),
        ("--veris-protocol=cms", "needs a program"),
        ("--veris-input-file=../x", "without a folder"),
        ("--veris-json=sol.py/report.json", "cannot write"),
        ("--veris-csv=grades.csv", "is for grading a class"),
        ("--veris-languages=missing.toml", "needs `no-such-python`"),
    ],
)
def test_a_bad_request_is_a_short_usage_error(echo, options, message):
    echo.cases({1: ("", "")}).write({"empty/.nodata": "", "missing.toml": "[python]\ntool = 'no-such-python'"})
    result = echo.run("--veris-solution=sol.py", *options.split())
    assert result.ret == 4
    assert message in result.text
    assert "Traceback" not in result.text
    assert len(result.text.strip().splitlines()) <= 4


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_any_value_is_read_or_refused_clearly(tmp_path):
    rng, outcomes = random.Random(1), set()
    parts = [
        "1",
        "-",
        ".",
        "e",
        "9" * 30,
        "x" * 300,
        "(" * 500,
        "{",
        "}",
        "[",
        "'",
        '"',
        "\\",
        " ",
        "~",
        "/",
        "-I",
        "é",
        "\udcff",
    ]
    for _ in range(10_000):
        option, text = rng.choice(OPTIONS), "".join(rng.choices(parts, k=rng.randrange(5)))
        try:
            outcomes.add(len(read_values({option: [text] if option.repeats else text}, tmp_path, from_file=False)))
        except SetupError as error:
            outcomes.add(str(error).startswith(f"{option.flag}=") and "refused")
    assert outcomes == {1, "refused"}


def test_an_option_without_a_solution_is_not_ignored(project):
    result = project.run("--veris-time-limit=1")
    assert (result.ret, "--veris-solution" in result.text) == (4, True)


NATIVE = 'veris_solution = "../sol.py"\nveris_data = "../data"\nveris_ignore_case = true\nveris_time_limit = 2.5\n'
INI = "[pytest]\nveris_solution = ../sol.py\nveris_data = ../data\nveris_ignore_case = True\nveris_time_limit = 2.5\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pytest.ini", INI.replace("\n", "\r\n")),
        ("tox.ini", "[pytest]\n" + NATIVE.replace("\n", "  # why\n")),
        ("pyproject.toml", f"[tool.pytest.ini_options]\n{NATIVE}"),
        *([("pytest.toml", f"[pytest]\n{NATIVE}")] if pytest.version_tuple >= (9,) else []),
    ],
)
def test_a_folder_can_hold_its_settings(echo, monkeypatch, name, content):
    echo.cases({1: ("yes", "YES")}).write({f"config/{name}": content.encode(), "config/sub/keep": ""})
    monkeypatch.chdir("config/sub")
    result = echo.run("--veris-json=../../report.json")
    assert (result.ret, result.report["solutions"][0]["time_limit"]) == (0, 2.5)
    result = echo.run("--veris-json=../../report.json", "--veris-checker=diff", "--veris-time-limit=1")
    assert (result.ret, result.report["solutions"][0]["time_limit"]) == (1, 1)


def test_users_can_add_and_change_languages(project, tmp_path, monkeypatch):
    (tmp_path / "pytest-veris").mkdir()
    (tmp_path / "pytest-veris/languages.toml").write_bytes(
        b"\xef\xbb\xbf[text]\r\nextensions = ['.say']\r\nrun = 'cat {main}'"
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    project.write({"a.say": "hi", "more.toml": "[text]\ntime_factor = 3"}).cases({1: ("", "hi")})
    solution = project.judge("a.say", "--veris-languages=more.toml", "--veris-time-limit=2").solution
    assert (solution["language"], solution["verdict"], solution["time_limit"]) == ("text", "AC", 6)


@pytest.mark.needs("gcc")
def test_flags_may_name_paths(project):
    code = "#include <stdio.h>\n#include <lib.h>\nint main(void) { "
    code += 'printf("%d %ld", N + ONLINE_JUDGE + M, __STDC_VERSION__); }'
    project.write({"a.c": code, "my lib/lib.h": "#define N 10"}).cases({1: ("", "111 199901")})
    project.judge("a.c", "--veris-flags=-I 'my lib' -DM=100 -std=c99").assert_outcomes(passed=1)


def test_an_ordinary_run_imports_only_the_options(project):
    test = """
        import sys
        def test_modules():
            ours = sorted(name.removeprefix("pytest_veris") for name in sys.modules if name.startswith("pytest_veris"))
            assert ours == ["", ".options", ".plugin", ".plugin.entry"]
    """
    project.write({"test_it.py": test}).run().assert_outcomes(passed=1)


def test_the_judge_does_not_need_pytest():
    code = "import sys, pytest_veris.judge.solution, pytest_veris.modes.mode; print('pytest' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_patterns_name_the_files(echo):
    echo.write({"q1.txt": "a", "r1.txt": "a", "x/q2.txt": "b", "x/r2.txt": "c", "3.in": "", "3.ans": "unused"})
    result = echo.judge("sol.py", "--veris-data=.", "--veris-input-pattern=q*.txt", "--veris-answer-pattern=r*.txt")
    assert result.verdicts == {"q1": "AC", "x/q2": "WA"}
    alone = echo.judge("sol.py", "--veris-answer-pattern=r*.txt")
    assert (alone.ret, "go together" in alone.text) == (4, True)


def test_raw_input_is_fed_byte_for_byte(project):
    project.write({"sol.py": "print(len(open(0, 'rb').read()))"}).cases({1: (b"\xef\xbb\xbfa\r\n", "6")})
    assert project.judge("sol.py").cases["data/1"]["message"] == "token 1: expected 6, got 2"
    assert project.judge("sol.py", "--veris-raw-input").verdicts == {"data/1": "AC"}


@pytest.mark.parametrize(("options", "verdict"), [((), "IE"), (("--veris-passes=3",), "AC")])
def test_passes_bounds_what_a_validator_may_ask_for(echo, options, verdict):
    counts_down = """
        import sys
        if left := int(input()):
            print(left - 1, file=open(sys.argv[3] + "nextpass.in", "w"))
        sys.exit(42)
    """
    echo.write({"check.py": counts_down, "1.in": "2"})
    result = echo.judge("sol.py", "--veris-checker=check.py", "--veris-protocol=kattis", *options)
    assert result.verdicts == {"1": verdict}
