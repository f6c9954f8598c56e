"""Holes: in how many problems one is proved, and whether the added cases catch a jury's own wrong submission.

python benchmarks/holes.py [--seconds S] [--jobs N] [--recover] [--keep FOLDER] PACKAGE...

Each package is in the legacy Kattis format, with its data on disk. It is copied, and never changed. Once all are
searched, every hole is checked without veris. With --keep, what is done already is not done again.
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

import recheck

WRONG = {"WA", "RE"}
FEWEST_LEFT = 3


def veris(folder, *args):
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--veris-json={report}", *map(str, args)]
    environment = os.environ | {"XDG_STATE_HOME": str(folder / "state")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return json.loads(report.read_text()) if report.exists() else {"packages": [], "solutions": []}, done


def remembered(path, work):
    if not path.exists():
        path.write_text(json.dumps(work(), indent=1))
    return json.loads(path.read_text())


def search(package, options, *more):
    """A line of figures, and the holes, which are None if the package cannot be searched."""
    load, cpu = os.getloadavg()[0], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [f"--veris-package={package}", f"--veris-mutate={options.seconds}", f"--veris-jobs={options.jobs}"]
    report, done = veris(package.parent, *arguments, *more)
    (package.parent / "search.txt").write_text(done.stdout + done.stderr)
    if not report["packages"]:
        said = [line for line in (done.stderr + done.stdout).splitlines() if line.startswith("ERROR")]
        return {"line": f"not searched: {said[0] if said else done.stdout[-300:]}", "holes": None}
    found, cpu = report["packages"][0], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    counts = ", ".join(f"{count} {name}" for name, count in found["mutation"]["mutants"].items())
    figures = f"{counts}; {found['mutation']['inputs']} inputs; {len(found['mutation']['closing'])} cases"
    machine = f"{found['mutation']['seconds']:.0f} s, {cpu:.0f} s of CPU, load {(load + os.getloadavg()[0]) / 2:.1f}"
    return found | {"line": f"{figures}; {len(found['disagreements'])} disagreements; {machine}"}


def catching(package, submission, options):
    """The verdicts of the cases that reject it, by name."""
    arguments = [f"--veris-solution={submission}", f"--veris-package={package}", f"--veris-jobs={options.jobs}"]
    solutions = veris(package.parent, *arguments, "--veris-time-limit=2")[0]["solutions"]
    cases = solutions[0]["cases"] if solutions and solutions[0]["build"] and solutions[0]["build"]["ok"] else []
    return {case["name"]: case["verdict"] for case in cases if case["verdict"] != "AC"}


def choose(package, options):
    """The first wrong submission that passes the samples and some secret cases, or else that passes only the latter."""
    secret, second_best = len(list((package / "data/secret").rglob("*.in"))), None
    for kind in ("wrong_answer", "run_time_error"):
        for submission in sorted(each for each in package.glob(f"submissions/{kind}/[!.]*.*") if each.is_file()):
            names = catching(package, hidden_copy(package, submission), options)
            samples = sum(name.startswith("sample") for name in names)
            choice = {"submission": str(submission.relative_to(package)), "cases": [*names], "samples": samples}
            if {*names.values()} & WRONG and secret - (len(names) - samples) >= FEWEST_LEFT:
                if not samples:
                    return choice
                second_best = second_best or choice
    return second_best


def hidden_copy(package, submission):
    shutil.rmtree(hidden := package.parent / "hidden", ignore_errors=True)
    hidden.mkdir()
    return shutil.copy(submission, hidden)


def recover(package, options):
    if not (choice := remembered(package.parent / "choice.json", lambda: choose(package, options))):
        return {"line": "no wrong submission passes some secret cases", "holes": None}
    copy, total = hidden_copy(package, package / choice["submission"]), len(list(package.glob("data/s*/**/*.in")))
    (package / choice["submission"]).unlink()
    for name in choice["cases"]:
        for suffix in (".in", ".ans"):
            (package / "data" / f"{name}{suffix}").unlink()
    # A generator that was written against this submission would give it away.
    shutil.rmtree(package / "generators", ignore_errors=True)
    found = search(package, options, "--veris-close-holes")
    is_caught = any("hole-" in name and each in WRONG for name, each in catching(package, copy, options).items())
    removed = f"without {len(choice['cases'])} of {total} cases ({choice['samples']} samples)"
    line = f"{Path(copy).name} {'caught again' if is_caught else 'missed'}, {removed}; {found['line']}"
    return found | {"line": line, "is_caught": is_caught}


def measure(folder, options, kept):
    package = kept / folder.resolve().name / folder.resolve().name

    def work():
        shutil.rmtree(package, ignore_errors=True)
        return (recover if options.recover else search)(shutil.copytree(folder, package), options)

    found = remembered(package.parent / "found.json", work)
    print(f"{package.name}: {found['line']}", flush=True)
    return package, found


def check(package, found):
    faults = remembered(package.parent / "faults.json", lambda: list(recheck.faults(package, found["holes"] or [])))
    print(*(f"{package.name}: FALSE: {fault}\n" for fault in faults), sep="", end="", flush=True)
    return len(faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--recover", action="store_true", help="remove the cases that catch a wrong submission first")
    parser.add_argument("--keep", type=Path, help="a folder for the copies and the findings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (options.keep or Path(scratch)).resolve() / ("recovery" if options.recover else "plain")
        results = [measure(folder, options, kept) for folder in options.folders]
        false = sum(check(*each) for each in results)
    searched = [found for _, found in results if found["holes"] is not None]
    successes = sum(bool(found["is_caught" if options.recover else "holes"]) for found in searched)
    what = "The hidden submission was caught again" if options.recover else "A hole was proved"
    print(f"{what} in {successes} of {len(searched)} problems." if options.folders else "Name some packages.")
    print(f"Of {sum(len(found['holes']) for found in searched)} holes, {false} did not stand without veris.")


if __name__ == "__main__":
    main()
