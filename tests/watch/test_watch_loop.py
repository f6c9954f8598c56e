import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)

import termios

from screen import READY, Screen

RIGHT = "print(2 * int(input()))\n"
WRONG_ON_2 = "import sys\nn = int(input())\nprint('thinking', file=sys.stderr)\nprint(2 * n + (n == 20))\n"


@pytest.fixture
def watch(project):
    project.cases({"1": ("10\n", "20\n"), "2": ("20\n", "40\n"), "3": ("30\n", "60\n")})
    screens = []

    def start(*args):
        screens.append(Screen(["veris", "watch", *args], project.path, project.environment()))
        return screens[-1]

    yield start
    for screen in screens:
        screen.process.terminate()
        screen.exit_code()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hanging(project):
    """A solution that never ends, and a way to wait for its process."""
    mark = project.path / "pid"
    project.write({"sol.py": f"import os, time\nos.symlink(str(os.getpid()), {str(mark)!r})\ntime.sleep(900)\n"})

    def process():
        wait_for(mark.is_symlink)
        return psutil.Process(int(os.readlink(mark)))

    return process


def test_every_way_of_saving_is_judged_and_a_compile_error_is_survived(project, watch):
    solution = project.write({"sol.py": WRONG_ON_2}).path / "sol.py"
    screen = watch("sol.py", "data")
    screen.shows("2 AC, 1 WA", READY)

    solution.write_text(RIGHT)
    screen.shows("3 AC", READY)

    project.write({".sol.py.new": "print(\n"})
    os.replace(project.path / ".sol.py.new", solution)
    screen.shows("CE: sol.py does not compile", READY)

    solution.rename(project.path / "sol.py~")
    screen.shows("no such file", READY)
    solution.write_text("print(0)\n")
    screen.shows("3 WA", READY)

    screen.press("q")
    assert screen.exit_code() == 0


def test_data_and_settings_are_watched(project, watch):
    project.write({"sol.py": RIGHT, "pytest.ini": "[pytest]\nveris_time_limit = 3\n"})
    screen = watch("sol.py", "data")
    screen.shows("3 AC", "limit 3 s", READY)
    project.write({"data/2.ans": "41\n"})
    screen.shows("2 AC, 1 WA", READY)
    project.cases({"new/4": ("1\n", "2\n")})
    screen.shows("3 AC, 1 WA", READY)
    (project.path / "data/2.in").unlink()
    screen.shows("3 AC ", "3 cases", READY)
    project.write({"pytest.ini": "[pytest]\nveris_time_limit = 4\n"})
    screen.shows("limit 4 s", READY)


def test_other_files_start_no_run(project, watch):
    project.write({"sol.py": RIGHT})
    screen = watch("sol.py", "--json=out/report.json")
    screen.shows("3 AC", READY)
    project.write({".sol.py.swp": "x", "sol.py~": "x", "4913": "x", "other.py": "x", "out.txt": "x", "notes.md": "x"})
    time.sleep(0.5)
    screen.press("i")
    screen.shows("input of data/1")
    assert screen.printed.count(b"test session starts") == 1


@pytest.mark.needs("gcc")
def test_includes_are_watched_even_one_that_is_missing(project, watch):
    source = '#include <stdio.h>\n#include "lib/k.h"\nint main() { int n; scanf("%d", &n); printf("%d", K * n); }\n'
    project.write({"sol.c": source})
    screen = watch("sol.c", "data")
    screen.shows("does not compile", READY)
    project.write({"lib/k.h": '#include "deep.h"\n', "lib/deep.h": "#define K 3\n"})
    screen.shows("3 WA", READY)
    project.write({"lib/deep.h": "#define K 2\n"})
    screen.shows("3 AC", READY)


def test_failing_cases_run_first_but_the_final_verdict_keeps_case_order(project, watch):
    log = project.path / "log"
    project.write({"sol.py": "n = int(input())\nprint(2 * n + (n == 30))\n"})
    screen = watch("sol.py", "data", "--jobs=1")
    screen.shows("2 AC, 1 WA", READY)
    project.write({"sol.py": "(\n"})
    screen.shows("does not compile", READY)
    project.write({"sol.py": f"n = int(input())\nprint(n, file=open({str(log)!r}, 'a'))\nassert n != 10\n"})
    assert re.search(r"final verdict\W+RE\W+on (case )?1", screen.shows("2 WA, 1 RE", "final verdict", READY))
    assert log.read_text().split() == ["30", "10", "20"]


def test_a_save_cancels_the_run_that_it_outdates(project, watch):
    process = hanging(project)
    screen = watch("sol.py", "--jobs=1", "--time-limit=800")
    outdated = process()
    project.write({"sol.py": RIGHT})
    screen.shows("final verdict", "3 AC", READY)
    assert has_ended(outdated)


def test_keys_show_a_case_and_rerun_without_awarding_a_verdict(project, watch):
    project.write({"sol.py": WRONG_ON_2})
    screen = watch("sol.py", "data")
    screen.shows("Case 2:", READY)
    for key, view in {
        "i": "input of 2\n20\n",
        "o": "output of 2\n41\n",
        "e": "expected of 2\n40\n",
        "s": "stderr of 2\nthinking\n",
        "d": "diff of 2\ntoken 1: expected 40, got 41\n",
        "\x1b[Ci": "input of 3\n30\n",
        "ppi": "input of 1\n10\n",
        "3o": "output of 3\n60\n",
    }.items():
        screen.press(key)
        screen.shows(view, READY)
    screen.press("r")
    screen.shows("partial run · 1 AC of 3 cases", "The final verdict WA still stands", "Case 3:")
    screen.press("f")
    screen.shows("partial run · 1 WA of 3 cases", "The final verdict WA still stands", READY)
    screen.press("a")
    screen.shows("final verdict", "2 AC, 1 WA", READY)


def test_a_view_is_bounded_and_cannot_drive_the_terminal(project, watch):
    project.write({"sol.py": "print('\\x1b]0;title\\x07')\n", "data/1.in": "7 " * 100_000})
    screen = watch("sol.py", "data")
    screen.shows("Case 1:", READY)
    screen.press("o")
    screen.shows("output of 1\n\\x1b]0;title\\x07")
    screen.press("i")
    screen.shows("For all: veris show 1 input")
    assert len(screen.printed) < 30_000


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, signal.SIGHUP], ids=repr)
def test_however_it_ends_nothing_lives_on_and_the_terminal_is_restored(project, watch, ending):
    process = hanging(project)
    screen = watch("sol.py", "--jobs=1", "--time-limit=800")
    process()
    descendants = psutil.Process(screen.process.pid).children(recursive=True)
    assert not termios.tcgetattr(screen.process.child_fd)[3] & termios.ICANON
    (screen.press if isinstance(ending, str) else screen.process.kill)(ending)
    assert screen.exit_code() == 0
    assert all(map(has_ended, descendants))
    assert termios.tcgetattr(screen.process.child_fd)[3] & termios.ICANON
    assert b"Traceback" not in screen.printed


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ((), "Name the solution"),
        (("nothing.py",), "no such file"),
        (("sol.py", "--nonsense"), "has no option --nonsense"),
    ],
)
def test_a_wrong_command_ends_at_once(project, watch, args, complaint):
    project.write({"sol.py": RIGHT} if args else {})  # a bare watch would find it
    screen = watch(*args)
    assert screen.exit_code() == 4
    assert screen.text.count(complaint) == 1


def test_the_commands_in_the_guide_run(project):
    docs = Path(__file__).parents[2] / "docs"
    shutil.copytree(docs / "examples/stress", project.path, dirs_exist_ok=True)
    watching, listening = re.findall(r"^```sh\n(.*)\n```", (docs / "watch.md").read_text("utf-8"), re.MULTILINE)
    for command, phrase in (watching, "1 AC"), (f"{listening} --port=0", "Ctrl-C stops.\nOpen a problem"):
        screen = Screen(command.split(), project.path, project.environment())
        screen.shows(phrase, *[READY] * (command is watching))
        screen.press("\x03")
        assert screen.exit_code() == 0
