"""An edit and 40 cases in every language that is installed, beside the same by hand on all cores.

python benchmarks/languages.py [--runs N] [LANGUAGE...]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = 40
JAVA = "java -XX:+UseSerialGC -Xss64m"
# The file, how it is built and run by hand, and a program that doubles a number. An edit replaces EDIT.
LANGUAGES = {
    "c": (
        "a.c",
        "gcc -O2 -o a a.c -lm",
        "./a",
        '#include <stdio.h>\nint EDIT;\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }',
    ),
    "cpp": (
        "a.cpp",
        "g++ -O2 -std=gnu++2b -o a a.cpp",
        "./a",
        "#include <iostream>\nint EDIT;\nint main() { int n; std::cin >> n; std::cout << 2 * n; }",
    ),
    "python": ("a.py", "", "python3 a.py", "EDIT = int(input())\nprint(2 * EDIT)"),
    "pypy": ("a.py", "", "pypy3 a.py", "EDIT = int(input())\nprint(2 * EDIT)"),
    "python2": ("a.py", "", "python2 a.py", "EDIT = int(raw_input())\nprint 2 * EDIT"),
    "java": (
        "A.java",
        "javac A.java",
        f"{JAVA} A",
        "class A { public static void main(String[] EDIT) {\n"
        "System.out.println(2 * new java.util.Scanner(System.in).nextInt()); } }",
    ),
    "kotlin": (
        "a.kt",
        "kotlinc a.kt -include-runtime -d a.jar",
        f"{JAVA} -jar a.jar",
        "fun main() { val EDIT = readLine()!!.toInt(); println(2 * EDIT) }",
    ),
    "pascal": ("a.pas", "fpc -O2 a.pas", "./a", "var EDIT: longint;\nbegin read(EDIT); writeln(2 * EDIT) end."),
    "rust": (
        "a.rs",
        "rustc -C opt-level=3 --edition=2021 a.rs",
        "./a",
        "fn main() { let mut EDIT = String::new(); std::io::stdin().read_line(&mut EDIT).unwrap();\n"
        'println!("{}", 2 * EDIT.trim().parse::<i32>().unwrap()); }',
    ),
    "go": (
        "a.go",
        "go build -o a a.go",
        "./a",
        'package main\nimport "fmt"\nvar EDIT int\nfunc main() { fmt.Scan(&EDIT); fmt.Println(2 * EDIT) }',
    ),
    "javascript": ("a.js", "", "node a.js", "const EDIT = +require('fs').readFileSync(0);\nconsole.log(`${2 * EDIT}`)"),
    "csharp": (
        "a.cs",
        "mcs -optimize+ a.cs",
        "mono a.exe",
        "using System;\nclass EDIT { static void Main() { Console.Write(2 * int.Parse(Console.ReadLine())); } }",
    ),
    "haskell": ("a.hs", "ghc -O2 a.hs", "./a", "main = readLn >>= \\EDIT -> print (2 * EDIT :: Int)"),
    "bash": ("a.sh", "", "bash a.sh", "read EDIT\necho $((2 * EDIT))"),
}
PYTEST = f"{sys.executable} -m pytest -q"


def seconds(line, folder, exits=0):
    """By the clock, and of CPU."""
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def race(language, runs, top):
    name, build, run, code = LANGUAGES[language]
    each = f'for f; do [ "$({run} <$f.in)" = $((2 * ${{f##*/}})) ] || exit 1; done'
    by_hand = f"{build or ':'} && seq -f ../data/%g {CASES} | xargs -P {os.cpu_count()} -n 5 sh -c '{each}' _"
    veris = f"{PYTEST} --veris-solution={name} --veris-language={language} --veris-data=../data"
    rounds = []
    for number in range(runs + 1):
        rounds.append([])
        for side, line in {"hand": by_hand, "veris": veris}.items():
            (folder := top / f"{language}-{side}").mkdir(exist_ok=True)
            (folder / name).write_text(code.replace("EDIT", f"edit{os.urandom(4).hex()}") + "\n")
            rounds[-1].append(seconds(line, folder))
        rounds[-1].append(seconds(f"{PYTEST} -p no:veris", top / "data", exits=5))
        time.sleep(8 if number == 0 and language in ("cpp", "java") else 0)  # for what is precompiled after a first run
    return [[statistics.median(times) for times in zip(*side, strict=True)] for side in zip(*rounds[1:], strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--runs", type=int, default=5)
    args, slower = parser.parse_args(), []
    print(f"{'seconds (CPU)':14}{'by hand':>15}{'veris':>15}{'pytest alone':>15}")
    with tempfile.TemporaryDirectory() as scratch:
        (data := Path(scratch, "data")).mkdir()
        for number in range(1, CASES + 1):
            (data / f"{number}.in").write_text(f"{number}\n")
            (data / f"{number}.ans").write_text(f"{2 * number}\n")
        for language in args.languages:
            if shutil.which((LANGUAGES[language][1] or LANGUAGES[language][2]).split()[0]):
                hand, veris, start = sides = race(language, args.runs, Path(scratch))
                slower += [language] if veris[0] > hand[0] + start[0] else []
                print(f"{language:14}" + "".join(f"{wall:7.2f} ({cpu:5.2f})" for wall, cpu in sides), flush=True)
    print(f"Slower than by hand plus pytest's start: {', '.join(slower) or 'none'}")


if __name__ == "__main__":
    main()
