"""Holes: in how many problems one is proved, and whether the added cases catch a jury's own wrong submission.

python benchmarks/holes.py [--seconds S] [--jobs N] [--recover] FOLDER...

Each folder is a package in the Kattis format, with its data on disk. It is copied, and never changed.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

WRONG = ("WA", "RE")
FEWEST_LEFT = 3


def veris(folder, *args):
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--veris-json={report}", *map(str, args)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return json.loads(report.read_text()) if report.exists() else {"packages": [], "solutions": []}, done


def search(package, options, *more):
    """One line of figures, and the number of holes; None if the package cannot be searched."""
    load, cpu = os.getloadavg()[0], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [f"--veris-package={package}", f"--veris-mutate={options.seconds}", f"--veris-jobs={options.jobs}"]
    report, done = veris(package.parent, *arguments, *more)
    if not report["packages"]:
        said = [line for line in (done.stderr + done.stdout).splitlines() if line.startswith("ERROR")]
        return f"not searched: {said[0] if said else done.stdout[-300:]}", None
    found, cpu = report["packages"][0], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    if options.keep:
        (options.keep / f"{package.name}.json").write_text(json.dumps(found, indent=1))
    counts = ", ".join(f"{count} {name}" for name, count in found["mutation"]["mutants"].items())
    cases = len({hole["input"] for hole in found["holes"]})
    figures = f"{counts}; {found['mutation']['inputs']} inputs; {cases} cases"
    machine = f"{found['mutation']['seconds']:.0f} s, {cpu:.0f} s of CPU, load {(load + os.getloadavg()[0]) / 2:.1f}"
    return f"{figures}; {len(found['disagreements'])} disagreements; {machine}", len(found["holes"])


def catching(package, submission, options):
    """The names of the cases that reject it, or None if it cannot be judged."""
    arguments = [f"--veris-solution={submission}", f"--veris-package={package}", f"--veris-jobs={options.jobs}"]
    solutions = veris(package.parent, *arguments, "--veris-time-limit=2")[0]["solutions"]
    cases = solutions[0]["cases"] if solutions and solutions[0]["build"] and solutions[0]["build"]["ok"] else []
    return [case["name"] for case in cases if case["verdict"] in WRONG] if cases else None


def recover(package, options):
    """For the first wrong submission, by name, that passes the samples and some secret cases."""
    hidden = package.parent / "hidden"
    for submission in sorted((package / "submissions/wrong_answer").glob("*.*")):
        shutil.rmtree(hidden, ignore_errors=True)
        hidden.mkdir()
        copy = shutil.copy(submission, hidden)
        names, secret = catching(package, copy, options), list((package / "data/secret").rglob("*.in"))
        if not names or any(name.startswith("sample") for name in names) or len(secret) - len(names) < FEWEST_LEFT:
            continue
        submission.unlink()
        for name in names:
            for suffix in (".in", ".ans"):
                (package / "data" / f"{name}{suffix}").unlink()
        # A generator that was written against this submission would give it away.
        shutil.rmtree(package / "generators", ignore_errors=True)
        line, holes = search(package, options, "--veris-close-holes")
        if holes is None:
            return line, None
        is_caught = any("hole-" in name for name in catching(package, copy, options) or ())
        outcome = "caught again" if is_caught else "missed"
        return f"{submission.name} {outcome}, without {len(names)} of {len(secret)} cases; {line}", is_caught
    return "no wrong submission passes the samples and some secret cases", None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--recover", action="store_true", help="remove the cases that catch a wrong submission first")
    parser.add_argument("--keep", type=Path, help="a folder for each package's part of the JSON report")
    options = parser.parse_args()
    outcomes = []
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            package = shutil.copytree(folder, Path(scratch, folder.resolve().name))
            line, outcome = (recover if options.recover else search)(package, options)
        print(f"{package.name}: {line}", flush=True)
        outcomes += [] if outcome is None else [bool(outcome)]
    what = "The hidden submission was caught again" if options.recover else "A hole was proved"
    print(f"{what} in {sum(outcomes)} of {len(outcomes)} problems." if options.folders else "Name some packages.")


if __name__ == "__main__":
    main()
