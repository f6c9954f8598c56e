import random
import time

import pytest
from planted import PROBLEMS

from pytest_veris.shrink.shrinker import shrink


def shrunk(text, samples, fails, **options):
    """The result, and every input that was tried."""
    tried = []

    def trial(texts):
        tried.extend(texts)
        return [fails(text) for text in texts]

    return shrink(text, samples, trial, **{"validated": False, "seconds": 600} | options), tried


def samples_of(generate):
    return [generate(seed) for seed in range(100, 130)]


def lines(*rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


@pytest.mark.parametrize("name", PROBLEMS)
def test_with_a_validator_a_planted_bug_ends_at_20_tokens(name):
    problem = PROBLEMS[name]
    text = problem.first_failure()
    result, _ = shrunk(text, samples_of(problem.generate), problem.judge, validated=True, batch=2)
    assert len(text) > 200
    assert problem.judge(result.text)
    assert len(result.text.split()) <= 20
    assert len(result.text) <= 60
    assert result.ending == "smallest"


@pytest.mark.parametrize("name", PROBLEMS)
def test_without_a_validator_nothing_invalid_is_even_tried(name):
    problem = PROBLEMS[name]
    result, tried = shrunk(problem.first_failure(), samples_of(problem.generate), problem.judge)
    assert [text for text in tried if problem.judge(text) is None] == []
    assert problem.judge(result.text)
    assert len(result.text.split()) <= 20


@pytest.mark.parametrize(
    ("rows", "smallest"),
    [
        pytest.param(lambda rng, n: [[n], rng.choices(range(500, 510), k=n)], b"1\n500\n", id="range"),
        pytest.param(lambda rng, n: [[2 * n], rng.choices(range(500, 510), k=2 * n)], b"2\n500 500\n", id="even count"),
        pytest.param(lambda rng, n: [[n, 777], rng.choices([500, 501], k=n)], b"1 777\n500\n", id="constant"),
        pytest.param(lambda rng, n: [[n], ["".join(rng.choices("xyz", k=n))]], b"1\nx\n", id="alphabet"),
        pytest.param(lambda rng, n: [[n], rng.sample(range(n), n)], b"1\n0\n", id="permutation from 0"),
        pytest.param(lambda rng, n: [[50], rng.sample(range(1, 51), 50)], b"1\n1\n", id="permutation of one size"),
        pytest.param(
            lambda rng, n: [[9], *(row for _ in range(9) for row in ([12, 77], rng.choices([500, 501], k=12)))],
            b"1\n1 77\n500\n",
            id="cases of one size",
        ),
        pytest.param(lambda rng, n: [[n], ["".join(rng.choices("äö", k=n))]], "1\nä\n".encode(), id="non-ASCII"),
    ],
)
def test_without_a_validator_counts_fall_and_values_keep_their_range(rows, smallest):
    samples = samples_of(lambda seed: lines(*rows(rng := random.Random(seed), rng.randint(20, 60))))
    assert shrunk(samples[0], samples, lambda text: True)[0].text == smallest


def test_a_format_that_is_not_understood_needs_a_validator():
    def triangle(seed):
        return lines([n := 10 + seed % 7], *([7] * (row + 1) for row in range(n)))

    def is_triangle(text):
        count, *rows = [line.split() for line in text.splitlines()]
        return len(count) == 1 and len(rows) > 1 and list(map(len, rows)) == list(range(1, int(count[0]) + 1))

    result, tried = shrunk(triangle(0), samples_of(triangle), is_triangle)
    assert (result.text, result.ending, tried) == (triangle(0), "not understood", [])
    assert shrunk(triangle(0), samples_of(triangle), is_triangle, validated=True)[0].text == b"2\n0\n0 0\n"


@pytest.mark.parametrize(
    ("length", "ending"),
    [(lambda n, m, rng: n + m, "not understood"), (lambda n, m, rng: rng.randint(9, 99), "smallest")],
)
def test_a_string_whose_length_follows_a_formula_is_left_alone(length, ending):
    def generate(seed):
        rng = random.Random(seed)
        n, m = rng.randint(9, 50), rng.randint(9, 50)
        return lines([n, m], ["".join(rng.choices("DR", k=length(n, m, rng)))])

    assert shrunk(generate(0), samples_of(generate), lambda text: True)[0].ending == ending


def test_spacing_stays_if_the_failure_depends_on_it():
    result, _ = shrunk(b"some words  and more\nof them\n", [], lambda text: b"  " in text, validated=True)
    assert result.text == b"  \n"


def test_it_stops_when_time_is_up(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    problem = PROBLEMS["overflow"]

    def slowly(text):
        now[0] += 1
        return problem.judge(text)

    result, tried = shrunk(problem.first_failure(), [], slowly, validated=True, seconds=10)
    assert (len(tried), result.ending) == (10, "out of time")
    assert problem.judge(result.text)


@pytest.mark.parametrize("validated", [False, True])
def test_any_bytes_give_a_result_that_fails_and_is_no_larger(validated):
    pieces = [b"0", b"1", b"2", b"3", b"-1", b"2.50", b"007", b"ab", b"\xff", b"\x00", b"\r", *[b" ", b"\n"] * 5]
    for seed in range(150):
        rng = random.Random(seed)
        text, *samples = [b"".join(rng.choices(pieces, k=rng.randint(0, 25))) for _ in range(rng.choice([1, 1, 3]))]

        def fails(candidate, text=text):
            return candidate == text or sum(candidate) % 3 == 0

        result, _ = shrunk(text, samples, fails, validated=validated)
        assert fails(result.text)
        assert len(result.text.split()) <= len(text.split())


def test_a_huge_input_is_left_as_it_is():
    text = b"500000\n" + b"7 " * 500_000
    result, tried = shrunk(text, [], lambda text: True, validated=True)
    assert (result.text, result.ending, tried) == (text, "too large", [])
