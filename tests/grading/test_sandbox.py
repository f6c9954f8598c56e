import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.judge.run import sandbox
from pytest_veris.judge.run.sandbox import MAX_PROCESSES, SCRATCH_BYTES, Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


WITHOUT_SIZE = """#!/bin/sh
for word; do case $word in --help) exit;; --size) echo "bwrap: Unknown option --size" >&2; exit 1;; esac; done
exec {} "$@"
"""


@pytest.fixture
def put_first(tmp_path, monkeypatch):
    def put_first(script):
        path = write(tmp_path / "first/bwrap", script.format(shutil.which("bwrap")))
        monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
        return str(path)

    return put_first


@pytest.fixture(params=["installed", "without --size"])
def run(request, tmp_path, put_first):
    """The second stands in for Ubuntu 22.04's bubblewrap."""
    if request.param != "installed":
        if sandbox.APPARMOR_SWITCH.exists() and os.geteuid():
            pytest.skip("AppArmor may leave namespaces to bubblewrap alone")
        first = put_first(WITHOUT_SIZE)
        assert first in Sandbox([]).wrap(["true"], tmp_path / "first")
    (tmp_path / "work").mkdir()

    def run(box, *argv, readable=()):
        return subprocess.run(box.wrap(argv, tmp_path / "work", readable), capture_output=True, text=True, timeout=60)

    return run


def write(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def test_only_the_working_folder_keeps_what_is_written(run, tmp_path):
    write(tmp_path / "work/sub/old", "old")
    shared = write(tmp_path / "shared/data", "data", 0o666)
    script = f"echo new >sub/old; cat {shared}; echo changed >{shared}; echo x >../escaped; touch ~/cache /tmp/temp"
    done = run(Sandbox([]), "sh", "-c", script, readable=[shared.parent])
    assert (done.stdout, done.returncode) == ("data", 0)
    assert (tmp_path / "work/sub/old").read_text() == "new\n"
    assert shared.read_text() == "data"
    assert not (tmp_path / "escaped").exists()


def test_other_files_are_out_of_sight_even_in_a_shared_folder(run, tmp_path):
    names = ["private", "course/open", "course/skeleton", "course/class/other"]
    paths = [write(tmp_path / name, f"{name} ") for name in names]
    box = Sandbox([], shared=[tmp_path / "course"], hidden=[paths[2], paths[3].parent])
    assert run(box, "cat", *map(str, paths)).stdout == "course/open "
    assert [box.shows(path) for path in paths] == [False, True, False, False]


def test_secrets_in_the_environment_stay_outside(run, monkeypatch):
    monkeypatch.setenv("ANY_SECRET", "made-up-value")
    shown = run(Sandbox([]), "sh", "-c", "env; cat /proc/[0-9]*/environ").stdout
    assert "PATH=" in shown
    assert "made-up-value" not in shown


def test_a_server_of_this_test_cannot_be_reached(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        argv = [sys.executable, "-c", f"import socket; socket.create_connection({server.getsockname()})"]
        assert subprocess.run(argv).returncode == 0
        assert "ConnectionRefusedError" in run(Sandbox([sys.executable]), *argv).stderr


def test_processes_are_bounded(run):
    script = f"i=0; while [ $i -lt {MAX_PROCESSES + 20} ]; do sleep 30 & i=$((i + 1)); echo $i; done"
    assert MAX_PROCESSES - 10 < int(run(Sandbox([]), "sh", "-c", script).stdout.split()[-1]) <= MAX_PROCESSES


def test_a_compiler_under_the_home_folder_works_and_its_neighbours_are_hidden(run, tmp_path, monkeypatch):
    home = tmp_path / "home"
    write(home / "kit/lib/runtime", "runtime ")
    secrets = [write(home / name, "secret ") for name in ("kit/credentials", ".local/share/keys", ".local/bin/mine")]
    script = f'#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/runtime" {" ".join(map(str, secrets))}'
    (home / ".local/bin/homecc").symlink_to(write(home / "kit/bin/homecc", script))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.local/bin{os.pathsep}{os.environ['PATH']}")
    assert run(Sandbox(["homecc"]), "homecc").stdout == "runtime "


@pytest.mark.parametrize(("bwrap", "reason"), [(None, "bwrap is missing"), ("/bin/false", "does not start")])
def test_without_a_sandbox_the_error_names_both_cures(monkeypatch, bwrap, reason):
    monkeypatch.setattr(sandbox.shutil, "which", lambda name, **_: bwrap if name == "bwrap" else f"/usr/bin/{name}")
    with pytest.raises(SetupError, match=f"(?s){reason}.*bubblewrap.*--veris-sandbox=off"):
        Sandbox([])


def test_scratch_folders_are_bounded_and_start_empty(run, tmp_path):
    hidden = write(tmp_path / "course/class/other", "").parent
    box = Sandbox([], shared=[hidden.parent], hidden=[hidden])
    script = f"stat -f -c '%b %S' /tmp /dev/shm ~; ls /dev/shm; touch /dev/shm/left; head -c 9999 /dev/zero >{hidden}/a"
    for _ in range(2):
        done = run(box, "sh", "-c", script)
        sizes = [int(blocks) * int(size) for blocks, size in map(str.split, done.stdout.splitlines())]
        assert (sizes, done.returncode != 0) == ([SCRATCH_BYTES] * 3, True)


def test_the_code_has_no_privileges(run):
    shown = run(Sandbox([]), "sh", "-c", "id -u; grep -E 'Cap(Eff|Prm)' /proc/self/status").stdout.split()
    assert shown[0] != "0"
    assert [int(each, 16) for each in shown[2::2]] == [0, 0]


def test_the_first_bubblewrap_on_the_path_is_used_if_it_starts(put_first, tmp_path):
    first = put_first('#!/bin/sh\nexec {} "$@"')
    assert first in Sandbox([]).wrap(["true"], tmp_path / "first")
    write(Path(first), "#!/bin/sh\nexit 1")
    assert first not in Sandbox([]).wrap(["true"], tmp_path / "first")


def test_under_apparmor_the_error_names_the_profile(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", write(tmp_path / "switch", "1\n"))
    monkeypatch.setattr(sandbox.shutil, "which", lambda name, **_: "/bin/false")
    with pytest.raises(SetupError, match=r"(?s)apparmor_parser -r \S*bwrap-userns-restrict.*--veris-sandbox=off"):
        Sandbox([])
