"""Times the grading of a class beside the same commands run bare: one shell script a student, on all cores."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = 10
PYTHON = "numbers = list(map(int, input().split()))\nprint('sum:', sum(numbers))\n"
C = '#include <stdio.h>\nint main(void) { int a, b; scanf("%d %d", &a, &b); printf("sum: %d\\n", a + b); }\n'
CPP = '#include <iostream>\nint main() { int a, b; std::cin >> a >> b; std::cout << "sum: " << a + b << "\\n"; }\n'
# A file, its text, the command that builds it, and the command that runs it.
CLASSES = {
    "Python": ("main.py", PYTHON, None, [os.path.realpath(sys.executable), "main.py"]),
    "C++": ("main.cpp", CPP, ["g++", "main.cpp", "-o", "main"], ["./main"]),
    "C": ("main.c", C, ["gcc", "main.c", "-o", "main"], ["./main"]),
}


def make_class(folder: Path, language: str, students: int) -> str:
    """Write the submissions and the skeleton, and return the bare script."""
    name, source, build, run = CLASSES[language]
    for student in range(students):
        (folder / f"class/student_{student}").mkdir(parents=True)
        (folder / f"class/student_{student}" / name).write_text(source)
    tests = {"build": {"command": shlex.join(build)}} if build else {}
    for number in range(len(tests), TESTS):
        total = number + 100
        matches = [{"output_match": f"sum: {total}"}, {"output_regex": f": {total}$"}, {"numeric_match": [total]}]
        tests[f"test_{number}"] = {"command": shlex.join(run), "input": f"{number} 100\n", **matches[number % 3]}
    (folder / "hw.json").write_text(json.dumps({"descriptor": language, "default": {"point_val": 1}, "tests": tests}))
    return "".join(f"{test['command']} <<END\n{test.get('input', '')}END\n" for test in tests.values())


def time_bare(folder: Path, script: str) -> float:
    def run(student: Path) -> None:
        subprocess.run(["sh", "-ec", script], cwd=student, capture_output=True, check=True)

    copy = shutil.copytree(folder / "class", folder / "bare")
    started = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, copy.iterdir()))
    seconds = time.perf_counter() - started
    shutil.rmtree(copy)
    return seconds


def time_veris(folder: Path, sandbox: str) -> float:
    """The whole command. Its exit code is 0 only if every student passes every test."""
    options = ["--veris-skeleton=hw.json", "--veris-submissions=class", f"--veris-sandbox={sandbox}"]
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3, help="the three take turns, and the best time counts")
    parser.add_argument("--language", choices=CLASSES, action="append")
    options = parser.parse_args()
    print(f"{options.students} students, {TESTS} tests each, {os.cpu_count()} cores, best of {options.rounds}\n")
    print("| Class | Bare | Sandbox off | Sandbox on | Sandbox, per test |\n| --- | --- | --- | --- | --- |")
    for language in options.language or CLASSES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            script = make_class(folder, language, options.students)
            rounds = [
                (time_bare(folder, script), time_veris(folder, "off"), time_veris(folder, "on"))
                for _ in range(options.rounds)
            ]
        bare, off, on = map(min, zip(*rounds, strict=True))
        graded = " | ".join(f"{seconds:.1f} s ({seconds / bare:.2f}x)" for seconds in (off, on))
        cost = 1000 * (on - off) / (options.students * TESTS)
        print(f"| {language} | {bare:.1f} s | {graded} | {cost:.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
