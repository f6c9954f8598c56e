import http.client
import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_veris.cli import listen
from pytest_veris.errors import SetupError

FROM_EXTENSION = {"Content-Type": "application/json", "Origin": "chrome-extension://abcdefgh"}
PROBLEM = {
    "name": "A. Twice",
    "group": "Judge - Round 1",
    "url": "https://judge.example/1/A",
    "interactive": False,
    "memoryLimit": 256,
    "timeLimit": 1500,
    "tests": [{"input": "1\n", "output": "2\n"}, {"input": "21\n", "output": "42\n"}],
    "testType": "single",
    "input": {"type": "stdin"},
    "output": {"type": "stdout"},
    "languages": {"java": {"mainClass": "Main", "taskClass": "ATwice"}},
    "batch": {"id": "1", "size": 1},
}
FOLDER = "judge-round-1/a-twice"


class Listening:
    def __init__(self, root):
        self.root, self.target = root, root / "target"
        self.process = subprocess.Popen(
            ["veris", "listen", "target", "--port=0"], cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self.port = int(re.search(rb"127\.0\.0\.1:(\d+)", self.process.stdout.readline())[1])

    def post(self, changes=None, headers=FROM_EXTENSION, body=None, method="POST"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, "/", json.dumps(PROBLEM | (changes or {})) if body is None else body, headers)
            return connection.getresponse().status
        finally:
            connection.close()

    def files(self):
        return {
            path.relative_to(self.target).as_posix(): path.read_text("utf-8")
            for path in self.root.rglob("*")
            if path.is_file()
        }

    def stop(self):
        """All that it printed."""
        self.process.terminate()
        return self.process.communicate()[0].decode()


@pytest.fixture
def listener(tmp_path):
    listening = Listening(tmp_path)
    yield listening
    if listening.process.returncode is None:
        assert "Traceback" not in listening.stop()


def test_a_problem_becomes_a_folder_that_is_ready_to_judge(listener, project):
    assert listener.post() == 200
    assert listener.files() == {
        f"{FOLDER}/pytest.ini": (
            "# A. Twice https://judge.example/1/A\n[pytest]\nveris_time_limit = 1.5\nveris_memory_limit = 256\n"
        ),
        f"{FOLDER}/sample-1.in": "1\n",
        f"{FOLDER}/sample-1.ans": "2\n",
        f"{FOLDER}/sample-2.in": "21\n",
        f"{FOLDER}/sample-2.ans": "42\n",
    }
    project.path = listener.target / FOLDER
    printed = project.write({"sol.py": "print(2 * int(input()))"}).veris("sol.py").stdout.decode()
    assert "limit 1.5 s" in printed and "2 AC" in printed
    assert "a-twice: A. Twice, 2 samples" in listener.stop()


def test_named_files_are_set_up(listener, project):
    listener.post({"input": {"type": "file", "fileName": "x.in"}, "output": {"type": "file", "fileName": "x.out"}})
    project.path = listener.target / FOLDER
    project.write({"sol.py": "print(2 * int(open('x.in').read()), file=open('x.out', 'w'))"})
    assert b"2 AC" in project.veris("sol.py").stdout


def test_what_cannot_be_set_up_is_said(listener):
    streams = {"input": {"type": "regex", "pattern": ".*"}, "output": {"type": "file", "fileName": "x.txt"}}
    assert listener.post({"interactive": True, "timeLimit": None, "memoryLimit": 0, "tests": [], **streams}) == 200
    assert listener.files()[f"{FOLDER}/pytest.ini"].endswith("[pytest]\n")
    printed = listener.stop()
    assert "It is interactive" in printed and "no fixed name" in printed


def test_a_contest_gets_a_folder_for_each_problem_even_with_equal_names(listener):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(listener.post, [{"url": f"https://judge.example/{n}"} for n in range(12)])) == {200}
    assert len(listener.files()) == 12 * 5
    assert f"{FOLDER}-12/sample-2.ans" in listener.files()


def test_a_judge_is_not_named_twice(listener):
    listener.post({"group": "Judge - Judge Round 1"})
    assert f"{FOLDER}/pytest.ini" in listener.files()


def test_nothing_is_overwritten(listener):
    listener.post()
    folder = listener.target / FOLDER
    settings = (folder / "pytest.ini").read_text() + "veris_checker = diff\n"
    (folder / "pytest.ini").write_text(settings, "utf-8-sig", newline="\r\n")
    (folder / "sample-1.in").write_text("mine\n")
    (folder / "sample-1.ans").unlink()
    before = listener.files()
    assert listener.post({"timeLimit": 9000}) == 200
    assert listener.files() == before
    assert "already there" in listener.stop()


@pytest.mark.parametrize(
    "headers",
    [
        FROM_EXTENSION | {"Origin": "moz-extension://0a1b"},
        {"Content-Type": "application/json; charset=utf-8", "Host": "localhost:27121"},
    ],
)
def test_firefox_and_local_tools_are_accepted(listener, headers):
    assert listener.post(headers=headers) == 200


def test_nothing_that_a_web_page_can_send_is_accepted(listener):
    for origin in "https://judge.example", "http://localhost:8000", "null", "":
        assert listener.post(headers=FROM_EXTENSION | {"Origin": origin}) == 403
    assert listener.post(headers={"Content-Type": "application/json", "Host": "judge.example"}) == 403
    for kind in "text/plain", "application/x-www-form-urlencoded", "text/plain; application/json":
        assert listener.post(headers={"Content-Type": kind}) == 415
    assert listener.post(headers={}) == 415
    assert listener.post(method="OPTIONS", body=b"") == listener.post(method="GET", body=b"") == 501
    assert listener.files() == {}


def test_a_name_is_only_ever_one_plain_folder(listener):
    for name, folder in {
        "../../up": "up",
        "/top/x": "top-x",
        "..": "problem",
        "a\\..\\b:c": "a-b-c",
        "nul": "nul-1",
        "Очень 新年": "очень-新年",
        "two\n[pytest]\naddopts = -x\x1b[2J\0": "two-pytest-addopts-x-2j",
        "新" * 500: "新" * 60,
    }.items():
        assert listener.post({"name": name, "group": name, "url": name}) == 200
        [settings] = listener.target.glob(f"*/{folder}/pytest.ini")
        assert len(settings.read_text("utf-8").splitlines()) == 4
    assert {path.count("/") for path in listener.files()} == {2}
    assert "\x1b" not in listener.stop()


def test_a_link_is_not_followed(listener):
    for path in listener.target, listener.root / "elsewhere":
        path.mkdir()
    (listener.target / "judge-round-1").symlink_to(listener.root / "elsewhere")
    assert listener.post() == 200
    assert "judge-round-1-2/a-twice/pytest.ini" in listener.files()


def test_bad_requests_are_refused_with_the_reason(listener):
    for name in "../x", "/x", "x\naddopts=-x", "x\n", "..", "":
        assert listener.post({"input": {"type": "file", "fileName": name}}) == 400
    for body in b"", b"{", b"[]", b'{"name": "\xff"}', b'{"x":' + b"[" * 100_000:
        assert listener.post(body=body) == 400
    assert listener.post({"tests": [{"input": 1}]}) == listener.post({"timeLimit": -1}) == 400
    assert listener.post(headers=FROM_EXTENSION | {"Content-Length": str(1 << 40)}, body=b"") == 413
    assert listener.files() == {}
    assert listener.post() == 200
    assert "at `$.tests[0].input`" in listener.stop()


def test_a_port_that_is_taken_is_passed_over_or_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with listen._listener([port, 0], tmp_path) as listener:
            assert listener.server_address[0] == "127.0.0.1" and listener.server_address[1] != port
        with pytest.raises(SetupError, match=f"Cannot listen on port {port}"):
            listen.main([str(tmp_path), f"--port={port}"])
