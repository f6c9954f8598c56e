"""Mutants of sources, and variations of inputs."""

import ast
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from pytest_veris.mutation.mistakes import Mistake, Mutation
from pytest_veris.mutation.schemata import blamed, changes_of, schema, sweep_of, swept, switched_on
from pytest_veris.mutation.shape import Shape
from pytest_veris.mutation.values import numbers_in
from pytest_veris.mutation.variation import Variation

PYTHON = b"""\
import math
def unused(x): return x < 1
n, best, total = 7, float("inf"), 0  # caf\xc3\xa9
for i in range(n):
    seen = []
    if(i == 3)or i > 5: continue
    best, total = min(best, i + 2), (total * 31 + i) % 1000003
print("\xc3\xa9", best, total // 2 if n <= 7 else -n)
"""
C = b"""\
#include <stdio.h>
#define rep(i, n) for (int i = 0; i < (n); i++)
#define declare(name, value) int name = value
#define MAX 100005
typedef long long ll;
const ll INF = 1e18;
int a[MAX];
int unused(int x) { return x < 1; }
int main() {
    declare(n, 7);
#if 1 < 2
    int count = 0;
#endif
    ll total = 0;
    for (int i = 0; i < n; i++) {
        count = 0;
        if (i == 3 || i > 5) continue; else count++;  // a comment
        switch (i) { case 1: count += 2; }
        while (count < 3) count++;
        total = (total + (ll) count * 2000000011 + 1LL * i) % 1000003;
    }
    printf("%lld %d\\n", total, n <= 7 ? count : -n);
}
"""
JAVA = b"""\
public class Main {
    static final int INF = Integer.MAX_VALUE;
    public static void main(String[] args) {
        int n = 7, best;
        long total = 0;
        best = INF;
        for (int i = 0; i < n; i++) {
            if (i == 3 || i > 5) continue;
            best = Math.min(best, i + 2);
            total = (total + (long) best * 2000000011) % 1000003;
        }
        System.out.println(best + " " + total);
    }
}
"""


def after(source, grammar):
    return {(change.lines(source)[2], change.mistake) for change in changes_of(source, grammar)}


@pytest.mark.parametrize(
    ("source", "grammar", "line", "mistake"),
    [
        (PYTHON, "python", "for i in range(n - 1):", Mistake.OFF_BY_ONE),
        (PYTHON, "python", "if(i == 3)or i >= 5: continue", Mistake.COMPARISON),
        (PYTHON, "python", "best, total = min(best, i + 2), (total * 31 + i)", Mistake.MODULUS),
        (PYTHON, "python", "n, best, total = 7, (10**9), 0 # caf\xe9", Mistake.INFINITY),
        (PYTHON, "python", 'print("\xe9", best, int(total / 2) if n <= 7 else -n)', Mistake.NARROW),
        (PYTHON, "python", "pass", Mistake.RESET),
        (PYTHON, "python", "for i in range(n)[:3]:", Mistake.EARLY),
        (PYTHON, "python", "if(i == 3)or i > 5: break", Mistake.EARLY),
        (PYTHON, "python", "for i in range(best):", Mistake.VARIABLE),
        (C, "c", "for (int i = 0; i < n && i < 3; i++) {", Mistake.EARLY),
        (C, "c", "total = (total + (int) ((ll) count * 2000000011) + 1LL * i) % 1000003;", Mistake.OVERFLOW),
        (
            b"int main() { double x = 1 / 3.0; }",
            "cpp",
            "int main() { double x = (float) (1 / 3.0); }",
            Mistake.PRECISION,
        ),
        (
            b"int main() { cout << setprecision(9); }",
            "cpp",
            "int main() { cout << setprecision(3); }",
            Mistake.PRECISION,
        ),
        (b'int main() { printf("%.9lf", x); }', "c", 'int main() { printf("%.6lf", x); }', Mistake.PRECISION),
        (b'print(f"{x:.10f}", "%.8f" % y)', "python", 'print(f"{x:.2f}", "%.2f" % y)', Mistake.PRECISION),
        (JAVA, "java", "for (int i = 0; i < best; i++) {", Mistake.VARIABLE),
        (C, "c", "#define MAX 100000", Mistake.SHORT),
        (C, "c", "typedef int ll;", Mistake.NARROW),
        (C, "c", "const ll INF = 1000000000.0;", Mistake.INFINITY),
        (C, "c", "{}", Mistake.RESET),
        (C, "cpp", "if (false) continue; else count++; // a comment", Mistake.SPECIAL_CASE),
        (C, "cpp", "total = (total + count * 2000000011 + 1LL * i) % 1000003;", Mistake.NARROW),
        (JAVA, "java", "static final int INF = 1000000;", Mistake.INFINITY),
        (JAVA, "java", "int total = 0;", Mistake.NARROW),
        (JAVA, "java", "for (int i = 0; i <= n; i++) {", Mistake.COMPARISON),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_mistakes_that_contestants_make(source, grammar, line, mistake):
    assert (line, mistake) in after(source, grammar)


@pytest.mark.parametrize(("source", "grammar"), [(PYTHON, "python"), (C, "c")], ids=["python", "c"])
def test_a_function_that_nothing_calls_is_left_alone(source, grammar):
    assert not [line for line, _ in after(source, grammar) if "unused" in line]


def test_every_mutant_of_real_python_is_python():
    source = Path(sys.modules[Variation.__module__].__file__).read_bytes()
    changes = changes_of(source, "python")
    for change in Random(1).sample(changes, 100):
        ast.parse(change.applied(source))


def test_a_python_schema_does_what_each_mutant_does(capsys, monkeypatch):
    def printed(text):
        try:
            exec(text, {"__file__": "a.py"})
        except Exception as error:
            return type(error)
        return capsys.readouterr().out

    changes = dict(enumerate(changes_of(PYTHON, "python"), 1))
    text, outputs = schema(PYTHON, "python", changes), set()
    for number, change in changes.items():
        monkeypatch.setenv(*switched_on([number]).popitem())
        outputs.add(output := printed(text))
        assert output == printed(change.applied(PYTHON))
    assert len(outputs) > 10


@pytest.mark.needs("gcc")
def test_a_c_schema_does_what_each_mutant_does(tmp_path):
    def build(text, name):
        subprocess.run(["gcc", "-w", "-fwrapv", "-x", "c", "-", "-o", tmp_path / name], input=text, check=True)

    def printed(name, numbers=()):
        return subprocess.check_output(tmp_path / name, env=os.environ | switched_on(numbers), timeout=60)

    changes = dict(enumerate((each for each in changes_of(C, "c") if each.form != "fixed"), 1))
    build(schema(C, "c", changes), "all")
    build(C, "one")
    outputs = {printed("one")}
    assert printed("all") in outputs
    ending = {each.mistake: number for number, each in changes.items() if each.mistake is not Mistake.STEP}
    for number in (*ending.values(), next(n for n, each in changes.items() if each.text.startswith(b"if"))):
        build(changes[number].applied(C), "one")
        outputs.add(printed("one"))
        assert printed("all", [number]) == printed("one")
    assert len(outputs) > 4


SWEPT = {
    "python": b"import sys\nn = int(input())\nassert n\nprint(n * 1000000000)\nsys.exit()\n",
    "cpp": b"""#include <cstdio>
        long long read, write;
        int main() { scanf("%lld", &read); if (!read) return 1; printf("%lld\\n", read * 1000000000); }""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only there can every schema sweep")
@pytest.mark.parametrize("grammar", ["python", pytest.param("cpp", marks=pytest.mark.needs("g++"))])
def test_a_sweep_outlives_mutants_that_loop_crash_and_flood(tmp_path, grammar):
    source = SWEPT[grammar]
    faults = {
        "python": (b"7", b"sum(iter(int, 1))", b"(1 // 0)", b"any(map(print, iter(int, 1)))"),
        "cpp": (b"7", b'({ for (;;) asm(""); 1; })', b"(__builtin_trap(), 1)", b"({ for (;;) putchar(1); 1; })"),
    }[grammar]
    at = source.index(b"1000000000")
    changes = [Mutation(at, at + 10, text, Mistake.STEP) for text in faults]
    changes += [each for each in changes_of(source, grammar) if each.mistake is Mistake.OVERFLOW]
    (path := tmp_path / "a").write_bytes(schema(source, grammar, dict(enumerate(changes, 1))))
    if grammar == "cpp":
        subprocess.run(["g++", "-w", "-x", "c++", path, "-o", tmp_path / "b"], check=True)
    command = [tmp_path / "b"] if grammar == "cpp" else [sys.executable, path]
    switches = sweep_of([[number] for number in range(1, len(changes) + 1)], [2, 3], seconds=10, slack=0.1)
    printed = subprocess.run(command, input=b"0\n-3\n", env=os.environ | switches, capture_output=True).stdout
    refused, base, wrong, looping, crashed, flooding, *overflown = swept(printed)
    assert refused.status and (base.status, base.output, wrong.output) == (0, b"-3000000000\n", b"-21\n")
    assert looping.status == signal.SIGPROF and crashed.status and flooding.status and not flooding.output
    assert [each.output for each in overflown] == [b"%d\n" % (2**32 - 3000000000)] * (grammar == "cpp")
    assert len(list(swept(printed[:-1]))) == len(changes) + 1


@pytest.mark.needs("javac", "java")
def test_a_java_schema_switches_a_change_on(tmp_path):
    changes = dict(enumerate((each for each in changes_of(JAVA, "java") if each.form != "fixed"), 1))
    (tmp_path / "Main.java").write_bytes(schema(JAVA, "java", changes))
    number = next(number for number, each in changes.items() if each.text == b"(i + 2)")
    printed = subprocess.check_output(["java", "Main.java"], cwd=tmp_path, env=os.environ | switched_on([number]))
    assert printed.split()[0] == b"7"


@pytest.mark.needs("gcc")
def test_the_change_that_does_not_compile_is_found():
    source = b"int main() {\n    return 1 + 2;\n}\n"
    at = source.index(b"1")
    changes = {n: Mutation(at, at + 1, text, Mistake.STEP) for n, text in enumerate((b"0", b"unknown", b"3"), 1)}
    text = b'#line 1 "a.c"\n' + (woven := schema(source, "c", changes))
    said = subprocess.run(["gcc", "-fsyntax-only", "-x", "c", "-"], input=text, capture_output=True).stderr
    assert blamed(woven, "a.c", said.decode()) == {2}


def test_a_validators_bounds_are_read_however_they_are_written():
    assert {200_000, 10**9, 10**18, 1 << 20, 10**5} <= set(numbers_in(b"200'000, 1e9, 10**18, 1 << 20, 10^5, v12"))


def tree(random):
    size = random.randint(3, 12)
    edges = "".join(f"{random.randint(1, v - 1)} {v} {random.randint(50, 99)}\n" for v in range(2, size + 1))
    return f"{size}\n{edges}".encode()


def is_tree(text):
    (size,), *edges = [list(map(int, line.split())) for line in text.splitlines()]
    reached = {1}
    for _ in range(min(size, 100)):
        reached |= {end for *ends, _ in edges if reached & set(ends) for end in ends}
    return len(edges) == size - 1 and reached == set(range(1, size + 1))


def test_variations_keep_the_counts_reach_the_bounds_and_follow_the_seed():
    trees = [tree(Random(seed)) for seed in range(12)]
    shape = Shape.of(trees)

    def made(how):
        return [getattr(Variation(shape, [40, 1000], Random(seed)), how)(trees[seed % 12]) for seed in range(count)]

    count = 300
    varied = made("varied")
    count = 30
    assert varied[:count] == made("varied")
    assert all(int(text.split()[0]) == text.count(b"\n") or not text.split()[3:] for text in varied)
    valid = set(filter(is_tree, varied)) - set(trees)
    assert len(valid) > 80 and any(b" 1000\n" in text for text in valid)
    count = 20
    assert any(text.startswith(b"40\n") and is_tree(text) for text in made("enlarged") if len(text) < 1000)


def test_numbers_that_always_ascend_mostly_still_do():
    def days(random):
        chosen = sorted(random.sample(range(1, 366), random.randint(3, 20)))
        return f"{len(chosen)}\n{' '.join(map(str, chosen))}\n".encode()

    cases = [days(Random(seed)) for seed in range(10)]
    shape = Shape.of(cases)
    made = {Variation(shape, [365], Random(seed)).varied(cases[seed % 10]) for seed in range(200)} - set(cases)
    rows = [list(map(int, text.split()[1:])) for text in made]
    assert sum(row == sorted(set(row) & set(range(1, 366))) for row in rows) > 0.6 * len(rows) > 60


def test_keywords_and_patterned_words_keep_their_forms():
    def case(random):
        rolls = [b"%sd%d" % (random.choice([b"+", b"-"]), random.randint(3, 10)) for _ in range(random.randint(1, 5))]
        return b"%s\n%d %s\n" % (random.choice([b"straight", b"advantage"]), len(rolls), b" ".join(rolls))

    texts = [case(Random(seed)) for seed in range(12)]
    varied = {Variation(Shape.of(texts), [], Random(seed)).varied(texts[seed % 12]) for seed in range(200)} - {*texts}
    well_formed = [x for x in varied if re.fullmatch(rb"(straight|advantage)\n\d+( [+-]d([3-9]|10))*\n", x)]
    assert len(well_formed) > 0.7 * len(varied) > 70
