"""A contest from start to end, under a terminal, with no option typed."""

import json
import re
import sys
import urllib.request

import pytest

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)

from screen import READY, Screen

TEMPLATE = "input()\na = [*map(int, input().split())]\n"
GENERATOR = """\
import random, sys
random.seed(sys.argv[1])
print(n := random.randint(1, 6))
print(*(random.randint(-9, 9) for _ in range(n)))
"""
PROBLEM = {
    "name": "A. Largest",
    "group": "Round 1",
    "timeLimit": 3000,
    "tests": [{"input": "2\n1 5\n", "output": "5\n"}],
}


def test_a_contest(project):
    project.write({"template.py": TEMPLATE})
    folder = project.path / "round-1/a-largest"

    def veris(*words):
        return Screen(["veris", *words], folder, project.environment())

    listening = Screen(["veris", "listen", "--port=0"], project.path, project.environment())
    port = re.search(r"127.0.0.1:(\d+)", listening.shows("plus"))[1]
    post = urllib.request.Request(f"http://127.0.0.1:{port}", json.dumps(PROBLEM).encode())
    post.add_header("Content-Type", "application/json")
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(post).close()
    listening.shows("Edit round-1/a-largest/sol.py")
    listening.press("\x03")
    assert listening.exit_code() == 0 and (folder / "sol.py").read_text() == TEMPLATE

    (folder / "sol.py").write_text("print('ready', flush=True)\n" + TEMPLATE + "print('got', a[-1])")
    running = veris("run")
    running.shows("ready")
    running.press("2\n3 4\n")
    assert running.exit_code() == 0 and "got 4" in running.text

    (folder / "sol.py").write_text(TEMPLATE + "print(a[-1])")
    adding = veris("add")
    adding.shows("Paste the input")
    adding.press("2\n7 3\n\x04")
    adding.shows("Paste the answer")
    adding.press("7\n\x04")
    assert adding.exit_code() == 0 and "Added sample-2.in and sample-2.ans." in adding.text

    judging = veris()
    assert judging.exit_code() == 1 and "1 AC, 1 WA" in judging.text and "limit 3 s" in judging.text

    (folder / "sol.py").write_text(TEMPLATE + "print(max(0, *a))")
    (folder / "gen.py").write_text(GENERATOR)
    (folder / "brute.py").write_text(TEMPLATE + "print(sorted(a)[-1])")
    stressing = veris("stress")
    assert stressing.exit_code() == 1 and "Shrunk to 2 tokens" in stressing.text

    watching = veris("watch")
    watching.shows("2 AC, 2 WA", READY)
    (folder / "sol.py").write_text(TEMPLATE + "print(max(a))")
    watching.shows("4 AC", READY)
    watching.press("+")
    watching.shows("Paste the input")
    watching.press("1\n8\n\x04")
    watching.shows("Paste the answer")
    watching.press("\x04")
    watching.shows("4 AC, 1 unchecked", READY)
    watching.press("=")
    watching.shows("5 AC", READY)
    watching.press("q")
    assert watching.exit_code() == 0 and (folder / "sample-3.ans").read_text() == "8\n"


def test_a_passing_stress_test_gives_its_worst_figures(project):
    project.write({"sol.py": TEMPLATE + "print(max(a))", "brute.py": TEMPLATE + "print(max(a))", "gen.py": GENERATOR})
    printed = project.veris("stress", "--stress=0.3").stdout.decode()
    assert re.search(r"Worst time [1-9]\d* ms \(seed \d+\), worst memory [1-9][\d.]+ MiB", printed), printed
