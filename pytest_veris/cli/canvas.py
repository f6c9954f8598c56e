"""`veris canvas`: list, download, grade and upload."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_veris.canvas.shapes import Assignment
from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.prompts import PlainConsole, choose
from pytest_veris.results.gradebook import read_gradebook
from pytest_veris.text import quoted, visible

if TYPE_CHECKING:
    from pytest_veris.canvas.client import Client

INTERRUPTED, USAGE_ERROR = 2, 4
REPORT = "grades.json"


def main(argv: list[str]) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(argv)
    if rest and options.run is not _grade:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.pytest_args = rest
    try:
        if not (find_spec("httpx") and find_spec("tqdm")):
            raise SetupError("Canvas needs the canvas extra: install pytest-veris[canvas].")
        from pytest_veris.canvas.client import Client

        with closing(Client.from_environment(os.environ)) as client:
            return int(options.run(client, options))
    except (SetupError, OSError) as error:
        print(f"ERROR: {visible(str(error))}", file=sys.stderr)
        return USAGE_ERROR
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from here.", file=sys.stderr)
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    course, assignment, fetching, writing = (argparse.ArgumentParser(add_help=False) for _ in range(4))
    course.add_argument("--course", type=int, metavar="ID", help="without it, pick from a list")
    assignment.add_argument("--assignment", type=int, metavar="ID", help="without it, pick from a list")
    fetching.add_argument("--ungraded", action="store_true", help="only work that has no grade, or is newer than it")
    fetching.add_argument("--into", type=Path, metavar="FOLDER", help="default: submissions-ID")
    writing.add_argument("--yes", action="store_true", help="upload without asking")
    writing.add_argument("--send-messages", action="store_true", help="even while grades are hidden until posted")
    parser = argparse.ArgumentParser(
        prog="veris canvas", epilog="The address and the token come from CANVAS_API_URL and CANVAS_API_TOKEN."
    )
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for run, summary, parents in (
        (_courses, "list the courses that you teach", []),
        (_assignments, "list a course's assignments that take files", [course]),
        (_download, "download an assignment's submissions", [course, assignment, fetching]),
        (_grade, "download, grade and upload; other options go to pytest", [course, assignment, fetching, writing]),
        (_upload, "upload the grades in a JSON report", [course, assignment, writing]),
    ):
        action = actions.add_parser(run.__name__[1:], help=summary, description=summary, parents=parents)
        action.set_defaults(run=run)
    actions.choices["grade"].add_argument("skeleton", type=Path, help="a skeleton, or a folder of them")
    actions.choices["upload"].add_argument("report", type=Path, help="what --veris-json wrote")
    return parser


def _courses(client: "Client", options: argparse.Namespace) -> int:
    print(_listing([(course.id, course.name) for course in client.courses()]) or "You teach no active course.")
    return 0


def _assignments(client: "Client", options: argparse.Namespace) -> int:
    listed = _with_files(client, _course(client, options))
    print(_listing(listed) or "No assignment of this course takes files.")
    return 0


def _download(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.download import download

    assignment = _assignment(client, options)
    options.into = options.into or Path(f"submissions-{assignment.id}")
    downloads = download(client, assignment, options.into, ungraded=options.ungraded).downloads
    failed = [each for each in downloads if each.withheld]
    for each in failed:
        print(quoted(f"{each.student.name}: {each.withheld}"))
    print(quoted(f"Submissions to {assignment.name} in {options.into}: {len(downloads) - len(failed)}"))
    return 1 if failed else 0


def _grade(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.modes.grade.submissions import read_manifest

    if not options.skeleton.exists():
        raise SetupError(f"There is no skeleton at {options.skeleton}.")
    _download(client, options)
    if not (manifest := read_manifest(options.into)) or not manifest.downloads:
        return 0
    options.report = options.into / REPORT
    options.report.unlink(missing_ok=True)
    paths = {"skeleton": options.skeleton, "submissions": options.into, "json": options.report}
    argv = [*options.pytest_args, *(f"--veris-{name}={path}" for name, path in paths.items())]
    environment = {name: value for name, value in os.environ.items() if name != "CANVAS_API_TOKEN"}
    sys.stdout.flush()
    status = subprocess.run([sys.executable, "-P", "-m", "pytest", *argv], env=environment).returncode
    return _upload(client, options) if status in (0, 1) and options.report.exists() else status


def _upload(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.review import review_and_upload

    book = read_gradebook(options.report)
    if origin := book.origin:
        same = options.course in (None, origin.course) and options.assignment in (None, origin.assignment)
        if not same or origin.url != client.url:
            raise SetupError(f"These grades are for {origin.title} (assignment {origin.assignment} at {origin.url}).")
        options.course, options.assignment = origin.course, origin.assignment
    assignment = _assignment(client, options)
    return 0 if review_and_upload(client, assignment, book, options.yes, options.send_messages) else 1


def _course(client: "Client", options: argparse.Namespace) -> int:
    return options.course or _pick("course", [(course.id, course.name) for course in client.courses()])


def _assignment(client: "Client", options: argparse.Namespace) -> Assignment:
    options.course = _course(client, options)
    options.assignment = options.assignment or _pick("assignment", _with_files(client, options.course))
    return client.assignment(options.course, options.assignment)


def _with_files(client: "Client", course: int) -> list[tuple[int, str]]:
    return [(each.id, each.name) for each in client.assignments(course) if "online_upload" in each.submission_types]


def _pick(kind: str, options: Sequence[tuple[int, str | None]]) -> int:
    if not options:
        raise SetupError(f"Canvas lists no {kind} to grade.")
    if (index := choose(PlainConsole(), f"Which {kind}?", [f"{name} ({number})" for number, name in options])) is None:
        raise SetupError(f"Name the {kind} with --{kind}=ID:\n{_listing(options)}")
    return options[index][0]


def _listing(options: Sequence[tuple[int, str | None]]) -> str:
    return "\n".join(f"{number:>8}  {quoted(name or '')}" for number, name in options)
