from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris.errors import JudgeError
from pytest_veris.skeleton import matching, values
from pytest_veris.skeleton.matching import as_text, mismatch
from pytest_veris.skeleton.model import SkeletonTest
from pytest_veris.skeleton.numeric import Span, missing

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def spans(entries):
    return values.spans([values.Numeral(repr(each)) if isinstance(each, float) else each for each in entries])


@pytest.mark.parametrize(
    ("entries", "output", "holds"),
    [
        ([[1, 10], 5], "5 7", True),
        ([5, 5], "5", False),
        ([5, 5], "5.0 and 05", True),
        ([5], "15 5.1", False),
        ([-5], "x=-5", True),
        ([3, 5], "3-5", True),
        ([-5], "3-5 - 5", False),
        ([0.5], ".5", True),
        ([5], "wait...5", True),
        ([1, 1, 0], "x1 1,000", True),
        ([1234.5, -1000000], "$1,234.50 and -1,000,000.", True),
        ([1234], "1,2345 1,234,5 0.1,234", False),
        (["0, 1e9"], "inf nan", False),
        (["20, 0.01", "20,0.01"], "19.99 20.01", True),
        (["20, 0.01"], "20.0100000000000000000000000000000001", False),
        (["-1, 0.5", [-4, -3]], "-3 -1.5", True),
        ([9.53674e-07], "9.53674e-07", True),
        ([9.53674, -7], "9.53674e-07", True),
        ([9.53674, -7, 9.53674e-07], "9.53674e-07 9.53674E-7", True),
        ([9.53674, 1, -7], "9.53674e-07 1", False),
        ([9.53674, [-7, -7]], "9.53674e-07", False),
        ([1.5], "1.5e30", False),
        ([0], "0e99999999999999999999999", True),
        ([0], "1e-99999999999999999999999", False),
        ([[0, 1]], "1e-99999999999999999999999", True),
        pytest.param([1, 2], f"1e{'9' * 100_000} {'9' * 100_000} 1", False, id="huge"),
    ],
)
def test_numbers(entries, output, holds):
    assert (not missing(spans(entries), output)) == holds


@quick
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 3)), max_size=4), st.lists(st.integers(-3, 6), max_size=5))
def test_numbers_are_matched_as_by_trying_every_assignment(ranges, numbers):
    wanted = [Span(Decimal(low), Decimal(low + width)) for low, width in ranges]
    possible = any(
        all(span.low <= number <= span.high for span, number in zip(wanted, chosen, strict=True))
        for chosen in permutations(numbers, len(wanted))
    )
    assert (not missing(wanted, " ".join(map(str, numbers)))) == possible


@quick
@given(st.text("0199.eE+- x٣", max_size=40))
def test_no_noise_hides_a_number(noise):
    assert not missing(spans([42]), f"{noise} 42 {noise}")


@pytest.mark.parametrize(
    ("keys", "output", "passes"),
    [
        ({"output_match": "b"}, b"abc", True),
        ({"output_match": "café"}, "cafe\u0301".encode(), True),
        ({"output_regex": "cafe\u0301$"}, "café".encode(), True),
        (
            {"output_match": "A b", "exact_match": True, "ignore_case": True, "ignore_whitespace": True},
            b" a\tB\n",
            True,
        ),
        ({"output_match": "a b", "ignore_whitespace": True}, b"ab", False),
        ({"output_regex": "^A B$", "ignore_case": True, "ignore_whitespace": True}, b"a \n b ", True),
        ({"output_match": "B"}, b"abc", False),
        ({"output_match": "abc", "exact_match": True}, b"abc\n", False),
        ({"output_match": "a\nb\n", "exact_match": True}, b"a\r\nb\r", True),
        ({"output_match": "a\r\n"}, b"a\r\n", True),
        ({"output_match": "", "exact_match": True}, b"x", False),
        ({"output_match": "a\ufffd"}, b"a\xff", True),
        ({"output_regex": "b+", "exact_match": True, "output_match": "z"}, b"abbc", True),
        ({"output_regex": "z", "output_match": "a"}, b"a", False),
        ({"numeric_match": spans([1]), "output_regex": "z"}, b"1", True),
        ({"numeric_match": spans([1, 2]), "output_regex": "1"}, b"1", False),
    ],
)
@pytest.mark.parametrize("negate", [False, True])
def test_one_comparison_decides(keys, output, passes, negate):
    check = SkeletonTest("t", "true", negate_match=negate, **keys)
    assert (mismatch(check, as_text(output)) is None) == (passes != negate)


def test_a_difference_in_whitespace_is_spelled_out():
    check = SkeletonTest("t", "true", output_match="5", exact_match=True)
    assert mismatch(check, "5 \n") == "the output should be exactly '5', but is '5 \\n': only the whitespace differs"


def test_a_slow_regex_is_given_up_and_the_next_is_answered(monkeypatch):
    def is_found(pattern, text):
        return mismatch(SkeletonTest("t", "true", output_regex=pattern), text) is None

    monkeypatch.setattr(matching, "REGEX_SECONDS", 0.5)
    with pytest.raises(JudgeError, match="no answer"):
        is_found("(a|aa)+$", "a" * 100 + "b")
    assert [is_found("^é+$", text) for text in ("éé\n", "éé\n\n", "x\né")] == [True, False, False]
