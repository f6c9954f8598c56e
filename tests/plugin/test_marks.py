"""Cases are ordinary pytest items."""

import xml.etree.ElementTree as ET

import pytest

MARKS = """
    import pytest
    def pytest_collection_modifyitems(items):
        for item in items:
            if item.name in ("known", "mended"):
                item.add_marker(pytest.mark.xfail(reason="known"))
            if item.name == "skipped":
                item.add_marker(pytest.mark.skip(reason="not today"))
"""


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_xfail_and_skip_work_on_cases(project, workers):
    code = f"open({str(project.path)!r} + '/ran-' + input(), 'w')\nprint(1)"
    project.write({"sol.py": code, "conftest.py": MARKS})
    project.cases({name: (name, answer) for name, answer in {"known": "2", "mended": "1", "skipped": "1"}.items()})
    result = project.judge("sol.py", "--veris-data=data", "-rs", *workers)
    result.assert_outcomes(xfailed=1, xpassed=1, skipped=1)
    assert (result.ret, result.verdicts, result.solution["verdict"]) == (0, {"known": "WA", "mended": "AC"}, "WA")
    assert sorted(path.name for path in project.path.glob("ran-*")) == ["ran-known", "ran-mended"]
    assert "not today" in result.text and "sol.py::known is marked xfail" in result.text


@pytest.mark.parametrize("use", ["--veris-data=data", "--veris-generator=sol.py", "package", "class"])
def test_every_item_has_a_backstop(project, use):
    check = """
        def pytest_collection_modifyitems(items):
            print("backstops", {item.get_closest_marker("timeout").args[0] > 0 for item in items})
    """
    skeleton = '{"descriptor": "HW", "tests": {"t": {"command": "true", "prompt_for_score": true}}}'
    project.write({"sol.py": "", "plugin.py": check, "hw.json": skeleton, "class/a/x": "", "p/problem.yaml": ""})
    project.cases({1: ("", "")}).cases({1: ("", "")}, "p/data/secret")
    options = {
        "package": ["--veris-package=p"],
        "class": ["--veris-skeleton=hw.json", "--veris-submissions=class", "--veris-sandbox=off"],
    }.get(use, ["--veris-solution=sol.py", use])
    assert "backstops {True}" in project.run("-p", "plugin", "--collect-only", *options).text


def test_an_internal_error_is_an_error_in_junit_xml(project):
    project.write({"sol.py": "", "check.py": "def check(input, output, answer): 1 / 0"}).cases({1: ("", "")})
    project.judge("sol.py", "--veris-checker=check.py", "--junitxml=out.xml")
    assert "ZeroDivisionError" in ET.parse(project.path / "out.xml").find(".//error").text


def test_a_run_leaves_the_interpreter_as_it_was(project):
    script = """
        import gc, signal, sys, threading, pytest
        def state():
            return [*sys.meta_path], gc.get_freeze_count(), gc.get_threshold(), sys.getswitchinterval(), \
                signal.getsignal(signal.SIGTERM), threading.active_count()
        gc.unfreeze()  # Python 3.12 starts with some objects frozen
        before = state()
        assert pytest.main(["-p", "veris", "-p", "timeout", "--veris-solution=sol.py"]) == 0
        assert state() == before, (state(), before)
    """
    project.write({"sol.py": "", "run.py": script}).cases({1: ("", "")})
    assert project.pytester.runpython(project.path / "run.py").ret == 0
