import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from bench import Bench

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache
from pytest_veris.judge.build import jvm
from pytest_veris.judge.build.languages import Languages
from pytest_veris.judge.environment import Environment

needs = pytest.mark.needs
IN_CI = bool(os.environ.get("CI"))

# Each doubles its input, and crashes on 0.
DOUBLERS = {
    "c": ("gcc", ".c", '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n + 9 / n); }'),
    "cpp": ("g++", ".cpp", "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 2 * n + 9 / n; }"),
    "python": ("python3", ".py", "n = int(input())\nprint(2 * n + 9 // n)"),
    "pypy": ("pypy3", ".py", "import __pypy__\nn = int(input())\nprint(2 * n + 9 // n)"),
    "python2": ("python2", ".py", "n = int(raw_input())\nprint 2 * n + 9 / n"),
    "java": (
        "javac java",
        ".java",
        "class A { public static void main(String[] a) { int n = new java.util.Scanner(System.in).nextInt();\n"
        "System.out.println(2 * n + 9 / n); } }",
    ),
    "kotlin": ("kotlinc java", ".kt", "fun main() { val n = readLine()!!.toInt()\nprintln(2 * n + 9 / n) }"),
    "pascal": ("fpc", ".pas", "var n: longint;\nbegin read(n); writeln(2 * n + 9 div n) end."),
    "rust": (
        "rustc",
        ".rs",
        "fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap();\n"
        'let n: i32 = s.trim().parse().unwrap(); println!("{}", 2 * n + 9 / n); }',
    ),
    "go": ("go", ".go", 'package main\nimport "fmt"\nfunc main() { var n int; fmt.Scan(&n); fmt.Println(2*n + 9/n) }'),
    "javascript": (
        "node",
        ".js",
        "const n = BigInt(require('fs').readFileSync(0));\nconsole.log(`${2n * n + 9n / n}`)",
    ),
    "csharp": (
        "mcs mono",
        ".cs",
        "using System;\nclass A { static void Main() { int n = int.Parse(Console.ReadLine());\n"
        "Console.Write(2*n + 9/n); } }",
    ),
    "haskell": ("ghc", ".hs", "main = readLn >>= \\n -> print (2 * n + 9 `div` n :: Int)"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(*entry[0].split())) for name, entry in DOUBLERS.items()]
)
def test_every_language_from_a_source_saved_on_windows_in_an_odd_place(bench, name):
    _, extension, code = DOUBLERS[name]
    saved = b"\xef\xbb\xbf" + code.replace("\n", "\r\n").encode() + b"\r\n"
    language = name if name in ("pypy", "python2") else None
    program = bench.build(f"it's [a] dír/my-sol 1{extension}", saved, language)
    assert program.language.name == name
    assert bench.judge(program, "21\n", "42").verdict == "AC"
    crash = bench.judge(program, "0\n", "0")
    assert crash.verdict == "RE"
    assert "division or remainder by zero" in crash.hint, crash
    assert len(os.listdir(bench.folder / "it's [a] dír")) == 1
    if name != "kotlin":  # its compiler takes seconds to start
        broken = bench.build(f"broken{extension}", "this is not ( a program", language).build
        assert not broken.ok
        assert "broken" in broken.output


@pytest.mark.parametrize("name", ["tool", "tool.sh", "tool.run"])
def test_a_ready_executable(bench, name):
    assert bench.judge(bench.build(name, b"#!/bin/sh\r\necho 5\r\n"), answer="5").verdict == "AC"
    shutil.copy(shutil.which("cat"), bench.folder / "cat")
    assert bench.judge(bench.build("cat"), "6", "6").verdict == "AC"


@needs("javac", "java")
@pytest.mark.parametrize(
    "code",
    [
        "package a.b; /* public class No {} */ public final class Other { %s }",
        "class Helper { public static class Inner {} void go() { Main.main(null); } } class Main { %s }",
        'public class Outer { String s = "{"; long big = 1L << 40; static class Nested { %s } }',
    ],
)
def test_java_whatever_it_is_called(bench, code):
    program = bench.build("1-sol.java", code % 'public static void main(String[] a) { System.out.println("é"); }')
    assert bench.judge(program, answer="é").verdict == "AC"


@needs("javac", "java")
def test_java_out_of_memory_and_deep_recursion(bench):
    code = """
        public class A { static int f(int n) { return n == 0 ? 0 : 1 + f(n - 1); }
          public static void main(String[] a) { int n = new java.util.Scanner(System.in).nextInt();
            System.out.println(n < 0 ? new long[1 << 28].length : f(n)); } }
    """
    program = bench.build("A.java", code)
    assert bench.judge(program, "500000", "500000", memory=256).verdict == "AC"
    assert bench.judge(program, "-1", memory=256).verdict == "MLE"


@needs("javac", "java")
def test_garbage_alone_does_not_take_java_past_the_memory_limit(bench):
    code = """
        public class A { public static void main(String[] a) { byte[][] live = new byte[60][];
          for (int i = 0; i < 1500; i++) java.util.Arrays.fill(live[i % 60] = new byte[1 << 20], (byte) 1);
          live = null; System.out.println(new byte[170 << 20].length >> 20); } }
    """
    assert bench.judge(bench.build("A.java", code), answer="170", time=20, memory=256).verdict == "AC"


def test_the_search_for_a_public_class_survives_any_text():
    rng = random.Random(1)
    parts = ["public ", "class ", "A ", "{", "}", '"', "'", "/*", "*/", "//", "\n", "\\", '"""']
    found = {jvm.public_class("".join(rng.choices(parts, k=12)).encode()) for _ in range(5000)}
    assert {None, "A"} <= found <= {None, "A", "class", "public"}


@pytest.mark.parametrize("code", ["print 'x'", "print x", "try: pass\nexcept KeyError, e: pass"])
def test_python_2_is_named_when_it_does_not_compile(bench, code):
    assert "Python 2" in bench.build("sol.py", code).build.hint


def test_python_2_is_named_when_it_crashes(bench):
    assert "Python 2" in bench.judge("print(raw_input())").hint


@needs("gcc")
def test_rebuilds_exactly_when_something_changes(bench):
    def prints(expected, cached, **source):
        program = bench.build("src/a.c", **source)
        assert (bench.judge(program, answer=expected).verdict, program.build.cached) == ("AC", cached)

    bench.write("lib x/deep.h", "#define DEEP 1")
    bench.write("src/near.h", '#include "../lib x/deep.h"')
    code = """
        #include <stdio.h>
        #include "near.h"
        #if __has_include("extra.h") || defined(FLAG)
        #define MORE 10
        #else
        #define MORE 0
        #endif
        int main(void) { printf("%d", DEEP + MORE); } // {}
    """
    bench.write("src/a.c", code.replace("{}", str(bench.folder)))
    prints("1", cached=False)
    prints("1", cached=True)
    stamp = os.stat(bench.folder / "lib x/deep.h")
    os.utime(bench.write("lib x/deep.h", "#define DEEP 2"), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    prints("2", cached=False)
    prints("12", cached=False, flags=("-DFLAG",))
    bench.write("src/extra.h", "")
    prints("12", cached=False)


@pytest.mark.parametrize(
    ("main", "code", "module", "body"),
    [
        ("a.py", "from lib.helper import N\nprint(N)", "lib/helper.py", "N = %d"),
        pytest.param(
            "A.java",
            "public class A { public static void main(String[] a) { System.out.println(Helper.n()); } }",
            "Helper.java",
            "class Helper { static int n() { return %d; } }",
            marks=needs("javac", "java"),
        ),
        pytest.param(
            "a.js", "console.log(require('./my-helper'))", "my-helper.js", "module.exports = %d", marks=needs("node")
        ),
        pytest.param(
            "a.rs",
            'mod helper;\nfn main() { print!("{}", helper::N); }',
            "helper.rs",
            "pub const N: i32 = %d;",
            marks=needs("rustc"),
        ),
    ],
)
def test_local_modules_are_part_of_the_build(bench, main, code, module, body):
    bench.write("unrelated" + os.path.splitext(main)[1], "not ( a program")
    for number in (1, 2):
        bench.write(module, body % number)
        assert bench.judge(bench.build(main, code), answer=str(number)).verdict == "AC"


@needs("gcc")
def test_a_header_is_tracked_whatever_its_folder_is_called(bench):
    rng = random.Random(2)
    for number in range(12):
        folder = "d" + "".join(rng.choices([" ", "#", "$", ":", "\\", "'", "é", "%", "\t", "a"], k=3))
        code, flags = f"#include <n.h>\nint main(void) {{ return N; }} // {number}", (f"-I{bench.folder / folder}",)
        for value, verdict in ((0, "AC"), (1, "RE")):
            bench.write(f"{folder}/n.h", f"#define N {value}")
            assert bench.judge(bench.build("a.c", code, flags=flags)).verdict == verdict, folder


@needs("g++")
def test_a_folder_and_a_grader(bench):
    grader = bench.write("judge/grader.cpp", '#include <cstdio>\n#include "task.h"\nint main() { printf("%d", f()); }')
    header = bench.write("judge/task.h", "int f();")
    bench.write("sol/more/g.cpp", "int g() { return 4; }")
    bench.write("sol/f.cpp", '#include "task.h"\nint g(); int f() { return g(); }')
    program = bench.build("sol", overlay={"grader.cpp": grader, "task.h": header})
    assert bench.judge(program, answer="4").verdict == "AC"


def test_a_python_folder_starts_at_the_file_that_nothing_imports(bench):
    bench.write("sol/a.py", "N = 3")
    bench.write("sol/b.py", "import a\nprint(a.N)")
    assert bench.judge(bench.build("sol"), answer="3").verdict == "AC"
    bench.write("sol/c.py", "print(4)")
    with pytest.raises(SetupError, match="Cannot tell which file"):
        bench.build("sol")


@needs("gcc")
def test_concurrent_builds_and_a_corrupt_cache(bench):
    bench.write("a.c", f'#include <stdio.h>\nint main(void) {{ puts("ok"); }} // {bench.folder}')
    with ThreadPoolExecutor(4) as pool:
        programs = list(pool.map(lambda _: bench.build("a.c"), range(4)))
    assert [bench.judge(program, answer="ok").verdict for program in programs] == ["AC"] * 4
    for name in os.listdir(programs[0].folder):
        (bench.build("a.c").folder / name).write_bytes(b"junk")
        program = bench.build("a.c")
        assert (program.build.cached, bench.judge(program, answer="ok").verdict) == (False, "AC")


def test_a_build_that_takes_too_long_is_a_compile_error(bench):
    bench.write("slow/build", "#!/bin/sh\nsleep 30")
    build = bench.build("slow", time_limit=0.2).build
    assert (build.ok, build.output) == (False, "The build ran past 0.2 s.")


def test_the_cache_is_bounded_and_spares_what_is_in_use(tmp_path):
    cache = Cache(tmp_path / "home", tmp_path / "spare", max_bytes=250_000)
    for age, key in enumerate(["a", "b", "c", "d"]):
        cache.write(key, bytes(100_000))
        os.utime(cache.root / key, (time.time() - 1000 * age,) * 2)
    cache.trim()
    assert [key for key in "abcd" if cache.read(key)] == ["a", "b"]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VERIS_CACHE", str(tmp_path / "file/cache"))
    environment = Environment(1)
    assert Bench(environment, tmp_path).judge("print(1)", answer="1").verdict == "AC"
    environment.close()


@needs("clang++")
def test_clang_without_gccs_header(tmp_path):
    probe = ["clang++", "-stdlib=libc++", "-x", "c++", "-", "-o", tmp_path / "probe"]
    if not IN_CI and subprocess.run(probe, input=b"#include <new>\nint main() {}", capture_output=True).returncode:
        pytest.skip("libc++ is not installed")
    table = tmp_path / "languages.toml"
    table.write_text('[cpp]\ntool = "clang++"\nflags = "-O2 -stdlib=libc++"\nrelease_choices = []\n')
    environment = Environment(1, [table])
    bench = Bench(environment, tmp_path)
    program = bench.build("a.cpp", "#include <bits/stdc++.h>\nint main() { std::cout << std::gcd(4, 6); }")
    assert bench.judge(program, answer="2").verdict == "AC"
    environment.close(was_interrupted=True)


@needs("g++")
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("int a[2]; a[n] = 1;", "out of bounds"),
        ("std::vector<int> v(1); v[n] = 1;", "subscript"),
        ("n *= 1 << 30;", "overflow"),
    ],
)
def test_a_debug_build_shows_the_line_at_fault(bench, statement, message):
    code = f"#include <vector>\nint main(int n, char **) {{ n += 4;\n{statement}\nreturn 0; }}"
    result = bench.judge(bench.build("a.cpp", code, debug=True), memory=2048)
    assert result.verdict == "RE"
    assert message in result.message
    assert f"a.cpp, line 3: {statement}" in result.hint


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[cpp]\nflag = '-O3'", r"\[cpp\].*unknown field `flag`"),
        ("[new]\nextensions = ['.n']", "missing required field `run`"),
        ("[cpp]\nrun = '{program}'", r"unknown placeholder \{program\}"),
        ("[cpp]\ntime_factor = 0", "time_factor"),
        ("[cpp]\ncrash = '('", "missing"),
        ("[cpp]\nrun = ''", "run"),
        ("[a]\nbased_on = 'a'", "recursion"),
        ("cpp = 1", "Expected"),
        ("[cpp", "Expected"),
    ],
)
def test_a_bad_language_table_is_a_clear_error(tmp_path, table, message):
    (tmp_path / "table.toml").write_text(table)
    with pytest.raises(SetupError, match=message):
        Languages([tmp_path / "table.toml"])


@needs("node")
def test_node_is_started_once_for_a_plain_script_and_still_finds_syntax_errors(bench):
    assert len(bench.build("a.js", "return").build.commands) == 1
    bench.write("module/package.json", '{"type": "module"}')
    for name, code in {"b.js": "let module = 1;;)", "module/a.js": "return"}.items():
        assert "SyntaxError" in bench.build(name, code).build.output
