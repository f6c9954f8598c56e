"""Real runs that each write one kind of page. The browser's tests share them."""

import os
import subprocess
import sys
import textwrap
import zipfile

from pytest_veris import options
from pytest_veris.report.html.overview import overview
from pytest_veris.report.html.views import ShownItem
from pytest_veris.results.case import CaseResult, Evidence, Excerpt, Verdict
from pytest_veris.results.holes import Hole, HoleReport, MissingCase, MutantCounts
from pytest_veris.results.run import ItemResult, RunResult

PLUGINS = [f"-p{name}" for name in ("veris", "timeout", "html", "metadata", "html_fixtures")]
MARKUP = "</script><img src=x onerror=document.title='hacked'>"
LONG_PATH = "attempts/second_try/with_a_segment_tree_and_lazy_propagation/solution.sh"
TABLE = "".join(f"{number}\n" for number in range(1, 32))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), newline="")


def cases(pairs, folder="data"):
    return {f"{folder}/{name}.{end}": pair[end == "ans"] for name, pair in pairs.items() for end in ("in", "ans")}


def run(folder, *args):
    """`args` is a shell's command, or pytest's arguments."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": " ".join(PLUGINS)}
    environment["XDG_STATE_HOME"] = str(folder / ".state")
    command = ["sh", "-c", *args] if len(args) == 1 else [sys.executable, "-m", "pytest", *args]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout


def publish(folder, *args):
    run(folder, *args, "--html=page.html", "--self-contained-html")


def one(folder):
    solution = f"""\
        read order
        case $order in
            long) seq 20000 | sed 's/^17000$/oops/';;
            idle) sleep 60;;
            markup) printf '%s\\0\\377\\033[1m' "{MARKUP}" | tee /dev/stderr;;
            floats) echo 1.0000001 2.5;;
            1) seq 31 | grep -vx 20;;
        esac
    """
    many = "".join(f"{number}\n" for number in range(1, 20_001))
    pairs = {"1": ("fine", ""), "2": (TABLE, TABLE), "3": ("long", many), "4": ("idle", ""), "6": ("floats", "1 2")}
    write(folder, {"sol.sh": solution, **cases(pairs | {"5<img src=x>": ("markup", "a")})})
    publish(folder, "--veris-solution=sol.sh", "--veris-data=data", "--veris-checker=epsilon", "--veris-time-limit=0.3")


def several(folder):
    """From an ini file, beside an ordinary test, and under xdist."""
    solutions = {"right.sh": "cat", LONG_PATH: "sed 's/^68$/x/'", "broken.py": "print(<b>"}
    ini = "[pytest]\nveris_data = data\nveris_solution =\n" + "".join(f"  {name}\n" for name in solutions)
    pairs = {number: (f"{number}\n",) * 2 for number in range(1, 71)}
    write(folder, {**solutions, **cases(pairs), "pytest.ini": ini, "test_own.py": "def test_own(): assert 'own' == 1"})
    publish(folder, "-pxdist", "-n1", "-o", "veris_time_limit=7")


def contest(folder):
    """Nine solutions of which the last fails, a package that is not sound, and one that cannot be read."""
    for number in range(1, 10):
        write(folder / f"p{number}", {"sol.sh": "cat" if number < 9 else "echo no", **cases({1: ("1\n", "1\n")})})
    package = {
        "problem.yaml": "name: Echo\n",
        "submissions/accepted/right.py": "print(input())",
        "submissions/accepted/wrong.py": "print(min(int(input()), 1))",
        **cases({1: ("1\n", "1\n")}, "data/sample"),
        **cases({2: ("2\n", "2\n"), 3: ("3\n", "3\n")}, "data/secret"),
    }
    write(folder / "echo", package)
    write(folder / "unreadable", package | {"problem.yaml": "name: [\n"})
    publish(folder, "--veris-solution=.")


def stress(folder):
    write(folder, {"gen.sh": "echo 3; echo 5 6 7", "brute.sh": "echo 1", "sol.sh": "echo 2"})
    publish(folder, "--veris-solution=sol.sh", "--veris-generator=gen.sh", "--veris-reference=brute.sh")


def dialogue(folder):
    interactor = 'for n in $(seq 60); do echo "ask $n"; read reply; done; exit 43'
    write(folder, {"talk.sh": interactor, "sol.sh": 'while read _ n; do echo "reply $n"; done', "1.in": ""})
    publish(folder, "--veris-solution=sol.sh", "--veris-interactor=talk.sh", "--veris-protocol=kattis")


def scores(folder):
    check = "def check(given, output, answer): return int(output)"
    write(folder, {"check.py": check, "low.sh": "echo 1000000", "high.sh": "echo 2138490", "1.in": "1", "2.in": "2"})
    solutions = ("--veris-solution=low.sh", "--veris-solution=high.sh")
    publish(folder, *solutions, "--veris-objective=max", "--veris-checker=check.py")


def grades(folder):
    skeleton = f"""\
        descriptor = "Counting"
        [tests."count up"]
        command = "sh %s"
        target_file = "count.sh"
        input = "31"
        output_match = "{TABLE.encode("unicode_escape").decode()}"
        exact_match = true
        point_val = 10
    """
    write(folder, {"hw.toml": skeleton})
    with zipfile.ZipFile(folder / "submissions.zip", "w") as archive:
        archive.writestr("studenta_41_1_count.sh", "seq $(cat)")
        archive.writestr("studenta_411_2_count.sh", "seq $(cat) | sed 's/^17$/17 /'")
        archive.writestr("studentc_43_3_notes.txt", "")
    given = ("--veris-skeleton=hw.toml", "--veris-submissions=submissions.zip", "--veris-sandbox=off")
    publish(folder, *given, "--veris-feedback=feedback", "--veris-csv=grades.csv")


def holes(folder):
    """A search takes long, so this one is made of records."""
    shown = Evidence(input=Excerpt(b"-1\n", 3), answer=Excerpt(b"1\n", 2), output=Excerpt(b"-1\n", 3))
    result = CaseResult(name="", verdict=Verdict.WA, evidence=shown)
    hole = Hole(solution="a.c", line=3, before="abs(n)", after="n", mistake="a missing step", mutant="", result=result)
    missing = MissingCase(input="holes/1.in", answer="holes/1.ans", beside="secret/1", holes=[hole])
    report = HoleReport(path="p", format="legacy", seed=1, mutants=MutantCounts(made=1, proved=1), cases=[missing])
    item = ShownItem("p", "holes", ItemResult(outcome="failed", holes=report))
    section = overview(RunResult(holes=[report]), options.HOLES, [item], {})
    (folder / "page.html").write_text(f"<!doctype html><meta charset=utf-8><body>{section}", "utf-8")
