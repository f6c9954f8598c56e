"""Whose cases are whose."""

import gzip
import json
import random
from pathlib import Path

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import NoCasesError, Request
from pytest_veris.modes.contest import ContestMode
from pytest_veris.modes.entrants import problem_to_extend
from pytest_veris.modes.mode import Context
from pytest_veris.settings import Settings


def write(root, name, content=b""):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(content)


# The solution (and its data, if named) | other sources, and inputs that each have an answer | what it is judged on
ROWS = """\
a.py | b.py a1 b1 | a1
a_slow.cpp | a.cpp b.py a1 a2 b1 | a1 a2
a2.cpp | a.cpp b.py a1 a2 b1 | a1 a2
a1.cpp | a2.cpp a1_1 a2_1 | a1_1
p1.py | p10.py p1_1 p10_1 | p1_1
b.py | a.py a1 | none
p3.py | p1.py p1_1 p2_1 | none
banana.py | corgi.c banana banana2 corgi deli | banana banana2
TwoSum.java | three_sum.py two_sum_1 three_sum_1 | two_sum_1
twosum.py | threesum.py two_sum_1 three_sum_1 | two_sum_1
sum.py | sum_of_digits.py sum sum_of_digits | sum
sum.py | sum1 big 1 | 1 big sum1
fast.py | dp.py 1 dp_killer | 1 dp_killer
brute.py | sol.cpp sol_1 sol_2 | sol_1 sol_2
brute.py | a.py a1 | a1
sol.py | gen.py gen1 other | gen1 other
a.py | b.py a1 b1 stress/a/seed-7 stress/b/seed-1 | a1 stress/a/seed-7
b.py | a.py stress/a/seed-7 | none
a.py data | data/a/1 data/b/1 | a/1
a.py | data/a/1 data/b/1 | data/a/1
c.py data | data/a/1 data/b/1 | none
sol.py data | data/a/1 data/b/1 | a/1 b/1
a/sol.py data | data/a/1 data/b/1 | a/1
a/sol.py | data/a/1 data/b/1 | data/a/1
mine.py data | data/burrito.java data/burrito | burrito
sol.py data | data/group1/x.py data/group1/1 data/group2/1 | group1/1 group2/1
sol.py | 1 other/sol.py other/1 | 1
solutions/jump2.c | solutions/shoes.c data/jump/jump data/shoes/shoes | data/jump/jump
p/src/main.rs | p/tests/1 q/tests/1 | tests/1
r1/a.py | r1/b.py tests/r1/a/1 tests/r1/b/1 tests/r2/a/1 | tests/r1/a/1
r1/a.py | tests/r2/a/1 | none
b/sol.py | 1 a/sol.py a/1 | none
sol.py | a/sol.py a/1 b/sol.py b/1 unsolved/tests/1 | none
a/sol.py | a/1 data/a/2 data/b/1 | a/1 data/a/2
prob6/prob6.py | prob6/data/prob5/1 prob6/data/prob6/1 | data/prob6/1
banana.py | banana corgi | unclear
a.py | b.py a1 b1 1 | unclear
brute.py | a.py b.py a1 b1 | unclear
sum.py | sum2.py sum sum2 | unclear
a.py data | data/2022/a data/2022/b data/2023/a b.py | unclear
""".splitlines()


@pytest.mark.parametrize("row", ROWS)
def test_a_solution_finds_its_own_cases(tmp_path, row):
    (solution, *data), others, expected = map(str.split, row.split("|"))
    root = tmp_path / "top"
    for name in (solution, *others):
        for each in [name] if "." in name else [f"{name}.in", f"{name}.ans"]:
            write(root, each)
    request = Request(
        path=root / data[0] if data else (root / solution).parent,
        was_named=bool(data),
        cache=Cache(tmp_path / "cache", tmp_path / "spare"),
        solutions=[root / solution],
        source_extensions={".py", ".c", ".cpp", ".java", ".rs"},
    )
    try:
        found = [case.name for case in read_problem(request).cases]
    except SetupError as error:
        found = ["none" if isinstance(error, NoCasesError) else "unclear" * ("several problems" in str(error))]
    assert found == expected


PLACES = [
    ("{p}/sol.py", "{p}/"),
    ("{p}/{p}.py", "{p}/tests/"),
    ("{p}/src/main.py", "{p}/data/secret/"),
    ("{p}.py", "{p}"),
    ("{p}_slow.py", "data/{p}/"),
    ("solutions/{p}.py", "tests/{p}-"),
    ("round/{p}.py", "round/{p}_"),
]
PAIRS = [("{n}.in", "{n}.ans"), ("{n}.in", "{n}.std"), ("{n}.in.txt", "{n}.out.txt"), ("{n}.in.gz", "{n}.ans.gz")]
PAIRS_IN_FOLDERS = [("in/{n}.txt", "out/{n}.txt"), ("input{n}.txt", "output{n}.txt"), ("in/{n}.big", "out/{n}.big")]


@pytest.mark.parametrize("seed", range(60))
def test_every_case_is_judged_or_named_and_never_for_another_problem(tmp_path, environment, seed):
    rng, root, owners, solved = random.Random(seed), tmp_path / "top", {}, {}
    for problem in rng.sample(["a", "b", "c", "banana", "corgi", "two_sum", "knights"], rng.randint(2, 5)):
        source, start = (each.format(p=problem) for each in rng.choice(PLACES))
        if rng.random() < 0.8 or not solved:
            write(root, source, b"print()")
            solved[source] = problem
        pair = rng.choice(PAIRS + PAIRS_IN_FOLDERS * start.endswith("/"))
        for number in range(1, rng.randint(2, 5)):
            for name in rng.choice([pair, pair, pair, pair[:1], pair[1:]]) if number > 1 else pair:
                owners[path := start + name.format(n=number)] = problem
                write(root, path, (gzip.compress if name.endswith(".gz") else bytes)(path.encode()))
        write(root, Path(source).with_name(rng.choice(["README.md", "notes.txt", "Makefile.in"])))
    mode = ContestMode(Context(settings=Settings(solution=(root,)), environment=environment, console=None, folder=root))
    accounted = set()
    for source, run in mode._runs.items():
        files = {path.read_text() for case in run.cases for path in (case.input, case.answer) if path}
        assert {owners[path] for path in files} == {solved[source]}
        accounted |= files
    said = " ".join(error for each in mode.run.solutions for error in each.errors)
    left = [path for paths in mode.run.left_out.values() for path in paths]
    stopped = {each.path for each in mode.run.solutions if "several problems" in " ".join(each.errors)}
    assert {*mode._runs, *stopped} == {*solved}
    assert not stopped or set(owners.values()) - set(solved.values()), "only an unsolved problem can leave doubt"
    for path in owners.keys() - accounted:
        stem = path.partition(".")[0]
        assert path.removesuffix(".gz").rpartition("/")[2] in said or any(
            path.startswith(f"{each}/") or each.partition(".")[0] == stem for each in left
        ), path


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ("a.py b.py", "stress/a"),
        ("a2.py a.py b.py a.in a.ans b.in b.ans", "stress/a"),
        ("a.py brute.py gen.py", "stress"),
        ("dp.py greedy.py 1.in 1.ans", "stress"),
        ("src/main.py tests/1.in tests/1.ans", "stress"),
        ("a/sol.py data/a/1.in data/a/1.ans data/b/1.in data/b/1.ans", "stress/a"),
    ],
)
def test_new_cases_are_saved_where_they_belong_to_their_problem(tmp_path, environment, files, folder):
    root = tmp_path / "top"
    for name in files.split():
        write(root, name)
    settings = Settings(solution=(root / files.split()[0],))
    context = Context(settings=settings, environment=environment, console=None, folder=root)
    before, found = problem_to_extend(context, "stress")
    assert found == root / folder
    write(found, "seed-7.in")
    write(found, "seed-7.ans")
    assert len(problem_to_extend(context, "stress")[0].cases) == len(before.cases) + 1


def contest_of(root, environment, files):
    for name in files.split():
        for each in [name] if "." in name else [f"{name}.in", f"{name}.ans"]:
            write(root, each, b"print(input())")
    return ContestMode(Context(settings=Settings(solution=(root,)), environment=environment, console=None, folder=root))


# A source with no cases beside it | the rest of the repository | what it is judged on
REPOSITORIES = """\
cf/405/a/a.py | cf/791/a/a.py cf/791/a/1 |
cf/405/a/a.py | cf/791/a/1 |
nac/d/d.py | cf/d/d.py cf/d/1 |
graph/monsters/monsters.py | graph/trip/trip.py graph/trip/1 |
official/2024/bronze/milk.py | official/2014/bronze/code/scode.py official/2014/bronze/code/scode |
bronze/milk.py | bronze/code/scode.py bronze/code/scode |
gold/milk.py | bronze/milk.py bronze/milk |
2019/maze/sol.py | 2020/maze/1 |
r1/a.py | a.py a1 |
r1/a.py | r2/a.py tests/a/1 |
r1/a.py | r1/b.py tests/a/1 tests/b/1 | tests/a/1
r1/a/sol.py | r2/a/sol.py tests/r1/a/1 tests/r2/a/1 | tests/r1/a/1
r1/a/sol.py | r2/a/sol.py tests/r1/a1 tests/r2/a1 | tests/r1/a1
cpp/a/sol.py | python/a/sol.py python/a/1 | python/a/1
mine/soccer/soccer.py | archive/data/soccer/1 archive/data/frog/1 | archive/data/soccer/1
""".splitlines()


@pytest.mark.parametrize("row", REPOSITORIES)
def test_a_source_does_not_borrow_the_cases_of_another_round(tmp_path, environment, row):
    source, others, expected = map(str.strip, row.split("|"))
    mode = contest_of(tmp_path, environment, f"{source} {others} other/sol.py other/1")
    cases = mode._runs[source].cases if source in mode._runs else []
    assert [case.input for case in cases] == [tmp_path / f"{name}.in" for name in expected.split()]
    assert (source in mode.run.left_out.get("Sources without cases", [])) == (not expected)


@pytest.mark.parametrize(
    ("sources", "is_one_problem"),
    [
        ("cr1077a.py cr1077b.py", False),
        ("A_Dice.py B_Cards.py", False),
        ("1000.py 2557.py", False),
        ("dp.py greedy.py n_squared.py", True),
        ("48151623.py 48151942.py", True),
    ],
)
def test_sources_that_are_named_as_different_problems_do_not_share_cases(
    tmp_path, environment, sources, is_one_problem
):
    mode = contest_of(tmp_path / "top", environment, f"{sources} test/sample-1")
    assert [*mode._runs] == sources.split() * is_one_problem
    assert ("several problems" in str([each.errors for each in mode.run.solutions])) != is_one_problem


def test_a_contest_accounts_for_what_lies_in_odd_places(tmp_path, environment):
    files = """ball/home_run.py ball/1 r/a/sol.py r/a/1 tests/r/a/2 maze/gen_maze.py maze/1 .cph/.gone.py_1f.prob
        pkg/std.py pkg/gen.py pkg/data/secret/1 pkg/submissions/accepted/x.py"""
    mode = contest_of(tmp_path, environment, files)
    judged = {source: [case.name for case in run.cases] for source, run in mode._runs.items()}
    assert judged == {"ball/home_run.py": ["1"], "r/a/sol.py": ["r/a/1", "tests/r/a/2"]}
    assert [*mode.run.left_out.values()] == [["maze/gen_maze.py"], ["pkg/std.py"], ["maze", ".cph/.gone.py_1f.prob"]]


def test_the_one_source_of_a_problem_is_not_taken_for_a_helper(tmp_path, environment):
    write(tmp_path, "lib/all.hpp", b"void solve();\nint main() { solve(); }")
    write(tmp_path, "a/sol.cpp", b'#include "../lib/all.hpp"\nvoid solve() {}')
    write(tmp_path, "d/test.py", b"import subprocess\nsubprocess.run(input())")
    mode = contest_of(tmp_path, environment, "a/1 b/test.py b/1 c/check_sum.py c/tests/1 d/1 e/validate_input.py e/1")
    assert [*mode._runs] == ["a/sol.cpp", "b/test.py", "c/check_sum.py"]


def test_a_freely_named_source_that_passes_no_case_is_not_called_wrong(project):
    right, other = "print(input())", "print('other', input())"
    sources = {"flat/maze.py": right, "flat/knights.py": other, "boxes/boxes.py": right, "boxes/simulation.py": other}
    sources |= {"boxes/alice.py": "input(); print(1)", "boxes/greedy.py": other, "boxes/boxes2.py": other}
    project.write(sources | {"p/mine_sweeper.py": other, "p/brute.py": right})
    for folder in ("flat/test", "boxes/samples", "p"):
        project.cases({1: ("1", "1"), 2: ("2", "2")}, folder)

    def verdicts(*paths):
        assert project.veris(*paths, "--json=report.json").returncode == 1
        report = json.loads((project.path / "report.json").read_text())
        return {Path(each["path"]).stem: each["verdict"] for each in report["solutions"]}, " ".join(report["notes"])

    found, notes = verdicts(".")
    assert [name for name in found if found[name] == "IE"] == ["simulation", "knights"]
    assert [name for name in found if found[name] == "WA"] == ["alice", "boxes2", "greedy", "mine_sweeper"]
    assert "flat/knights.py passes none of the cases that it shares with maze.py" in notes
    assert verdicts("flat/knights.py", "flat/maze.py")[0] == {"knights": "WA", "maze": "AC"}
