import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sample_problem import RIGHT, wrong_on

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_package

XML = """<?xml version="1.0" encoding="utf-8"?>
<problem>
<judging input-file="" output-file="" run-count="1"><testset name="tests">
  <time-limit>1500</time-limit><memory-limit>268435456</memory-limit>
  <input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
  <tests>
    <test method="manual" sample="true" cmd="gen 99" group="a" points="0.0"/>
    <test method="generated" cmd="gen 2" group="a" points="30.0"/>
    <test method="generated" cmd="many" from-file="3" group="b" points="30.0"/>
    <test method="generated" cmd="many" from-file="4" group="b" points="40.0"/>
  </tests>
  <groups>
    <group name="a" points="30.0" points-policy="complete-group"/>
    <group name="b" points-policy="each-test"><dependencies><dependency group="a"/></dependencies></group>
  </groups>
</testset></judging>
<files><executables>
  <executable><source path="files/gen.py" type="python.3"/></executable>
  <executable><source path="files/many.py" type="python.3"/></executable>
</executables></files>
<assets>
  <checker type="testlib"><source path="files/check.py" type="python.3"/></checker>
  <validators><validator><source path="files/val.py" type="python.3"/>
    <testset><input-path-pattern>files/tests/%02d</input-path-pattern><tests><test verdict="invalid"/></tests></testset>
  </validator></validators>
  <solutions>
    <solution tag="main"><source path="solutions/main.py" type="python.3"/></solution>
    <solution tag="wrong-answer"><source path="solutions/early.py" type="python.3"/></solution>
    <solution tag="rejected"><source path="solutions/late.py" type="python.3"/></solution>
    <solution tag="do-not-run"><source path="solutions/absent.py" type="python.3"/></solution>
  </solutions>
</assets>
</problem>
"""
STANDARD = {
    "problem.xml": XML,
    "tests/01": b"1\r\n",
    "files/tests/01": b"0\r\n",
    "files/gen.py": "import sys\nprint(sys.argv[1])\n",
    "files/many.py": "open('3', 'w').write('3\\n')\nopen('04', 'w').write('4\\n')\n",
    "files/check.py": "import sys\na, b = (open(p, 'rb').read().split() for p in sys.argv[2:4])\nsys.exit(a != b)\n",
    "files/val.py": "import re, sys\nsys.exit(not re.fullmatch(rb'[1-9]\\n', sys.stdin.buffer.read()))\n",
    "solutions/main.py": RIGHT,
    "solutions/early.py": wrong_on(1, 2),
    "solutions/late.py": wrong_on(3),
}


def write(project, changes=()):
    project.write({f"p/{name}": content for name, content in (STANDARD | dict(changes)).items()})
    return project.path / "p"


def test_a_standard_package_is_generated_and_scored(project, verify):
    root = write(project)
    result = verify("--veris-strict")
    result.assert_outcomes(passed=10)
    assert [each["score"] for each in result.report["solutions"]] == [100, 0, 70]
    assert result.package["time_limit"] == 1.5
    assert [path.name for path in (root / "tests").iterdir()] == ["01"]
    assert project.judge("p/solutions/late.py", "--veris-data=p/tests").verdicts == {
        "01": "AC",
        "02": "AC",
        "03": "WA",
        "04": "AC",
    }


def test_the_checkers_points_have_no_bound(project, verify):
    points = "if a != b: print('points 90', file=sys.stderr)\nsys.exit(7 * (a != b))"
    write(project, {"files/check.py": STANDARD["files/check.py"].replace("sys.exit(a != b)", points)})
    result = verify("-k", "late")
    assert (result.ret, result.report["solutions"][0]["score"]) == (0, 160)


def test_an_edited_generator_is_run_again(project, verify):
    write(project)
    assert verify("-k", "validator").ret == 0
    write(project, {"files/gen.py": "print(0)\n"})
    assert verify("-k", "validator").failed == {"validator/val.py"}
    write(project, {"files/gen.py": "raise SystemExit(3)\n"})
    assert "The generator failed on `gen 2`" in verify().text


def test_an_interactor_writes_what_the_checker_judges(project, verify):
    talk = "import sys\nprint(open(sys.argv[1]).read().strip(), flush=True)\nopen(sys.argv[2], 'w').write(input())\n"
    xml = XML.replace("<validators>", '<interactor><source path="files/talk.py"/></interactor><validators>')
    write(project, {"problem.xml": xml, "files/talk.py": talk})
    result = verify()
    assert (result.ret, [each["score"] for each in result.report["solutions"]]) == (0, [100, 0, 70])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("files/gen.py", "../gen.py", "outside the package"),
        ('run-count="1"', 'run-count="2"', "twice"),
        ('<dependency group="a"/>', '<dependency group="b"/>', "cycle"),
        ('cmd="gen 2"', 'cmd="other 2"', "needs the generator other"),
        ("solutions/late.py", "solutions/gone.py", "missing"),
    ],
)
def test_a_faulty_descriptor_is_named(project, old, new, message):
    xml = XML.replace(old, new)
    with pytest.raises(SetupError, match=message):
        read_package(write(project, {"problem.xml": xml}))


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), max_examples=200)
@given(data=st.data())
def test_a_damaged_descriptor_never_gives_a_traceback(project, data):
    parts = XML.replace(">", '>"').replace("<", '"<').split('"')
    old = data.draw(st.sampled_from([part for part in parts if part.strip()]))
    new = data.draw(st.sampled_from(["", "0", "-1", "nan", "%s%s", "%(a)d", "'", "/", "<x/>", "1e999", "é"]))
    with contextlib.suppress(SetupError):
        assert read_package(write(project, {"problem.xml": XML.replace(old, new, 1)})).timing.given > 0


def test_a_checker_that_asks_gets_the_testset_and_the_group(project, verify):
    assert read_package(write(project)).cases[0].checker_args == ()
    check = STANDARD["files/check.py"].replace("a != b", "a != b and sys.argv[sys.argv.index('--group') + 1] == 'a'")
    write(project, {"files/check.py": check})
    verdicts = project.judge("p/solutions/late.py", "--veris-data=p/tests").verdicts
    assert set(verdicts.values()) == {"AC"}


@pytest.mark.needs("gcc")
def test_a_wrong_answer_from_a_32_bit_compilers_floats_gets_a_hint(project, verify):
    solution = '<solution tag="accepted"><source path="solutions/a.c" type="c.gcc"/></solution></solutions>'
    write(project, {"problem.xml": XML.replace("</solutions>", solution), "solutions/a.c": "int main() { double x; }"})
    assert "x87" in verify("-k", "a.c").text
