"""Stress testing: inputs a second beside oj and a shell loop, and how small planted bugs become.

python benchmarks/stress.py [--oj PATH] [--other PYTHON] [--seconds S] [--runs N] [cpp] [python] [shrinking]
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLANTED = Path(__file__).resolve().parents[1] / "tests/stress"
EXAMPLE = Path(__file__).resolve().parents[1] / "docs/examples/stress"
CORES = len(os.sched_getaffinity(0))
HEAD = "#include <bits/stdc++.h>\nusing namespace std;\n"
SOURCES = {
    # oj gives a generator no seed.
    "gen": """int main(int count, char** words) {
        mt19937 random(count > 1 ? atoi(words[1]) : random_device()());
        int n = 100 + random() % 100;
        cout << n << "\\n";
        while (n--) cout << random() % 1000 << (n ? " " : "\\n");
    }""",
    "sol": """int main() {
        int n, value; cin >> n; vector<int> tails;
        while (n-- && cin >> value) {
            auto place = lower_bound(tails.begin(), tails.end(), value);
            if (place == tails.end()) tails.push_back(value); else *place = value;
        }
        cout << tails.size() << "\\n";
    }""",
    "brute": """int main() {
        int n; cin >> n; vector<int> values(n), best(n, 1);
        for (int i = 0; i < n; i++) {
            cin >> values[i];
            for (int j = 0; j < i; j++) if (values[j] < values[i]) best[i] = max(best[i], best[j] + 1);
        }
        cout << *max_element(best.begin(), best.end()) << "\\n";
    }""",
}
LOOP = """for ((seed = 1; ; seed++)); do
    {} $seed >in; {} <in >out; {} <in >ans
    diff -w out ans || break
    echo attempt
done"""
# The solution and the reference disagree exactly where the planted bug shows.
ROLES = {
    "gen": "sys.stdout.buffer.write(problem.generate(int(sys.argv[1])))",
    "sol": "print(problem.judge(sys.stdin.buffer.read()))",
    "brute": "print(False)",
    "validate": "sys.exit(problem.judge(sys.stdin.buffer.read()) is None)",
}


def veris(folder, extension, *options, interpreter=sys.executable):
    names = {"solution": "sol", "generator": "gen", "reference": "brute"}
    programs = [f"--veris-{role}={name}.{extension}" for role, name in names.items()]
    command = [interpreter, "-m", "pytest", *programs, "--veris-json=report.json", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    record = json.loads((folder / "report.json").read_text())["solutions"][0]["stress"]
    assert record, done.stdout + done.stderr
    return record


def attempts_a_second(folder, command, seconds):
    """Counted from the first attempt on, so that the tool's start costs it nothing."""
    # A fresh entry keeps oj from looking for updates on the network.
    seen = {"time": time.time(), "version": "0.0.0"}
    (folder / "online-judge-tools").mkdir(exist_ok=True)
    versions = dict.fromkeys(["online-judge-tools", "online-judge-api-client"], seen)
    (folder / "online-judge-tools/pypi.json").write_text(json.dumps(versions))
    log, environment = folder / "log", os.environ | {"XDG_CACHE_HOME": str(folder)}
    with log.open("wb") as file:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file, process_group=0)
    try:
        while not (before := log.read_bytes().count(b"attempt\n")) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(seconds)
        assert process.poll() is None, log.read_text()
        return (log.read_bytes().count(b"attempt\n") - before) / seconds
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for name in ("in", "out", "ans"):  # half written, and veris would take them for a case
            (folder / name).unlink(missing_ok=True)


def cpp(folder, args):
    for linking in "dynamic", "static":
        (folder / linking).mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.cpp").write_text(HEAD + source)
            flags = ["-O2", *(["-static"] if linking == "static" else [])]
            subprocess.run(["g++", *flags, "-o", f"{linking}/{name}", f"{name}.cpp"], cwd=folder, check=True)
    binaries = [f"./{name}" for name in SOURCES]
    race(
        "C++",
        folder,
        "cpp",
        {"": (folder / "dynamic", binaries), ", with -static": (folder / "static", binaries)},
        args,
    )


def python(folder, args):
    """The example of docs/stress.md, with its bug mended, and a generator that does without a seed for oj."""
    for name in SOURCES:
        source = (EXAMPLE / f"{name}.py").read_text().replace("bisect_right", "bisect_left")
        (folder / f"{name}.py").write_text(
            source.replace("int(sys.argv[1])", "int(sys.argv[1]) if sys.argv[1:] else None")
        )
    # As veris does, get past a version manager's shim, which would only slow the others.
    interpreter = subprocess.check_output(["python3", "-c", "import sys; print(sys.executable)"], text=True).strip()
    race("Python", folder, "py", {"": (folder, [f"{interpreter} {name}.py" for name in SOURCES])}, args)


def race(title, folder, extension, settings, args):
    """The tools take turns, and the median counts. A setting is a folder, and the three commands to run there."""
    rates = {}
    for _ in range(args.runs):
        for name, interpreter in {
            "veris": sys.executable,
            **({"other veris": args.other} if args.other else {}),
        }.items():
            record = veris(folder, extension, f"--veris-stress={args.seconds}", interpreter=interpreter)
            assert record["verdict"] == "AC"
            rates.setdefault(name, []).append(record["tried"] / record["seconds"])
        for note, (place, (generator, solution, brute)) in settings.items():
            peers = {"shell loop": ["bash", "-c", LOOP.format(generator, solution, brute)]}
            if args.oj:
                hack = ["generate-input", f"--hack-actual={solution}", f"--hack-expected={brute}", f"--jobs={CORES}"]
                peers[f"oj -j {CORES}"] = [os.path.abspath(args.oj), *hack, generator]
            for name, command in peers.items():
                rates.setdefault(name + note, []).append(attempts_a_second(place, command, args.seconds))
    for name, figures in rates.items():
        rate, ours = statistics.median(figures), statistics.median(rates["veris"])
        print(f"{title:7} {name:28} {rate:6.0f} inputs a second   veris is {ours / rate:.1f} x that", flush=True)


def shrinking(folder, args):
    sys.path.insert(0, str(PLANTED))
    from planted import PROBLEMS

    print(f"{'planted bug':28} {'original':>22}   {'with a validator':>27}   {'without':>27}")
    for name, problem in PROBLEMS.items():
        start = f"import sys\nsys.path.insert(0, {str(PLANTED)!r})\nfrom planted import PROBLEMS\n"
        for role, line in ROLES.items():
            (folder / f"{role}.py").write_text(f"{start}problem = PROBLEMS[{name!r}]\n{line}\n")
        cells = []
        for options in ["--veris-validator=validate.py"], []:
            started = time.perf_counter()
            record = veris(folder, "py", *options)
            took = time.perf_counter() - started
            original, shrunk = ((folder / record[key]).read_bytes() for key in ("original", "shrunk"))
            assert problem.judge(shrunk), "the shrunk input has to be valid, and to show the bug"
            cells.append(f"{sized(shrunk)} {took:4.1f} s")
        print(f"{name:28} {sized(original)}   {'   '.join(cells)}", flush=True)


def sized(text):
    return f"{len(text.split()):4} tokens {len(text):4} bytes"


def main():
    parts = {"cpp": cpp, "python": python, "shrinking": shrinking}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--oj", help="the path of online-judge-tools' oj")
    parser.add_argument("--other", help="a Python that has another version of veris, to compare with")
    parser.add_argument("--seconds", type=float, default=2.5)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    for part in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder), args)


if __name__ == "__main__":
    main()
