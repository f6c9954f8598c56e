"""A precompiled header changes nothing but the time."""

import os
import platform
import random
import time

import pytest

from pytest_veris.judge.build import Source
from pytest_veris.judge.build.precompiled import making, planning
from pytest_veris.judge.build.precompiled.opening import openings
from pytest_veris.judge.build.precompiled.pragmas import replay
from pytest_veris.judge.run import Limits

needs = pytest.mark.needs

# To compare object files spares the linker.
TABLE = """
[cpp]
tool = "%s"
release_choices = []
choices = []
flags = "-O2 -Wall"
compile = "{tool} {flags} -MD -MF {build}/veris.d -iquote {origin} -c -o {binary} {sources}"
precompile = "%s"
"""
PRECOMPILE = "{tool} {flags} -MD -MF veris.d -iquote {origin} -x c++-header -o {main}.gch {main}"
HEADERS = {
    "sum.h": "#pragma once\ntemplate <class T> struct V { T *p, *e; T *begin() { return p; } "
    "T *end() { return e; } };\ntemplate <class T> T sum(V<T> v) { T t = 0; for (T x : v) t += x * x; return t; }",
    "bare.h": "int defined_once = __COUNTER__; const char *where = __FILE__; int line = __LINE__;",
    "fast.h": '#pragma GCC optimize("O3")\n#pragma GCC diagnostic ignored "-Wunused-variable"\n#include "sum.h"',
    "packed.h": "#pragma pack(1)",
    "dated.h": "const char *base = __BASE_FILE__;",
    "noisy.h": "inline void noisy() { int unused; }",
    "here.h": "#define HERE __LINE__\ntemplate <int N> struct At { int n = N; };",
}
BODY = """
#include "sum.h"
struct S { char c; int i; };
int facts[] = {__LINE__, __COUNTER__, __INCLUDE_LEVEL__, sizeof(S)};
const char *names[] = {__FILE__, __BASE_FILE__};
#if defined __FAST_MATH__ || defined __AVX2__
int sees_macros;
#endif
float f(V<float> v) { int unused; return sum(v); }
"""
OFAST, AVX = '#pragma GCC optimize("Ofast")\n', '#pragma GCC target("avx2,fma")\n'


@pytest.fixture
def benches(bench_with, monkeypatch, tmp_path_factory):
    """Makes benches that precompile, or do not, in a cache of their own."""
    monkeypatch.setenv("VERIS_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(planning, "QUICK_SECONDS", -1)
    return lambda precompile=PRECOMPILE, tool="g++": bench_with(TABLE % (tool, precompile))


def prepare(bench):
    precompiled = bench.environment.builder.precompiled
    wanted = precompiled.wanted()
    for recipe in wanted:
        precompiled.make(recipe)
    return [recipe.files[recipe.main].decode() for recipe in wanted]


def uses_header(program):
    return "prelude.h" in program.build.commands[-1]


def outcome(program):
    return program.build.output, program.build.ok and (program.folder / "program").read_bytes()


def edit(bench, code, name="a.cpp", **source):
    return bench.build(name, code.encode() + b"// %d\n" % time.monotonic_ns(), **source)


def warmed(benches, code, tool="g++", **source):
    first = benches(tool=tool)
    for name, text in HEADERS.items():
        first.write(name, text + "\n")
    plain = edit(first, code, is_untrusted=True, **source)
    assert not uses_header(plain)
    prepare(first)
    return plain, edit(benches(tool=tool), code, is_untrusted=True, **source)


@needs("g++")
@pytest.mark.parametrize(
    ("opening", "is_covered"),
    [
        (
            '\ufeff// me\r\n/* a\r\nb */\r\n#include "bare.h" // why\r\n#include <cstddef>\r\nusing namespace std;\r\n',
            True,
        ),
        ("#define A \\\n 1\n#if A\n#include <climits>\n#else\n#include <missing>\n#endif\n#undef A\n", True),
        (OFAST, True),
        (AVX + OFAST, True),
        (f'{OFAST}#include "sum.h"\n{AVX}', True),
        ('#include "fast.h"\n', True),
        ('#include "packed.h"\n', False),
        ('#include "dated.h"\n', False),
        ('#include "noisy.h"\n', False),
        ('#include "here.h"\n\n\nusing Line = At<HERE>;\n', False),
    ],
)
def test_the_object_code_and_the_warnings_are_the_same(benches, opening, is_covered):
    if "avx" in opening and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("not an x86 processor")
    plain, fast = warmed(benches, opening + BODY)
    assert plain.build.ok
    assert (outcome(fast), uses_header(fast)) == (outcome(plain), is_covered)


@needs("g++")
@pytest.mark.parametrize(
    ("mistake", "is_covered"),
    [("int x = summ;", True), ("int x = sum(V<int *>());", True), ("int x = N;", False), ("std::map<int> m;", False)],
)
def test_errors_are_the_same(benches, mistake, is_covered):
    plain, fast = warmed(benches, f'// me\n\n#define N nothing\n#include "sum.h"\n{mistake}\n')
    assert "error" in plain.build.output
    assert (outcome(fast), uses_header(fast)) == (outcome(plain), is_covered)


@needs("clang++")
def test_clang_has_one_too(benches):
    plain, fast = warmed(benches, '#include "bare.h"' + BODY, tool="clang++")
    assert (outcome(fast), uses_header(fast)) == (outcome(plain), True)
    os.utime(fast.source.path.with_name("bare.h"), (1, 1))
    again = edit(bench := benches(tool="clang++"), '#include "bare.h"' + BODY)
    assert (outcome(again), list(bench.environment.cache.root.rglob("*.gch"))) == (outcome(plain), [])


@needs("g++")
def test_it_follows_a_personal_header(benches, monkeypatch, tmp_path):
    def value(folder="a"):
        program = edit(bench := benches(), '#include "n.h"\nstatic_assert(N == 0, "");\n', f"{folder}/a.cpp")
        prepare(bench)
        return program.build.output.partition("(")[2][:1], uses_header(program)

    bench = benches()
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path / "mine"))
    bench.write("mine/n.h", "const int N = 0;")
    assert [value(), value(), value("other")] == [("", False), ("", True), ("", True)]
    bench.write("other/n.h", "const int N = 1;")
    assert [value("other")[0], value()] == ["N", ("", True)]
    bench.write("mine/n.h", "const int N = 2;")
    assert [value(), value(), value()] == [("N", False), ("N", False), ("N", True)]
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path / "none"))
    assert "n.h" in edit(benches(), '#include "n.h"\n').build.output


@needs("g++")
@pytest.mark.parametrize(
    ("before", "meanwhile"), [("", "echo 'const int N = 1;' > n.h"), ("", "touch opt.h"), ("opt.h", "rm opt.h")]
)
def test_a_header_that_comes_or_goes_while_it_is_made_counts(benches, monkeypatch, tmp_path, before, meanwhile):
    code = '#if __has_include("opt.h")\n#define OPT 2\n#endif\n#include "n.h"\nint n = N;\n'
    code += "#ifdef OPT\nint opt;\n#endif\n"
    script = tmp_path / "precompile"
    script.write_text(f'#!/bin/sh\n"$@" && case "$*" in *" -E "*) ;; *) cd {tmp_path}; {meanwhile};; esac')
    script.chmod(0o755)
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path / "mine"))
    bench = benches(f"{script} {PRECOMPILE}")
    bench.write("mine/n.h", "const int N = 0;")
    bench.write(before or "notes.txt", "")
    first = edit(bench, code)
    assert prepare(bench)
    assert outcome(first) != outcome(edit(benches(f"{script} {PRECOMPILE}"), code)) == outcome(edit(benches(""), code))


@needs("g++")
def test_folders_with_the_same_header_share_one(benches):
    def build(name, n):
        bench.write(f"{name}/lib.h", f"const int N = {n};")
        bench.write(f"{name}/main.cpp", f'#include "lib.h"\nstatic_assert(N == 1, "{name}");')
        program = bench.build(name)
        return program.build.ok, uses_header(program)

    bench = benches()
    build("a", 1)
    prepare(bench)
    assert [build("b", 1), build("c", 2)] == [(True, True), (False, False)]


@needs("g++")
def test_only_openings_that_recur_are_made(benches, monkeypatch):
    bench = benches()
    for name in ("climits", "cfloat", "cstddef"):
        edit(bench, f"#include <{name}>\n")
    assert prepare(bench) == []
    bench = benches()
    for rest in ("<cfloat>", "<climits>\n#include <cerrno>"):
        edit(bench, f"#include {rest}\n")
    assert prepare(bench) == ["#include <cfloat>\n", "#include <climits>\n"]
    monkeypatch.setattr(making, "MAX_HEADERS", 2)
    monkeypatch.setattr(planning, "PATIENCE", 2)
    bench = benches()
    assert [uses_header(edit(bench, "#include <cstdarg>\n")) for _ in range(4)] == [False, False, True, True]
    assert len(list(bench.environment.cache.root.rglob("*.gch"))) == 2


@needs("g++")
def test_queued_builds_share_one_at_once_unless_they_are_cached(benches):
    def build_all(header, bodies):
        bench = benches()
        cpp = bench.environment.languages.named("cpp")
        paths = [bench.write(f"{n}.cpp", f"#include <{header}>\nint {body};") for n, body in enumerate(bodies)]
        sources = [Source(path=path, language=cpp) for path in paths]
        for source in sources:
            bench.environment.builder.expect(source, jobs=1)
        return [uses_header(bench.environment.builder.build(source)) for source in sources]

    assert build_all("climits", "ab") == [False, False]
    assert build_all("climits", "xbc") == [False, False, False]
    assert build_all("cfloat", "abc") == [True, True, True]


def test_a_strangers_opening_cannot_name_a_file_outside_the_system():
    def is_tame(line):
        return next(openings(f"{line}\n#include <map>\n".encode())).is_tame

    assert all(map(is_tame, ['#include "bits/stdc++.h"', '#pragma GCC target("avx2")', "using namespace std;"]))
    assert not any(map(is_tame, ['#include "/key.h"', "#include <../../key.h>", '#define CONFIG "/key.h"']))


@needs("g++")
def test_a_detached_process_makes_it_after_the_run(benches):
    edit(bench := benches(), "#include <climits>\n")
    bench.environment.builder.precompiled.make_wanted_later()
    deadline = time.monotonic() + 240
    while not uses_header(edit(benches(), "#include <climits>\n")):
        assert time.monotonic() < deadline
        time.sleep(0.5)


@needs("javac", "java")
def test_java_is_the_same_with_its_classes_archived(bench):
    code = "class A { public static void main(String[] a) { System.out.println(%d); } } // " + str(bench.folder)
    bench.build("A.java", code % 1)
    prepare(bench)
    program = bench.build("A.java", code % 2, is_untrusted=True)  # as every solution is
    assert "SharedArchiveFile" in program.build.commands[-1]
    assert (program.build.output, bench.judge(program, answer="2").verdict) == ("", "AC")
    [archive] = [word.partition("=")[2] for word in program.argv(Limits()) if word.endswith("jdk.jsa")]
    os.rename(archive, f"{archive}.away")  # the JVM must not say so on standard output
    assert bench.judge(program, answer="2").verdict == "AC"
    os.rename(f"{archive}.away", archive)


@pytest.mark.parametrize(
    ("start", "header"),
    [
        ("", ""),
        ("// by me\n/* a \\ \nb */\n\n// why not?\n", ""),
        ("#define _GLIBCXX_DEBUG // slow\n", "#define _GLIBCXX_DEBUG\n"),
        (
            "# include<set>\nusing namespace std; typedef long l;\n",
            "#include <set>\nusing namespace std;\ntypedef long l;\n",
        ),
        ('#define URL "a//b"\n', '#define URL "a//b"\n'),
        *((start, None) for start in ("#if 0\n", "// \\\n", "// ??/\n", "/* a */ int x; /* b */\n", "/* ")),
        *(
            (start, None)
            for start in ("#pragma once\n", "#line 5\n", '#define A R"(\n', "#define A /*\n", "using a::b; ")
        ),
    ],
)
def test_where_an_opening_ends(start, header):
    found = [opening.header.decode() for opening in openings(f"{start}#include <map>\nint x;\n".encode())]
    assert found[-1:] == ([] if header is None else [f"{header}#include <map>\n"])


def test_the_rest_keeps_its_places_and_the_header_knows_its_lines():
    rng = random.Random(1)
    parts = ["#include <a>", "#define A \\\n 1", "// c", "/* a\n#include <b>\n*/", "", "#if A", "#endif", "using a::b;"]
    for _ in range(300):
        source = ("\n".join(rng.choices(parts, k=8)) + "\nint x;\n").encode()
        for opening in openings(source):
            lines, rest = source.split(b"\n"), opening.rest().split(b"\n")
            assert [lines[number - 1] for number in opening.lines()] == opening.header.splitlines()
            assert rest == [b" " * len(x) if n in opening.lines() else x for n, x in enumerate(lines, 1)]


@pytest.mark.parametrize(
    ("pragmas", "repeated"),
    [
        ("GCC push_options|GCC target(1)|GCC diagnostic push|GCC pop_options", "GCC diagnostic push"),
        ("pack(push, 1)|pack(pop)|GCC visibility push(default)|GCC visibility pop|GCC optimize(3)", "GCC optimize(3)"),
        ("pack(push, 1)", None),
        ('GCC diagnostic error "-Wall"', None),
        ("STDC FP_CONTRACT OFF", None),
    ],
)
def test_which_pragmas_are_said_again(pragmas, repeated):
    text = "".join(f"#pragma {each}\n" for each in pragmas.split("|"))
    assert replay(text.encode()) == (repeated and f"#pragma {repeated}\n".encode())
