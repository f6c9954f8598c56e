"""What a job object and MinGW have to get right."""

import uuid

import pytest
from bench import survivors
from systems import not_wine, windows_only

from pytest_veris.judge.run import MIB

pytestmark = windows_only

START = "import subprocess, sys\nchild = subprocess.Popen([sys.executable, '-c', {!r}], creationflags={})\n"
DETACHED_PROCESS = 8


def test_a_detached_child_is_ended(bench):
    word = uuid.uuid4().hex
    assert bench.judge(START.format(f"import time; time.sleep(60) # {word}", DETACHED_PROCESS)).verdict == "AC"
    assert not survivors(word)


def test_a_childs_memory_counts(bench):
    child = "import time; x = b'x' * (200 << 20); time.sleep(0.5)"
    assert bench.judge(START.format(child, 0) + "child.wait()", memory=100).verdict == "MLE"


@not_wine
def test_a_childs_time_counts(bench):
    child = "import time\nwhile time.process_time() < 0.3: pass"
    assert bench.judge(START.format(child, 0) + "child.wait()").time >= 0.3


@not_wine
def test_the_peak_of_a_program_that_has_ended_is_read(bench):
    assert bench.judge("import os; x = b'x' * (60 << 20); os._exit(0)").memory > 60 * MIB


@pytest.mark.needs("g++")
def test_cpp(bench):
    code = """
        #include <bits/stdc++.h>
        int down(int n) { volatile char pad[100]; pad[0] = 1; return n ? down(n - 1) + pad[0] : 0; }
        int main() { int n; std::cin >> n; if (n < 0) *(volatile int *)0 = 1; std::cout << down(n) << std::endl; }
    """
    program = bench.build("deep.cpp", code)
    assert bench.judge(program, "100000", "100000").verdict == "AC"
    assert bench.judge(program, "1", "2").verdict == "WA"
    assert bench.judge(program, "-1").verdict == "RE"


@pytest.mark.needs("gcc")
def test_a_debug_build_needs_no_sanitizer(bench):
    assert bench.judge(bench.build("empty.c", "int main(void) { return 0; }", debug=True)).verdict == "AC"
