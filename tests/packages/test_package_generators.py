"""generators.yaml. The names and seeds here are those that BAPCtools gives."""

import contextlib

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sample_problem import HEAD, LEGACY, NO_SECRET, RIGHT, wrong_on

from pytest_veris.cli.main import main
from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.formats.kattis.rules import CASE_KEYS
from pytest_veris.formats.reading import read_package
from pytest_veris.judge.jury.loaded import LoadedProblem

pytestmark = pytest.mark.needs("bash")
MANIFEST = "generators/generators.yaml"
ECHO = {"generators/echo.sh": 'echo "$1"\n', "submissions/accepted/right.py": None}
ECHO |= {"submissions/accepted/right.sh": "read n; echo $((2 * n))\n"}


@pytest.fixture
def planned(package):
    def write(secret, changes=(), top=""):
        manifest = f"{top}\ndata:\n  sample: {{data: {{'1': {{in: '1'}}}}}}\n  secret: {secret}\n"
        return package(NO_SECRET | ECHO | {MANIFEST: manifest} | dict(changes))

    return write


@pytest.fixture
def generated(planned, environment):
    def generate(*args, **kwargs):
        environment.content.cache_clear()
        return LoadedProblem(read_package(planned(*args, **kwargs)), environment).generated()

    return generate


def secret(root):
    return {case.name.removeprefix("secret/"): case for case in read_package(root).cases[1:]}


def contents(made):
    return {case.name: (case.input.read_text(), case.answer.read_text()) for case in made.cases[1:]}


def test_cases_are_numbered_across_groups_and_groups_within_their_parent(planned):
    first = "{a: {data: [{'': echo.sh 1}, {x: {generate: 'echo.sh {count}', count: 9..=11}}]}}"
    second = "{b: {include: [a], data: [{~: {in: '1', count: [7, 100]}}, {y: {in: '2', count: 4}}]}}"
    cases = secret(planned(f"{{data: [{first}, {second}]}}"))
    shared = ["01", "02-x-09", "03-x-10", "04-x-11"]
    own = ["05-7", "06-100", "07-y-1", "08-y-2", "09-y-3", "10-y-4"]
    assert list(cases) == [f"1-a/{name}" for name in shared] + [f"2-b/{name}" for name in shared + own]
    assert cases["2-b/03-x-10"].recipe.args == ("10",)


def test_seeds_follow_the_command_the_salt_and_the_count(planned):
    root = planned(
        "{data: {a: 'echo.sh {seed}', b: 'echo.sh  {seed:1} {name}', "
        "c: {generate: 'echo.sh n={seed} {{n}}', count: 2, random_salt: '1.0', retries: 2}}}",
        {"problem.yaml": HEAD + "constants: {n: 5}\n"},
    )
    cases = secret(root)
    assert {name: case.recipe.args for name, case in cases.items()} == {
        "a": ("1849268571",),
        "b": ("361894921", "testcase"),
        "c-1": ("n=1494960109", "5"),
        "c-2": ("n=2100747973", "5"),
    }
    assert cases["c-1"].recipe.retries == (("n=1494960110", "5"),)
    templates = [case.recipe.args for case in read_package(root).seeded]
    assert templates == [("{seed}",), ("{seed}", "testcase"), ("n={seed}", "5")]


def test_settings_apply_before_they_are_written(planned):
    group = "test_group.yaml: {max_score: 40, output_validator_args: [case_sensitive]}"
    cases = "{a: echo.sh 1, b: {in: '2', yaml: {args: ['010']}}}"
    root = planned(f"{{data: {{g: {{{group}, data: {cases}}}}}}}", {"problem.yaml": HEAD + "type: scoring\n"})
    assert [(case.args, case.checker_args) for case in secret(root).values()] == [
        ((), ("case_sensitive",)),
        (("010",), ("case_sensitive",)),
    ]
    assert [group.bounds[1] for group in read_package(root).data.groups() if group.name == "secret/g"] == [40]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{generate: echo.sh 1, seed: 5}", "data/secret/a: the key seed is not supported"),
        ("{data: {}, command: x}", "the key command is not supported"),
        ("absent.py 1", "generators/absent.py is missing"),
        ("{copy: manual/x}", "generators/manual/x.in is missing"),
        ("~", "a case needs"),
        ("{ans: '1'}", "a case needs"),
        ("{in: '1', count: 101}", "count has to"),
        ("{in: '1', count: [1, 1]}", "count has to"),
        ("{in: '1', match: '('}", "no regular expression"),
        ("{in: '1', solution: right.sh}", "starts at the package"),
        ("{include: [absent]}", "`include` names absent"),
        ("{data: {'../x': echo.sh 1}}", "cannot be the name"),
        ("&me {data: {x: *me}}", "holds itself"),
        ("[", "not valid YAML"),
    ],
)
def test_a_faulty_entry_is_an_error_that_names_it(planned, entry, message):
    assert message in "\n".join(read_package(planned(f"{{data: {{a: {entry}}}}}")).errors)


KEYS = st.sampled_from(
    [*CASE_KEYS, "data", "include", "solution", "retries", "generators", "test_group.yaml", "secret"]
)
LEAVES = st.sampled_from(["echo.sh {seed}", "2", "", None, "a'", "secret", "/x"])
TREES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@settings(derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck))
@given(TREES, st.dictionaries(KEYS, TREES, max_size=1))
def test_any_manifest_is_read_or_refused(package, rule, top):
    manifest = yaml.safe_dump({"data": {"secret": {"data": {"a": rule}}}} | top)
    with contextlib.suppress(SetupError):
        assert read_package(package(ECHO | {MANIFEST: manifest})).cases


def test_each_way_to_make_a_case(generated):
    files = {
        "generators/both.sh": "echo 3 > $1.in; echo hint > $1.ans\n",
        "generators/odd.sh": "[ $(($1 % 2)) = 1 ] && echo 7\n",
        "generators/manual/m.in": "4\n",
        "generators/other.sh": "echo other\n",
        "generators/top.py": "import part\nprint(part.N)\n",
        "generators/lib/part.py": "N = 8\nif __name__ == '__main__':\n    print('self-test')\n",
    }
    made = generated(
        "{data: {a: echo.sh 2, b: 'both.sh {name}', c: {copy: manual/m}, d: {in: '5', ans: ten}, "
        "e: {generate: echo.sh 6, solution: /generators/other.sh, match: {in: '^6$', ans: x}}, "
        "f: {generate: 'odd.sh {seed}', retries: 2}, g: parts}}",
        files,
        top="generators: {parts: [top.py, lib/part.py]}",
    )
    assert ["".join(pair).split() for pair in contents(made).values()] == [
        *(["2", "4"], ["3", "hint"], ["4", "8"], ["5", "ten"], ["6", "other"], ["7", "14"], ["8", "16"])
    ]
    assert (made.errors, made.warnings) == ([], ["these files have no match for 'x': secret/e.ans"])


@pytest.mark.needs("gcc")
def test_a_compiled_generator_can_tell_from_its_own_name_that_it_is_one(generated):
    source = "#include <stdio.h>\n#include <string.h>\n"
    source += 'int main(int n, char** v) { puts(strstr(strrchr(*v, 47), "generat") ? "1" : "2"); }'
    assert contents(generated("{data: {a: v.c}}", {"generators/v.c": source}))["secret/a"] == ("1\n", "2\n")


def test_an_edit_redoes_only_what_it_touches(generated, tmp_path, monkeypatch):
    monkeypatch.setenv("LOG", str(log := tmp_path / "log"))  # nothing is remembered of a script that names a path
    files = {
        "generators/echo.sh": 'echo "made $1" >> "$LOG"; echo "$1"\n',
        "submissions/accepted/right.sh": 'read n; echo "answered $n" >> "$LOG"; echo $((2 * n))\n',
    }
    generated("{data: {a: echo.sh 2, b: echo.sh 3}}", files)
    log.write_text("")
    assert contents(generated("{data: {a: echo.sh 2, b: echo.sh 4}}", files))["secret/b"] == ("4\n", "8\n")
    assert log.read_text() == "made 4\nanswered 4\n"


def test_files_on_disk_are_held_against_their_recipes(generated):
    on_disk = {"a.in": "9\n", "a.ans": "18\n", "b.in": "3\n", "b.ans": "7\n", "c.in": "4\n", "c.ans": "8\n"}
    files = {f"data/secret/{name}": text for name, text in on_disk.items()} | {"generators/fails.sh": "exit 1\n"}
    made = generated("{data: {a: echo.sh 2, b: echo.sh 3, c: fails.sh}}", files)
    assert list(contents(made).values()) == [("2\n", "4\n"), ("3\n", "7\n"), ("4\n", "8\n")]
    assert [text.rpartition(": ")[2] for text in made.errors + made.warnings] == ["secret/c", "secret/a", "secret/b"]
    with pytest.raises(JudgeError, match=r"fails\.sh failed"):
        generated("{data: {d: fails.sh}}", files)


def test_a_generator_that_is_not_repeatable_is_an_error(generated):
    [error] = generated("{data: {a: pid.sh}}", {"generators/pid.sh": "echo $$\n"}).errors
    assert "different data on each run" in error


def test_settings_on_disk_that_say_something_else_are_an_error(planned):
    rule = "{test_group.yaml: {args: [a]}, data: {a: echo.sh 1}}"
    assert read_package(planned(rule, {"data/secret/test_group.yaml": "args:\n- a\n"})).errors == []
    assert "is not what" in read_package(planned(rule, {"data/secret/test_group.yaml": "args: [b]\n"})).errors[0]


def test_a_package_without_data_is_generated_and_verified(package, verify):
    manifest = """
        data:
          sample: {data: [{'': {in: '1'}}]}
          secret: {data: [{n: {generate: 'echo.sh {count}', count: 2..=4}}]}
          invalid_input: {data: {zero: echo.sh 0, fine: echo.sh 5}}
          invalid_output: {data: {low: {in: '2', ans: '4', out: '3'}}}
    """
    files = {"data/sample/1.in": None, "data/sample/1.ans": None, "submissions/accepted/late.py": wrong_on(4)}
    files |= {"submissions/submissions.yaml": "accepted/right.sh: {model_solution: true}", MANIFEST: manifest}
    root = package(NO_SECRET | ECHO | files)
    result = verify()
    assert result.failed == {"accepted/late.py", "invalid_input/fine"}
    assert "WA on secret/4-n-4" in result.text
    assert not (root / "data").exists()


def test_verifying_fails_for_a_stale_input(planned, verify):
    planned("{data: {a: echo.sh 2}}", {"data/secret/a.in": "3\n", "data/secret/a.ans": "6\n"})
    result = verify()
    assert (result.ret, "differ from the generated ones" in result.text) == (1, True)


def written(root):
    return {path.name: path.read_text() for path in (root / "data/secret").iterdir()}


def test_the_command_replaces_and_removes_only_its_own_files(planned, capsys):
    root = planned("{test_group.yaml: {full_feedback: true}, data: {a: echo.sh 2, b: echo.sh 3, c: echo.sh 4}}")
    assert main(["generate", str(root)]) == 0
    assert written(root)["test_group.yaml"] == "{full_feedback: true}\n"
    planned("{data: {a: echo.sh 5, b: echo.sh 6}}", {"data/secret/b.in": "7\n"})
    assert main(["generate", str(root)]) == 1
    assert "data/secret/b.in differs" in capsys.readouterr().err
    assert [written(root)[name] for name in ("a.ans", "b.in", "b.ans", "c.in")] == ["10\n", "7\n", "6\n", "4\n"]
    (root / "data/secret/b.in").unlink()
    assert main(["generate", str(root)]) == 0
    assert written(root) == {"a.in": "5\n", "a.ans": "10\n", "b.in": "6\n", "b.ans": "12\n"}
    (root / MANIFEST).unlink()
    assert (main(["generate", str(root)]), len(written(root))) == (0, 4)


def test_the_command_answers_valid_inputs_that_were_made_by_hand(package, capsys):
    inputs = {"data/secret/a.in": "2\n", "data/secret/b.in": "0\n", "data/secret/c.in": "3\n"}
    files = {"data/secret/c.ans": "mine\n", "submissions/accepted/right.py": RIGHT}
    root = package(LEGACY | NO_SECRET | inputs | files)
    assert main(["generate", str(root)]) == 1
    assert "secret/b is not written" in capsys.readouterr().err
    assert written(root) == {"a.in": "2\n", "a.ans": "4\n", "b.in": "0\n", "c.in": "3\n", "c.ans": "mine\n"}
    (root / "data/secret/b.in").unlink()
    assert (main(["generate", str(root)]), "a.ans" in written(root)) == (0, True)
