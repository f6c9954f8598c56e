"""Looking for holes, and closing them. Most searches here end by themselves, once no mutant is left."""

import os
import textwrap
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_package
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.modes.mutate.closing import close_holes
from pytest_veris.modes.mutate.inputs import Inputs
from pytest_veris.modes.mutate.jury import Jury, Probe
from pytest_veris.modes.mutate.originals import Mutant, Original
from pytest_veris.modes.mutate.proof import Proofs
from pytest_veris.mutation.mistakes import Mistake, Mutation

pytestmark = pytest.mark.needs("gcc")

VALIDATOR = """\
    #include <stdio.h>
    #include <stdlib.h>
    int main(int count, char **words) {
        int n, top = count > 1 ? atoi(words[1]) : 9;
        return scanf("%d", &n) == 1 && -top <= n && n <= top && getchar() == '\\n' && getchar() == EOF ? 42 : 43;
    }
"""
ABSOLUTE = """\
    #include <stdio.h>
    #include <stdlib.h>
    int main() { int n; scanf("%d", &n); printf("%d\\n", abs(n)); }
"""


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def package(project):
    files = {
        "problem.yaml": "name: Absolute\n",
        "input_validators/v.c": VALIDATOR,
        "submissions/accepted/a.c": ABSOLUTE,
    }
    project.write({f"p/{name}": text for name, text in files.items()})
    project.cases({"1": ("3\n", "3\n")}, "p/data/sample")
    return project.cases({"1": ("0\n", "0\n"), "2": ("7\n", "7\n")}, "p/data/secret")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def search(project, *args):
    result = project.run("--veris-mutate=200", "--veris-json=report.json", "--veris-jobs=2", *args)
    result.package = result.report["packages"][0] if result.report and result.report["packages"] else None
    return result


def test_a_hole_is_proved_shown_and_closed_only_when_asked(package):
    before = files_in(package.path / "p")
    result = search(package, "--veris-package=p", "--html=page.html")
    result.assert_outcomes(failed=1)
    (hole,) = result.package["holes"]
    assert hole["solution"] == "accepted/a.c"
    assert hole["change"].startswith("line 3: ") and hole["change"].endswith('printf("%d\\n", n); }')
    assert (Path(hole["input"]).read_text(), Path(hole["answer"]).read_text()) == ("-1\n", "1\n")
    assert Path(hole["mutant"]).read_text() == textwrap.dedent(ABSOLUTE).replace("abs(n)", "n")
    result.stdout.fnmatch_lines(
        ["*accepted/a.c:3*", "*input   -1", "*answer  1", "*output  -1", "*veris p --close-holes"]
    )
    assert "Holes in the tests" in (package.path / "page.html").read_text()
    assert files_in(package.path / "p") == before
    assert not [x for x in Path(os.environ["VERIS_CACHE"]).rglob("a.c") if b"veris_on" in x.read_bytes()]

    (package.path / "p/data/secret/testdata.yaml").write_text("input_validator_flags: '0'\n")
    package.cases({"2": ("0\n", "0\n")}, "p/data/secret")
    refused = package.run("--veris-package=p", "--veris-close-holes")
    assert "no longer accept" in refused.text and not list((package.path / "p").rglob("hole*"))
    (package.path / "p/data/secret/testdata.yaml").unlink()

    assert package.veris("p", "--close-holes").returncode == 0
    added = (package.path / "p/data/secret/hole-1.in").read_text()
    assert [added] == [Path(path).read_text() for path in result.package["mutation"]["closing"]] and added[0] == "-"
    assert (package.path / "p/data/secret/hole-1.ans").read_text() == added[1:]
    again = search(package, "--veris-package=p", "--veris-close-holes")
    again.assert_outcomes(passed=1)
    assert again.package["holes"] == [] and again.package["mutation"]["mutants"]["caught"] == 1
    assert "no case to add" in again.text


def test_a_folder_in_python_needs_no_extra(project):
    project.write({"v.c": VALIDATOR, "sol.py": "print(abs(int(input())))\n", "other.c": ABSOLUTE})
    project.write({"no_extra.py": "import sys\nsys.modules['tree_sitter'] = None\n"})
    project.cases({"1": ("0\n", "0\n"), "2": ("5\n", "5\n")})
    solutions = ("--veris-solution=sol.py", "--veris-solution=other.c", "--veris-data=data")
    result = search(project, "-p", "no_extra", *solutions, "--veris-validator=v.c", "--veris-close-holes")
    assert [hole["solution"] for hole in result.package["holes"]] == ["sol.py"]
    assert "other.c is not mutated: it takes the extra" in result.text
    assert -9 <= int((project.path / "data/hole-1.in").read_text()) < 0


def test_a_disagreement_is_a_finding_of_its_own(package):
    for name, code in {"a": "__builtin_abs(n + n) / ('c' ^ 'a')", "b": "n", "unfit": "n << n"}.items():
        package.write({f"p/submissions/accepted/{name}.c": ABSOLUTE.replace("abs(n)", code)})
    result = search(package, "--veris-package=p")
    result.assert_outcomes(failed=1)
    (found,) = result.package["disagreements"]
    assert {found["answerer"], *found["solutions"]} == {"accepted/a.c", "accepted/b.c"}
    assert Path(found["input"]).read_text() == "-1\n" and result.package["holes"] == []
    assert "accepted/unfit.c is left out: it gets WA on" in result.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"p/input_validators/v.c": "int main() { return 42; }"}, "accept nonsense"),
        ({"p/input_validators/v.c": None}, "no input validator"),
        (
            {"p/problem.yaml": "validation: custom interactive\n", "p/output_validators/i.c": "int main() {}"},
            "interactive and multi-pass problems are not supported",
        ),
    ],
)
def test_what_cannot_be_searched_is_no_success(package, files, message):
    for name, text in files.items():
        package.write({name: text}) if text else (package.path / name).unlink()
    result = search(package, "--veris-package=p")
    assert result.ret != 0 and message in result.text


class Court:
    """Puts one chosen mutant of a.c through the proof."""

    def __init__(self, package, environment, shrinking=0):
        self.loaded = loaded = LoadedProblem(read_package(package.path / "p"), environment)
        self.jury = jury = Jury(loaded)
        self.originals = [
            Original(each.name, loaded.tool(each.source, True), jury, environment.builder)
            for each in loaded.problem.submissions
        ]
        self.proofs = Proofs(jury, Inputs(jury, None, 1, ()), self.originals, shrinking)

    def probe(self, text, like="secret/2"):
        case = next(case for case in self.loaded.cases() if case.name == like)
        return self.jury.answered(Probe(text, case), self.originals[0].program)[0]

    def convicts(self, code, probe):
        original = self.originals[0]
        original.mutate(1)
        at = original.source.index(b"abs(n)")
        mutant = Mutant(original, 1, Mutation(at, at + len("abs(n)"), code.encode(), Mistake.STEP))
        assert original.build_alone(mutant)
        self.proofs.prove(mutant, probe)
        return mutant.state == "proved"


def test_only_a_steady_wrong_answer_or_crash_on_a_valid_input_is_proof(package, environment, tmp_path):
    package.write({"p/data/secret/small/testdata.yaml": "input_validator_flags: '2'\n"})
    package.cases({"1": ("1\n", "1\n")}, "p/data/secret/small")
    court = Court(package, environment)
    negative, mark = court.probe(b"-5\n"), (tmp_path / "mark").as_posix()
    every_other = f'n >= 0 ? n : remove("{mark}") ? (fclose(fopen("{mark}", "w")), n) : -n'
    assert not court.convicts(every_other, negative)
    assert not court.convicts("({ while (*(volatile int *) &n < 0); n; })", negative)
    assert not court.convicts("n == 7 ? 0 : n", negative)
    assert not court.convicts("n", court.probe(b"-50\n"))
    assert not court.convicts("n", court.probe(b"-5\n", like="secret/small/1"))
    assert court.convicts("n < -4 ? (abort(), 0) : n", negative)
    assert court.convicts("n", court.probe(b"-6\n"))
    assert [len(each.wrong) for each in court.proofs.fewest()] == [2]


def test_accepted_solutions_have_to_agree(package, environment):
    package.write({"p/submissions/accepted/b.c": ABSOLUTE.replace("abs(n)", "n")})
    court = Court(package, environment)
    assert not court.convicts("n < 0 ? 0 : n", court.probe(b"-5\n"))
    (dissent,) = court.proofs.dissents
    assert (dissent.probe.text, [each.name for each in dissent.results]) == (b"-5\n", ["accepted/b.c"])


def test_an_output_that_any_accepted_solution_allows_is_not_wrong(package, environment):
    package.write({"p/problem.yaml": "validator_flags: float_absolute_tolerance 1.5\n"})
    package.write({"p/submissions/accepted/b.c": ABSOLUTE.replace("abs(n)", "n < 0 ? 1 - n : n")})
    court = Court(package, environment)
    assert not court.convicts("n < 0 ? 2 - n : n", court.probe(b"-5\n"))
    assert court.convicts("n < 0 ? 3 - n : n", court.probe(b"-5\n"))


def test_another_right_answer_is_not_wrong(package, environment):
    checker = """\
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
            int answer, output;
            fscanf(fopen(words[2], "r"), "%d", &answer);
            return scanf("%d", &output) == 1 && abs(output) == abs(answer) ? 42 : 43;
        }
    """
    package.write({"p/problem.yaml": "validation: custom\n", "p/output_validators/c.c": checker})
    court = Court(package, environment)
    assert not court.convicts("n", court.probe(b"-5\n"))
    assert court.convicts("n < 0 ? 0 : n", court.probe(b"-5\n"))


def test_a_case_is_added_only_where_it_fits_in(package, environment):
    def read():
        return read_package(package.path / "p")

    court = Court(package.write({"p/problem.yaml": "type: scoring\n"}), environment)
    close = partial(close_holes, [court.probe(b"-5\n")], court.jury, court.originals)
    before, listed = files_in(package.path / "p"), read()
    with pytest.raises(SetupError, match="would change its scores"):
        close(read)
    with pytest.raises(SetupError, match="lists its cases in a file"):
        close(lambda: listed)
    assert files_in(package.path / "p") == before

    generators = 'data:\n  secret:\n    data:\n      "2":\n        in: "7"\n'
    package.write({"p/problem.yaml": "name: Absolute\n", "p/generators/generators.yaml": generators})
    package.write({"p/data/secret/hole-1.out": "stray\n"})
    (written,), (warning,) = close(read)
    assert written.name == "hole-2.in" and "does not list" in warning


@pytest.mark.parametrize(
    ("old", "new"),
    [(("in/input09.txt", "out/output09.txt"), ("in/input10.txt", "out/output10.txt")), (("9", "9.a"), ("10", "10.a"))],
)
def test_a_case_continues_the_numbers_of_the_others(package, environment, old, new):
    def read():
        problem = read_package(package.path / "p")
        on_disk = [(folder / given, folder / answer) for given, answer in (old, new) if (folder / given).exists()]
        cases = [
            replace(problem.cases[-1], name=f"secret/{n}", input=x, answer=y) for n, (x, y) in enumerate(on_disk, 2)
        ]
        return replace(problem, data=replace(problem.data, children=cases))

    folder, court = package.path / "d", Court(package, environment)
    package.write({f"d/{name}": "7\n" for name in old})
    close_holes([court.probe(b"-5\n")], court.jury, court.originals, read)
    assert [(folder / name).read_text() for name in (*old, *new)] == ["7\n", "7\n", "-5\n", "5\n"]


def test_a_generator_with_a_new_seed_finds_what_no_variation_can(project):
    validator = VALIDATOR.replace("-top <= n && n <= top", "(0 <= n || n % 7919 == -4231)")
    project.write({"v.c": validator, "sol.c": ABSOLUTE}).cases({"1": ("0\n", "0\n"), "2": ("5\n", "5\n")})
    project.write({"gen.py": "import sys\nprint(-4231 - 7919 * (1 + int(sys.argv[1]) % 1000))\n"})
    options = ("--veris-data=data", "--veris-validator=v.c", "--veris-generator=gen.py", "--veris-shrink=0")
    (hole,) = search(project, "--veris-solution=sol.c", *options).package["holes"]
    assert -int(Path(hole["input"]).read_text()) % 7919 == 4231


def test_the_input_that_is_shown_is_shrunk_and_the_one_that_is_added_is_not(package, environment):
    court = Court(package, environment, shrinking=100)
    assert court.convicts("n", court.probe(b"-8\n"))
    assert [each.probe.text for each in court.proofs.fewest()] == [b"-1\n"]
    assert [each.probe.text for each in court.proofs.fewest(as_found=True)] == [b"-8\n"]
    assert court.convicts("n == -1 ? n : abs(n)", court.probe(b"-1\n"))
    assert [each.probe.text for each in court.proofs.fewest(as_found=True)] == [b"-1\n"]


def test_what_still_runs_when_the_budget_is_spent_is_ended(package):
    mark = (package.path / "mark").as_posix()
    validator = f"""\
        #include <stdio.h>
        #include <unistd.h>
        int main() {{
            int n;
            if (scanf("%d", &n) < 1) return 43;
            if (n != 0) sleep(6), fopen("{mark}", "w");
            return 42;
        }}
    """
    package.write({"p/input_validators/v.c": validator})
    result = search(package, "--veris-package=p", "--veris-mutate=1")
    assert result.package["mutation"]["seconds"] >= 1 and not os.path.exists(mark)


def test_a_program_that_cannot_be_swept_is_searched_in_its_file_with_most_room(package):
    main = "# " + "long " * 40 + "\nimport helper\nclass Late:\n    def __del__(self, print=print): print(self.n)\n"
    main += "late = Late()\nlate.n = helper.size(int(input()))\n"
    (package.path / "p/submissions/accepted/a.c").unlink()
    package.write(
        {
            "p/submissions/accepted/a/main.py": main,
            "p/submissions/accepted/a/helper.py": "def size(n): return abs(n)\n",
        }
    )
    (hole,) = search(package, "--veris-package=p", "--veris-shrink=0").package["holes"]
    assert Path(hole["mutant"]).name == "helper.py"
