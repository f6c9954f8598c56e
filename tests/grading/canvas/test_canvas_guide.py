import json
import re
import subprocess
from pathlib import Path

import pytest
from fake_canvas import IDS

GUIDE = (Path(__file__).parents[3] / "docs/canvas.md").read_text("utf-8")


def blocks(kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)


@pytest.mark.needs("gcc")
def test_the_commands_in_the_guide(example, canvas):
    for user, folder in enumerate(sorted(example.path.glob("submissions/*")), 1):
        canvas.enrol(user, folder.name)
        canvas.submit(user, {path.name: path.read_text() for path in sorted(folder.iterdir())})
    canvas.enrol(5, "student_e")
    printed = ""
    for command in "".join(blocks("sh")).splitlines():
        done = subprocess.run(
            command, shell=True, env=example.environment(), stdin=subprocess.DEVNULL, capture_output=True
        )
        assert done.returncode == 0, done
        printed += done.stdout.decode()
    assert [shown for shown in blocks("text") if shown not in printed] == []
    assert canvas.scores == {1: 100, 2: 75, 3: 0, 4: 80}
    assert ([user for user, _ in canvas.pages], len(canvas.messages)) == ([1, 2, 3, 4], 1)


def test_a_test_that_nobody_passes_stops_the_upload_and_a_hidden_one_stays_hidden(canvas, veris_canvas, tmp_path):
    secret = {"input": "secret input", "output_match": "secret answer", "fail_comment": "secret comment"}
    tests = {"open": {"output_match": "hello"}, "shut": secret | {"hidden": True, "fail_notif": {"body": "secret"}}}
    skeleton = {"descriptor": "HW", "default": {"command": "sh %s", "point_val": 50}, "tests": tests}
    (tmp_path / "hw.json").write_text(json.dumps(skeleton))
    for user in (1, 2, 3):
        canvas.submit(user, {"a.sh": "echo hello; cat"})
    canvas.submit(4, {"websnappr.png": ""}, "online_url")
    status, printed = veris_canvas("grade", "hw.json", *IDS, "--yes", "--veris-sandbox=off", "--veris-feedback=pages")
    assert (status, canvas.writes) == (1, [])
    assert 'may be broken:\n  No student passed "shut"' in printed
    assert veris_canvas("upload", "submissions-22/grades.json", "--yes", "--as-intended")[0] == 1
    assert (canvas.scores, len(canvas.pages)) == ({1: 50, 2: 50, 3: 50}, 3)
    assert "secret" not in str([canvas.pages, canvas.comments, canvas.messages])
