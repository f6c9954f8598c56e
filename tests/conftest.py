import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import warm
from bench import Bench

from pytest_veris.judge.environment import Environment

IN_CI = bool(os.environ.get("CI"))


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "needs(*programs): skipped without these programs, except in CI")


def pytest_runtest_setup(item):
    missing = [name for mark in item.iter_markers("needs") for name in mark.args if not starts(name)]
    if missing and IN_CI:
        pytest.fail(f"{', '.join(missing)} is not installed", pytrace=False)
    if missing:
        pytest.skip(f"{', '.join(missing)} is not installed")


def starts(name):
    """A version manager leaves a script on PATH even for a version that it will not start."""
    path = shutil.which(name)
    is_shim = path and Path(path).parent.name == "shims"
    return path and not (is_shim and subprocess.run([path, "--version"], capture_output=True).returncode)


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """One cache for the whole session, and none of the developer's own settings."""
    with pytest.MonkeyPatch.context() as patch:
        base = tmp_path_factory.getbasetemp()
        shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
        patch.setenv("VERIS_CACHE", str(shared / "cache"))
        patch.setenv("XDG_CONFIG_HOME", str(base / "config"))
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        for name in ("RUSTUP_HOME", "PYENV_ROOT"):  # pytester moves the home folder, where these default to
            default = Path.home() / f".{name.partition('_')[0].lower()}"
            if name not in os.environ and default.exists():
                patch.setenv(name, str(default))
        for name in ("CI", "GITHUB_STEP_SUMMARY", "NO_COLOR", "FORCE_COLOR", "PYTEST_XDIST_WORKER"):
            patch.delenv(name, raising=False)
        yield


class Project:
    """A folder in which real pytest is run, in a process of its own."""

    # Other plugins that happen to be installed only slow the start.
    PLUGINS = ("-p", "veris", "-p", "timeout")

    def __init__(self, pytester, monkeypatch):
        self.pytester = pytester
        self.path = pytester.path
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setenv("COLUMNS", "120")
        popen = pytester.popen
        pytester.popen = lambda command, **streams: (warm.Forked if warm.can_serve(command) else popen)(
            command, **streams
        )

    def write(self, files):
        """Text is dedented; bytes are written as they are."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return self

    def cases(self, pairs, folder="data"):
        for name, (given, answer) in pairs.items():
            self.write({f"{folder}/{name}.in": given, f"{folder}/{name}.ans": answer})
        return self

    def plugin_options(self, args):
        words = " ".join(map(str, args))
        html = ("-p", "html", "-p", "metadata", "-p", "html_fixtures") if "--html" in words else ()
        return (*self.PLUGINS, *html, *(("-p", "xdist") if any(str(arg).startswith("-n") for arg in args) else ()))

    def run(self, *args):
        """pytester's result, with `text` (all that was printed) and `report` (the JSON report, if there is one)."""
        report = self.path / "report.json"
        report.unlink(missing_ok=True)
        result = self.pytester.runpytest_subprocess(*self.plugin_options(args), *map(str, args), timeout=300)
        result.text = f"{result.stdout.str()}\n{result.stderr.str()}"
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    def judge(self, solution, *args):
        """As `run`, with `solution` (its part of the report), `cases` and `verdicts` (both by case name)."""
        result = self.run(f"--veris-solution={solution}", "--veris-json=report.json", *args)
        result.solution = result.report["solutions"][0] if result.report and result.report["solutions"] else None
        result.cases = {case["name"]: case for case in result.solution["cases"]} if result.solution else {}
        result.verdicts = {name: case["verdict"] for name, case in result.cases.items()}
        return result

    def environment(self, *args):
        """For starting pytest or `veris` by other means."""
        return os.environ | {"PYTEST_ADDOPTS": " ".join(self.plugin_options(args))}

    def veris(self, *args):
        return subprocess.run(["veris", *args], cwd=self.path, env=self.environment(*args), capture_output=True)


@pytest.fixture
def project(pytester, monkeypatch):
    return Project(pytester, monkeypatch)


@pytest.fixture
def environment():
    environment = Environment(jobs=2)
    yield environment
    environment.close()


@pytest.fixture
def bench(environment, tmp_path):
    return Bench(environment, tmp_path)


@pytest.fixture(params=["native", "portable"])
def back_end(request, monkeypatch):
    monkeypatch.setenv("VERIS_BACK_END", request.param)
    return request.param
