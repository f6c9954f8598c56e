import hashlib
import json

import pytest

from pytest_veris.cli.main import main
from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_package

INFO = """
timelimit = 2.0
[[tests]]
name = "example.in"
number = 1
[[tests]]
name = "random.cpp"
number = 2
[[solutions]]
name = "wa.py"
expect = "WA"
[[solutions]]
name = "right.py"
expect = "RE"
[[solutions]]
name = "function.cpp"
function = true
[params]
LEAST = 1_000
"""
DATA = {"example_00": 1, "random_00": 1000, "random_01": 1001}
FILES = {name + kind: f"{n * factor}\n" for name, n in DATA.items() for kind, factor in ((".in", 1), (".out", 2))}
HASHES = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
PROBLEM = {
    "info.toml": INFO,
    "hash.json": json.dumps(HASHES),
    "../../common/testlib.h": "#include <stdio.h>\n"
    'inline int number(FILE* f) { int n = -1; fscanf(f, "%d", &n); return n; }\n',
    "gen/example_00.in": "1\n",
    "gen/random.cpp": '#include "testlib.h"\n#include "../params.h"\n'
    'int main(int, char** v) { printf("%lld\\n", LEAST + *v[1] - 48); }\n',
    "verifier.cpp": '#include "testlib.h"\n#include "params.h"\nint main() { return number(stdin) > 2 * LEAST; }\n',
    "checker.cpp": '#include "testlib.h"\n'
    'int main(int, char** v) { return number(fopen(v[2], "r")) != number(fopen(v[3], "r")); }\n',
    "grader/grader.cpp": '#include "testlib.h"\nint solve(int);\n'
    'int main() { printf("%d\\n", solve(number(stdin))); }\n',
    "sol/correct.cpp": '#include "testlib.h"\nint main() { printf("%d\\n", 2 * number(stdin)); }\n',
    "sol/function.cpp": "int solve(int n) { return 2 * n; }\n",
    "sol/wa.py": "print(2)\n",
    "sol/right.py": "print(2 * int(input()))\n",
}


def write(project, changes=()):
    (root := project.path / "c/math/double").mkdir(parents=True, exist_ok=True)
    project.write({f"c/math/double/{name}": text for name, text in (PROBLEM | dict(changes)).items()})
    return root


@pytest.mark.needs("g++")
def test_a_problem_is_verified_judged_and_written(project, verify):
    root = write(project)
    assert verify(path="c").failed == {"right.py"}
    project.write({"mine.py": "print(2000)\n"})
    verdicts = project.judge("mine.py", "--veris-data=c/math/double").verdicts
    assert verdicts == {"example_00": "WA", "random_00": "AC", "random_01": "WA"}
    assert not [*root.glob("in"), *root.glob("params.h")]
    assert main(["generate", str(root)]) == 0
    assert {path.name: path.read_text() for path in [*root.glob("in/*"), *root.glob("out/*")]} == FILES


@pytest.mark.needs("g++")
def test_a_wrong_hash_is_a_failure(project, capsys):
    assert main(["generate", str(write(project, {"hash.json": json.dumps(HASHES | {"random_01.in": "0"})}))]) == 1
    assert "hash that the package records: random_01.in" in capsys.readouterr().err


def test_what_disagrees_with_the_manifest_is_named(project):
    changes = {"params.h": "#define LEAST 5\n", "gen/idle.cpp": "", "hash.json": json.dumps(HASHES | {"x.in": ""})}
    problem = read_package(write(project, changes))
    assert [text.split()[0] for text in problem.errors + problem.warnings] == [
        "hash.json",
        "params.h:",
        "gen/idle.cpp:",
    ]
    with pytest.raises(SetupError, match="unknown field `interactive`"):
        read_package(write(project, {"info.toml": f"interactive = true\n{INFO}"}))
