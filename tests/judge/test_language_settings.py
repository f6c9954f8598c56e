"""Languages behave as on a real judge, whatever this machine's settings."""

import subprocess
import sys

import pytest

from pytest_veris.judge.build.languages import Languages

needs = pytest.mark.needs


@pytest.fixture
def abroad(monkeypatch):
    monkeypatch.setenv("LANG", "de_DE.UTF-8")
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1250")


@needs("javac", "java")
def test_java_is_on_a_judge_in_english_with_room_for_a_large_array(abroad, bench):
    code = """
        class A { public static void main(String[] a) {
          System.out.printf("%.2f é %s %d", new java.util.Scanner(System.in).nextDouble(),
            System.getProperty("ONLINE_JUDGE") != null, new byte[180 << 20].length >> 20); } }
    """
    assert bench.judge(bench.build("A.java", code), "1.5", "1.50 é true 180", memory=256).verdict == "AC"


@needs("mcs", "mono")
def test_csharp_reads_and_writes_as_in_english(abroad, bench):
    code = (
        'using System; class A { static void Main() { Console.Write("{0:F2} é", double.Parse(Console.ReadLine())); } }'
    )
    assert bench.judge(bench.build("a.cs", code), "1.5", "1.50 é").verdict == "AC"


def test_python_reads_utf8(abroad, bench):
    assert bench.judge("print(len(input()))", "Łódź", "4").verdict == "AC"


def test_a_python_source_in_another_encoding_says_so(bench):
    code = "print(1)\n# 中文\n".encode("gbk")
    build = bench.build("a.py", code).build
    assert not build.ok
    assert "a.py, line 2: the file is not in the encoding UTF-8" in build.output
    assert bench.judge(bench.build("a.py", b"# coding: gbk\n" + code), answer="1").verdict == "AC"


@needs("fpc")
def test_pascal_recurses_deeply_in_a_debug_build(bench):
    code = """
        function f(n: longint): longint; var a: array[1..20] of longint;
        begin a[1] := 1; if n = 0 then f := 0 else f := f(n - 1) + a[1] end;
        begin writeln(f(300000)) end.
    """
    program = bench.build("a.pas", code, debug=True)
    assert (program.build.output, bench.judge(program, answer="300000").verdict) == ("", "AC")


@needs("gcc")
def test_extra_flags_keep_the_others(bench_with):
    bench = bench_with("[c]\nextra_flags = '-DLOCAL=0'")
    program = bench.build("a.c", "int main(void) { return LOCAL * __OPTIMIZE__; }")
    assert bench.judge(program).verdict == "AC"
    assert " -O2 " in program.build.commands[0] and "-DLOCAL=0" in program.build.commands[0]


@needs("gcc")
@pytest.mark.skipif(sys.platform == "win32", reason="the compiler is a shell script")
def test_a_debug_build_does_without_the_sanitizers_that_the_compiler_lacks(bench_with, tmp_path):
    script = tmp_path / "cc"
    script.write_text('#!/bin/sh\ncase "$*" in *=address*|*prefix-map*) exit 1;; esac\nexec gcc "$@"')
    script.chmod(0o755)
    bench = bench_with(f"[c]\ntool = '{script}'\nchoices = []")
    program = bench.build("a.c", "int main(int n, char **a) { n += 2147483647; }", debug=True)
    assert bench.judge(program).verdict == "RE"


@needs("rustc", "bash")
def test_a_build_under_a_file_size_limit_is_the_machines_fault(project):
    project.cases({"1": ("", "")}).write({"a.rs": f"fn main() {{}} // {project.path}"})
    command = ["bash", "-c", "ulimit -f 200; veris a.rs data"]
    said = subprocess.run(command, cwd=project.path, env=project.environment(), capture_output=True, text=True)
    assert "the machine failed while building a.rs" in said.stdout + said.stderr
    assert "CE" not in said.stdout


def test_kattis_codes_for_languages_with_libraries():
    known = {code: Languages().named(code).tool for code in ("python3numpy", "cppgmp", "cgmp", "javaalgs4")}
    assert known == {"python3numpy": "python3", "cppgmp": "g++", "cgmp": "gcc", "javaalgs4": "javac"}


@needs("g++")
def test_a_script_beside_a_folders_sources_is_no_second_language(bench):
    bench.write("v/validate.cpp", "int main() {}")
    bench.write("v/selftest.sh", "exit 1")
    assert bench.judge(bench.build("v")).verdict == "AC"
