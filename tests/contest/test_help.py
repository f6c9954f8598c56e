import re
from importlib.metadata import version

import pytest

from pytest_veris.cli.help import PAGES, page
from pytest_veris.cli.main import main
from pytest_veris.cli.words import COMMANDS, FLAGS
from pytest_veris.results.figures import figure


def said(capsys, line):
    try:
        status = main(line.split())
    except SystemExit as stop:
        status = stop.code
    return status, "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "line", [*(f"{name} --help" for name in COMMANDS), *(f"help {x}" for x in PAGES if x != "options")]
)
def test_help_fits_a_screen_and_has_an_example(capsys, monkeypatch, line):
    monkeypatch.setenv("COLUMNS", "100")
    status, text = said(capsys, line)
    assert status == 0 and len(text.splitlines()) <= 32 and max(map(len, text.splitlines())) <= 100
    assert re.search(r"^  (veris|complete) ", text, re.MULTILINE)


def test_help_names_only_what_there_is(capsys):
    named = set(re.findall(r"(?<![\w-])--[a-z-]+", "\n".join(each["text"] for each in PAGES.values())))
    assert named - {*FLAGS} == {"--accept", "--debugger", "--complete", "--veris-time-limit"}
    assert all(name in page("veris") for name in PAGES)
    assert said(capsys, "a.py --help") == said(capsys, "-h") == (0, page("veris") + "\n")
    assert said(capsys, "--version") == (0, f"veris {version('pytest-veris')}\n")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("wacth", "watch"),
        ("run --debgu", "--debug"),
        ("show 1 inptu", "input"),
        ("listen --prot=1", "--port"),
        ("canvas undo --yse", "--yes"),
        ("help checker", "checkers"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(capsys, line, meant):
    status, text = said(capsys, line)
    assert status == 4 and text.endswith(f"Did you mean {meant}?\n")


def test_so_does_an_option_that_pytest_does_not_know(project):
    done = project.write({"a.py": ""}).veris("a.py", "--timelimit=2")
    assert done.returncode == 4 and b"--timelimit. Did you mean --time-limit?" in done.stderr


def test_completion(capsys):
    assert said(capsys, "--complete veris --time sol.cpp") == (0, "--time-limit\n")
    assert said(capsys, "--complete veris pack help") == (0, "packages\n")


def test_scores_are_written_in_full():
    assert [*map(figure, (2138490.0, 123456.5, 100 / 3, 1000))] == ["2138490", "123456.5", "33.3333", "1000"]


def test_the_grid_waits_for_a_plugin_that_replaces_the_reporter(project):
    plugin = """\
        import pytest
        from _pytest.terminal import TerminalReporter
        class Own(TerminalReporter):
            def pytest_runtest_logreport(self, report):
                super().pytest_runtest_logreport(report)
                self.write("<own>")
        @pytest.hookimpl(trylast=True)
        def pytest_configure(config):
            config.pluginmanager.unregister(name="terminalreporter")
            config.pluginmanager.register(Own(config), "terminalreporter")
    """
    project.write({"conftest.py": plugin, "a.py": "print(1)", "b.py": "print(1)", "1.in": "", "1.ans": "1"})
    text = project.judge("a.py", "--veris-solution=b.py").text
    assert text.rindex("<own>") < text.index("\na.py · python")
