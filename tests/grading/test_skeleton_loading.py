import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris.errors import SetupError
from pytest_veris.skeleton.loader import TEST_KEYS, load
from pytest_veris.skeleton.model import Notice, SkeletonTest
from pytest_veris.skeleton.numeric import Span


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skeletons")

    def read(text, name="hw.json", encoding="utf-8"):
        (folder / name).write_bytes(text.encode(encoding))
        return load(folder / name)

    return read


def with_keys(keys):
    return '{"descriptor": "HW", "tests": {"t": {"command": "true", ' + keys + "}}}"


def test_toml_and_json_say_the_same(read):
    from_json = read(with_keys('"args": [1.50, 7, "%s"], "point_val": 12.5, "numeric_match": [1, [2, 3], "4,0.5"]'))
    from_toml = read(
        'descriptor = "HW"\r\n[tests.t]\r\ncommand = "true"\r\nargs = [1.50, 7, "%s"]\r\npoint_val = 12.5\r\n'
        'numeric_match = [1, [2, 3], "4, 0.5"]',
        "hw.TOML",
    )
    spans = (Span(1, 1, exact=True), Span(2, 3), Span(Decimal("3.5"), Decimal("4.5")))
    expected = SkeletonTest("t", "true", ("1.50", "7", "%s"), point_val=Decimal("12.5"), numeric_match=spans)
    assert from_json.tests == from_toml.tests == (expected,)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings(read, encoding):
    assert read(with_keys('"input": "é"'), encoding=encoding).tests[0].input == "é"
    toml = 'descriptor = "é"\ntests.t.command = "true"'
    assert read(toml, "hw.toml", encoding).descriptor == "é"


def test_defaults_are_inherited_replaced_and_unset(read):
    default = {"command": "true", "timeout": 2, "fail_notif": {"subject": "S", "body": "B"}}
    tests = {"b": {}, "a": {"timeout": None, "fail_notification": {"body": "own"}}}
    first, second = read(json.dumps({"descriptor": "HW", "default": default, "tests": tests, "disarm": None})).tests
    assert first == SkeletonTest("b", "true", timeout=2, fail_notif=Notice("S", "B"))
    assert second == SkeletonTest("a", "true", fail_notif=Notice("HW", "own"))


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ('"point_value": 1', 'unknown key "point_value"; did you mean "point_val"'),
        ('"command": "false"', '"command" appears twice'),
        ('"point_val": "5"', '"point_val": must be a number'),
        ('"point_val": true', '"point_val": must be a number'),
        ('"point_val": NaN', '"point_val": must be a number'),
        ('"point_val": 1e30', '"point_val": must be below a million'),
        ('"single_file": 1', '"single_file": must be true or false'),
        ('"args": "-o out"', '"args": must be a list'),
        ('"args": ["a\\u0000"]', '"args": must not hold a NUL'),
        ('"input": 5', '"input": must be a string'),
        ('"input": "\\ud800"', '"input": holds half of a surrogate'),
        ('"output_regex": "("', '"output_regex": is not a regular expression'),
        ('"numeric_match": []', '"numeric_match": must be a list with at least one'),
        ('"numeric_match": [1, [3, 2]]', '"numeric_match": entry 2 is a reversed range'),
        ('"numeric_match": ["3, -1"]', '"numeric_match": entry 1 has a negative tolerance'),
        ('"numeric_match": ["3"]', '"numeric_match": entry 1 must be a number, a range'),
        ('"numeric_match": ["1e99999999999999999999, 1"]', '"numeric_match": entry 1 has more than'),
        ('"output_regex": "\\bTotal"', '"output_regex": holds a backspace'),
        ('"exit_code": 1.5', '"exit_code": must be a whole number'),
        ('"cases": "c", "input": "1"', '"cases" and "input" do not go together'),
        ('"checker": "diff"', '"checker" needs "cases"'),
        ('"junit_xml": "../x.xml"', '"junit_xml": must name a file inside'),
        ('"timeout": 0', '"timeout": must be more than 0'),
        ('"fail_notif": {"body": " "}', '"fail_notif": "body": must not be blank'),
        ('"fail_notif": {"subject": "S"}', '"fail_notif": "body" is missing'),
        ('"fail_notif": {"body": "B"}, "fail_notification": {"body": "B"}', '"fail_notif" and "fail_notification"'),
    ],
)
def test_errors_name_the_file_the_test_and_the_key(read, keys, reason):
    with pytest.raises(SetupError) as raised:
        read(with_keys(keys))
    assert f'hw.json: test "t": {reason}' in str(raised.value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"tests": {"t": {"command": "true"}}}', '"descriptor" is missing'),
        ('{"descriptor": "HW", "tests": {}}', '"tests" is empty'),
        ('{"descriptor": "HW", "tests": {"t": {}}}', 'test "t": "command" is missing'),
        ('{"descriptor": "HW", "tests": {"t": {}, "t": {}}}', '"tests": "t" appears twice'),
        ('{"descriptor": "HW", "tests": {"t": {"command": "a | b"}}}', "needs a shell.*sh -c"),
        ('{"descriptor": "HW", "tests": {"t": {"command": "a \'b"}}}', "No closing quotation"),
        ('{"descriptor": "HW",\n}', "line [12] column .*no comma after the last item"),
        ('{"descriptor": "HW" // ours\n}', "line 1 column 21: JSON has no comments"),
        ('{\u201cdescriptor\u201d: "HW"}', "curly quote"),
        ('{"descriptor": "HW\u201d,\n}', "curly quote"),
        ('{"descriptor": "\\d"}', "backslash written twice"),
        ("", "the file is empty"),
        ("```json\n{}\n```", "Markdown fence"),
        ("[]", "must be an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_malformed_files(read, text, reason):
    with pytest.raises(SetupError, match=reason):
        read(text)


def test_a_legacy_encoding_is_named(read):
    with pytest.raises(SetupError, match="save it as UTF-8"):
        read(with_keys('"input": "é"'), encoding="cp1252")


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text("01.e-, %s'\"\\(|\0a", max_size=8)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("body"), inner))


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from(sorted(TEST_KEYS)), VALUES)
def test_any_value_loads_or_is_refused_by_its_key(read, key, value):
    try:
        outcome = read(json.dumps({"descriptor": "HW", "tests": {"t": {"command": "true", key: value}}})).tests[0].name
    except SetupError as error:
        outcome = str(error)
    assert outcome == "t" or f'test "t": "{key}"' in outcome
