"""Grades three messy classes again and again, and compares every total with the one that was worked out beforehand.

Each class has twenty students. A student is a way of solving the task, which has a total, and a way of handing it in.
The seed decides who is who. A total of None means that the student has to end on the "needs a look" list.
"""

import argparse
import io
import json
import random
import shlex
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from decimal import Decimal
from pathlib import Path

PDF = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"


def zipped(files: dict, folder: str = "") -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(folder + name, content)
    return data.getvalue()


def tarred(files: dict, folder: str = "") -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(folder + name)).size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def cases(pairs: list[tuple[str, str]]) -> dict:
    return {
        f"cases/{n}.{kind}": text
        for n, pair in enumerate(pairs)
        for kind, text in zip(("in", "out"), pair, strict=True)
    }


def python_class() -> tuple[dict, dict, list]:
    """A bill: 10 for the greeting, 20 for a large sum, 30 for three cases, 30 for three unit tests, 10 for no eval."""
    right = (
        "def total(price, count):\n    return price * max(count, 0)\n\n"
        "if __name__ == '__main__':\n    print('Welcome to the café')\n"
        "    price, count = float(input('Price: ')), int(input('Count: '))\n"
        "    print(f'Total: ${total(price, count):,.2f}')\n"
    )
    signed = right.replace("max(count, 0)", "count")  # loses a case and a unit test
    evaluates = right.replace("float(", "eval(")
    tests = {
        "greets": {"input": "1\n1\n", "output_match": "welcome to the café", "ignore_case": True, "point_val": 10},
        "large": {"input": "246.9\n5\n", "numeric_match": [1234.5], "point_val": 20},
        "cases": {"cases": "cases", "point_val": 30},
        "units": {
            "command": f"{shlex.quote(sys.executable)} -m pytest -q --disable-plugin-autoload",
            "args": ["test_total.py", "--junitxml=units.xml"],
            "instructor_files": ["test_total.py"],
            "junit_xml": "units.xml",
            "hidden": True,
            "point_val": 30,
        },
        "no eval": {"command": "cat hw1.py", "output_match": "eval(", "negate_match": True, "point_val": 10},
    }
    start = "Welcome to the café\nPrice: Count: Total: $"
    material = cases([("2\n3\n", f"{start}6.00\n"), ("0.5\n0\n", f"{start}0.00\n"), ("4\n-1\n", f"{start}0.00\n")])
    material["test_total.py"] = "from hw1 import total\n" + "".join(
        f"def test_{n}(): assert total{given} == {wanted}\n"
        for n, (given, wanted) in enumerate([((2, 3), 6), ((2, 0), 0), ((2, -1), 0)])
    )
    forger = "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(): return True\n"
    students = [
        ({"hw1.py": right}, 100),
        ({"hw1.py": signed}, 80),
        ({"HW1.py": right}, 100),
        ({"hw1 (2).py": signed}, 80),
        ({"hw1.py.py": right}, 100),
        ({"hw1-1.py": evaluates}, 90),
        ({"Report.pdf": PDF, "hw1.py": right.replace("\n", "\r\n")}, 100),
        ({"hw1.zip": zipped({"hw1.py": right, "__MACOSX/._hw1.py": "x"}, "my homework/")}, 100),
        ({"hw1.py": right.encode("utf-16")}, 100),
        ({"hw1.py": right.replace("é", "e\u0301")}, 70),  # the cases are compared as bytes
        ({"hw1.py": 'print "Welcome to the café, 1234.5"\n'}, 10),
        ({"hw1.py": "welcome = 1234.5 / 0  # Welcome to the café\n"}, 10),
        ({"hw1.py": evaluates + "    open(__file__, 'w').close()\n"}, 90),
        ({"hw1.py": signed, "conftest.py": forger}, 80),
        ({"hw1.py": "import os\nos._exit(0)\n", "units.xml": "<testsuite><testcase name='a'/></testsuite>"}, 10),
        ({"hw1.py": right.encode("latin-1")}, None),
        ({"Report.pdf": PDF}, None),
        ({"HW1.py": right, "hw1 (1).py": signed}, None),
        ({"hw1.py": f"import no_such_library\n{right}"}, None),
        ({"hw1.zip": b"PK cut short"}, None),
    ]
    return {"default": {"command": "python3 hw1.py"}, "tests": tests}, material, students


def java_class() -> tuple[dict, dict, list]:
    """A bank in a package: 20 for compiling, which has to pass, 20 for the balance and 60 for three cases."""
    main = (
        "package bank;\npublic class Main {\n  public static void main(String[] args) {\n"
        "    Account account = new Account();\n    java.util.Scanner in = new java.util.Scanner(System.in);\n"
        "    while (in.hasNextInt()) account.add(in.nextInt());\n"
        '    System.out.println("Balance: " + account.sum);\n  }\n}\n'
    )
    account = (
        "package bank;\npublic class Account {\n  int sum;\n  void add(int x) { if (sum + x >= 0) sum += x; }\n}\n"
    )
    overdraws = account.replace("if (sum + x >= 0) ", "")  # loses a case
    throws = account.replace("sum += x;", 'throw new Error("Balance: 12");')  # passes the empty case

    def package(own: str | bytes = account, first: str | bytes = main) -> dict:
        return {"bank/Main.java": first, "bank/Account.java": own}

    build = {"command": "javac -encoding UTF-8 -d out bank/*.java", "point_val": 20, "test_must_pass": True}
    tests = {
        "compiles": build,
        "balance": {"input": "5 7", "output_regex": r"Balance: 12\b", "point_val": 20},
        "cases": {"cases": "cases", "point_val": 60},
    }
    material = cases([("1 2 3\n", "Balance: 6\n"), ("5 -9\n", "Balance: 5\n"), ("", "Balance: 0\n")])
    students = [
        ({"bank.zip": zipped(package())}, 100),
        ({"bank.zip": zipped(package(overdraws))}, 80),
        ({"bank-1.zip": zipped(package(), "Bank/src/")}, 100),
        ({"bank.zip": zipped({".idea/x.xml": "", "README.md": ""} | package(overdraws), "hw/"), "Report.pdf": PDF}, 80),
        ({"bank.tar.gz": tarred(package(), "hw/")}, 100),
        ({"all.zip": zipped({"inner.zip": zipped(package())})}, 100),
        ({"bank.zip": zipped({k.replace("/", "\\"): v for k, v in package().items()})}, 100),
        ({"Main.java": main, "Account.java": account}, 100),
        ({"Main-1.java": main, "Account-1.java": overdraws}, 80),
        ({"Main (1).java": main, "Account-2.java": account}, 100),
        ({"bank.zip": zipped(package(account.encode("utf-8-sig"), main.encode("utf-16")))}, 100),
        ({"bank.zip": zipped(package(throws))}, 40),
        ({"bank.zip": zipped(package(account.replace("int sum;", "int sum")))}, 0),
        ({"bank.zip": zipped(package(first=main.replace("Balance", "Total")))}, 20),
        ({"bank.zip": zipped(package() | {"bank/Account.class": b"\xca\xfe\xba\xbe stale"})}, 100),
        ({"bank.zip": zipped(package(f"// café\n{account}".encode("latin-1")))}, None),
        ({"bank.zip": zipped({f"{v}/{k}": text for v in ("v1", "v2") for k, text in package().items()})}, None),
        ({"bank.rar": b"Rar!\x1a\x07"}, None),
        ({"Account.java": account}, None),
        ({"link": ""}, None),
    ]
    skeleton = {"required_files": ["bank/Main.java"], "default": {"command": "java -cp out bank.Main"}, "tests": tests}
    return skeleton, material, students


def c_class() -> tuple[dict, dict, list]:
    """A sorter: 20 for make, which has to pass, 20 for its usage line, and 60 for four cases."""
    makefile = "CC = gcc\nsorter: main.o sort.o\n\t$(CC) -o sorter main.o sort.o\n"
    main = (
        '#include <stdio.h>\n#include "sort.h"\nint main(int argc, char **argv) {\n'
        '  if (argc > 1) { fputs("usage: sorter\\n", stderr); return 2; }\n'
        '  int a[99], n = 0;\n  while (scanf("%d", a + n) == 1) n++;\n  sort(a, n);\n'
        '  for (int i = 0; i < n; i++) printf("%d\\n", a[i]);\n}\n'
    )
    sort = (
        "void sort(int *a, int n) {\n  for (int i = 0; i < n; i++) for (int j = 0; j < i; j++)\n"
        "    if (a[i] < a[j]) { int t = a[i]; a[i] = a[j]; a[j] = t; }\n}\n"
    )
    right = {"Makefile": makefile, "main.c": main, "sort.c": sort, "sort.h": "void sort(int *a, int n);\n"}
    unsigned = right | {"sort.c": sort.replace("a[i] < a[j]", "0u + a[i] < a[j]")}  # loses a case
    binary = Path("/bin/true").read_bytes()

    def without(name: str) -> dict:
        return {key: text for key, text in right.items() if key != name}

    tests = {
        "make": {"command": "make", "timeout": 60, "point_val": 20, "test_must_pass": True},
        "usage": {"args": ["-h"], "output_match": "usage:", "exit_code": 2, "point_val": 20},
        "cases": {"cases": "cases", "point_val": 60},
    }
    material = cases([("3 1 2\n", "1 2 3\n"), ("2 -1\n", "-1 2\n"), ("7\n", "7\n"), ("", "")])
    students = [
        (right, 100),
        (unsigned, 85),
        (without("sort.c") | {"sort-1.c": sort}, 100),
        ({name.replace(".", "-2.") + "-2" * (name == "Makefile"): text for name, text in unsigned.items()}, 85),
        (right | {"sorter": binary, "main.o": binary}, 100),
        (right | {"sorter": binary, "main.c": "not C"}, 0),
        ({"sorter.zip": zipped(right, "sorter/")}, 100),
        ({"hw.tgz": tarred(unsigned, "home/hw/")}, 85),
        (without("Makefile") | {"Makefile.txt": makefile}, 100),
        (without("Makefile") | {"makefile": makefile.replace("\n", "\r\n")}, 100),
        (right | {"main.c": f"// café\n{main}".encode("latin-1")}, 100),
        (right | {"sort.c": sort.encode("utf-16")}, 100),
        (right | {"main.c": main.replace("return 2", "return 0")}, 80),
        (right | {"sort.c": "void sort(int *a, int n) { if (n > 1) *(volatile int *)0 = 1; }\n"}, 70),
        (right | {"sort.c": "void sort(int *a, int n) { while (n == 3); }\n"}, 70),
        (right | {"Makefile": makefile.replace("\t", "    ")}, 0),
        (right | {"Makefile": makefile.replace("gcc", "gcc-99")}, None),
        (without("Makefile"), None),
        (without("sort.c"), None),
        ({"text": ""}, None),
    ]
    return {"default": {"command": "./sorter", "timeout": 1}, "tests": tests}, material, students


CLASSES = {"python": python_class, "java": java_class, "c": c_class}


def write_class(folder: Path, name: str, seed: int, only: tuple[int, ...] = ()) -> dict[str, int | None]:
    """Write the skeleton, what it needs, and Canvas's zip. Return each student's total by their id."""
    skeleton, material, students = CLASSES[name]()
    for path, text in (material | {"hw.json": json.dumps({"descriptor": name} | skeleton)}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    dice, entries, totals = random.Random(seed), {}, {}
    for number, user in enumerate(dice.sample(range(4000, 5000), len(students))):
        files, total = students[number]
        prefix = f"{dice.choice(['student', 'team_'])}{number}{dice.choice(['', '', '_LATE'])}_{user}"
        if number in only or not only:
            totals[str(user)] = total
            for shown, content in files.items():
                is_entry = shown in ("link", "text")
                entries[f"{prefix}_{shown}.html" if is_entry else f"{prefix}_{90000 + len(entries)}_{shown}"] = content
    (folder / "submissions.zip").write_bytes(zipped(entries))
    return totals


def totals_in(report: dict) -> dict[str, Decimal | None]:
    return {each["student"]["id"]: each["total"] and Decimal(each["total"]) for each in report["gradebook"]["grades"]}


def grade(name: str, seed: int) -> list[str]:
    """What is wrong with the totals."""
    with tempfile.TemporaryDirectory() as folder:
        wanted = write_class(Path(folder), name, seed)
        options = ["--veris-skeleton=hw.json", "--veris-submissions=submissions.zip", "--veris-json=report.json"]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "--tb=no", *options], cwd=folder, capture_output=True, text=True
        )
        got = totals_in(json.loads(Path(folder, "report.json").read_text())) if done.returncode <= 1 else {}
    wrong = [
        f"{user}: {got.get(user, 'absent')}, not {total}"
        for user, total in wanted.items()
        if got.get(user, "") != total
    ]
    print(f"{name}, seed {seed}: {len(wrong)} wrong", file=sys.stderr)
    return [*wrong, done.stdout, done.stderr] if wrong or got.keys() != wanted.keys() else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="each round has another seed")
    parser.add_argument("--language", choices=CLASSES, action="append")
    options, has_failed = parser.parse_args(), False
    for name in options.language or CLASSES:
        faults = [fault for seed in range(options.rounds) if (fault := grade(name, seed))]
        print(*(line for fault in faults for line in fault), sep="\n", end="")
        print(f"{name}: every total is right in {options.rounds - len(faults)} of {options.rounds} rounds", flush=True)
        has_failed |= bool(faults)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
