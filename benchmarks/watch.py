"""`veris watch`: the time from saving a small C++ solution to its first verdict on the screen, less the build's.

python benchmarks/watch.py [--saves N] [--cases N]
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pexpect

SOLUTION = """#include <cstdio>
int main() {{ long a, b; scanf("%ld %ld", &a, &b); printf("%ld", a + b); }}
int edit{};
"""
BUILT = re.compile(rb"built in ([\d.]+) (ms|s)")
READY = "Waiting for a save"


def overheads(folder, saves, cases):
    (folder / "data").mkdir()
    for number in range(cases):
        (folder / f"data/{number}.in").write_text(f"{number} 1\n")
        (folder / f"data/{number}.ans").write_text(f"{number + 1}\n")
    solution = folder / "sol.cpp"
    solution.write_text(SOLUTION.format(0))
    veris = str(Path(sys.executable).with_name("veris"))
    environment = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    with pexpect.spawn(veris, ["watch", "sol.cpp", "data"], cwd=folder, env=environment, timeout=60) as watch:
        watch.delayafterread = None
        for _ in range(saves):
            watch.expect(READY)
            time.sleep(2)  # as a person would, at the least
            saved = time.perf_counter()
            solution.write_text(SOLUTION.format(time.time_ns()))
            watch.expect("✓".encode())
            took = time.perf_counter() - saved
            figure, unit = BUILT.search(watch.before).groups()
            build = float(figure) / (1000 if unit == b"ms" else 1)
            yield took - build, build
        watch.send("q")
        watch.expect(pexpect.EOF)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--saves", type=int, default=15)
    parser.add_argument("--cases", type=int, nargs="+", default=[5, 50, 500])
    args = parser.parse_args()
    for cases in args.cases:
        with tempfile.TemporaryDirectory() as folder:
            extra, builds = zip(*overheads(Path(folder), args.saves, cases), strict=True)
        beyond = f"median {statistics.median(extra):.3f} s, worst {max(extra):.3f} s"
        print(f"{cases:4} cases: build {statistics.median(builds):.3f} s; beyond the build, {beyond}", flush=True)


if __name__ == "__main__":
    main()
