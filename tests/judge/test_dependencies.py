"""What builds by hand builds here, and no edit is missed."""

import os
import random
import shutil
import subprocess
import sys
import time
import venv

import pytest

from pytest_veris.errors import SetupError

needs = pytest.mark.needs

C_MAIN = '#include <stdio.h>\n#include "../lib/a.h"\n#include <far.h>\nint b(void);\n'
C_PROGRAM = {
    "sol/main.%s": C_MAIN + 'int main(void) { printf("%d", A + FAR + b() + @); }',
    "sol/other.%s": '#include "../lib/b.h"\nint b(void) { return B + @; }',
    "lib/a.h": "#define A @",
    "lib/b.h": "#define B @",
    "far/far.h": "#define FAR @",
}
PYTHON_PROGRAM = {
    "sol/main.py": """
        import os, sys
        sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "lib"))
        from pack import (
            inner,
        )
        try: import helper
        except ImportError: pass
        def late():
            import up, far
            return up.N + far.N
        print(inner.N + helper.N + late() + @)
    """,
    "sol/helper.py": "N = @",
    "sol/pack/__init__.py": "BASE = @",
    "sol/pack/inner.py": "from . import BASE\nN = BASE + @",
    "lib/up.py": "N = @",
    "far/far.py": "N = @",
}
# Each prints the sum of its files' numbers, which stand at @. Those that are marked False cannot be cached.
PROGRAMS = {
    "c": ("gcc", "sol", {name.replace("%s", "c"): text for name, text in C_PROGRAM.items()}, True),
    "cpp": ("g++", "sol", {name.replace("%s", "cpp"): text for name, text in C_PROGRAM.items()}, True),
    "python": ("python3", "sol/main.py", PYTHON_PROGRAM, True),
    "pypy": ("pypy3", "sol/main.py", PYTHON_PROGRAM, True),
    "python2": ("python2", "sol/main.py", PYTHON_PROGRAM, True),
    "python:dynamic": (
        "python3",
        "sol/main.py",
        {
            "sol/main.py": """
                import importlib, pathlib
                table = pathlib.Path(__file__).parent.parent / "lib" / "table.txt"
                print(importlib.import_module("hel" + "per").N + int(table.read_text()) + @)
            """,
            "sol/helper.py": "N = @",
            "lib/table.txt": "@",
        },
        False,
    ),
    "java": (
        "javac java",
        "sol/A.java",
        {
            "sol/A.java": "class A { public static void main(String[] a) { System.out.print(B.n + x.F.N + @); } }",
            "sol/B.java": "\ufeffclass B { static int n = @; }",
            "far/x/F.java": "package x; public class F { public static final int N = @; }",
        },
        True,
    ),
    "kotlin": ("kotlinc java", "sol", {"sol/main.kt": "fun main() = print(n)", "sol/b.kt": "val n = @"}, True),
    "pascal": (
        "fpc",
        "sol/a.pas",
        {
            "sol/a.pas": "uses near, distant;\n{$I ../lib/up.inc} {$I ROOT/lib/fixed.inc}\nbegin write(N+D+U+F+@) end.",
            "sol/near.pas": "unit near; interface const N = @; implementation end.",
            "far/distant.pas": "unit distant; interface const D = @; implementation end.",
            "lib/up.inc": "const U = @;",
            "lib/fixed.inc": "const F = @;",
        },
        True,
    ),
    "rust": (
        "rustc",
        "sol/a.rs",
        {
            "sol/a.rs": '#[path = "../lib/io.rs"] mod io;\n'
            'fn main() { print!("{}", io::N + include_str!("n.txt").parse::<i32>().unwrap() + @); }',
            "sol/n.txt": "@",
            "lib/io.rs": "pub const N: i32 = @;",
        },
        True,
    ),
    "rust:cargo": (
        "cargo",
        "sol/src/bin/a.rs",
        {
            "sol/Cargo.toml": '[package]\nname = "own"\nversion = "0.1.0"\nedition = "2021"\n'
            '[dependencies]\nother = { path = "../lib" }',
            "sol/src/bin/a.rs": 'fn main() { print!("{}", own::N + other::N + @); }',
            "sol/src/bin/unfinished.rs": "fn main( {",
            "sol/src/lib.rs": "pub const N: i32 = @;",
            "lib/Cargo.toml": '[package]\nname = "other"\nversion = "0.1.0"',
            "lib/src/lib.rs": "pub const N: i32 = @;",
        },
        True,
    ),
    "go": (
        "go",
        "sol/main.go",
        {
            "go.mod": "module example.com/contest\ngo 1.16\n",
            "sol/main.go": 'package main\nimport ("os"; "strconv"; "example.com/contest/lib")\n'
            "func main() { os.Stdout.WriteString(strconv.Itoa(lib.N + @)) }",
            "lib/lib.go": "package lib\nconst N = @",
        },
        True,
    ),
    "javascript": (
        "node",
        "sol/a.js",
        {
            "sol/a.js": f"// {'x ' * 75_000}\nconsole.log(require('../one.js') + require('pack') + require('far') + @)",
            "one.js": "module.exports = require('./lib/n') + @",
            "lib/n.json": "@",
            "node_modules/pack/package.json": '{"main": "start.js"}',
            "node_modules/pack/start.js": "module.exports = @",
            "far/far.js": "module.exports = @",
        },
        True,
    ),
    "javascript:module": (
        "node",
        "sol/a.js",
        {
            "package.json": '{"type": "module"}',
            "sol/a.js": "import {\n n } from '../one.js'; console.log(n + @)",
            "one.js": "export const n = @",
        },
        True,
    ),
    "csharp": (
        "mcs mono",
        "sol",
        {
            "sol/A.cs": "class A { static void Main() { System.Console.Write(B.N + @); } }",
            "sol/B.cs": "class B { public const int N = @; }",
        },
        True,
    ),
    "haskell": (
        "ghc",
        "sol/a.hs",
        {"sol/a.hs": "import Far\nmain = print (n + @)", "far/Far.hs": "module Far where\nn = @ :: Int"},
        True,
    ),
    "bash": (
        "bash",
        "sol/a.sh",
        {"sol/a.sh": '. "$(dirname "$0")/../lib/n.sh"\necho $((N + @))', "lib/n.sh": "N=@"},
        False,
    ),
    "executable": (
        "sh",
        "sol",
        {
            "sol/build": "#!/bin/sh\ncat ../lib/start > run; echo '+@))' >> run; chmod +x run",
            "lib/start": "#!/bin/sh\necho $((@",
        },
        False,
    ),
}
FLAGS = {"c": "-O0", "cpp": "-O0", "pascal": "-Fufar", "haskell": "-ifar"}


def printed(bench, program):
    assert program.build.ok, program.build.output
    result = bench.judge(program)
    assert result.verdict in ("AC", "WA"), result
    return result.evidence.output.data.decode().strip()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.stem != "1"}


@pytest.fixture(autouse=True)
def in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(*entry[0].split())) for name, entry in PROGRAMS.items()]
)
def test_an_edit_to_any_file_gives_what_an_empty_cache_would(bench, monkeypatch, name):
    _, start, files, is_cached = PROGRAMS[name]
    for variable in ("CPATH", "PYTHONPATH", "CLASSPATH", "NODE_PATH"):
        monkeypatch.setenv(variable, "far")
    rng, language = random.Random(name), name.partition(":")[0]
    numbers = {file: rng.randrange(100, 200) for file, text in files.items() if "@" in text}

    def save(file):
        """With the same size and date each time, as when an older version is moved into place."""
        path = bench.write(file, files[file].replace("@", str(numbers.get(file))).replace("ROOT", str(bench.folder)))
        os.utime(path, (1e9, 1e9))

    def build():
        before = contents(bench.folder)
        program = bench.build(start, language=language, flags=tuple(FLAGS.get(language, "").split()))
        assert printed(bench, program) == str(sum(numbers.values()))
        assert contents(bench.folder) == before
        return program.build

    for file in files:
        save(file)
    builds = [build()]
    for file in rng.sample(sorted(numbers), len(numbers)):
        numbers[file] += rng.randrange(1, 100)
        save(file)
        builds.append(build())
    assert len({each.fingerprint for each in builds}) == len(builds)
    again = build()
    assert (again.cached, again.fingerprint == builds[-1].fingerprint) == (is_cached, is_cached)
    assert again.version == builds[-1].version
    assert not is_cached or {str(bench.folder / file) for file in numbers} <= set(again.files)


@pytest.mark.parametrize(
    "opening",
    [
        "import sys; sys.path.append('lib')",
        "import sys; sys.path.insert(0, '../../lib')",
        "import sys; sys.path += [ROOT + '/lib']",
        "from pathlib import Path\nimport sys\nL = str(Path(__file__).resolve().parents[2] / 'lib')\n"
        "if L not in sys.path: sys.path.insert(0, L)",
        "import sys, os\nd = os.path.dirname(__file__)\nwhile not os.path.isdir(d + '/lib'): d += '/..'\n"
        "sys.path.append(d + '/lib')",
        "from sys import path\nfrom os.path import dirname\npath.append(dirname(__file__) + '/../../lib')",
    ],
)
def test_python_finds_a_library_however_the_path_is_made(bench, opening):
    code = opening.replace("ROOT", repr(str(bench.folder))) + "\nimport up\nprint(up.N)"
    for number in "12":
        bench.write("lib/up.py", f"N = {number}")
        assert printed(bench, bench.build("a/b/sol.py", code)) == number


def test_installed_packages_are_used_in_place_and_editable_ones_are_followed(bench_with, tmp_path):
    venv.create(tmp_path / "env")
    site = next((tmp_path / "env").rglob("site-packages"))
    bench = bench_with(f"[python]\ntool = '{tmp_path / 'env' / ('Scripts' if os.name == 'nt' else 'bin') / 'python'}'")
    (site / "mine.pth").write_text(str(tmp_path / "checkout"))
    (site / "installed.py").write_text("N = __file__.count('site-packages')")
    for number in (1, 2):
        bench.write("checkout/mine.py", f"N = {number}")
        program = bench.build("a/sol.py", "import installed, mine\nprint(installed.N, mine.N)")
        assert (printed(bench, program), program.build.cached) == (f"1 {number}", False)
    assert bench.build("a/sol.py").build.cached


def test_a_module_that_appears_is_noticed(bench):
    code = "try:\n from debug import N\nexcept ImportError:\n N = 0\nprint(N)"
    assert printed(bench, bench.build("a.py", code)) == "0"
    bench.write("debug.py", "N = 1")
    assert printed(bench, bench.build("a.py")) == "1"


@needs("gcc")
def test_a_header_that_hides_another_is_noticed(bench, monkeypatch):
    monkeypatch.setenv("C_INCLUDE_PATH", f"first{os.pathsep}second")
    bench.write("a.c", '#include <stdio.h>\n#include "x/n.h"\nint main(void) { printf("%d", N); }')
    for number, folder in enumerate(["second", "first", "."]):
        bench.write(f"{folder}/x/n.h", f"#define N {number}")
        assert printed(bench, bench.build("a.c")) == str(number)


@needs("gcc", "ar")
@pytest.mark.parametrize("kind", ["a", "so"])
def test_a_library_is_linked_after_the_sources_and_tracked(bench, monkeypatch, kind):
    monkeypatch.setenv("LD_LIBRARY_PATH", "lib")
    bench.write("sol/a.c", '#include <stdio.h>\nint add(void);\nint main(void) { printf("%d", add()); }')
    make = "gcc -c add.c && ar rcs libadd.a add.o" if kind == "a" else "gcc -shared -fPIC add.c -o libadd.so"
    for number in "12":
        bench.write("lib/add.c", f"int add(void) {{ return {number}; }}")
        subprocess.run(make, shell=True, cwd="lib", check=True)
        assert printed(bench, bench.build("sol/a.c", flags=("-Llib", "-ladd"))) == number


@needs("gcc")
@pytest.mark.skipif(sys.platform == "win32", reason="the wrapper is a shell script")
def test_the_compiler_behind_a_wrapper_is_part_of_the_key(bench_with, tmp_path):
    for number in "12":
        (tmp_path / "inner").write_text(f'exec {shutil.which("gcc")} -DN={number} "$@"')
        if number == "1":
            (tmp_path / "cc").write_text(f'#!/bin/sh\nexec sh {tmp_path}/inner "$@"')
            (tmp_path / "cc").chmod(0o755)
        bench = bench_with(f"[c]\ntool = '{tmp_path}/cc'\nchoices = []\nrelease_choices = []")
        assert printed(bench, bench.build("a.c", '#include <stdio.h>\nint main(void) { printf("%d", N); }')) == number


@needs("gcc")
@pytest.mark.parametrize("first", ["n.h", "mine/n.h"], ids=["saved", "hidden"])
def test_a_header_that_changes_during_the_build_is_built_again(bench_with, tmp_path, monkeypatch, first):
    monkeypatch.setenv("C_INCLUDE_PATH", str(tmp_path / "mine"))
    script = tmp_path / "cc"
    script.write_text(f'#!/bin/sh\ngcc "$@" && cd {tmp_path} && if [ -e next ]; then cat next > n.h; rm next; fi')
    script.chmod(0o755)
    bench = bench_with(f"[c]\ntool = '{script}'\nidentify = ''\nchoices = []\nrelease_choices = []")
    bench.write(first, "#define N 1")
    bench.write("next", "#define N 2")
    time.sleep(0.02)
    code = '#include <stdio.h>\n#include "n.h"\nint main(void) { printf("%d", N); }'
    assert [printed(bench, bench.build("a.c", code)) for _ in range(2)] == ["2", "2"]


@needs("javac", "java")
def test_a_java_file_that_is_named_after_its_problem_hides_no_class(bench):
    bench.write("Helper.java", "class Helper { static int n = 4; }")
    code = """
        import java.util.*;
        public class Main { public static void main(String[] a) { System.out.print(new Stack<>().push(Helper.n)); } }
    """
    assert printed(bench, bench.build("Stack.java", code)) == "4"
    assert bench.build("Stack.java").build.cached


@needs("mcs", "mono")
def test_csharp_finds_the_library_that_a_flag_names(bench):
    bench.write("lib/B.cs", "public class B { public static int N = 4; }")
    subprocess.run(["mcs", "-t:library", "lib/B.cs"], check=True)
    code = "class A { static void Main() { System.Console.Write(B.N); } }"
    assert printed(bench, bench.build("a.cs", code, flags=("-r:lib/B.dll",))) == "4"


@pytest.mark.parametrize("name", ["tool", "tool.sh"])
def test_a_shell_script_is_cached_unless_it_can_reach_other_files(bench, name):
    lines = {"echo 5 2>/dev/null": True, 'cat "$(dirname "$0")/n"': False, "exec /home/me/sol": False}
    for line, is_cached in lines.items():
        bench.build(name, f"#!/bin/sh\n{line}\n")
        assert bench.build(name).build.cached == is_cached, line


def test_a_save_during_a_run_never_mixes_versions(bench):
    bench.write("near.py", "N = 1")
    copied = bench.build("a.py", "import near\nprint(near.N)")
    fixed = bench.build("x/b.py", f"import sys\nsys.path.insert(0, {str(bench.folder)!r})\nimport near\nprint(near.N)")
    assert (printed(bench, copied), printed(bench, fixed)) == ("1", "1")
    bench.write("near.py", "N = 22")
    bench.write("a.py", "print(3)")
    assert printed(bench, copied) == "1"
    result = bench.judge(fixed)
    assert (result.verdict, "near.py changed during the run" in result.message) == ("IE", True)


VANDAL = """
    import os, helper
    here = os.path.dirname(__file__)
    print(helper.N, open(here + "/table.txt").read(), os.path.exists(here + "/mark"))
    for name in ["mark", "table.txt", "helper.py", os.path.basename(__file__)]:
        open(os.path.join(here, name), "w").write("spoilt")
"""


def test_what_a_program_writes_beside_itself_reaches_neither_the_user_nor_the_next_case(bench):
    bench.write("helper.py", "N = 1")
    bench.write("table.txt", "2")
    program, before = bench.build("a.py", VANDAL), contents(bench.folder)
    assert [printed(bench, each) for each in (program, program, bench.build("a.py"))] == ["1 2 False"] * 3
    assert contents(bench.folder) == before


@needs("gcc")
def test_a_compiled_program_shares_nothing_through_its_folder_either(bench):
    code = """
        #include <stdio.h>
        int main(int n, char **a) { char p[9999]; sprintf(p, "%s.mark", a[0]); printf("%d", !fopen(p, "wx")); }
    """
    program = bench.build("a.c", code)
    assert [printed(bench, program) for _ in range(2)] == ["0", "0"]
    assert bench.build("a.c").build.cached


def test_a_path_upwards_does_not_lead_out_of_a_programs_copy(bench):
    code = """
        import pathlib
        marks = [folder / "above" for folder in pathlib.Path(__file__).parents[:7]]
        print(sum(mark.exists() for mark in marks))
        for mark in marks: mark.touch()
    """
    program = bench.build("a/b/c/d/e/a.py", code)
    assert [printed(bench, program) for _ in range(2)] == ["0", "0"]
    assert not (bench.environment.cache.root / "above").exists()


@needs("gcc")
def test_an_include_upwards_is_not_taken_from_above_the_cache(bench):
    (bench.environment.cache.root.parent / "upwards.h").write_text("#define N 1")
    bench.write("upwards.h", "#define N 2")
    code = '#include <stdio.h>\n#include "../../upwards.h"\nint main(void) { printf("%d", N); }'
    assert printed(bench, bench.build("a/b/a.c", code)) == "2"


@needs("bwrap", "gcc")
def test_a_sandbox_shows_the_libraries_that_a_source_names_and_nothing_else(bench):
    environment = bench.environment
    tools = [name for each in ("c", "python") for name in environment.programs_of(environment.languages.named(each))]
    environment.use_sandbox(tools, [])
    bench.write("lib/n.h", "#define N 1")
    bench.write("lib/n.py", "N = 2")
    bench.write("lib/secret.py", "")
    bench.write("s/a.c", '#include <stdio.h>\n#include "../lib/n.h"\nint main(void) { printf("%d", N); }')
    code = "import os, sys\nlib = os.path.dirname(__file__) + '/../lib'\nsys.path.append(lib)\nimport n\n"
    bench.write("s/a.py", code + "print(n.N, *os.listdir(lib))")
    assert [printed(bench, bench.build(name, is_untrusted=True)) for name in ("s/a.c", "s/a.py")] == ["1", "2 n.py"]
    assert bench.build("s/a.c", is_untrusted=True).build.cached


DRIVERS = {
    "python3": ("py", "import sys, re\nfrom task import f\nprint(f())", "def f(): return %d"),
    "node": ("js", "console.log(require('./task'))", "module.exports = %d"),
    "fpc": ("pas", "uses math, task; begin write(N) end.", "unit task; interface const N = %d; implementation end."),
    "rustc": ("rs", 'mod task;\nfn main() { print!("{}", task::N); }', "pub const N: i32 = %d;"),
}


@pytest.mark.parametrize("tool", [pytest.param(tool, marks=needs(tool)) for tool in DRIVERS])
def test_a_grader_gets_the_judged_file_under_the_name_that_it_expects(bench, tool):
    extension, driver, solution = DRIVERS[tool]
    grader = bench.write(f"grader.{extension}", driver)
    bench.write(f"task.{extension}", solution % 1)
    assert printed(bench, bench.build(f"wrong.{extension}", solution % 2, overlay={grader.name: grader})) == "2"


@needs("javac")
def test_a_java_grader_never_takes_a_neighbour_for_the_solution(bench):
    grader = bench.write("grader.java", "class grader { public static void main(String[] a) { new Task(); } }")
    bench.write("Task.java", "class Task {}")
    assert "Task" in bench.build("Wrong.java", "class Wrong {}", overlay={grader.name: grader}).build.output


def test_a_grader_that_computes_the_name_never_finds_a_neighbour(bench):
    grader = bench.write("grader.py", "__import__('task')")
    bench.write("task.py", "")
    assert bench.judge(bench.build("wrong.py", "", overlay={grader.name: grader})).verdict == "RE"


def test_a_grader_that_could_mean_either_of_two_modules_is_refused(bench):
    grader = bench.write("grader.py", "import task, tools")
    with pytest.raises(SetupError, match="as task or as tools"):
        bench.build("wrong.py", "", overlay={grader.name: grader})


def test_an_included_file_drives_only_by_its_name(bench):
    helper = bench.write("include/helper.py", "if __name__ == '__main__': print('self-test')")
    driver = bench.write("include/main.py", "import solution\nprint('driven')")
    assert printed(bench, bench.build("a.py", "print(1)", included={"helper.py": helper})) == "1"
    assert printed(bench, bench.build("a.py", "", included={"helper.py": helper, "main.py": driver})) == "driven"


@needs("cargo")
def test_a_cargo_folder_names_its_binaries_and_shows_its_errors(bench):
    for name, text in PROGRAMS["rust:cargo"][2].items():
        bench.write(name, text.replace("@", "1"))
    with pytest.raises(SetupError, match=r"a\.rs, src.bin.unfinished\.rs"):
        bench.build("sol")
    assert "unclosed delimiter" in bench.build("sol/src/bin/unfinished.rs").build.output
    os.remove("sol/src/bin/unfinished.rs")
    assert printed(bench, bench.build("sol")) == "3"


@needs("cargo")
def test_a_cargo_binary_reaches_only_copies_through_its_manifest_folder(bench):
    bench.write("sol/Cargo.toml", '[package]\nname = "sol"\nversion = "0.1.0"')
    code = """fn main() {
        for name in ["table.txt", "../above.txt"].iter() {
            let path = format!("{}/{}", env!("CARGO_MANIFEST_DIR"), name);
            print!("{}", std::fs::read_to_string(&path).unwrap());
            std::fs::write(&path, "spoilt").unwrap();
        }
    }"""
    bench.write("sol/src/main.rs", code)
    for text in "12":
        files = [bench.write(name, text) for name in ("sol/table.txt", "above.txt")]
        assert printed(bench, bench.build("sol")) == text * 2
        assert [path.read_text() for path in files] == [text, text]


@needs("go")
def test_a_go_folder_is_built_as_a_package(bench):
    bench.write("go.mod", "module m\ngo 1.16\n")
    bench.write("main.go", 'package main\nimport ("os"; "m/lib")\nfunc main() { os.Stdout.WriteString(lib.S + s) }')
    bench.write("more.go", 'package main\nconst s = "b"')
    bench.write("lib/lib.go", 'package lib\nconst S = "a"')
    assert printed(bench, bench.build(".")) == "ab"


OLD_TABLE = """
    [c]
    compile = "{tool} {flags} -MD -MF {build}/veris.d -iquote {origin} -o {binary} {sources} -lm"
    [python]
    compile = "{tool} -I -S {support}/check_syntax.py {sources}"
    imports = '^\\s*(?:from|import)\\b.*'
    [shell]
    extensions = [".shell"]
    imports = '^\\..*'
    compile = "cp {main} program"
    run = "sh -c 'cd {build} && . ./program'"
"""


@needs("gcc")
def test_tables_that_list_no_dependencies_work_and_are_never_stale(bench_with):
    bench = bench_with(OLD_TABLE)
    bench.write("c/a.c", '#include <stdio.h>\n#include "../n.h"\nint main(void) { printf("%d", N); }')
    bench.write("c/b.c", "int unused;")
    bench.write("a.py", "import n\nprint(n.N)")
    bench.write("a.shell", ". ./n.shell\necho $N")
    for number in "12":
        for name, text in {"n.h": "#define N ", "n.py": "N = ", "n.shell": "N="}.items():
            bench.write(name, text + number)
        assert [printed(bench, bench.build(name)) for name in ("c", "a.py", "a.shell")] == [number] * 3
