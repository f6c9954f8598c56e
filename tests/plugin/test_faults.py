"""Signals, hostile machines, and runs side by side."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid

import pytest
from bench import survivors


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(project, *args, prefix=(), **environment):
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "pytest", "--veris-json=report.json", *args],
        cwd=project.path,
        env=project.environment() | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def report(project):
    return json.loads((project.path / "report.json").read_text())["solutions"][0]


@pytest.mark.parametrize("phase", ["build", "run", "check", "dialogue"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_any_phase_leaves_no_process(project, tmp_path, back_end, phase, number):
    word = uuid.uuid4().hex
    started = project.path / "started"
    hang = f"""#!/bin/sh
        setsid sh -c 'sleep 100; : {word}' &
        sh -c 'touch {started}; sleep 100; : {word}'
    """
    project.write({"sol/run": hang if phase == "run" else "#!/bin/sh\ncat", "hang": hang}).cases(
        {1: ("", ""), 2: ("", "")}
    )
    project.write({"sol/build": hang} if phase == "build" else {})
    role = {"check": "checker", "dialogue": "interactor"}.get(phase)
    options = [f"--veris-{role}=hang", "--veris-protocol=kattis"] if role else []
    places = {"VERIS_CACHE": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
    process = start(project, "--veris-solution=sol", "--veris-time-limit=90", *options, **places)
    wait_for(started.exists)
    os.killpg(process.pid, number)
    printed = process.communicate(timeout=60)[0]
    wait_for(lambda: not survivors(word))
    entries = [path for path in (tmp_path / "cache/entries-1").iterdir() if path.is_dir()]
    assert all((path / ".veris-manifest").exists() for path in entries if not path.name.startswith("draft-"))
    if number != signal.SIGKILL:
        assert (process.returncode, "Traceback" in printed) == (2, False), printed
        assert "final verdict" not in printed.replace("No final verdict", "")
        assert not [*tmp_path.glob("veris-scratch-*"), *tmp_path.glob("cache/*/draft-*")]


def test_x_ends_the_cases_that_ran_ahead(project):
    word = uuid.uuid4().hex
    project.write({f"s{word}.py": "import time; time.sleep(float(input()))"}).cases({1: ("0.2", "x"), 2: ("100", "")})
    project.judge(f"s{word}.py", "-x", "--veris-jobs=2", "--veris-time-limit=200").assert_outcomes(failed=1)
    assert not survivors(word)


@pytest.mark.needs("gcc")
def test_runs_at_once_share_an_empty_cache(project, tmp_path):
    code = '#include <stdio.h>\nint main(void) { puts("1"); }'
    project.write({"a.c": code}).cases(dict.fromkeys(range(20), ("", "1")))
    runs = [start(project, "--veris-solution=a.c", VERIS_CACHE=str(tmp_path)) for _ in range(3)]
    assert ["20 passed" in run.communicate()[0] for run in runs] == [True] * 3


def test_a_damaged_pytest_cache_is_done_without(project):
    project.write({"sol.py": ""}).cases({1: ("", "")}).judge("sol.py")
    for path in (project.path / ".pytest_cache/v/veris").iterdir():
        path.write_text('{"format": 1, "x": [1]}')
    result = project.run("--lf")
    assert (result.ret, "Give the options again" in result.text) == (4, True)
    assert project.judge("sol.py").solution["verdict"] == "AC"


@pytest.mark.needs("prlimit")
def test_low_hard_limits_are_not_blamed_on_the_solution(project):
    project.write({"sol.py": "print('x' * int(input()))"}).cases({1: ("1", "x"), 2: ("3000000", "x" * 3000000)})
    limits = ["prlimit", "--stack=8000000", "--fsize=2000000", "--nofile=64", "--core=0"]
    printed = start(project, "--veris-solution=sol.py", prefix=limits).communicate()[0]
    assert [case["verdict"] for case in report(project)["cases"]] == ["AC", "IE"]
    assert "ulimit -f" in printed
    assert "keeps the stack to 8 MiB" in printed


def jail(*mounts):
    """An ordinary user, who can write nowhere but on the given mounts."""
    user = ["--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]
    return ["bwrap", *user, "--ro-bind", "/", "/", "--dev", "/dev", *map(str, mounts)]


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("full", [False, True])
def test_an_ordinary_user_with_a_read_only_or_full_cache(project, tmp_path, full):
    locks_itself_out = "import os; os.makedirs('a/b'); os.chmod('a', 0); print(1)"
    project.write({"sol.py": locks_itself_out}).cases({1: ("", "1")})
    for name in ("scratch", "cache"):
        (tmp_path / name).mkdir()
    cache = ["--size", 8192, "--tmpfs", tmp_path / "cache"] if full else []
    prefix = jail("--bind", tmp_path / "scratch", tmp_path / "scratch", "--bind", project.path, project.path, *cache)
    places = {"TMPDIR": str(tmp_path / "scratch"), "VERIS_CACHE": str(tmp_path / "cache")}
    printed = start(project, "--veris-solution=sol.py", prefix=prefix, **places).communicate()[0]
    assert "1 passed" in printed
    assert os.listdir(tmp_path / "scratch") == []


@pytest.mark.needs("bwrap", "gcc")
def test_a_full_disk_is_an_internal_error(project, tmp_path):
    code = '#include <stdio.h>\nint main(void) { for (int i = 0; i < 4000000; i++) puts("1"); }'
    project.write({"a.c": code}).cases({1: ("", "1\n" * 4000000)})
    (tmp_path / "small").mkdir()
    mounts = [
        "--bind",
        tmp_path,
        tmp_path,
        "--size",
        4 << 20,
        "--tmpfs",
        tmp_path / "small",
        "--bind",
        project.path,
        project.path,
    ]
    places = {"TMPDIR": str(tmp_path / "small"), "VERIS_CACHE": str(tmp_path / "cache")}
    printed = start(project, "--veris-solution=a.c", prefix=jail(*mounts), **places).communicate()[0]
    assert (report(project)["verdict"], "is full" in printed) == ("IE", True)


def test_an_edit_during_a_run_does_not_reach_it(project):
    code = f"open({str(project.path / 'sol.py')!r}, 'w').write('print(2)')\nprint(1)"
    project.write({"sol.py": code}).cases({1: ("", "1"), 2: ("", "1")})
    project.judge("sol.py", "--veris-jobs=1").assert_outcomes(passed=2)


def test_data_that_vanishes_during_a_run(project):
    code = f"import shutil; shutil.rmtree({str(project.path / 'data/b')!r})"
    project.write({"sol.py": code}).cases({"a": ("", ""), "b/1": ("", "")})
    result = project.judge("sol.py", "--veris-jobs=1")
    assert (list(result.verdicts.values()), "Traceback" in result.text) == (["AC", "IE"], False)


def test_a_decided_verdict_is_shown_at_once_and_outlasts_an_interrupt(project):
    project.write({"s.py": "n = input()\nwhile n != '1': pass\nprint(n)"}).cases(
        {n: (f"{n}", f"{n}") for n in range(1, 99)}
    )
    process = start(project, "--veris-solution=s.py", "--veris-time-limit=0.3", "--veris-json=report.json")
    line = next(line for line in process.stdout if "Ctrl-C" in line)
    assert "TLE  on case data/2" in line and "96 cases to go" in line
    os.killpg(process.pid, signal.SIGINT)
    assert re.search("s.py  final verdict .*TLE  on case data/2", process.communicate(timeout=60)[0])
    assert (process.returncode, report(project)["verdict"], report(project)["complete"]) == (2, "TLE", True)
    assert len(report(project)["cases"]) < 98
