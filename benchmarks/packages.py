"""Generating and verifying packages from a cold cache, beside BAPCtools: packages.py --bt PATH PACKAGE...

Both get a copy that `bt upgrade` has brought up to date, without any generated data, and every core.
A package without generators.yaml has nothing for `bt generate`, so there `bt validate` does its part.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(commands: list[list[str]], folder: Path, variables: dict[str, str]) -> tuple[float, float, int]:
    """Wall time, CPU time and the worst exit code."""
    start, before = time.perf_counter(), sum(os.times()[2:4])
    with open(folder.parent / "log", "w") as log:
        runs = [
            subprocess.run(each, cwd=folder, env=os.environ | variables, stdout=log, stderr=log) for each in commands
        ]
    return time.perf_counter() - start, sum(os.times()[2:4]) - before, max(run.returncode for run in runs)


def race(package: Path, bt: str, top: Path) -> str:
    theirs, ours = top / "bt" / package.name, top / "veris" / package.name
    shutil.copytree(package, theirs)
    if (package.parent / "languages.yaml").exists():
        shutil.copy(package.parent / "languages.yaml", theirs.parent)
    subprocess.run([bt, "upgrade", "-B"], cwd=theirs, capture_output=True)
    steps = [["validate", "--input"], ["validate", "--answer"]]
    if (theirs / "generators/generators.yaml").exists():
        shutil.rmtree(theirs / "data", ignore_errors=True)
        steps = [["generate", "--no-visualizer"]]
    shutil.copytree(theirs.parent, ours.parent)
    commands = [[bt, *step, "-B", f"-j{os.cpu_count()}"] for step in (*steps, ["run", "-G"])]
    peer = timed(commands, theirs, {"TMPDIR": str(top)})
    own = timed([[sys.executable, "-m", "pytest", "--veris-package=."]], ours, {"VERIS_CACHE": str(top / "cache")})
    cells = (
        f"{name} {wall:.1f} s ({cpu:.1f} s CPU, exit {code})"
        for name, (wall, cpu, code) in (("veris", own), ("bt", peer))
    )
    return f"{package.name:24}{'  '.join(cells)}  bt / veris = {peer[0] / own[0]:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+", type=Path)
    parser.add_argument("--bt", default="bt")
    parser.add_argument("--keep", action="store_true", help="leave the copies, with each tool's log")
    args = parser.parse_args()
    for package in args.packages:
        top = Path(tempfile.mkdtemp(prefix="packages-"))
        print(race(package.resolve(), args.bt, top), *[top] * args.keep, flush=True)
        if not args.keep:
            shutil.rmtree(top)


if __name__ == "__main__":
    main()
