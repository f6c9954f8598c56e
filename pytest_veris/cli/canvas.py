"""`veris canvas`: list, download, grade, upload, adjust and undo."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_veris.canvas.shapes import Assignment
from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.prompts import SCORE, PlainConsole, choose
from pytest_veris.results.gradebook import read_gradebook
from pytest_veris.text import quoted, visible

from .parser import Parser

if TYPE_CHECKING:
    from pytest_veris.canvas.client import Client

INTERRUPTED, USAGE_ERROR = 2, 4
REPORT = "grades.json"
EXAMPLES = """\
  veris canvas grade hw1.toml      choose an assignment, grade it, and confirm the upload
  veris canvas undo --course=11 --assignment=22

The address and the token come from CANVAS_API_URL and CANVAS_API_TOKEN."""


def main(argv: list[str]) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(argv)
    if rest and options.run is not _grade:
        options.parser.refuse(rest)
    options.pytest_args = rest
    try:
        if not (find_spec("httpx") and find_spec("tqdm")):
            raise SetupError("Canvas needs the canvas extra: in your clone, pip install '.[canvas]'.")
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
    course, assignment, some, fetching, asking, writing = (Parser(add_help=False) for _ in range(6))
    course.add_argument("--course", type=int, metavar="ID", help="without it, pick from a list")
    assignment.add_argument("--assignment", type=int, metavar="ID", help="without it, pick from a list")
    some.add_argument("--student", action="append", default=[], help="only this one, by id or name; may be repeated")
    fetching.add_argument("--ungraded", action="store_true", help="only work that has no grade, or is newer than it")
    fetching.add_argument("--into", type=Path, metavar="FOLDER", help="default: submissions-ID")
    asking.add_argument("--yes", action="store_true", help="send without asking")
    writing.add_argument("--send-messages", action="store_true", help="even while grades are hidden until posted")
    writing.add_argument("--as-intended", action="store_true", help="in spite of signs that the skeleton is broken")
    writing.add_argument(
        "--overwrite", action="append", default=[], metavar="STUDENT", help="replace a grade that was set in Canvas"
    )
    students = [course, assignment, some]
    parser = Parser(prog="veris canvas", description="Grade an assignment in Canvas.", epilog=EXAMPLES)
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for run, summary, parents in (
        (_courses, "list the courses that you teach", []),
        (_assignments, "list a course's assignments that take files", [course]),
        (_download, "download an assignment's submissions", [*students, fetching]),
        (_grade, "download, grade and upload; other options go to pytest", [*students, fetching, asking, writing]),
        (_upload, "upload the grades in a JSON report", [*students, asking, writing]),
        (_adjust, "add points to a student's total in every later upload", [course, assignment]),
        (_undo, "take the last upload back", [*students, asking]),
    ):
        action = actions.add_parser(run.__name__[1:], help=summary, description=summary, parents=parents)
        action.set_defaults(run=run, parser=action)
    actions.choices["grade"].add_argument("skeleton", type=Path, help="a skeleton, or a folder of them")
    actions.choices["upload"].add_argument("report", type=Path, help="what --veris-json wrote")
    actions.choices["adjust"].add_argument("student", help="an id or a name")
    actions.choices["adjust"].add_argument("points", type=_points, help="such as 5 or -2.5; 0 removes the adjustment")
    actions.choices["adjust"].add_argument("reason", nargs="?", default="", help="the student reads it")
    return parser


def _points(text: str) -> Decimal:
    if not SCORE.fullmatch(text):
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a number such as 5 or -2.5")
    return Decimal(text)


def _courses(client: "Client", options: argparse.Namespace) -> int:
    print(_listing([(course.id, course.name) for course in client.courses()]) or "You teach no active course.")
    return 0


def _assignments(client: "Client", options: argparse.Namespace) -> int:
    listed = _with_files(client, _course(client, options))
    print(_listing(listed) or "No assignment of this course takes files.")
    return 0


def _download(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.download import download
    from pytest_veris.canvas.roster import NOTHING, named, roster

    assignment = _assignment(client, options)
    teams = roster(client, assignment)
    options.into = options.into or Path(f"submissions-{assignment.id}")
    if options.student:  # in a folder of their own, so that the class's list and report stay whole
        teams = named(teams, options.student)
        options.into /= f"student-{teams[0].work.user_id}"
    wanted = [team for team in teams if team.members and (team.ungraded or not options.ungraded)]
    downloads = download(client, assignment, wanted, options.into).downloads
    lines = [f"{team.name}: excused" for team in teams if not team.members]
    lines += [f"{each.student.name}: {each.withheld}" for each in downloads if each.withheld]
    count = sum(not each.withheld for each in downloads)
    lines.append(f"Submissions to {assignment.name} in {options.into}: {count} of {len(teams)}")
    print(*map(quoted, lines), sep="\n")
    return int(any(each.withheld not in ("", NOTHING) for each in downloads))


def _grade(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.modes.grade.submissions import read_manifest

    if not options.skeleton.exists():
        raise SetupError(f"There is no skeleton at {options.skeleton}.")
    status = _download(client, options)
    if not (manifest := read_manifest(options.into)) or all(each.withheld for each in manifest.downloads):
        return status
    options.report = options.into / REPORT
    options.report.unlink(missing_ok=True)
    paths = {"skeleton": options.skeleton, "submissions": options.into, "json": options.report}
    argv = [*options.pytest_args, *(f"--veris-{name}={path}" for name, path in paths.items())]
    environment = {name: value for name, value in os.environ.items() if name != "CANVAS_API_TOKEN"}
    sys.stdout.flush()
    status = subprocess.run([sys.executable, "-P", "-m", "pytest", *argv], env=environment).returncode
    return _upload(client, options) if status in (0, 1) and options.report.exists() else status


def _upload(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.review import Wishes, review_and_upload

    book = read_gradebook(options.report)
    if origin := book.origin:
        same = options.course in (None, origin.course) and options.assignment in (None, origin.assignment)
        if not same or origin.url != client.url:
            raise SetupError(f"These grades are for {origin.title} (assignment {origin.assignment} at {origin.url}).")
        options.course, options.assignment = origin.course, origin.assignment
    graded = datetime.fromtimestamp(options.report.stat().st_mtime, UTC)
    wishes = Wishes(options.yes, options.student, options.overwrite, options.send_messages, options.as_intended)
    return 0 if review_and_upload(client, _assignment(client, options), book, graded, wishes) else 1


def _adjust(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.journal import AdjustmentEntry, open_journal
    from pytest_veris.canvas.roster import named, roster
    from pytest_veris.canvas.telling import signed

    if options.points and not options.reason.strip():
        raise SetupError("Give the reason after the points. The student reads it with the grade.")
    assignment = _assignment(client, options)
    [team] = named(roster(client, assignment), [options.student])
    with open_journal(client.url, assignment.id) as journal:
        for user in sorted(team.users):
            journal.add(AdjustmentEntry(user, options.points, options.reason.strip()))
    noted = f"gets {signed(options.points)}" if options.points else "has no adjustment"
    print(f"{quoted(team.name)} {noted} from the next upload on. Canvas is unchanged until then.")
    return 0


def _undo(client: "Client", options: argparse.Namespace) -> int:
    from pytest_veris.canvas.review import review_and_undo

    return 0 if review_and_undo(client, _assignment(client, options), options.student, options.yes) else 1


def _course(client: "Client", options: argparse.Namespace) -> int:
    return options.course or _pick("course", [(course.id, course.name) for course in client.courses()])


def _assignment(client: "Client", options: argparse.Namespace) -> Assignment:
    from pytest_veris.canvas.plan import refuse_unsuitable

    options.course = _course(client, options)
    options.assignment = options.assignment or _pick("assignment", _with_files(client, options.course))
    assignment = client.assignment(options.course, options.assignment)
    refuse_unsuitable(assignment)
    return assignment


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
