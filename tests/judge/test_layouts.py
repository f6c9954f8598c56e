import gzip
import json
import os
import random
import stat
import zipfile

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.archive import extract
from pytest_veris.files.cache import Cache
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import Request
from pytest_veris.problem.cases import natural_key


@pytest.fixture
def root(tmp_path):
    (tmp_path / "problem").mkdir()
    return tmp_path / "problem"


@pytest.fixture
def find(root, tmp_path):
    def find(files=(), path=root, **search):
        for name in files.split() if isinstance(files, str) else files:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(files[name] if isinstance(files, dict) else os.fsencode(name))
        return read_problem(
            Request(
                path=path,
                cache=Cache(tmp_path / "cache", tmp_path / "spare"),
                **({"solutions": [root / "none.py"]} | search),
            )
        )

    return find


def contents(data):
    return [(case.input.read_text(), case.answer and case.answer.read_text()) for case in data.cases]


LAYOUTS = """\
data/sample/1.in data/sample/1.ans data/secret/group/1.in data/secret/group/1.ans
1.in 1.out 2.in 2.out 10.in 10.out
test/sample-1.in test/sample-1.out
data1.in data1.out
sol_1.in sol_1.ans
1-name.in 1-name.ok name.1.in name.1.sol
tests/01 tests/01.a tests/02 tests/02.a
x.data x.ans y.in y.a
kristina.dat kristina.out kristina-sample.dat kristina-sample.out
BART.IN BART.OUT
Bart.in BART.ANS
name.in.1a name.out.1a name.in.1b name.out.1b name.dummy.in.1 name.dummy.out.1
case.in5 case.out5 case.in6 case.ou6
x1.in.txt x1.out.txt
x1.in.txt x1.ans.txt
name.i00 name.o00 name.i01a name.o01a
I.1 O.1 I.2 O.2
in1.txt ans1.txt
input/input0.txt output/output0.txt input/input1.txt output/output1.txt
in/00_sample_00 out/00_sample_00
in/a.txt out/a.txt in/max_output.txt out/max_output.txt
in/random_00.in out/random_00.out
Test01/task.inp Test01/task.out Test02/task.inp Test02/task.out
1/input.txt 1/output.txt
1/input 1/expected_output
a.in a.out i.in i.out in.in in.out output.in output.out
test_1_input.txt test_1_output.txt
sampleInput1.txt sampleOutput1.txt
input.1 output.1
1.txt 1.ans
1.in 1.in.ans
1.stdin 1.stdout
in1.txt ans1.txt 1.in 1.out
Inputs/1.txt Answers/1.txt
in/1.in in/1.out
subtask_1_ts1_input.txt subtask_1_ts1_output.txt
тест.in тест.ans
1.in 1.ans 01.in 01.ans
""".splitlines()
CLUTTER = (
    "README.txt list.txt 01.desc testdata.yaml main.txt point.txt Makefile.in MANIFEST.in sol.py 9.in~ .9.in ._1.in"
)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_pairs_every_layout_among_clutter(find, tmp_path, layout, is_zipped):
    names = layout.split()
    everything = [*names, *CLUTTER.split(), "__MACOSX/7.in", "__MACOSX/7.ans"]
    if is_zipped:
        with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
            for name in everything:
                archive.writestr(name, name)
    data = find(path=tmp_path / "data.zip") if is_zipped else find(everything)
    assert sorted(contents(data)) == sorted(zip(names[::2], names[1::2], strict=True))
    assert data.notes == []


def test_names_and_natural_order(find):
    data = find("sub/10.in sub/10.ans sub/2.in sub/2.ans sub-a.in sub-a.ans p.in.1 p.ans.1 p.in.2 p.ans.2 b/I.1 b/O.1")
    assert [case.name for case in data.cases] == ["b/I", "p.in.1", "p.in.2", "sub/2", "sub/10", "sub-a"]


def test_natural_order_sorts_numbers_by_value():
    numbers = [random.Random(seed).randrange(10 ** (seed % 25 + 1)) for seed in range(500)]
    assert sorted((f"t{number}x" for number in numbers), key=natural_key) == [f"t{n}x" for n in sorted(numbers)]


@pytest.mark.parametrize(("regex", "names"), [("1", ["a/1", "b/1"]), (r"1\d", ["a/10"]), ("b/.*", ["b/1"])])
def test_regex_matches_in_full(find, regex, names):
    assert [case.name for case in find("a/1.in a/1.ans a/10.in a/10.ans b/1.in b/1.ans", regex=regex).cases] == names


def test_stronger_answer_wins_and_it_is_said_once(find):
    data = find("1.in 1.ans 1.out 2.in 2.ans 2.out")
    assert contents(data) == [("1.in", "1.ans"), ("2.in", "2.ans")]
    assert data.notes == ["Ignored 1.out and 1 more like it: a name such as .ans is preferred to one such as .out."]
    assert contents(find(patterns=("*.in", "*.out"))) == [("1.in", "1.out"), ("2.in", "2.out")]


def test_two_strong_answers_have_to_agree(find):
    assert len(find({"1.in": b"", "1.ans": b"x", "1.ok": b"x"}).cases) == 1
    with pytest.raises(SetupError, match=r"1\.ans and 1\.ok"):
        find({"1.ok": b"y"})


def test_a_file_that_may_be_an_answer_or_an_old_output_is_an_error(find):
    data = find("1.in 1.ans 2.in 2.out")
    assert contents(data) == [("1.in", "1.ans"), ("2.in", None)]
    assert [error.partition(",")[0] for error in data.errors] == ["2.out may be an answer or an old output"]
    assert not find(needs_answers=False).errors


def test_two_files_of_one_number_among_the_cases_are_named(find):
    data = find("tests/1.in tests/1.ans tests/1.txt tests/notes1.txt tests/entrada2.txt tests/saida2.txt v2.txt w2.txt")
    assert [error.partition(" looks")[0] for error in data.errors] == ["Each of tests/entrada2.txt, tests/saida2.txt"]


def test_a_compiled_program_is_not_an_answer(find):
    data = find({"a.in": b"", "a.out": b"\x7fELF...", "b.in": b"", "b.out": b"", "sol.out": b"\x7fELF"})
    assert ([(case.name, bool(case.answer)) for case in data.cases], data.errors) == ([("a", False), ("b", True)], [])


def test_loose_files_count_only_where_they_look_like_data(find):
    data = find("data/1.in data/1.ans data/2.in data/3.ans src/config.in lib/libm.a my.out model.dat input_format.txt")
    assert contents(data) == [("data/1.in", "data/1.ans"), ("data/2.in", None)]
    assert (data.errors, data.notes) == (["data/3.ans has no input."], [])


@pytest.mark.parametrize(
    "layout",
    [
        "1.in 1.std",
        "1.in 01.ans",
        "#2.in #2.ans",
        "in/rand.big out/rand.big",
        "in/1.in out/1.in",
        "in/max_ans.txt out/max_ans.txt in/max_in.txt out/max_in.txt",
    ],
)
def test_pairs_where_one_reading_fits(find, layout):
    data, names = find(layout), layout.split()
    assert (contents(data), data.errors) == ([*zip(names[::2], names[1::2], strict=True)], [])


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ("secret/2.ans", "secret/2.ans"),
        ("2.in 2.rez", "2.rez"),
        ("2.in 02.ans 002.ans", "002.ans, 02.ans"),
        ("2.in 2.ans 2.ok", "2.ans and 2.ok"),
        ("out/2.big", "out/2.big"),
        ("secret.zip", "secret.zip"),
        ("tests.7z", "tests.7z"),
        ("2.in.gz 2.ans", "2.in.gz"),
    ],
)
def test_data_that_cannot_be_paired_is_an_error(find, files, named):
    assert named in " ".join(find(f"1.in 1.ans {files}", was_named=False).errors)


def test_compressed_data_and_zips_among_the_data(find, root):
    zip_of(root / "secret.zip", {"2.in": "two", "2.ans": "2"})
    zip_of(root / "samples.zip", {"1.in": "one", "1.ans": "1"})
    files = {"1.in": b"one", "1.ans": b"1", "big.in.gz": gzip.compress(b"big"), "big.ans.gz": gzip.compress(b"3")}
    assert contents(find(files)) == [("one", "1"), ("big", "3"), ("two", "2")]


def test_the_folder_of_inputs_may_be_named_as_the_data(find, root):
    assert contents(find("in/1.txt out/1.txt other/2.in other/2.ans", path=root / "in")) == [("in/1.txt", "out/1.txt")]


def test_an_answer_that_the_solution_may_have_written_is_named(find):
    assert find("input.txt output.txt").notes[0].startswith("output.txt is taken for the answer to input.txt")


def test_inputs_need_no_answer_under_a_checker(find):
    assert contents(find("1.in Makefile.in README", needs_answers=False)) == [("1.in", None)]


def test_no_cases_is_an_error_that_lists_what_was_seen(find):
    with pytest.raises(SetupError, match=r"No cases found in .*problem\. It holds notes\.md"):
        find("notes.md")


def test_links_are_followed_without_looping(find, root):
    find("a/1.in a/1.ans b/keep")
    for link, target in {"b/2.in": "../a/1.in", "b/2.ans": "../a/1.ans", "b/3.in": "gone", "a/loop": ".."}.items():
        (root / link).symlink_to(target)
    data = find()
    assert [case.name for case in data.cases] == ["a/1", "b/2"]
    assert data.errors == ["b/3.in is a broken link."]


def test_skips_opted_out_folders_and_environments(find):
    data = find("1.in 1.ans old/.nodata old/2.in old/2.ans env/pyvenv.cfg env/3.in env/3.ans", was_named=False)
    assert [case.name for case in data.cases] == ["1"]


def test_a_home_folder_is_not_searched_in_depth(find, root, monkeypatch):
    monkeypatch.setenv("HOME", str(root))
    files = "1.in 1.ans tests/2.in tests/2.ans other/3.in other/3.ans"
    assert [case.name for case in find(files, was_named=False).cases] == ["1", "tests/2"]
    assert len(find(was_named=True).cases) == 3


def test_explicit_patterns(find):
    data = find("x/q1.txt x/r1.txt q2.txt", patterns=("q*.txt", "r*.txt"))
    assert contents(data) == [("q2.txt", None), ("x/q1.txt", "x/r1.txt")]


@pytest.mark.parametrize("prefix", ["", "."])
def test_cph(find, root, prefix):
    problem = {"tests": [{"input": "1\n", "output": "2\n", "id": 5}], "timeLimit": 1500, "memoryLimit": 256}
    files = {f".cph/{prefix}a.cpp_0a1b.prob": json.dumps(problem).encode(), ".cph/aa.cpp_ff.prob": b"other"}
    data = find(files, solutions=[root / "a.cpp"])
    assert (contents(data), data.timing.given, data.memory_limit >> 20) == ([("1\n", "2\n")], 1.5, 256)


def test_a_variant_shares_the_cases_that_are_filed_under_its_original(find, root):
    files = {".cph/a.cpp_0a.prob": b'{"tests": [{"input": "1", "output": "2"}]}', "a.cpp": b""}
    assert contents(find(files, solutions=[root / "a_slow.py"], source_extensions={".cpp"})) == [("1", "2")]


def test_dmoj_manifest(find):
    manifest = b"out: same.txt\ntest_cases:\n- {in: p.txt}\n- batched:\n  - {in: q.txt, out: r.txt}\n"
    find("p.txt q.txt r.txt same.txt 1.in 1.out")
    assert contents(find({"init.yml": manifest})) == [("p.txt", "same.txt"), ("q.txt", "r.txt")]


@pytest.mark.parametrize(
    ("files", "answer"),
    [
        ("1.in", "1.ans"),
        ("1.in 2.in 2.out", "1.out"),
        ("in/1.txt", "out/1.txt"),
        ("input/input1.txt", "output/output1.txt"),
        ("x.in.1 x.in.2 x.sol.2", "x.sol.1"),
        ("I.1", "O.1"),
    ],
)
def test_a_missing_answer_is_named_so_that_it_will_be_found(find, root, files, answer):
    assert [case.answer_target for case in find(files, needs_answers=False).cases if not case.answer] == [root / answer]
    assert (files.split()[0], answer) in contents(find(answer))


def test_any_names_give_cases_or_a_clear_error(find, root):
    rng = random.Random(4)
    parts = ["in", "out", "ans", "a", "i", "O", "1", "01", ".", ".", "_", "/", "txt", "é", " ", "\n", "\udcff", "["]
    names = {"".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(3000)}
    files = {f"{name}".strip("/"): b"" for name in names if name.count("/") < 2 and ".." not in name}
    files = {name.replace("/", "-d/"): content for name, content in files.items() if name not in ("", ".")}
    data = find({name: content for name, content in files.items() if not name.endswith("/.")}, needs_answers=False)
    assert len({case.name for case in data.cases}) == len(data.cases) > 20
    assert all(case.input != case.answer for case in data.cases)


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("init.yml", b"out: &a 1.ans\ntest_cases:\n- {in: 1.in, out: *a}\n- batched: [{in: 1.in}]\n"),
        (".cph/a.py_0f.prob", b'{"tests": [{"input": "1", "output": "\\u00e9"}], "timeLimit": 1000}'),
    ],
)
def test_a_damaged_manifest_is_read_or_refused_clearly(find, root, name, whole):
    rng, outcomes = random.Random(7), set()
    find("1.in 1.ans")
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.choice(b"[]{}:,*&!-\"' \n\x00\xff1e")
        (root / name).unlink(missing_ok=True)
        try:
            outcomes.add(bool(find({name: bytes(damaged)}, solutions=[root / "a.py"]).cases))
        except SetupError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def zip_of(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            info = zipfile.ZipInfo(name.removesuffix("@"))
            info.external_attr = (stat.S_IFLNK if name.endswith("@") else stat.S_IFREG) << 16
            archive.writestr(info, content)
    return path


@pytest.mark.parametrize(
    "entries",
    [{"../evil": "x"}, {"..\\evil": "x"}, {"/evil": "x"}, {"up@": "..", "up/evil": "x"}, {"1.in@": "../../x"}],
)
def test_a_zip_cannot_lead_outside(tmp_path, entries):
    with pytest.raises(SetupError):
        extract(zip_of(tmp_path / "a.zip", entries), tmp_path / "deep/into")
    assert os.listdir(tmp_path / "deep") == ["into"]


def test_a_zip_keeps_inner_links_and_is_bounded(tmp_path):
    archive = zip_of(tmp_path / "a.zip", {"a\\1.in": "x" * 5000, "2.in@": "a/1.in"})
    extract(archive, tmp_path / "into")
    assert (tmp_path / "into/2.in").read_text() == "x" * 5000
    with pytest.raises(SetupError, match="holds more than"):
        extract(archive, tmp_path / "other", max_bytes=4999)


def test_a_damaged_zip_is_a_clear_error(tmp_path):
    whole = zip_of(tmp_path / "a.zip", {"1.in": "12345" * 20, "2.in@": "1.in"}).read_bytes()
    rng, refused = random.Random(5), 0
    for number in range(400):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        (tmp_path / "b.zip").write_bytes(damaged)
        try:
            extract(tmp_path / "b.zip", tmp_path / str(number))
        except SetupError:
            refused += 1
    assert refused > 100
