import random
import sys

import pexpect
import pyte
import pytest

from pytest_veris.report.style import Style, width_of
from pytest_veris.report.terminal import grid
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import visible

HOSTILE = b"\x1b[2J\x1b]0;title\x07<b>\x00\xff\xc2\x9b\xe2\x80\xae"
SHOWN = r"\x1b[2J\x1b]0;title\x07<b>\0\xff\u009b\u202e"


def on_screen(project, *args, columns=80):
    environment = project.environment() | {
        "TERM": "xterm-256color",
        "PY_COLORS": "1",
        "COLUMNS": str(columns),
        "LINES": "60",
        "LANG": "C.UTF-8",
    }
    child = pexpect.spawn(
        sys.executable, ["-m", "pytest", *args], env=environment, dimensions=(60, columns), timeout=60
    )
    screen = pyte.Screen(columns, 60)
    return child, screen, pyte.ByteStream(screen)


def read_until(child, screen, stream, text):
    while not any(text in line for line in screen.display):
        stream.feed(child.read_nonblocking(65536, timeout=60))
    return [line.rstrip() for line in screen.display]


def test_the_grid_is_live_and_leaves_one_copy(project):
    waits = (
        "import os, time\nname = input()\nwhile name != 'now' and not os.path.exists(name): time.sleep(0.02)\nprint(1)"
    )
    project.write({"sol.py": waits}).cases({1: ("now", "1"), 2: ("now", "2"), 3: (str(project.path / "go"), "1")})
    child, screen, stream = on_screen(project, "--veris-solution=sol.py", "--veris-time-limit=60")
    lines = read_until(child, screen, stream, "1 AC, 1 WA of 3 cases · total")
    row = lines.index(" ✓ 1   ✗ 2   · 3")
    assert lines[row - 1].startswith("sol.py · python · buil")
    assert [screen.buffer[row][column].bg for column in (1, 7, 13)] == ["008700", "d70000", "default"]
    (project.path / "go").touch()
    lines = read_until(child, screen, stream, "1 failed, 2 passed")
    assert [line for line in lines if "✓ 1" in line] == [" ✓ 1   ✗ 2   ✓ 3"]
    child.close()


@pytest.mark.parametrize("count", [5, 100, 5000])
@pytest.mark.parametrize("style", [Style(20), Style(80, has_colour=True), Style(200, has_unicode=False)])
def test_the_grid_fits(count, style):
    names = [str(number) for number in range(count)]
    results = {name: CaseResult(name=name, verdict=Verdict.TLE if name == "3" else Verdict.AC) for name in names}
    rows = grid.rows(SolutionResult(path="a", case_names=names, results=results), style)
    assert len(rows) <= 12
    assert max(map(width_of, rows)) <= max(style.width, 22)
    assert sum(row.count("T") + row.count("⏰") for row in rows) == 1


def test_a_failure_shows_the_difference(project):
    code = "import sys\nfor n in range(1, 100_001): print(n, 'x' if n == 70_000 else n)\nprint('note', file=sys.stderr)"
    answer = "".join(f"{n} {n}\n" for n in range(1, 100_001))
    result = project.write({"sol.py": code}).cases({1: ("first\n" + "more\n" * 1000, answer)}).judge("sol.py")
    result.stdout.re_match_lines(
        [
            "✗ WA  token 140000: expected 70000, got x",
            "input  the start of 5 KiB",
            "  1 │ first",
            "expected  1.ans +output",
            "  69999 │ 69999 69999 +69999 │ 69999 69999",
            "  70000 │ 70000 70000 +70000 │ 70000 x$",
            r" {16}\^{5} +\^$",
            "stderr",
            "  note",
        ]
    )


def test_many_failures_take_a_line_each(project):
    result = project.write({"sol.sh": "echo 0"}).cases(dict.fromkeys(range(200), ("", "1"))).judge("sol.sh")
    assert (result.text.count("\nexpected "), result.text.count("\nFAILED sol.sh::")) == (3, 200)
    assert len(result.outlines) < 280
    assert "final verdict" in result.outlines[-2]


def test_quiet_is_dots(project):
    result = project.write({"sol.py": "print(1)"}).cases({1: ("", "1"), 2: ("", "2")}).judge("sol.py", "-q")
    assert result.outlines[0].startswith(".F ")


def test_text_stays_text(project, monkeypatch):
    code = f"import sys\nfor stream in (sys.stdout, sys.stderr): stream.buffer.write({HOSTILE!r})"
    project.write({"sol.py": code}).cases({"\x1b[31m|*x*": (HOSTILE, "é")})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    result = project.judge("sol.py", "-v", "--junitxml=out.xml")
    assert result.text.count(SHOWN) >= 3
    assert all(character.isprintable() for character in "".join(result.outlines))
    summary = (project.path / "summary.md").read_text()
    assert "| sol.py | **✗ WA** |" in summary
    assert not any(markup in summary for markup in ("\x1b", "<b>", "*x*", "m|"))


def test_a_terminal_without_unicode_or_colour(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    monkeypatch.setenv("NO_COLOR", "1")
    result = project.write({"sol.py": "print(1)"}).cases({1: ("", "1"), 2: ("", "é\nb")}).judge("sol.py")
    assert result.text.isascii()
    result.stdout.fnmatch_lines([" + 1   X 2", "X WA  token 1: expected \\xe9, got 1*", "*final verdict X WA*"])


def test_visible_leaves_nothing_that_a_terminal_obeys():
    rng = random.Random(1)
    for _ in range(2000):
        text = visible(rng.randbytes(12) + chr(rng.randrange(0x3000)).encode())
        assert text.replace("\n", "").isprintable()
