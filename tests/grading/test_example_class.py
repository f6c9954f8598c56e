"""The example class, as a teacher would use it: on a terminal, and by the commands in the docs."""

import re
import subprocess
import zipfile
from pathlib import Path

import pexpect
import pytest

from pytest_veris.skeleton.loader import TEST_KEYS, TOP_KEYS

pytestmark = pytest.mark.needs("gcc")
GUIDE = Path(__file__).parents[2] / "docs/teachers.md"


@pytest.fixture
def course(example, canvas):
    """The example's students have submitted to Canvas, and its zip has been downloaded."""
    with zipfile.ZipFile(example.path / "submissions.zip", "w") as archive:
        for user, folder in enumerate(sorted(example.path.glob("submissions/*")), 1):
            canvas.enrol(user, folder.name)
            canvas.submit(user, {path.name: path.read_text() for path in sorted(folder.iterdir())})
            for file in canvas.students[user]["attachments"]:
                archive.write(folder / file["filename"], f"{folder.name}_{user}_{file['id']}_{file['display_name']}")
    canvas.enrol(5, "student_e")
    return example


def converse(project, command, dialogue):
    """Answer each question in turn, and return the exit code and the rest of the screen."""
    terminal = pexpect.spawn(command, cwd=project.path, env=project.environment(), encoding="utf-8", timeout=120)
    for question, answer in dialogue:
        terminal.expect(f"(?s){question}")
        terminal.sendline(answer)
    rest = terminal.read()
    terminal.close()
    return terminal.exitstatus, rest


def test_the_examples_use_every_key_that_needs_no_checker_program(example):
    text = "".join(path.read_text() for path in example.path.rglob("*.json"))
    assert [key for key in (*TOP_KEYS, *TEST_KEYS) if f'"{key}":' not in text] == ["protocol"]


def test_from_picking_a_course_to_the_messages(course, canvas):
    status, screen = converse(
        course,
        "veris canvas grade skeletons",
        [
            ("1  Programming 1.*none:", "1"),
            ("1  Homework 1.*none:", "1"),
            ("1  Homework 1, with a review of style.*none:", "1"),
            ("student_d, style: which file.*1  stats.c.*2  usage.txt.*none:", "3"),
            ("none:", "1"),
            (r"student_a, style: stats.c.*double sum.*later\):", "ten"),
            (r"later\):", "10"),
            (r"student_b, style: points.*later\):", "7.5"),
            (r"goto again.*student_d, style: points.*later\):", "-2"),
            (r"student_a +- +100.*Grades: 4. Messages: 2. Send them\? \[y/N\]", "n"),
        ],
    )
    assert (status, canvas.writes) == (1, []), screen

    command = "veris canvas grade skeletons/hw1-review.json --course=11 --assignment=22"
    status, screen = converse(course, command, [(r"\[y/N\]", "y")])
    assert status == 0, screen
    assert canvas.scores == {1: 100, 2: 70, 3: 0, 4: 65.5}
    assert canvas.comments == [(2, "The mean of 1 2 3 4 is 2.5."), (4, "Without input, print 'no numbers'.")]
    assert canvas.messages == [
        (3, "Your program does not compile", "Fix stats.c and submit again."),
        (4, "Homework 1, with a review of style", "Your program has to stop when the input ends."),
    ]

    canvas.submit(2, {"stats.c": (course.path / "submissions/student_a/stats.c").read_text()})
    status, screen = converse(course, f"{command} --ungraded --yes", [(r"student_b, style.*later\):", "9")])
    assert (status, canvas.scores[2], len(canvas.messages)) == (0, 99, 2), screen


def test_the_commands_in_the_guide(course):
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", GUIDE.read_text("utf-8"), re.DOTALL | re.MULTILINE))
    printed = ""
    for command in commands.replace("\\\n", "").splitlines():
        environment = course.environment("--html")
        done = subprocess.run(command, shell=True, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        # Some students fail tests, and pytest's exit code says so.
        assert done.returncode in ((0,) if "student_a" in command else (0, 1)), done
        printed += done.stdout.decode()
    for shown in re.findall(r"^```text\n(.*?)^```", GUIDE.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        assert shown in printed
    assert all(
        (course.path / name).exists()
        for name in ("grades.csv", "report.html", "results.json", "feedback/student_c.html")
    )
