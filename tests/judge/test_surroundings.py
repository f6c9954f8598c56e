"""A program among its user's other files and settings."""

import os

import pytest

from pytest_veris.files.cache import Cache
from pytest_veris.judge.build import surroundings
from pytest_veris.judge.build.languages import Languages

needs = pytest.mark.needs
has_links = pytest.mark.skipif(os.name == "nt", reason="links need developer mode")


@has_links
def test_a_script_behind_a_link_finds_the_modules_beside_the_real_one(bench):
    bench.write("real/helper.py", "N = 1")
    bench.write("helper.py", "N = 2")
    (bench.folder / "a.py").symlink_to(bench.write("real/sol.py", "import helper\nprint(helper.N)"))
    assert bench.judge(bench.build("a.py", is_untrusted=True), answer="1").verdict == "AC"


def test_crowded_surroundings_keep_what_is_named_and_a_failure_says_what_is_missing(bench, monkeypatch):
    monkeypatch.setattr(surroundings, "MAX_FILES", 3)
    for name in ("s/x.py", "s/y.py", "s/z.py", "lib/table.txt"):
        bench.write(f"top/contest/{name}", "7")
    code = "import os\nprint(open(os.path.dirname(__file__) + '/../lib/%s').read())"
    named = bench.judge(bench.build("top/contest/s/a.py", code % "table.txt"), answer="7")
    assert (named.verdict, named.hint) == ("AC", "")
    computed = bench.judge(bench.build("top/contest/s/a.py", code % "tab' + 'le.txt"), answer="7")
    assert (computed.verdict, "so its copy of them lacks" in computed.hint) == ("RE", True)


@needs("javac", "java")
def test_java_finds_packages_in_the_current_folder_and_ignores_the_users_options(bench_with, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLASSPATH", raising=False)
    monkeypatch.setenv("_JAVA_OPTIONS", "-XX:+UseG1GC")
    bench = bench_with()
    bench.write("lib/N.java", "package lib; public class N { public static int n = 4; }")
    code = "import lib.*; class A { public static void main(String[] a) { System.out.print(N.n); } }"
    assert bench.judge(bench.build("contest/A.java", code, is_untrusted=True), answer="4").verdict == "AC"


@has_links
@needs("cargo")
def test_cargo_notices_a_link_to_an_older_file_after_building_another_binary(bench):
    bench.write("Cargo.toml", '[package]\nname = "own"\nversion = "0.1.0"')
    bench.write("src/bin/a.rs", 'fn main() { print!("{}", include_str!("n.txt")); }')
    bench.write("src/bin/b.rs", "fn main() {}")
    first, second, link = bench.write("one", "1"), bench.write("two", "2"), bench.folder / "src/bin/n.txt"
    link.symlink_to(first)
    assert all(bench.build(f"src/bin/{name}.rs").build.ok for name in "ab")
    link.unlink()
    link.symlink_to(second)
    os.utime(link, (1e9, 1e9), follow_symlinks=False)
    assert bench.judge(bench.build("src/bin/a.rs"), answer="2").verdict == "AC"


@pytest.mark.parametrize(
    ("imports", "is_outside"),
    [
        ('import "fmt"', False),
        ('import (\n\t. "fmt"\n\t"math/bits"; "os"\n)\nvar s = []string{"a", "b"}', False),
        ('import "mylib"', True),
        ('import (\n\t"fmt"\n\tq "oslib/queue"\n)', True),
        ('import . "../lib"', True),
        ('import "C"', True),
    ],
)
def test_go_outside_a_module_is_cached_only_with_standard_packages(bench, imports, is_outside):
    assert bench.environment.languages.named("go").reaches_out_of([imports.encode()]) == is_outside


@has_links
def test_a_tools_own_folder_is_evicted_without_following_its_links(tmp_path):
    cache = Cache(tmp_path / "home", tmp_path / "spare", max_bytes=150_000)
    (tmp_path / "package").mkdir()
    (tmp_path / "package/a.rs").touch()
    for key, date in (("old", 1e9), ("new", 1.1e9)):
        with cache.workplace(key) as folder:
            (folder / "target").write_bytes(bytes(100_000))
            (folder / "tree").symlink_to(tmp_path / "package")
        os.utime(folder, (date, date))
    cache.trim()
    assert [(cache.root / key).exists() for key in ("old", "new")] == [False, True]
    assert (tmp_path / "package/a.rs").exists()


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="it needs /proc")
def test_surroundings_leave_out_the_cache_and_the_kernels_files(tmp_path):
    Cache(tmp_path / "cache", tmp_path / "spare").write("key", b"value")
    for name, target in {"top": "/", "kernel": "/proc/self", "state.txt": "/proc/self/status"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "table.txt").write_text("1")
    (tmp_path / ".git").mkdir()
    assert surroundings.surroundings(tmp_path, Languages().named("python"), []).files == [tmp_path / "table.txt"]
