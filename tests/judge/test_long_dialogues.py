"""A long dialogue runs over plain pipes, and gets the verdict that a recorded one would."""

import pytest
from systems import linux_only

from pytest_veris.judge.passes import NOT_AGAIN, NOT_RECORDED

pytestmark = linux_only

INTERACTOR = """
    import sys
    for line in sys.stdin:
        if line == "more\\n": print("more", flush=True)
        elif line == "flood\\n": print("x" * (1 << 20), flush=True)
        elif line.strip(): sys.exit(42 if line == "right\\n" else 43)
    sys.exit(43)
"""
SAY = "import os, sys, time\ndef say(word): print(word, flush=True)\n"


@pytest.fixture
def interactor(bench):
    return bench.validator("interactor.py", INTERACTOR, "kattis", "interactor")


def talker(bench, code):
    program = bench.build("sol.py", SAY + code)
    bench.environment.talkers.add(program)
    return program


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("say('right')", "AC"),
        ("say('flood'); say('right')", "AC"),
        ("say('right'); say(' ' * (1 << 20))", "AC"),
        ("say('wrong'); os._exit(1)", "WA"),
        ("say('wrong'); time.sleep(60)", "WA"),
        ("say('more'); os._exit(1)", "RE"),
        ("say('right'); os._exit(1)", "RE"),
        ("pass", "WA"),
        ("input()", "TLE"),
        ("say(' ' * (9 << 20)); say('right')", "OLE"),
        ("sys.stderr.write(' ' * (9 << 20)); say('right')", "AC"),
    ],
)
def test_verdicts_follow_from_cause(bench, interactor, code, verdict):
    assert bench.judge(talker(bench, code), time=0.4, interactor=interactor).verdict == verdict


def test_only_the_first_long_dialogue_has_its_start_recorded(bench, interactor):
    code = "for _ in range(1000): say('more'); input()\ntime.sleep(0.1); say('right')"
    program = bench.build("sol.py", SAY + code)
    first, second = (bench.judge(program, interactor=interactor) for _ in range(2))
    assert (first.verdict, first.evidence.transcript[0]) == ("AC", ("solution", b"more\n"))
    assert (second.verdict, second.evidence.transcript) == ("AC", (NOT_RECORDED,))


def test_a_failure_is_run_again_for_its_transcript(bench, interactor):
    result = bench.judge(talker(bench, "say('wrong')"), interactor=interactor)
    assert (result.verdict, result.evidence.transcript) == ("WA", (("solution", b"wrong\n"),))


def test_a_failure_stands_if_the_second_run_passes(bench, interactor):
    mark = str(bench.folder / "mark")
    code = f"was = os.path.exists({mark!r}); open({mark!r}, 'w'); say('right' if was else 'wrong')"
    result = bench.judge(talker(bench, code), interactor=interactor)
    assert (result.verdict, result.evidence.transcript) == ("WA", (NOT_AGAIN,))
