"""Other systems' settings files: each is honoured, or what cannot be is named."""

import json
import random
import shutil
import subprocess
import sys
import zipfile

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import Request
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.cases import ROOT, Code
from pytest_veris.problem.scoring import grade

PAIRS = {f"{n}.{kind}": f"{n}\n" for n in (1, 2, 3) for kind in ("in", "out")}
CMS = {f"{kind}/{kind}{n}.txt": f"{n + 1}\n" for n in range(3) for kind in ("input", "output")}
STREAMS = "time_limit: 2\ninfile: ''\noutfile: ''\n"
WRONG_ON_2 = "n = int(input())\nprint(0 if n == 2 else n)"
LISTED = "test_cases:\n- {in: 1.in, out: 1.out}\n"
ATCODER = {"sample_in_pattern": "in_*.txt", "sample_out_pattern": "out_*.txt", "timeout_ms": 2000}
SAMPLES = {"in_1.txt": "1\n", "out_1.txt": "100\n"}
SUITE = "---\ntype: Batch\ntimelimit: 2s 500ms\nmatch: Lines\ncases:\n- {name: s1, in: '1', out: '1'}\n"


@pytest.fixture
def read(bench):
    def read(files, data=".", solution="sol.py", **request):
        for name, content in files.items():
            bench.write(name, content)
        return read_problem(
            Request(
                path=bench.folder / data,
                cache=bench.environment.cache,
                solutions=[bench.folder / solution],
                source_extensions={".py", ".cpp"},
                **request,
            )
        )

    return read


@pytest.fixture
def judge(bench, read):
    def judge(files, code, solution="sol.py"):
        """The cases' verdicts, and the score."""
        loaded = LoadedProblem(read(files | {solution: code}, solution=solution), bench.environment)
        evaluator = Evaluator(loaded.judge(), loaded.build(Code(bench.folder / solution), True))
        results = {case.name: evaluator.result(case, False) for case in loaded.cases()}
        score = grade(loaded.problem, lambda case: results[case.name], None)[ROOT].score
        return " ".join(result.verdict for result in results.values()), score

    return judge


def limits(problem):
    return problem.timing.given, problem.memory_limit >> 20


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PAIRS | {"domjudge-problem.ini": b"name = \"a\ntimelimit=9\"\r\ntimelimit='3' ; s\r\n"}, (3, 2048)),
        (PAIRS | {"domjudge-problem.ini": "TimeLimit = 1.5\nspecial_run=''", ".timelimit": "4"}, (1.5, 2048)),
        (PAIRS | {".timelimit": "4\n"}, (4, 2048)),
        (CMS | {"task.yaml": b"title: Citt\xe0\ntime_limit: 0.5\nmemory_limit: 64"}, (0.5, 64)),
        (CMS | {"task.yaml": "nome_breve: a\ntimeout: 2\nmemlimit: 32".encode("utf-16")}, (2, 32)),
        (PAIRS | {"config.yaml": "time: 1500ms\nmemory: 1g"}, (1.5, 1024)),
        (PAIRS | {"config.yml": "time: 2000"}, (2, 256)),
        (PAIRS | {"config.yaml": "subtasks:\n- {time: 3s, memory: 64MB, cases: [{input: 1.in}]}"}, (3, 64)),
        (PAIRS | {"config.yaml": "theme: [dark", "task.yaml": "steps: 3", "metadata.json": "{"}, (5, 2048)),
        (PAIRS | {"config.yaml": "theme: dark\ntime: 10\nmemory: 8", "task.yaml": "timeout: 30"}, (5, 2048)),
        (SAMPLES | {"metadata.json": json.dumps(ATCODER)}, (2, 2048)),
        ({"testcases/sol.yml": SUITE}, (2.5, 2048)),
        ({".cph/.sol.py_1.prob": '{"tests": [{"input": "1"}], "timeLimit": null, "memoryLimit": null}'}, (5, 2048)),
    ],
)
def test_limits(read, files, expected):
    assert limits(read(files)) == expected


def test_the_settings_apply_to_a_part_and_from_above(read):
    task = {f"task/{name}": text for name, text in (CMS | {"task.yaml": STREAMS}).items()}
    assert [limits(read(task, data)) for data in ("task/input", ".")] == [(2, 2048)] * 2
    part = read({}, "task", regex="input1")
    assert ([case.name for case in part.cases], part.scoring) == (["input/input1"], False)
    kattis_like = {"p/.timelimit": "3", "p/data/secret/1.in": "", "p/data/secret/1.ans": ""}
    assert limits(read(kattis_like, "p/data/secret")) == (3, 2048)


def dmoj(checker):
    return {"init.yml": f"checker: {checker}\n{LISTED}", "1.in": ""}


def cargo(match):
    return {"sol.yml": f"type: Batch\nmatch: {match}\nextend: [{{type: Text, path: ., in: /*.in, out: /*.out}}]"}


def atcoder(kind):
    judge = {"judge_type": "decimal", "error_type": kind, "diff": 0.01}
    patterns = {"sample_in_pattern": "*.in", "sample_out_pattern": "*.out"}
    return {"metadata.json": json.dumps(patterns | {"judge": judge})}


@pytest.mark.parametrize(
    ("files", "answer", "right", "wrong"),
    [
        (dmoj("standard"), "1 2\n3\n", "\n1  2\n\n3", "1\n2 3\n"),
        (dmoj("floats"), "0.5 a\n", "0.5000001 a", "0.50001 a"),
        (dmoj("{name: floatsabs, args: {precision: 2}}"), "100", "100.009", "100.5"),
        (dmoj("{name: floatsrel, args: {precision: 2}}"), "100 0.1", "100.5 0.1", "100 0.105"),
        (dmoj("identical"), "1 2", "1 2\n", "1 2"),
        (dmoj("rstripped"), "1 2\n", "1 2 \n", "1  2\n"),
        (dmoj("sorted"), "1 2\n3\n", "3\n1 2", "2 1\n3"),
        (dmoj("unordered"), "1 2\n3\n", "2 3 1", "1 2 3 3"),
        (dmoj("easy"), "ab c", "CBA", "ab"),
        ({"task.yaml": STREAMS, "input/input0.txt": "", "output/output0.txt": "1\n2\n"}, "", " 1\n2\n\n", "1\n\n2\n"),
        ({"config.yaml": "time: 1s"}, "1 2\n", "1 2 \n\n", "1  2\n"),
        ({"config.yaml": "checker_type: strict"}, "1\n", "1", "1 \n"),
        ({"config.yaml": "checker_type: testlib\nchecker: rcmp4"}, "1", "1.00001", "1.001"),
        (cargo("Exact"), "1\n", "1\n", "1"),
        (cargo("Lines"), "1 2\n", "1 2", "1 2 \n"),
        (cargo("SplitWhitespace"), "1 2\n", "1\n2", "12"),
        (cargo("{Float: {relative_error: ~, absolute_error: 1e-2}}"), "100 1", "100.001 1", "100.5 1"),
        (atcoder("absolute"), "100", "100.001", "100.5"),
        (atcoder("relative"), "100 0.1", "100.5 0.1", "100 0.105"),
        (atcoder("absolute_or_relative"), "100 0.1", "100.5 0.105", "102 0.1"),
    ],
)
def test_comparisons(read, bench, files, answer, right, wrong):
    problem = read({"1.in": "", "1.out": answer} | files)
    verdicts = [
        problem.comparison.check(problem.cases[0], bench.write("got", x.encode())).verdict for x in (right, wrong)
    ]
    assert verdicts == ["AC", "WA"]


BATCHES = """
    test_cases:
    - {points: 10, batched: [{in: 1.in, out: 1.out}]}
    - {points: 20, batched: [{in: 1.in, out: 1.out}, {in: 2.in, out: 2.out}]}
    - {points: 30, dependencies: [2], batched: [{in: 3.in, out: 3.out}]}
    - {points: 5, in: 3.in, out: 3.out}
"""
SUBTASKS = """
    subtasks:
    - {score: 31, type: sum, cases: [{input: 2.in, output: 2.out}, {input: 1.in, output: 1.out}]}
    - {if: [1], cases: [{input: 3.in, output: 3.out}]}
    - {type: max, cases: [{input: 2.in, output: 2.out}, {input: 3.in, output: 3.out}]}
"""
BY_NAMES = {f"a{name}.{kind}": f"{n}\n" for n, name in enumerate(("1-1", "2-1", "2-2"), 1) for kind in ("in", "out")}
BY_REGEX = "n_input: 3\nscore_type: GroupMin\nscore_type_parameters: [[30, '00[02]'], [70, '.*']]"


@pytest.mark.parametrize(
    ("files", "verdicts", "score"),
    [
        (PAIRS | {"init.yml": BATCHES}, "AC AC WA AC AC", 15),
        (PAIRS | {"config.yaml": SUBTASKS}, "WA AC AC WA AC", 16 + 35),
        (BY_NAMES | {"config.yaml": "subtasks: [{id: 1, score: 40}, {id: 2, score: 60}]"}, "AC WA AC", 40),
        (CMS | {"task.yaml": STREAMS, "gen/GEN": "#ST: 40\n#COPY: a\n\n# x\n# ST: 60\n1 2 # y\n3"}, "AC WA AC", 40),
        (CMS | {"task.yaml": STREAMS + "total_value: 30"}, "AC WA AC", 20),
        (CMS | {"task.yaml": STREAMS + BY_REGEX}, "AC AC AC WA AC", 30),
    ],
)
def test_subtasks(judge, files, verdicts, score):
    assert judge(files, WRONG_ON_2) == (verdicts, score)


def test_a_cms_checker_gives_shares_of_a_subtask_through_named_files(judge):
    checker = "import sys\nprint(1 if open(sys.argv[2]).read() == open(sys.argv[3]).read() else 0.25)"
    files = CMS | {"task.yaml": "time_limit: 2", "gen/GEN": "#ST: 0\n1\n#ST: 100\n2\n3", "check/checker.py": checker}
    code = f"import sys\nsys.stdin, sys.stdout = open('input.txt'), open('output.txt', 'w')\n{WRONG_ON_2}"
    assert judge(files | {"check/checker": b"\x7fELF"}, code) == ("AC WA AC", 25)


@pytest.mark.skipif(sys.platform == "win32", reason="needs FIFOs")
def test_a_cms_manager_and_its_stub(judge):
    manager = """
        import sys
        n = input()
        with open(sys.argv[2], "w") as to_solution: to_solution.write(n)
        print(int(open(sys.argv[1]).read() == n))
    """
    stub = """
        import sys, sol
        if __name__ == "__main__":
            n = int(open(sys.argv[1]).read())
            open(sys.argv[2], "w").write(str(sol.f(n)))
    """
    files = CMS | {"task.yaml": "time_limit: 2\ntotal_value: 3", "check/manager.py": manager, "sol/stub.py": stub}
    assert judge(files, "def f(n): return [1, 0][n - 1]") == ("AC WA RE", 1)


def test_a_dmoj_python_checker(judge):
    checker = """
        from dmoj.result import CheckerResult
        from dmoj.utils.unicode import utf8text
        def check(process_output, judge_output, point_value, share, **kwargs):
            return utf8text(process_output) == utf8text(judge_output) or CheckerResult(True, point_value * share)
    """
    init = "checker: {name: c.py, args: {share: 0.5}}\npoints: 10\narchive: unpacked.zip"
    assert judge(PAIRS | {"init.yml": init, "c.py": checker}, WRONG_ON_2) == ("AC WA AC", 25)


def test_a_dmoj_interactor_and_a_hydro_checker(judge, bench):
    interactor = """
        import sys
        print(open(sys.argv[1]).read(), flush=True)
        sys.exit(int(input()) != int(open(sys.argv[2]).read()))
    """
    files = PAIRS | {"init.yml": "interactive: {files: i.py}", "i.py": interactor}
    assert judge(files, WRONG_ON_2) == ("AC WA AC", 2)
    (bench.folder / "init.yml").unlink()
    checker = "import sys\nif int(open(sys.argv[2]).read()) == 0: sys.stderr.write('points 50'); sys.exit(7)"
    config = "checker_type: testlib\nchecker: c.py\nsubtasks: [{score: 90}]"
    assert judge({"config.yaml": config, "c.py": checker}, WRONG_ON_2) == ("AC WA AC", 75)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_dmoj_generator_writes_the_answer_to_standard_error(judge):
    generator = "import sys\nn = ''.join(sys.argv[1:]) or input()\nprint(n)\nprint(' ' * 99999, n, file=sys.stderr)"
    init = (
        "generator: g.py\ntest_cases: [{generator_args: [1]}, {generator_in: 2.in}, {generator_args: [3], out: 1.out}]"
    )
    assert judge(PAIRS | {"init.yml": init, "g.py": generator}, WRONG_ON_2) == ("AC WA WA", 1)


@pytest.mark.needs("gcc")
def test_a_dmoj_signature_grader(judge):
    entry = '#include <stdio.h>\n#include "f.h"\nint main() { int n; scanf("%d", &n); printf("%d\\n", f(n)); }'
    files = PAIRS | {"init.yml": "signature_grader: {entry: e.cpp, header: f.h}", "e.cpp": entry}
    header = "#pragma once\ntypedef int number; int f(int);"
    assert judge(files | {"f.h": header}, "number f(int n) { return n % 3; }", "sol.c") == ("AC AC WA", 2)


def test_dmoj_numbers_the_batches_in_its_archive(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.2.10", "a.2.9", "a.1.1"):
            archive.writestr(f"{name}.in", ""), archive.writestr(f"{name}.out", "")
    groups = read({"init.yml": "archive: a.zip\ntest_cases: {case_points: [30, 70]}"}).data.children
    assert [([case.name for case in group.children], group.bounds[1]) for group in groups] == [
        (["a.1.1"], 30),
        (["a.2.9", "a.2.10"], 70),
    ]


def test_a_file_that_is_not_listed_is_named(read):
    assert read(PAIRS | {"init.yml": LISTED}).notes == ["Not judged, since init.yml does not list them: 2.in, 3.in."]


def test_cargo_compete_finds_the_suite_of_a_binary(read):
    suite = SUITE + "- {in: '2'}\nextend:\n- {type: Text, path: ./a, in: /in/*.txt, out: /out/*.txt}"
    files = {"testcases/a.yml": suite, "testcases/a/in/big.txt": "", "testcases/a/out/big.txt": "", "src/bin/a.rs": ""}
    for problem in (read(files, "src/bin", "src/bin/a.rs", was_named=False), read({}, "testcases/a.yml")):
        assert [(case.name, bool(case.answer)) for case in problem.cases] == [("s1", True), ("2", False), ("big", True)]


def test_a_blank_expected_output_in_cph_is_no_answer(read):
    tests = [{"input": "1", "output": " \n"}, {"input": "", "output": ""}, {"input": "", "output": "3"}]
    cases = read({".cph/sol.py_1.prob": json.dumps({"tests": tests})}).cases
    assert [(case.name, bool(case.answer)) for case in cases] == [(".cph/1", False), (".cph/3", True)]


TWO_TIMES = "subtasks: [{time: 1s, cases: [{input: 1.in}]}, {time: 2s, cases: [{input: 2.in}]}]"


@pytest.mark.parametrize(
    ("name", "text", "named", "cure"),
    [
        ("domjudge-problem.ini", "special_compare='float'", "special_compare = float", "checker"),
        ("domjudge-problem.ini", "timelimit = 1,5", "'1,5'", None),
        ("task.yaml", "time_limit: fast", "time_limit", None),
        ("task.yaml", "output_only: True", "output-only", None),
        ("task.yaml", "n_input: 4", "input/input3.txt", None),
        ("task.yaml", "infile: ../x", "infile", None),
        ("task.yaml", "n_input: 3\nscore_type: GroupThreshold\nscore_type_parameters: []", "GroupThreshold", None),
        ("init.yml", f"custom_judge: j.py\n{LISTED}", "custom_judge", "checker"),
        ("init.yml", f"checker: linecount\n{LISTED}", "linecount", "checker"),
        ("init.yml", LISTED + "- {in: 2.in, checker: floats}", "differs by case", "checker"),
        ("init.yml", "test_cases: [{generator_args: [1]}]", "no generator", None),
        ("init.yml", "test_cases: [{in: 9.in}]", "9.in", None),
        ("init.yml", "test_cases: [{in: ../1.in}]", "outside", None),
        ("init.yml", "test_cases+: '[]'", r"test_cases\+", None),
        ("config.yaml", TWO_TIMES, "time limit that differs", "time"),
        ("config.yaml", "checker_type: lemon\nchecker: c.cpp", "lemon", "checker"),
        ("config.yaml", "time: 1s\ntype: communication", "communication", None),
        ("config.yaml", "time: 1 hour", "1 hour", None),
        ("sol.yml", SUITE.replace("Lines", "{Checker: {cmd: x, shell: Bash}}"), "Checker", "checker"),
        ("sol.yml", SUITE.replace("Batch", "batch"), "type batch", None),
        ("sol.yml", SUITE + "extend: [{type: SystemTestCases}]", "SystemTestCases", None),
    ],
)
def test_what_cannot_be_honoured_is_named(read, name, text, named, cure):
    with pytest.raises(SetupError, match=f"{name}.*{named}"):
        read(PAIRS | CMS | {name: text})
    if cure:
        assert read({}, overridden=[cure]).cases


@pytest.mark.parametrize(
    ("name", "text"),
    [("init.yml", BATCHES), ("config.yaml", SUBTASKS), ("task.yaml", STREAMS + BY_REGEX), ("sol.yml", SUITE)],
)
def test_a_mangled_file_gives_a_problem_that_can_be_scored_or_a_clear_error(read, name, text):
    rng, outcomes = random.Random(7), set()
    read(PAIRS | CMS | {name: text})
    for _ in range(80):
        words = text.split(" ")
        words[rng.randrange(len(words))] = rng.choice(["[]", "{}", "~,", "-1", "1e999,", "x,", "[[2]],", "0,", "'(']"])
        try:
            problem = read({name: " ".join(words)})
        except SetupError:
            outcomes.add("refused")
        else:
            assert len({case.name for case in problem.cases}) == len(problem.cases) > 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_a_plain_folder_imports_no_yaml(tmp_path):
    for name in ("1.in", "1.ans", "config.yaml"):
        (tmp_path / name).write_text("1")
    code = """if True:
        import sys, pathlib
        from pytest_veris.formats import reading, request
        assert reading.read_problem(request.Request(path=pathlib.Path.cwd(), cache=None)).cases
        assert not {"yaml", "tarfile"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_tar_with_settings_through_pytest(project):
    files = CMS | {"task.yaml": STREAMS, "gen/GEN": "#ST: 40\n1\n#ST: 60\n2\n3"}
    project.write({f"task/{name}": text for name, text in files.items()} | {"sol.py": WRONG_ON_2})
    shutil.make_archive(str(project.path / "packed"), "gztar", project.path, "task")
    result = project.judge("sol.py", "--veris-data=packed.tar.gz")
    assert (result.solution["verdict"], result.solution["score"]) == ("WA", 40)
    assert "task.yaml" in result.text
    assert "did you mean 1e-6?" in project.judge("sol.py", "--veris-abs-epsilon=1e6").text
