"""A forked interpreter has to do what a fresh one does."""

import os
import sys

import pytest
from bench import Bench, survivors
from msgspec.structs import replace

from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Limits
from pytest_veris.judge.run.runner import back_end

pytestmark = pytest.mark.skipif(sys.platform != "linux" or back_end() != "linux", reason="only Linux forks")

# One script serves them all, since a script's first run is fresh and its second starts an interpreter.
DEEDS = {
    "plain": "print(input())",
    "code": "print('a'); sys.exit(3)",
    "large code": "sys.exit(256 + 7)",
    "message": "sys.exit('no')",
    "exit": "print('a'); exit()",
    "at once": "print('lost'); os._exit(4)",
    "exception": "print('a'); 1 / 0",
    "hook": "sys.excepthook = lambda *_: print('hooked'); 1 / 0",
    "signal": "os.abort()",
    "atexit": "import atexit; atexit.register(print, 'late')",
    "unflushed": "out = open(1, 'w', closefd=False); out.write('kept')",
    "printing-finaliser": "class Last:\n        def __del__(self): print('last')\n    globals()['last'] = Last()",
    "suspended": "def steps():\n        try: yield\n        finally: print('last')\n    kept = steps(); next(kept)",
    "finaliser": "class Last:\n        def __del__(self): os.write(1, b'last')\n    last = Last()",
    "generator": "def late():\n        try: yield\n        finally: os.write(1, b'last')\n    next(held := late())",
    "replaced": "import io; sys.stdout = io.TextIOWrapper(sys.stdout.detach()); print('é')",
    "closed": "print('a'); sys.stdout.close()",
    "lost": "print('a'); os.close(1)",
    "libc": "import ctypes; ctypes.CDLL(None).printf(b'buffered')",
    "thread": "threading.Thread(target=lambda: (time.sleep(0.02), print('late'))).start()",
    "recursion": "def deep(n): return n and deep(n - 1)\n    deep(900); print('fine'); deep(1000)",
    "raw": "print(os.read(0, os.fstat(0).st_size))",
    "mmap": "import mmap; print(mmap.mmap(0, 0, access=mmap.ACCESS_READ)[:])",
    "seek": "print(input(), sys.stdin.seek(0), sys.stdin.read(), open(0).read())",
    "reopened": "print(open('/dev/stdin').read())",
    "seeded": "random.seed(5); print(random.random())",
    "main": "print(sorted(globals()), __name__, __file__, sys.argv, sys.path, sys.modules['__main__'].__spec__)",
    "modules": "print(*sorted(sys.modules), sep=chr(10))",
    "process": "print(os.listdir(), len(os.listdir('/proc/self/fd')), os.getpgrp() == os.getpid(), sys.flags)",
    "leftover": "print(hasattr(sys, 'mark')); sys.mark = open('mark', 'w')",
    "limits": "import resource; print([resource.getrlimit(kind) for kind in range(10)])",
    "variables": "print(sorted(os.environ.items()))",
    "output": "while True: print('x' * 100000)",
    "memory": "held = b'x' * (80 << 20); time.sleep(1)",
    "time": "while True: pass",
    "sleep": "time.sleep(100)",
    "stray": "os.fork() or time.sleep(100)",
}
SCRIPT = "import os, random, sys, threading, time\n" + "".join(
    f"if sys.argv[1] == {name!r}:\n    {deed}\n" for name, deed in DEEDS.items()
)
WHO = "print(open('/proc/self/cmdline').read().count('fork_server'), random.random(), os.getppid())\n"
LIMITS = Limits(time=2, memory=64 * MIB, output=MIB)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    environment = Environment(1)
    yield Bench(environment, tmp_path_factory.mktemp("forking"))
    environment.close(was_interrupted=True)


def run(bench, program, forks, *args, limits=LIMITS, **variables):
    environment = bench.environment
    with environment.scratch.folder() as folder, environment.scratch.file() as output:
        command = environment.command(program, folder, limits, args, bench.write("1.in", "one\ntwo\n"), output)
        with environment.runner.forking(forks):
            facts = environment.runner.run(replace(command, environment=command.environment | variables))
        return facts, output.read_bytes()


def test_a_forked_run_is_like_a_fresh_one(bench):
    program = bench.build("deeds/deeds.py", f"{SCRIPT}if sys.argv[1] == 'who': {WHO}")
    assert [run(bench, program, True, "who")[1][:1] for _ in range(2)] == [b"0", b"1"]
    for name in DEEDS:
        limits = replace(LIMITS, time=0.1) if name in ("time", "sleep") else LIMITS
        (fresh, printed), (forked, copied) = (run(bench, program, x, name, limits=limits) for x in (False, True))
        assert copied.splitlines() == printed.splitlines(), name
        assert (forked.status, forked.stopped_by) == (fresh.status, fresh.stopped_by), name
        assert forked.stderr == fresh.stderr or name in ("recursion", "lost"), name
        assert forked.memory > fresh.memory - MIB or fresh.stopped_by, name
    assert run(bench, program, True, "variables", VERIS_OWN="7")[1].count(b"('VERIS_OWN', '7')") == 1
    assert run(bench, program, True, "who")[1][:1] == b"1"
    assert len(survivors(program.main)) == 2  # the interpreter, and the copy that waits


def test_each_copy_has_its_own_random_state(bench):
    program = bench.build("random/who.py", "import os, random\n" + WHO)
    runs = [run(bench, program, True)[1].split() for _ in range(5)][1:]
    assert [len(set(column)) for column in zip(*runs, strict=True)] == [1, 4, 1]


def test_a_script_with_sets_meets_new_hash_seeds(bench):
    program = bench.build("sets/sets.py", "print(hash('a'))")
    assert len({run(bench, program, True)[1] for _ in range(19)}) == 3 or "PYTHONHASHSEED" in os.environ


def test_a_module_beside_the_script_is_loaded_by_each_run(bench):
    bench.write("own/heapq.py", "print(input())")
    program = bench.build("own/main.py", "import heapq")
    assert [run(bench, program, True)[1] for _ in range(3)] == [b"one\n"] * 3


def test_a_script_that_warns_is_not_forked(bench):
    program = bench.build("warns/warns.py", "print(1 is 1)")
    assert all(b"SyntaxWarning" in run(bench, program, True)[0].stderr for _ in range(3))


def test_a_copy_that_kills_its_parent_harms_no_later_run(bench):
    program = bench.build("kills/kills.py", "import os, sys\nif sys.argv[1:]: os.kill(os.getppid(), 9)\nprint('fine')")
    runs = [run(bench, program, True, *args) for args in ([], [], ["kill"], [], [])]
    assert [(facts.status, printed) for facts, printed in runs[3:]] == [(0, b"fine\n")] * 2
