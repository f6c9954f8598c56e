"""The setters' guide, on the example problem."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

TOP = Path(__file__).parents[2]
GUIDE = (TOP / "docs/setters.md").read_text("utf-8")


@pytest.mark.needs("g++", "javac")
def test_every_command_of_the_guide_passes(project):
    shutil.copytree(TOP / "example_problem", project.path / "example_problem")
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1])["jobs"]["verify"]["steps"]
    lines = [line for block in re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL) for line in block.splitlines()]
    lines += [step["run"] for step in steps if step.get("run", "").startswith("pytest")]
    assert len(lines) == 6
    for line in lines:
        done = subprocess.run(line, shell=True, env=project.environment(line), capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert (project.path / "report.html").exists()
