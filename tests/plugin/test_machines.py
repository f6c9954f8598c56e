"""xdist workers with a working folder and a cache of their own, as on another machine."""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the server is for POSIX")

SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("main_thread_only")
listener = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print(listener.getsockname()[1], flush=True)
socketserver.debug = 0
socketserver.startserver(listener)
"""
ECHO = "print(input())"


@pytest.fixture
def machines(project, tmp_path_factory):
    """Gives the options for so many new servers on the loopback address. They lack this process's pytest options."""
    servers = []

    def start(count):
        options = ["-p", "xdist", "--dist=load", "--max-worker-restart=0"]
        for _ in range(count):
            home = tmp_path_factory.mktemp("machine")
            variables = os.environ | {"VERIS_CACHE": str(home / "cache")}
            server = subprocess.Popen([sys.executable, "-c", SERVER], cwd=home, env=variables, stdout=subprocess.PIPE)
            servers.append(server)
            options.append(f"--tx=socket=127.0.0.1:{int(server.stdout.readline())}")
        return options

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def without_folder_on_path(project, *args):
    argv = [sys.executable, "-P", "-m", "pytest", *args]
    return subprocess.run(argv, env=project.environment(), capture_output=True, text=True, timeout=120).stdout


def test_a_solution_is_judged_under_the_controllers_ini_file_and_marks(project, machines):
    marks = "def pytest_collection_modifyitems(items):\n    items[-1].add_marker('skip')"
    ini = "[pytest]\nveris_solution = sol.py\nveris_data = data\nveris_checker = epsilon"
    project.write({"sol.py": "print(int(input()) + 1e-9)", "pytest.ini": ini, "conftest.py": marks})
    project.cases({1: ("1", "1"), 2: ("2", "3"), 3: ("3", "3"), 4: ("4", "0")})
    printed = without_folder_on_path(project, *machines(1), "-rf")
    assert "1 failed, 2 passed, 1 skipped" in printed and "FAILED sol.py::2" in printed, printed


def test_a_package_is_verified(project, machines):
    package = {
        "p/problem.yaml": "problem_format_version: 2025-09",
        "p/input_validators/valid.py": "import sys\nsys.exit(43 - (sys.stdin.buffer.read() in (b'1\\n', b'2\\n')))",
        "p/submissions/accepted/echo.py": ECHO,
        "p/submissions/wrong_answer/one.py": "print(1)",
        "p/submissions/wrong_answer/right.py": ECHO,
    }
    project.write(package).cases({1: ("1\n", "1\n")}, "p/data/sample").cases({2: ("2\n", "2\n")}, "p/data/secret")
    there = project.run("--veris-package=p", "-rf", *machines(1))
    assert there.parseoutcomes().keys() <= {"passed", "failed", "warnings"}
    assert [line.split()[1] for line in there.outlines if line.startswith("FAILED")] == ["p::wrong_answer/right.py"]


def test_a_class_is_graded(project, machines):
    skeleton = 'descriptor = "hw"\n[tests.echo]\ncommand = "sh main.sh"\noutput_match = "yes"\npoint_val = 2'
    project.write({"hw.toml": skeleton, "class/student_a/main.sh": "echo yes", "class/student_b/main.sh": "echo no"})
    project.write({"msgspec.py": "raise SystemExit('a file of the folder was imported')"})
    printed = without_folder_on_path(
        project, "--veris-skeleton=hw.toml", "--veris-submissions=class", "--veris-csv=grades.csv", *machines(1)
    )
    assert "1 failed, 1 passed" in printed, printed
    assert "student_a,,,student_a,,2,2," in (project.path / "grades.csv").read_text()


def test_a_worker_may_have_a_copy_elsewhere_but_not_other_files(project, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    shutil.copytree(project.write({"sol.py": ECHO}).cases({1: ("1", "1")}).path, copy, dirs_exist_ok=True)
    # On a real other machine, the controller's folder is not there.
    hiding = (
        f"import os\nreal = os.path.isdir\nos.path.isdir = lambda path: path != {str(project.path)!r} and real(path)"
    )
    (site := tmp_path_factory.mktemp("site")).joinpath("sitecustomize.py").write_text(hiding)
    (python := site / "python").write_text(f'#!/bin/sh\nPYTHONPATH={site} exec {sys.executable} "$@"')
    python.chmod(0o755)
    options = ["--veris-data=data", "-p", "xdist", "--dist=load", f"--tx=popen//python={python}//chdir={copy}"]
    assert project.judge("sol.py", *options).verdicts == {"1": "AC"}
    stale = project.cases({1: ("1", "2")}).judge("sol.py", *options)
    assert stale.ret == 4 and f"has another data/1.ans, in {copy}" in stale.text
