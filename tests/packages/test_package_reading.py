import codecs
import contextlib
import re

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sample_problem import HEAD, LEGACY, NO_SECRET, cases

from pytest_veris.errors import SetupError
from pytest_veris.formats.kattis import schema
from pytest_veris.formats.kattis.default_validator import checker_for
from pytest_veris.formats.locate import enclosing_package
from pytest_veris.formats.reading import read_package
from pytest_veris.problem.globs import matches

FUZZ = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
SCORING = HEAD + "type: scoring\n"
GROUP = NO_SECRET | cases(secret__g__a=1)


def by_name(root):
    return {test.name: test for test in read_package(root).cases}


def test_arguments_are_inherited_and_stay_as_typed(package):
    files = {"data/secret/test_group.yaml": "args: [010, 1.50, no]\n", "data/secret/b.yaml": "args: []\n"}
    tests = by_name(package(files))
    assert [test.args for test in tests.values()] == [(), ("010", "1.50", "no"), ()]


def test_legacy_keys_are_inherited_one_by_one(package):
    files = {
        "problem.yaml": "validator_flags: case_sensitive\n",
        "data/testdata.yaml": "output_validator_flags: float_tolerance 1\ninput_validator_flags: a\n",
        "data/secret/g/testdata.yaml": "input_validator_flags: {name: positive, flags: b c}\n",
    }
    test = by_name(package(LEGACY | GROUP | files))["secret/g/a"]
    assert test.checker_args == ("case_sensitive", "float_tolerance", "1")
    assert test.validator_args == {"positive": ("b", "c")}


@pytest.mark.parametrize(("extra", "is_legacy"), [({}, True), ({"data/secret/test_group.yaml": ""}, False)])
def test_a_draft_keeps_the_legacy_rules_until_it_uses_the_new_files(package, extra, is_legacy):
    draft = {"problem.yaml": HEAD.replace("2025-09", "2023-07-draft")}
    assert read_package(package(draft | extra)).overall_only == is_legacy


@pytest.mark.parametrize("encode", [lambda text: codecs.BOM_UTF8 + text.encode(), lambda text: text.encode("utf-16")])
def test_yaml_saved_on_windows(package, encode):
    read = read_package(package({"problem.yaml": encode(f"{HEAD}limits:\n  time_limit: 2\n".replace("\n", "\r\n"))}))
    assert (read.timing.given, read.warnings) == (2, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"problem.yaml": "problem_format_version: 2031-01"}, "unknown problem_format_version"),
        ({"problem.yaml": HEAD + "limits: {time_limit: -1}"}, "time_limit"),
        ({"problem.yaml": HEAD + "type: interactive"}, "needs a program in output_validator"),
        ({"problem.yaml": HEAD + "type: submit-answer"}, "not supported"),
        ({"problem.yaml": "[" * 5000}, "not valid YAML"),
        ({"problem.yaml": "validation: custom"}, "holds no program"),
        (LEGACY | {"data/testdata.yaml": "grading: custom"}, "graders/ holds no program"),
        (LEGACY | {"data/testdata.yaml": "range: 5"}, "two numbers"),
        (GROUP | {"problem.yaml": SCORING, "data/secret/g/test_group.yaml": ""}, "needs a max_score"),
        (
            GROUP | {"problem.yaml": SCORING, "data/secret/g/test_group.yaml": "max_score: 1\nrequire_pass: g"},
            "earlier",
        ),
        ({"submissions/submissions.yaml": "accepted: {permitted: [OK]}"}, "submissions.yaml"),
        (NO_SECRET | dict.fromkeys(cases(sample__1=1)), "no case"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_its_cause(package, files, message):
    with pytest.raises(SetupError, match=message):
        read_package(package(files))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"data/secret/c.ans": ""}, "data/secret/c.ans: this answer has no input"),
        ({"data/secret/c.IN": ""}, "in lower case"),
        (cases(secret__g__a=1) | {"problem.yaml": SCORING, "data/secret/g/test_group.yaml": ""}, "beside groups"),
        ({"static_validator/a.py": ""}, "not run"),
    ],
)
def test_errors(package, files, message):
    assert message in "\n".join(read_package(package(files)).errors)


def test_without_scores_groups_beside_cases_are_only_a_warning(package):
    root = package(cases(secret__g__a=1) | {"data/secret/g/test_group.yaml": "args: [x]"})
    assert [test.args for test in by_name(root).values()] == [(), (), (), ("x",)]
    assert read_package(root).errors == []


def test_links(package):
    root = package()
    (root / "data/secret/loop").symlink_to(root / "data")
    (root / "data/secret/gone.in").symlink_to("nowhere")
    assert read_package(root).errors == [
        "data/secret/gone.in: is a broken link",
        "data/secret/loop: links to a folder that holds it",
    ]


def test_only_a_packages_own_folders_lead_to_it(package, project):
    root = package({"manual/1.in": ""})
    project.write({"other/problem.yaml": "title: another judge's", "other/data/1.in": ""})
    assert [enclosing_package(root / name) for name in (".", "data/secret", "manual")] == [root, root, None]
    assert enclosing_package(project.path / "other/data") is None


@pytest.mark.parametrize("args", ["float_tolerance", "float_tolerance nan", "case_insensitive"])
def test_bad_arguments_for_the_default_checker(args):
    with pytest.raises(SetupError):
        checker_for(tuple(args.split()))


def test_the_default_checker_ignores_case_and_takes_either_tolerance():
    assert checker_for(()).matches(b"Yes", b"yES")
    assert not checker_for(("case_sensitive",)).matches(b"Yes", b"yES")
    assert not checker_for(()).matches(b"1", b"1.0")
    assert checker_for(("float_tolerance", "0.1")).matches(b"100", b"109")
    assert not checker_for(("float_absolute_tolerance", "0.1")).matches(b"100", b"109")


PIECES = st.sampled_from(["a", "b", "/a", "*", "?", "[a]", "{a,b}", "{,a/b}"])


@FUZZ
@given(st.lists(PIECES, min_size=1, max_size=5), st.from_regex(r"\A[ab?]{1,3}(/[ab]{1,2}){0,2}\Z"))
def test_globs_agree_with_a_regular_expression(pieces, path):
    translated = {"*": "[^/]*", "{a,b}": "(a|b)", "{,a/b}": "(|a/b)"}
    pattern = "".join(translated.get(piece, re.escape(piece)) for piece in pieces)
    assert matches("".join(pieces), path) == bool(re.fullmatch(f"{pattern}(/.*)?", path))


def test_a_glob_cannot_expand_without_bound():
    with pytest.raises(SetupError, match="alternatives"):
        matches("{a,b}" * 40, "a")


SCHEMAS = (schema.LegacyMetadata, schema.ModernMetadata, schema.ModernLimits, schema.LegacyGroup, schema.ModernGroup)
KEYS = st.sampled_from(
    sorted({key for each in (*SCHEMAS, schema.SubmissionEntry) for key in each.__struct_fields__} | {"a"})
)
WORDS = st.sampled_from([None, "", 0, -1, 1.5, "nan", "inf", "scoring", "custom", "sample", "AC", "min", "{", "é"])
VALUES = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2))
FILES = ("problem.yaml", "data/testdata.yaml", "data/secret/test_group.yaml", "submissions/submissions.yaml")


@settings(FUZZ, max_examples=150)
@given(st.sampled_from(["", SCORING]), st.sampled_from(FILES), st.dictionaries(KEYS, VALUES, min_size=1, max_size=2))
def test_any_yaml_is_read_or_refused_without_a_traceback(package, head, name, content):
    files = dict.fromkeys(FILES, "") | {"problem.yaml": head}
    files[name] += yaml.safe_dump(content)
    with contextlib.suppress(SetupError):
        assert len(by_name(package(files))) == 3


def test_a_listed_problem_without_a_folder_is_named_once(package, project):
    project.write({"problems.yaml": "- id: gone\n- id: a\n- id: b\n"})
    roots = [package(folder=name) for name in "ab"]
    warnings = [read_package(root).warnings for root in roots]
    assert warnings == [["problems.yaml: these problems have no folder: gone"], []]
