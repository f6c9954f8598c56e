"""The README, the contestants' guide and the reference say what the product does."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_veris.options import OPTIONS

TOP = Path(__file__).parents[1]
REFERENCE = (TOP / "docs/reference.md").read_text("utf-8")


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", (TOP / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def without_figures(text):
    """Times, memory and the slowest case vary, and the layout goes by the terminal's width."""
    return " ".join(re.sub(r"[0-9.]+ (ms|s|MiB)\b|\(case \d\)|built in|build cached", "", text).split())


def run(project, line):
    return subprocess.run(line, shell=True, env=project.environment(line), capture_output=True, text=True)


@pytest.mark.needs("g++")
def test_the_contestants_guide(project):
    shutil.copytree(TOP / "docs/examples/contest", project.path, dirs_exist_ok=True)
    assert blocks("docs/contestants.md", "python") == [
        Path(name).read_text() for name in ("check.py", "test_average.py")
    ]
    printed = ""
    for line in "".join(blocks("docs/contestants.md", "sh")).splitlines():
        done = run(project, line)
        assert done.returncode == int("exits with 1" in line), (line, done.stdout, done.stderr)
        printed += done.stdout
    for shown in blocks("docs/contestants.md", "text"):
        assert without_figures(shown) in without_figures(printed)


def test_the_readmes_first_command(project):
    shutil.copytree(TOP / "example_problem", project.path / "example_problem")
    command = blocks("README.md", "sh")[0].replace("\\\n", "").rpartition("&&")[2].replace(".venv/bin/", "")
    assert re.search(r"final verdict . AC +12 AC", run(project, command).stdout)


def test_the_reference_lists_every_option():
    assert set(re.findall(r"`(--veris-[a-z-]+)[=`]", REFERENCE)) == {option.flag for option in OPTIONS}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    for page in (TOP / "README.md", *TOP.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
