import random
import re

import pytest
import reference

from pytest_veris.files import cleaning
from pytest_veris.judge.check import DiffChecker, EpsilonChecker, TokenChecker, epsilon, numbers
from pytest_veris.judge.check.advice import advise
from pytest_veris.problem.cases import Case
from pytest_veris.report.style import Style
from pytest_veris.report.terminal.failure import diff_lines

WORDS = [
    *b"0 -0 1 +1 1.0 1. .5 0.5 5e-1 1.0000005 1.00001 1e6 1000000.5 1E6 1e999 2e999 -1e308 1e308 1e-400".split(),
    *b"nan NaN inf -inf infinity 0x1A 26 1_0 10 . - e5 1e 1e+ 1.2.3 yes YES no 1\x00 \x1c1 1\x85 \xff".split(),
    *b"1f 1L 1,1 [1] 01".split(),
    "é".encode(),
    "É".encode(),
    "١".encode(),  # noqa: RUF001
]
GAPS = [b" ", b" ", b"\n", b"\n", b"\r\n", b"\r", b"\t", b"  ", b" \n", b"\n\n", b"\v", b"\f", b" \r\n", b"      "]


@pytest.fixture
def check(tmp_path):
    def check(checker, answer, output):
        for name, content in (("ans", answer), ("out", output)):
            (tmp_path / name).unlink(missing_ok=True)  # on ext4, overwriting waits for the disk
            (tmp_path / name).write_bytes(content)
        check.case, check.output = Case(name="1", input=tmp_path / "in", answer=tmp_path / "ans"), tmp_path / "out"
        return checker.check(check.case, check.output)

    return check


def similar_pair(rng):
    parts = [rng.choice(WORDS if place % 2 else GAPS) for place in range(rng.randrange(2), rng.randrange(14))]
    changed = list(parts)
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        place = rng.randrange(len(changed) + 1)
        kind = GAPS if not changed[place : place + 1] or changed[place] in GAPS else WORDS
        changed[place : place + rng.choice([0, 1, 1, 1])] = rng.choice([[rng.choice(kind)]] * 4 + [[]])
    return b"".join(parts), b"".join(changed)


VARIANTS = [
    (TokenChecker, reference.token, {}),
    (TokenChecker, reference.token, {"ignore_case": True}),
    (EpsilonChecker, reference.epsilon, {}),
    (EpsilonChecker, reference.epsilon, {"ignore_case": True, "absolute": 0.0, "relative": 1e-5}),
    (EpsilonChecker, reference.epsilon, {"absolute": 0.5, "relative": 0.0}),
    (DiffChecker, reference.diff, {}),
    (DiffChecker, reference.diff, {"ignore_trailing_whitespace": True}),
    (DiffChecker, reference.diff, {"ignore_trailing_blank_lines": True}),
    (DiffChecker, reference.diff, {"ignore_trailing_whitespace": True, "ignore_trailing_blank_lines": True}),
]


@pytest.mark.parametrize(("kind", "plain", "options"), VARIANTS)
def test_agrees_with_the_reference_wherever_chunks_end(check, monkeypatch, kind, plain, options):
    rng = random.Random(1)
    rejected = 0
    for _ in range(1500):
        monkeypatch.setattr(cleaning, "CHUNK", rng.choice([1, 2, 3, 7, 1000]))
        monkeypatch.setattr(epsilon, "SLICE", rng.choice([1, 2, 128]))
        answer, output = similar_pair(rng)
        decision, place = check(kind(**options), answer, output), plain(answer, output, **options)
        assert (decision.verdict == "AC") == (place is None), (answer, output)
        if place:
            rejected += 1
            said = re.search(r"(?:token|line) (\d+)", decision.message)
            assert (int(said[1]) if said else 1) == place, (answer, output, decision.message)
            assert len(diff_lines(*decision.excerpts, Style())) > 1
    assert 200 < rejected < 1300


def test_every_pair_of_words_compares_in_bulk_as_it_does_alone(check):
    for one in WORDS:
        for other in WORDS:
            is_accepted = check(EpsilonChecker(), one, other + b"\n").verdict == "AC"
            assert is_accepted == (reference.epsilon(one, other) is None), (one, other)


def test_exact_spacing_agrees_with_a_plain_split(check, monkeypatch):
    rng = random.Random(2)
    for _ in range(1000):
        monkeypatch.setattr(cleaning, "CHUNK", rng.choice([1, 3, 1000]))
        answer, output = similar_pair(rng)
        decision = check(TokenChecker(exact_spacing=True, ignore_case=True), answer, output)
        assert (decision.verdict == "AC") == (answer.lower() == output.lower())


@pytest.mark.parametrize(
    ("checker", "answer", "output", "message"),
    [
        (TokenChecker(), b"1 2 7\n", b"1 2 8\n", "token 3: expected 7, got 8"),
        (TokenChecker(), b"1 2\n", b"1\n", "output is missing from token 2: expected 2"),
        (TokenChecker(), b"1\n", b"", "no output: expected 1"),
        (TokenChecker(), b"1\n", b"1 x\n", "extra output from token 2: got x"),
        (TokenChecker(), b"a\n", b"\xef\xbb\xbfa\x00\x1b\xff\n", r"token 1: expected a, got \ufeffa\0\x1b\xff"),
        (DiffChecker(), b"a\nb c\n", b"a\nb\tc \n", r'line 2: expected "b c", got "b\tc "'),
        (DiffChecker(), b"a\n", b"a\n\n", 'extra output from line 2: got ""'),
        (DiffChecker(), b"a\nb\n", b"a", 'output is missing from line 2: expected "b"'),
        (EpsilonChecker(), b"1.5\n", b"abc\n", "token 1: expected 1.5, got abc"),
    ],
)
def test_names_the_first_difference(check, checker, answer, output, message):
    assert check(checker, answer, output).message == message


@pytest.mark.parametrize("checker", [TokenChecker(), EpsilonChecker(), DiffChecker()])
def test_shows_a_difference_deep_inside_one_long_token(check, checker):
    answer = b"0" * 3_000_000 + b"abc" + b"1" * 1000
    assert check(checker, answer, answer + b"\n").verdict == "AC"
    decision = check(checker, answer, answer.replace(b"abc", b"axc"))
    assert "abc" in decision.message
    assert "axc" in decision.message
    assert len(decision.message) < 200


def test_marks_only_what_the_checker_in_use_rejects(check):
    answer, output = b"1.0 2.0 3.0\n4.0 5.0\n", b"1.0000001 2.5 3.0000001\n4 6\n"
    _, shown = check(EpsilonChecker(), answer, output).excerpts
    assert [shown.data[start:end] for start, end in shown.marks] == [b"2.5", b"6"]


@pytest.mark.parametrize(
    ("checker", "answer", "output", "option"),
    [
        (TokenChecker(), b"YES\n", b"yes\n", "--veris-ignore-case"),
        (TokenChecker(), b"0.5\n", b"0.5000001\n", "--veris-checker=epsilon"),
        (EpsilonChecker(), b"0.5\n", b"0.500004\n", "--veris-abs-epsilon=1e-5 --veris-rel-epsilon=1e-5"),
        (DiffChecker(), b"1 2\n3\n", b"1 2 \n3\n", "--veris-ignore-trailing-whitespace"),
        (DiffChecker(), b"1 2\n", b"1 2\n\n", "--veris-ignore-trailing-blank-lines"),
        (DiffChecker(), b"1 2\n", b"1  2\n", "--veris-checker=token"),
        (DiffChecker(), b"1 2\n", b"1\n2\n", "--veris-checker=token"),
        (TokenChecker(), b"YES\nNO\n", b"yes\nyes\n", None),
        (TokenChecker(), b"1000000007\n", b"1000000008\n", None),
    ],
)
def test_says_which_option_would_accept(check, checker, answer, output, option):
    decision = check(checker, answer, output)
    assert advise(checker, check.case, check.output, decision) == (
        f"It would be accepted with {option}." if option else ""
    )


def test_cleaning_agrees_with_a_plain_version(tmp_path, monkeypatch):
    rng = random.Random(3)
    path = tmp_path / "file"
    for _ in range(1000):
        monkeypatch.setattr(cleaning, "CHUNK", rng.choice([4, 5, 1000]))
        text = "".join(rng.choices(["a", "é", "😀", "\r", "\n", "\r\n", "\x1a"], k=rng.randrange(8)))
        mark, encoding = rng.choice(
            [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
        )
        path.write_bytes((mark + text).encode(encoding))
        expected = text.replace("\r\n" if "\n" in text else "\r", "\n").removesuffix("\x1a").encode()
        assert b"".join(cleaning.cleaned(path)) == expected
        assert cleaning.is_clean(path) == (expected == path.read_bytes())


def test_numbers_read_in_bulk_are_the_same_doubles():
    rng = random.Random(6)
    halfway = [
        b"9007199254740993",
        b"18446744073709551617",
        b"2.4703282292062328e-324",
        b"1.00000000000000011102230246251565405",
    ]
    for _ in range(20_000):
        digits = [str(rng.randrange(10 ** rng.randrange(1, 30))) for _ in range(2)]
        made = rng.choice(["{}", "-{}.{}", "{}.{}e-320", "0.{}E+300", "{}e-7"]).format(*digits)
        token = rng.choice([made.encode(), rng.choice(halfway), bytes(rng.choices(b"019+-.eE", k=rng.randint(1, 5)))])
        bulk, alone = numbers.doubles(token), reference.number(token)
        assert (bulk and bulk[0]) == alone, token
