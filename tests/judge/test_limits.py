"""Real processes against each limit, on both back ends."""

import os
import uuid

import pytest
from bench import survivors
from systems import linux_only, not_wine, posix_only

from pytest_veris.judge.run import MIB

pytestmark = pytest.mark.usefixtures("back_end")

BURN = "import time\nwhile time.process_time() < {}: pass\n"


@pytest.mark.parametrize(
    ("code", "verdict", "message"),
    [
        ("print(input())", "AC", ""),
        ("print(8)", "WA", "expected 7, got 8"),
        ("print(7); raise SystemExit(3)", "RE", "exit code 3"),
        ("print(7); 1 / 0", "RE", "ZeroDivisionError"),
        pytest.param("import os; os.kill(os.getpid(), 11)", "RE", "SIGSEGV", marks=posix_only),
        ("x = b'x' * (200 << 20); print(7)", "MLE", "the limit is 100 MiB"),
        ("x = []\nwhile True: x.append(b'x' * 100_000)", "MLE", "used"),
        ("bytearray(1 << 55)", "MLE", "more memory"),
        ("while True: print('x' * 1000)", "OLE", "more than 8 MiB"),
        ("import sys; sys.stderr.write('x' * (30 << 20)); print(7)", "AC", ""),
        ("import os; print(7, flush=True); os.close(0); os.close(1); os.close(2)", "AC", ""),
        pytest.param("import os; assert not os.listdir(); os.rmdir(os.getcwd()); print(7)", "AC", "", marks=posix_only),
        ("import os; os.makedirs('a/b'); os.chmod('a', 0); os.chmod('.', 0); print(7)", "AC", ""),
    ],
)
def test_verdicts(bench, code, verdict, message):
    result = bench.judge(code, "7\n", "7\n", memory=100)
    assert result.verdict == verdict
    assert message in result.message
    assert len(result.evidence.stderr) < 5000
    assert not list(bench.environment.scratch.root.glob("*/*"))


@not_wine
def test_a_run_is_stopped_just_past_the_margin(bench):
    result = bench.judge("while True: pass", time=0.3)
    assert (result.verdict, result.was_stopped) == ("TLE", True)
    assert 0.36 <= result.time < 0.6


def test_a_limit_comes_before_a_crash(bench):
    assert bench.judge(BURN.format(0.33) + "1 / 0", time=0.3).verdict == "TLE"


@pytest.mark.parametrize(
    "code", ["import time; time.sleep(0.6)", pytest.param("import os; os.kill(os.getpid(), 19)", marks=posix_only)]
)
def test_sleeping_past_the_limit_is_idle(bench, code):
    result = bench.judge(code, time=0.4)
    assert result.verdict == "TLE"
    assert "idle" in result.message
    assert result.time < 0.3


@posix_only
def test_children_count(bench):
    result = bench.judge(f"import os\nif os.fork(): os.wait()\nelse: exec({BURN.format(0.2)!r})")
    assert result.verdict == "AC"
    assert result.time >= 0.2


def test_memory_is_the_solutions_own(bench):
    ballast = b"x" * (300 * MIB)
    result = bench.judge("x = b'x' * (50 << 20)", memory=100)
    assert result.verdict == "AC"
    assert 50 * MIB < result.memory < 75 * MIB < len(ballast)


@posix_only
def test_pages_shared_after_a_fork_count_once(bench):
    code = """
        import os, time
        x = b'x' * (60 << 20)
        for _ in range(3):
            if not os.fork():
                break
        time.sleep(0.2)
    """
    assert bench.judge(code, memory=120).verdict == "AC"


@linux_only
@pytest.mark.needs("gcc")
def test_the_stack_grows_to_the_memory_limit(bench):
    code = """
        #include <stdio.h>
        int down(int n) { volatile char pad[1000]; pad[0] = 1; return n ? down(n - 1) + pad[0] : 0; }
        int main(void) { int n; scanf("%d", &n); printf("%d", down(n)); }
    """
    program = bench.build("deep.c", code)
    assert bench.judge(program, "100000", "100000", memory=200).verdict == "AC"
    assert bench.judge(program, "1000000", "1000000", memory=200).verdict == "MLE"


@posix_only
@pytest.mark.parametrize("ending", ["pass", "time.sleep(60)"])
def test_no_descendant_outlives_its_case(bench, ending):
    word = uuid.uuid4().hex
    code = f"""
        import subprocess, sys, time
        sleeper = [sys.executable, "-c", "import os, time; os.fork() and os._exit(0); time.sleep(60)", "{word}"]
        subprocess.run(sleeper, start_new_session=True)
        {ending}
    """
    assert bench.judge(code, time=0.5).verdict == ("AC" if ending == "pass" else "TLE")
    assert not survivors(word)


def test_a_solution_that_kills_its_supervisor_is_ended_too(bench):
    word = uuid.uuid4().hex
    program = bench.build(f"s{word}.py", "import os, time; os.kill(os.getppid(), 9); time.sleep(60)")
    assert bench.judge(program).verdict == "IE"
    assert not survivors(word)
    assert bench.judge("pass").verdict == "AC"


def test_filling_the_folder_is_stopped(bench, monkeypatch):
    monkeypatch.setattr("pytest_veris.judge.judging.DISK_LIMIT", 4 * MIB)
    code = (
        "import itertools, time\nfor n in itertools.count(): open(str(n), 'w').write('x' * 500_000); time.sleep(0.005)"
    )
    assert bench.judge(code).verdict == "OLE"


@posix_only
def test_folders_nested_without_end_are_stopped_and_removed(bench):
    code = "import os, time\nfor _ in range(3000): os.mkdir('a'); os.chdir('a')\ntime.sleep(60)"
    assert bench.judge(code).verdict == "OLE"
    assert not list(bench.environment.scratch.root.glob("*/*"))


def test_data_that_vanishes_is_not_the_solutions_fault(bench):
    result = bench.judge(f"import os; os.remove({str(bench.folder / '1.ans')!r}); print(1)", answer="2")
    assert result.verdict == "IE"
    assert "1.ans" in result.message


def test_secrets_and_unusual_settings_do_not_reach_a_solution(bench, monkeypatch):
    monkeypatch.setenv("CANVAS_API_TOKEN", "secret")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    code = "import os; print([name for name in os.environ if name.startswith(('CANVAS', 'PYTHONUN', 'PYTEST'))])"
    assert bench.judge(code, answer="[]").verdict == "AC"
    assert "CANVAS_API_TOKEN" in os.environ


@pytest.mark.parametrize("saved", [b"1 2\r\nend\x1a", b"\xef\xbb\xbf1 2\r\nend", "1 2\r\nend".encode("utf-16")])
def test_data_saved_on_windows(bench, saved):
    echo = "import sys; print(sys.stdin.buffer.read() == b'1 2\\nend' and '1 2 end')"
    result = bench.judge(echo, saved, saved)
    assert (result.verdict, result.cleaned) == ("AC", True)
    assert bench.judge(echo, saved, saved, cleans_inputs=False).verdict == "WA"


def test_named_files(bench):
    code = "open('sum.out', 'w').write(str(sum(map(int, open('sum.in').read().split()))))"
    assert bench.judge(code, "1 2", "3", input_file="sum.in", output_file="sum.out").verdict == "AC"
    assert "Pass --veris-input-file=sum.in --veris-output-file=sum.out" in bench.judge(code, "1 2", "3").hint
    missing = bench.judge("print(3)", "1 2", "3", output_file="sum.out")
    assert (missing.verdict, missing.hint) == ("WA", "It did not write sum.out, but printed to standard output.")
