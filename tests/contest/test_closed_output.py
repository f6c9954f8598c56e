import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe raises another error there")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_failing_run_is_not_green_when_its_reader_has_left(project, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", raising=False)
    project.write({"sol.py": "print(2)", "1.in": "1\n", "1.ans": "1\n"})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from pytest_veris.cli.main import main; raise SystemExit(main())", "sol.py"]
    with open(writer, "wb") as closed:
        assert subprocess.run(command, cwd=project.path, stdout=closed, check=False).returncode == 2
