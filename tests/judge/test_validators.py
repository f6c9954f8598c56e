"""Checker programs, interactors and several passes."""

import re

import pytest
from systems import posix_only

from pytest_veris.errors import SetupError
from pytest_veris.judge.check import NoChecker

KATTIS = """
    import os, sys
    given, answer, feedback = sys.argv[1:4]
    assert (open(given).read(), open(answer).read(), sys.stdin.read(), feedback[-1]) == ("in", "ans", "out\\n", os.sep)
    def write(name, text): open(feedback + name, "w").write(text)
"""
TESTLIB = """
    import sys
    assert [open(path).read() for path in sys.argv[1:]] == ["in", "out\\n", "ans"]
    def quit(code, text): sys.stderr.write(text); sys.exit(code)
"""
CMS = """
    import sys
    assert [open(path).read() for path in sys.argv[1:]] == ["in", "ans", "out\\n"]
    def quit(outcome, text): print(outcome); sys.stderr.write(text)
"""
PREFACES = {"kattis": KATTIS, "testlib": TESTLIB, "cms": CMS, "sio2": TESTLIB}


@pytest.mark.parametrize(
    ("protocol", "ending", "verdict", "score", "message"),
    [
        ("kattis", "write('score.txt', '2.5'); sys.exit(42)", "AC", 2.5, ""),
        ("kattis", "write('judgemessage.txt', 'too small'); sys.exit(43)", "WA", None, "too small"),
        ("kattis", "sys.exit(0)", "IE", None, "no verdict in the kattis protocol"),
        ("kattis", "write('score.txt', 'many'); sys.exit(42)", "IE", None, "not a number"),
        ("testlib", "quit(0, 'ok fine')", "AC", None, "ok fine"),
        ("testlib", "quit(1, 'wrong answer 1st')", "WA", None, "wrong answer 1st"),
        ("testlib", "quit(2, 'wrong output format')", "WA", None, "format"),
        ("testlib", "quit(7, 'points 12.5 good')", "WA", 0.125, "partial score 0.125: points 12.5 good"),
        ("testlib", "quit(7, 'points 1')", "AC", 1, ""),
        ("testlib", "quit(7, 'points points_info=0.5 half')", "WA", 0.5, "half"),
        ("testlib", "quit(7, 'points points_info=many')", "IE", None, "not a number"),
        ("testlib", "print('WRONG\\ntoo long')", "WA", 0, "too long"),
        ("sio2", "print('OK')", "AC", 1, ""),
        ("sio2", "print('OK\\nslow\\n100/4')", "WA", 0.25, "partial score 0.25: slow"),
        ("sio2", "print('WRONG\\nno'); sys.exit(1)", "WA", 0, "no"),
        ("sio2", "pass", "IE", None, "no verdict in the sio2 protocol"),
        ("sio2", "print('OK'); sys.exit(2)", "IE", None, "exit code 2"),
        ("kattis", "write('score_multiplier.txt', '0.5'); sys.exit(42)", "WA", 0.5, "partial score 0.5"),
        ("testlib", "quit(0, 'partially correct (0) meh')", "WA", 0, "meh"),
        ("testlib", "quit(3, 'FAIL the jury is wrong')", "IE", None, "the jury is wrong"),
        ("testlib", "quit(42, '')", "IE", None, "exit code 42"),
        ("testlib", "1 / 0", "IE", None, "ZeroDivisionError"),
        ("cms", "quit(1.0, 'translate:success')", "AC", 1, "output is correct"),
        ("cms", "quit(0.25, 'close\\nADMIN_MESSAGE: x')", "WA", 0.25, "partial score 0.25: close"),
        ("cms", "quit('nan', '')", "IE", None, "not a number"),
        pytest.param("cms", "import os; os.abort()", "IE", None, "SIGABRT", marks=posix_only),
    ],
)
def test_protocols(bench, protocol, ending, verdict, score, message):
    checker = bench.validator("checker.py", f"{PREFACES[protocol]}    {ending}\n", protocol)
    result = bench.judge("print('out')", "in", "ans", checker=checker)
    assert (result.verdict, result.score) == (verdict, score)
    assert message in result.message


@pytest.mark.parametrize(
    ("function", "verdict", "message"),
    [
        ("(input, output, answer): return (input, int(output), answer) == (b'in', 5, b'')", "AC", ""),
        ("(input, output: str, answer): print('noise'); return output == '5\\n'", "AC", ""),
        ("(input, output, answer): return False, f'got {output.strip()}'", "WA", "got b'5'"),
        ("(input, output, answer): return 0.5", "WA", "partial score 0.5"),
        ("(input, output, answer): return output == '5'", "IE", "bytes and string"),
        ("(input, output, answer): pass", "IE", "returned None"),
        ("(input, output, answer): assert False", "IE", "AssertionError"),
        ("(input, output, answer): exit(0)", "IE", ""),
    ],
)
def test_a_check_function(bench, function, verdict, message):
    result = bench.judge("print(5)", "in", None, checker=bench.validator("checker.py", f"def check{function}"))
    assert result.verdict == verdict
    assert message in result.message


@pytest.mark.needs("g++")
def test_the_protocol_is_taken_only_from_a_stock_testlib(bench):
    code = '#include "testlib.h"\nint main() { return OK_EXIT_CODE; }'
    with pytest.raises(SetupError, match=f"needs testlib.h.*\n.*put it in {re.escape(str(bench.folder))}"):
        bench.validator("check.cpp", code)
    bench.write("testlib.h", "#define OK_EXIT_CODE 0")
    assert bench.validator("check.cpp", code).protocol == "testlib"
    bench.write("testlib.h", "#define OK_EXIT_CODE 42")
    with pytest.raises(SetupError, match="--veris-protocol"):
        bench.validator("check.cpp", code)


GUESS = """
    import sys, time
    secret = open(sys.argv[1]).read()
    if secret == "think": time.sleep(0.9)
    if secret == "crash": 1 / 0
    print("go", flush=True)
    for _ in range(10**6):
        guess = input()
        if guess == "right": sys.exit(42)
        if guess != "more":
            print("no", flush=True)
            time.sleep(0.05)
            sys.exit(43)
        print("x" * 100, flush=True)
"""
SAY = "import os, time\ndef say(text): os.write(1, text.encode() + b'\\n')\n"
DIALOGUES = {
    "accepted": ("input(); say('more'); input(); say('right')", "", "AC"),
    "rejected": ("say('wrong')", "", "WA"),
    "rejected, then crashes": ("input(); say('wrong'); input(); os.abort()", "", "WA"),
    "wrong, and crashes at once": ("say('wrong'); os.abort()", "", "WA"),
    "rejected, then hangs": ("say('wrong')\nwhile True: pass", "", "WA"),
    "crashes first": ("input(); os.abort()", "", "RE"),
    "accepted, then crashes": ("say('right'); time.sleep(0.05); os.abort()", "", "RE"),
    "accepted, then hangs": ("say('right'); time.sleep(60)", "", "TLE"),
    "loops": ("while True: pass", "", "TLE"),
    "does not flush": ("input(); print('right'); import sys; sys.stdin.readline()", "", "TLE"),
    "never reads": ("while True: say('more')", "", "TLE"),
    "the interactor thinks": ("input(); say('right')", "think", "AC"),
    "the interactor crashes": ("input()", "crash", "IE"),
}


@pytest.mark.parametrize("name", DIALOGUES)
def test_dialogues(bench, back_end, name):
    code, secret, verdict = DIALOGUES[name]
    interactor = bench.validator("interactor.py", GUESS, "kattis", "interactor")
    for _ in range(1 if verdict == "TLE" or secret == "think" or back_end == "portable" else 5):
        result = bench.judge(SAY + code, secret, None, time=0.6, interactor=interactor)
        assert result.verdict == verdict, result
    if name in ("does not flush", "never reads"):
        assert "Flush after every line" in result.hint
    if name == "accepted":
        assert [speaker for speaker, _ in result.evidence.transcript][:1] == ["interactor"]
        assert result.evidence.transcript[-1] == ("solution", b"right\n")


@posix_only
def test_an_interactor_that_polls_is_told_of_a_crash(bench):
    code = "import select, sys\nwhile not select.select([0], [], [], 0)[0]: pass\nsys.exit(43)"
    interactor = bench.validator("interactor.py", code, "kattis", "interactor")
    assert bench.judge("1 / 0", interactor=interactor).verdict == "RE"


def test_a_long_dialogue_has_a_bounded_transcript(bench):
    interactor = bench.validator("interactor.py", GUESS, "kattis", "interactor")
    code = SAY + "input()\nfor _ in range(3000): say('more'); input()\nsay('wrong')"
    transcript = bench.judge(code, "", None, interactor=interactor).evidence.transcript
    assert len(transcript) <= 401
    assert ("solution", b"wrong\n") in transcript[-3:]


def test_an_interactor_may_close_its_output_early(bench):
    code = "import os, sys\nos.write(1, b'1 2'); os.close(1)\nsys.exit(42 if input() == '3' else 43)"
    interactor = bench.validator("interactor.py", code, "kattis", "interactor")
    assert bench.judge("print(sum(map(int, open(0).read().split())))", interactor=interactor).verdict == "AC"


def test_the_checker_judges_what_a_testlib_interactor_writes(bench):
    code = "import sys\nprint(open(sys.argv[1]).read(), flush=True)\nopen(sys.argv[2], 'w').write(input())"
    interactor = bench.validator("interactor.py", code, "testlib", "interactor")
    double = "print(2 * int(input()))"
    assert bench.judge(double, "3", "6", interactor=interactor).verdict == "AC"
    assert bench.judge(double, "3", "7", interactor=interactor).verdict == "WA"
    assert bench.judge(double, "3", None, interactor=interactor, checker=NoChecker()).verdict == "AC"
    assert bench.judge(double, "3", "12", interactor=interactor, passes=2).verdict == "AC"


@pytest.mark.parametrize("role", ["checker", "interactor"])
def test_kattis_passes(bench, role):
    code = f"""
        import sys
        given = int(open(sys.argv[1]).read())
        if {role == "interactor"}: print(given, flush=True)
        if int(input()) != given - 1: sys.exit(43)
        if given > 1: open(sys.argv[3] + "nextpass.in", "w").write(str(given - 1))
        sys.exit(42)
    """
    problem = {role: bench.validator("validator.py", code, "kattis", role), "passes": 2}
    assert bench.judge("print(int(input()) - 1)", "2", None, **problem).verdict == "AC"
    second = bench.judge("print(1)", "2", None, **problem)
    assert (second.verdict, second.message[:7]) == ("WA", "pass 2:")
    assert bench.judge("print(int(input()) - 1)", "3", None, **problem).verdict == "IE"
