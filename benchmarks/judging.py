"""Judging at the extremes: python benchmarks/judging.py [PART...]. It needs Linux, gcc, g++ and GNU time."""

import json
import os
import pty
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
SUM = "#include <bits/stdc++.h>\nint main() { long s = 0, x; while (std::cin >> x) s += x; std::cout << s; }\n"
CAT = "#!/bin/sh\nexec cat\n"
# Uses as many milliseconds and MiB as its input says.
BURN = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(void) { long ms, mib; scanf("%ld %ld", &ms, &mib); volatile char *p = malloc(mib << 20);
  for (long i = 0; i < mib << 20; i += 4096) p[i] = 1;
  while (clock() < ms * 1000) for (volatile int i = 0; i < 10000; i++); }
"""
ASKER = '#include <stdio.h>\nint main(void) { for (int i = 0, r; i < 100000; i++) { printf("%d\\n", i); fflush(stdout); scanf("%d", &r); } }'  # noqa: E501
REPLIER = '#include <stdio.h>\nint main(void) { int q; while (scanf("%d", &q) == 1) { printf("%d\\n", q); fflush(stdout); } return 42; }'  # noqa: E501


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content)


def sums(folder, count):
    rng = random.Random(count)
    for number in range(count):
        values = [rng.randrange(10**9) for _ in range(rng.randint(5, 50))]
        write(f"{folder}/{number}.in", " ".join(map(str, values)))
        write(f"{folder}/{number}.ans", f"{sum(values)}\n")


def pytest(*args, exits=0, on_terminal=False):
    """Seconds, and the peak MB of the largest process."""
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "pytest", *args], stdout=writer)
    os.close(writer)
    printed = subprocess.run(["cat"], stdin=reader, capture_output=True).stdout
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    os.close(reader)
    assert process.returncode == exits, printed[-2000:]
    return seconds, usage.ru_maxrss * 1024 / 1e6


def judge(solution, data, *args, **how):
    return pytest(f"--veris-solution={solution}", f"--veris-data={data}", *args, **how)


def medians(runs, **contenders):
    """They take turns, after one round that does not count."""
    rounds = [{name: run()[0] for name, run in contenders.items()} for _ in range(runs + 1)][1:]
    return {name: statistics.median(each[name] for each in rounds) for name in contenders}


def precompile(data):
    judge("sum.cpp", data, "--veris-case=@1")
    time.sleep(10)


def cases():
    return json.loads(Path("r.json").read_text())["solutions"][0]["cases"]


def scale():
    write("sum.cpp", SUM)
    for count in (2000, 20000):
        sums(count, count)
    precompile(2000)
    for count in (2000, 20000):
        seconds, memory = judge("sum.cpp", count, "-q")
        yield f"{count:,} cases: {seconds:.2f} s, {memory:.0f} MB"
    seconds, _ = judge("sum.cpp", 2000, "-q", "--html=r.html", "--self-contained-html")
    yield f"2,000 cases with the page: {seconds:.2f} s, {os.path.getsize('r.html') / 1e6:.1f} MB"


def gigabyte():
    write("cat", CAT)
    os.mkdir("big")
    for form, block in (("one line", b"123456.25 " * 100_000), ("one token", b"7" * 1_000_000)):
        for name, ending in (("big/1.in", b""), ("big/1.ans", b"\n")):
            with open(name, "wb") as file:
                file.writelines([block] * 1000 + [ending])
        for checker in ("token", "epsilon", "diff"):
            seconds, memory = judge("cat", "big", f"--veris-checker={checker}", "--veris-time-limit=60")
            yield f"1 GB, {form}, {checker}: {seconds:.1f} s, {memory:.0f} MB"


def shapes():
    rng = random.Random(1)
    values = [rng.random() * 2 for _ in range(10**6)]
    whole, long, short = ([form.format(x * scale) for x in values] for form, scale in FORMS)
    gaps = rng.choices([" ", "  ", " \n", "\t", "\n\n", "   "], k=len(values))

    def ragged(words):
        return map(str.__add__, words, gaps)

    def worded(words, word="case"):
        return [f"{word}{place}" if place % 2 else each for place, each in enumerate(words)]

    write("cat", CAT)
    for checker, answer, output in (("token", whole, whole), ("epsilon", long, short)):
        forms = {
            "tidy": (answer, output, ()),
            "wrong": (answer, [*output[:-1], "9"], ()),
            "ragged": (answer, ragged(output), ()),
            "case": (worded(answer), worded(output, "CASE"), ("--veris-ignore-case",)),
            "words": (worded(answer), worded(output), ()),
        }
        runs = {}
        for name, (expected, printed, options) in forms.items():
            texts = {"ans": "\n".join(expected), "in": ("" if name == "ragged" else " ").join(printed)}
            for number in range(10):
                for extension, text in texts.items():
                    write(f"{name}/{number}.{extension}", text)
            args = ("cat", name, f"--veris-checker={checker}", *options)
            runs[name] = lambda args=args, exits=int(name == "wrong"): judge(*args, exits=exits)
        yield f"{checker}: " + ", ".join(f"{name} {seconds:.2f} s" for name, seconds in medians(3, **runs).items())


FORMS = (("{:.0f}", 10**9), ("{:.9f}", 1), ("{:.7f}", 1))


def views():
    sums("data", 100)
    write("test_plain.py", "import pytest\n@pytest.mark.parametrize('n', range(100))\ndef test_it(n): pass")

    def edited(*args, **how):
        write("sum.cpp", f"{SUM}// {time.time()}")
        return judge("sum.cpp", "data", *args, **how)

    write("sum.cpp", SUM)
    precompile("data")
    took = medians(
        15,
        quiet=lambda: edited("-q"),
        grid=lambda: edited(on_terminal=True),
        page=lambda: edited("-q", "--html=r.html"),
        plain=lambda: pytest("-q", "test_plain.py"),
        plain_page=lambda: pytest("-q", "test_plain.py", "--html=r.html"),
    )
    own = took["plain_page"] - took["plain"]
    yield f"an edit and 100 cases: {took['quiet']:.3f} s; the live grid adds {took['grid'] / took['quiet'] - 1:.1%}"
    yield f"the page adds {(took['page'] - own) / took['quiet'] - 1:.1%} beyond pytest-html's {own * 1000:.0f} ms"
    took = medians(
        40, on=lambda: pytest("-q", "test_plain.py"), off=lambda: pytest("-q", "test_plain.py", "-pno:veris")
    )
    yield f"an ordinary pytest run: {(took['on'] - took['off']) * 1000:+.1f} ms on {took['off'] * 1000:.0f} ms"


def accuracy():
    write("burn.c", BURN)
    subprocess.run(["gcc", "-w", "-O2", "-static", "-o", "burn", "burn.c"], check=True)
    for ms, mib in ((20, 1), (200, 50), (1000, 500)):
        write("data/1.in", f"{ms} {mib}")
        judge("burn", "data", "--veris-checker=none", "--veris-json=r.json")
        with open("data/1.in") as given:
            process = subprocess.Popen([shutil.which("time"), "-f%M", "-omemory", "./burn"], stdin=given)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        [case] = cases()
        ours = f"{case['time'] * 1000:.1f} ms and {case['memory'] / 1e6:.1f} MB"
        cpu, memory = usage.ru_utime + usage.ru_stime, int(Path("memory").read_text()) * 1024
        yield f"{ours}; under GNU time, {cpu * 1000:.1f} ms and {memory / 1e6:.1f} MB"


def overload():
    write("burn.c", BURN)
    for number in range(1000):
        write(f"data/{number}.in", "70 1")
    options = "--veris-checker=none", "--veris-time-limit=0.1", f"--veris-jobs={8 * CORES}", "--veris-json=r.json"
    seconds, _ = judge("burn.c", "data", "-q", *options)
    yield f"{sum(case['verdict'] == 'AC' for case in cases())} of 1,000 AC at {8 * CORES} jobs, in {seconds:.0f} s"


def dialogue():
    for name, code in (("asker", ASKER), ("replier", REPLIER)):
        write(f"{name}.c", code)
        subprocess.run(["gcc", "-w", "-O2", "-static", "-o", name, f"{name}.c"], check=True)
    write("data/1.in", "")
    start = time.perf_counter()
    replier = subprocess.Popen(["./replier"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    asker = subprocess.Popen(["./asker"], stdin=replier.stdout, stdout=replier.stdin)
    _, asker.returncode, usage = os.wait4(asker.pid, 0)
    replier.communicate()
    cpu = usage.ru_utime + usage.ru_stime
    yield f"a direct pipe: {time.perf_counter() - start:.2f} s, of which the solution's {cpu:.2f} s"
    seconds, _ = judge("asker", "data", "--veris-interactor=replier", "--veris-protocol=kattis", "--veris-json=r.json")
    yield f"judged and recorded: {seconds:.2f} s, of which the solution's {cases()[0]['time']:.2f} s"


def main():
    parts = {part.__name__: part for part in (scale, gigabyte, shapes, views, accuracy, overload, dialogue)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["VERIS_CACHE"] = f"{folder}/.cache"
            for line in parts[name]():
                print(f"{name:9} {line}", flush=True)


if __name__ == "__main__":
    main()
