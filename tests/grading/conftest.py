import json
import shutil
from pathlib import Path

import pytest
from fake_canvas import TOKEN, Canvas


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    """Journals and answers stay with the test, and no test sees a real Canvas."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("CANVAS_API_URL", raising=False)
    monkeypatch.delenv("CANVAS_API_TOKEN", raising=False)


@pytest.fixture
def canvas(own_state, monkeypatch):
    server = Canvas()
    monkeypatch.setenv("CANVAS_API_URL", server.url)
    monkeypatch.setenv("CANVAS_API_TOKEN", TOKEN)
    monkeypatch.setattr("pytest_veris.canvas.client.PAUSES", (0,) * 8)
    yield server
    server.close()


@pytest.fixture
def veris_canvas(canvas, capfd, tmp_path, monkeypatch):
    """Runs `veris canvas`, and gives its exit code and all that it printed."""
    from pytest_veris.cli.canvas import main

    monkeypatch.chdir(tmp_path)

    def run(*argv):
        status = main(list(map(str, argv)))
        printed = "".join(capfd.readouterr())
        assert not [secret for secret in (TOKEN, "verifier", "signature") if secret in printed]
        return status, printed

    return run


@pytest.fixture
def grade(project):
    """Writes a skeleton and students' files, and grades them with real pytest. Tests run `sh %s` unless they say."""

    def grade(tests, students, *args, sandbox="off", **top):
        skeleton = {"descriptor": "HW", "default": {"command": "sh %s", "point_val": 1}, "tests": tests} | top
        project.write({"hw.json": json.dumps(skeleton)} | {f"class/{name}": text for name, text in students.items()})
        paths = ("--veris-skeleton=hw.json", "--veris-submissions=class", "--veris-json=report.json")
        result = project.run(*paths, *([f"--veris-sandbox={sandbox}"] if sandbox else []), *args)
        solutions = result.report["solutions"] if result.report else []
        result.scores = {each["path"]: each["score"] for each in solutions}
        result.verdicts = {each["path"]: " ".join(case["verdict"] for case in each["cases"]) for each in solutions}
        return result

    return grade


@pytest.fixture
def example(project):
    """A project that holds the example class."""
    shutil.copytree(Path(__file__).parents[2] / "docs/examples/class", project.path, dirs_exist_ok=True)
    return project
