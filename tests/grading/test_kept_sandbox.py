"""One sandbox serves a student's tests, and none of them can tell."""

import os
import sys
import threading
import time

import pytest
from bench import survivors
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge.run import Command, Limits
from pytest_veris.judge.run.launcher import LauncherBuild
from pytest_veris.judge.run.runner import back_end

pytestmark = [pytest.mark.skipif(back_end() != "linux", reason="it is for Linux"), pytest.mark.needs("cc", "bwrap")]

PYTHON = f"{os.path.realpath(sys.executable)} -S -c"
LOOK = "ls -A /tmp /dev/shm /dev/mqueue ~; stat -c %a /tmp; cat /proc/sysvipc/* /proc/net/tcp; nice; ulimit -n"
LEFTOVERS = [
    *("touch /tmp/left", "mkdir ~/.left", "ln -s x /dev/shm/left", "touch /dev/mqueue/left"),
    *("ipcmk -M 100", "ipcmk -S 1", "ipcmk -Q", "renice -n 19 -p 1", "prlimit --pid 1 --nofile=99"),
    PYTHON + """ 'from socket import *; s = create_server(("127.0.0.1", 0)); create_connection(s.getsockname())'""",
]


@pytest.fixture
def run(environment, tmp_path):
    (folder := tmp_path / "work").mkdir()
    sandbox = environment.use_sandbox([sys.executable], [])
    keeper = LauncherBuild(environment.runner, environment.cache, "keeper").path()

    def run(script, time=10):
        """The facts, the process id in the sandbox, and the rest of the output. The first command's id is 2."""
        argv = ["sh", "-c", f"echo $$; {script}"]
        command = Command(
            argv=argv, folder=folder, stdout=tmp_path / "out", merge_stderr=True, limits=Limits(time=time)
        )
        facts = environment.runner.run(
            replace(environment.confine(command), keeper=(sandbox.kept(keeper, folder), argv))
        )
        pid, _, printed = (tmp_path / "out").read_text().partition("\n")
        return facts, int(pid), printed

    return run


def test_it_lasts_until_something_is_left_in_it(run):
    clean = run(LOOK)[2]
    assert run("touch /tmp/brief && rm /tmp/brief; echo kept >own")[1] > 2
    assert run(LOOK)[1] > 2
    for leftover in LEFTOVERS:
        assert run(leftover)[0].status == 0, leftover
        assert run(LOOK)[1:] == (2, clean), leftover
    assert run("cat own")[2] == "kept\n"


def test_a_replaced_folder_gets_a_new_one(run, tmp_path):
    run("touch secret")
    (tmp_path / "work").rename(tmp_path / "used")
    (tmp_path / "work").mkdir()
    assert run("ls")[1:] == (2, "")


def test_a_command_cannot_reach_the_keeper_nor_outlive_its_turn(run):
    script = "kill -9 1; kill -STOP 1; for x in mem environ fd/2; do (: </proc/1/$x) 2>&- && echo $x; done"
    user, *rights = run(f"setsid sleep 1234.5 & {script}; id -u; grep -E 'Cap(Eff|Prm)' /proc/1/status")[2].split()
    assert (int(user) > 0, [int(each, 16) for each in rights[1::2]]) == (True, [0, 0])
    assert not survivors("sleep 1234.5")
    facts, pid, _ = run("kill -SEGV $$")
    assert (facts.status, pid > 2) == (-11, True)


def test_each_command_has_its_own_time(run):
    facts = run("(while :; do :; done &); sleep 100", time=0.3)[0]
    assert (facts.stopped_by, facts.cpu > 0.25) == ("time", True)
    facts, pid, _ = run("sleep 0.05", time=0.25)
    assert (facts.succeeded, facts.cpu < 0.1, pid > 2) == (True, True, True)


def test_an_interrupt_ends_all_that_is_in_it(run, environment, tmp_path):
    def interrupt():
        while not (tmp_path / "work/started").exists():
            time.sleep(0.01)
        environment.runner.interrupt()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(JudgeError):
        run("touch started; sleep 2345.6")
    assert not survivors("sleep 2345.6")
