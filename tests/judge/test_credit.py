"""Partial credit, CMS's managers, and data that cleaning must leave alone."""

import sys

import pytest

from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.judging import Judge
from pytest_veris.problem.cases import ROOT, Case, Group
from pytest_veris.problem.model import Problem
from pytest_veris.problem.scoring import grade, total, with_points_accepted
from pytest_veris.results.case import CaseResult, Verdict

SCORES = """
    import sys
    said = open(sys.argv[2]).read().strip()
    if said == "hint": sys.exit(3)
    if said != "ok": sys.stderr.write("points " + said); sys.exit(7)
"""


@pytest.mark.parametrize(
    ("output", "answer", "verdict", "score"),
    [
        ("ok", "ok", "AC", 1),
        (0.5, "ok", "WA", 0.5),
        (1, "ok", "WA", 0.01),
        (30, 50, "WA", 30),
        (50, 50, "AC", 50),
        (60, 50, "AC", 60),
        (0, 0, "WA", 0),
        (99, "hint", "WA", 0.99),
    ],
)
def test_the_points_of_the_answer_stand_for_full(bench, output, answer, verdict, score):
    result = bench.judge(f"print({output!r})", answer=str(answer), checker=bench.validator("c.py", SCORES, "testlib"))
    assert (result.verdict, result.score) == (verdict, score)


@pytest.mark.parametrize(
    ("rule", "output", "verdict", "verified", "points"),
    [
        ("free", "ok", "AC", "AC", 20),
        ("free", 5, "WA", "AC", 5),
        ("free", 0, "WA", "WA", 0),
        ("percent", "ok", "AC", "AC", 20),
        ("percent", 25, "WA", "AC", 5),
    ],
)
def test_a_polygon_tests_own_points_are_full_credit(bench, rule, output, verdict, verified, points):
    case = Case(name="1", input=bench.write("1", ""), answer=bench.write("1.a", "ok"), points=20, checker_scores=rule)
    problem = Problem(root=bench.folder, comparison=NoChecker(), data=Group(children=(case,)), scoring=True)
    judge = Judge(bench.environment, problem, bench.validator("c.py", SCORES, "testlib"))
    result = judge.judge(bench.build("sol.py", f"print({output!r})"), case)
    assert (result.verdict, with_points_accepted(problem, {"1": result})["1"].verdict) == (verdict, verified)
    assert grade(problem, lambda _: result, None)[ROOT].score == points


def test_a_kattis_score_is_held_against_the_answers(bench):
    code = "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write(input())\nsys.exit(42)"
    results = [bench.judge(f"print({n})", answer="8", checker=bench.validator("c.py", code, "kattis")) for n in (7, 8)]
    assert [(each.verdict, each.score) for each in results] == [("WA", 7), ("AC", 8)]


def test_beside_scores_a_plain_acceptance_is_worth_one():
    plain, crashed = CaseResult(name="1", verdict=Verdict.AC), CaseResult(name="2", verdict=Verdict.RE)
    half = CaseResult(name="3", verdict=Verdict.WA, score=0.5)
    assert (total([plain, crashed]), total([plain, crashed, half])) == (None, 1.5)


MANAGER = """
    import sys, time
    given = input()
    assert given == open("input.txt").read()
    if given == "crash": 1 / 0
    while given == "think" and time.process_time() < 0.7: pass
    replies, queries = open(sys.argv[1]), open(sys.argv[2], "wb", buffering=0)
    try: queries.write(b"go\\n")
    except BrokenPipeError: pass
    said = replies.readline().strip()
    queries.close()
    print(said or 0)
"""
STREAMS, FIFOS = (
    "import sys\nr, w = sys.stdin, sys.stdout\n",
    "import sys\nw = open(sys.argv[2], 'w'); r = open(sys.argv[1])\n",
)
SAYS = "r.readline(); print({}, file=w, flush=True); assert r.read() == ''"


@pytest.mark.skipif(sys.platform == "win32", reason="needs FIFOs")
@pytest.mark.parametrize(("protocol", "start"), [("cms", STREAMS), ("cms-fifo", FIFOS)], ids=["streams", "fifos"])
@pytest.mark.parametrize(
    ("code", "given", "verdict", "score"),
    [
        ("{start}" + SAYS.format(1), "think", "AC", 1),
        ("{start}" + SAYS.format(0.5), "x", "WA", 0.5),
        ("pass", "x", "WA", 0),
        ("1 / 0", "x", "RE", None),
        ("{start}r.readline(); 1 / 0", "x", "RE", None),
        ("{start}r.read()", "x", "TLE", None),
        ("{start}r.read()", "crash", "IE", None),
    ],
)
def test_a_manager(bench, protocol, start, code, given, verdict, score):
    manager = bench.validator("manager.py", MANAGER, protocol, "interactor")
    result = bench.judge(code.format(start=start), given, None, time=0.6, interactor=manager)
    assert (result.verdict, result.score) == (verdict, score), result.message


CAT = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"


@pytest.mark.parametrize("cleans_inputs", [True, False])
@pytest.mark.parametrize("data", [b"a\x1a", b"\xff\xfeab", b"\xff\xfeabc", b"\xef\xbb\xbfa"])
def test_an_output_that_equals_the_answer_is_accepted(bench, data, cleans_inputs):
    assert bench.judge(CAT, data, data, cleans_inputs=cleans_inputs).verdict == "AC"


@pytest.mark.parametrize(
    ("saved", "fed"),
    [
        (b"\x00\r\n\x1a", b"\x00\r\n\x1a"),
        (b"\x89\x07\r\n", b"\x89\x07\r\n"),
        (b"\xff\xfe\r\n\x00", b"\xff\xfe\r\n\x00"),
        (b"caf\xe9\r\n", b"caf\xe9\n"),
        (b"1\r2\r", b"1\n2\n"),
        (b"a\rb\n", b"a\rb\n"),
    ],
)
def test_only_text_is_cleaned(bench, saved, fed):
    assert bench.judge("print(open(0, 'rb').read().hex())", saved, fed.hex()).verdict == "AC"
