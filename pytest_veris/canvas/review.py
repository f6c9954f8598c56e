"""An upload as the grader sees it: old and new grades, the question, the progress, and what is left to do."""

from collections.abc import Sequence

from msgspec.structs import replace
from tqdm import tqdm

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.prompts import PlainConsole, ask
from pytest_veris.report.style import table
from pytest_veris.results.gradebook import Gradebook, plain
from pytest_veris.text import quoted

from .client import Client
from .journal import open_journal
from .plan import Change, Skip, is_disarmed, plan
from .shapes import Assignment
from .upload import Uploader


def review_and_upload(client: Client, assignment: Assignment, book: Gradebook, yes: bool, send_messages: bool) -> bool:
    """True if nothing is left for a person to do."""
    with open_journal(client.url, assignment.id) as journal:
        steps = plan(book, assignment, client.records(assignment), journal)
        held = 0
        if assignment.post_manually and not send_messages:
            held = sum(len(step.messages) for step in steps if isinstance(step, Change))
            steps = [replace(step, messages=()) if isinstance(step, Change) else step for step in steps]
        _show(assignment, steps)
        if held:
            print(f"Messages held back: {held}. They would give hidden grades away; --send-messages sends them.")
        if is_disarmed(book):
            print("The skeleton is disarmed, so nothing is sent to Canvas.")
            return True
        changes = [step for step in steps if isinstance(step, Change) and (step.writes_grade or step.messages)]
        if changes and not (yes or _is_confirmed(changes)):
            print("Nothing was sent. Answer y on a terminal, or pass --yes.")
            return False
        problems = _apply(Uploader(client, assignment, journal), changes)
        print(f"The earlier grades are in {journal.path}" if changes else "There is nothing to send.")
    return not problems and all(step.settled for step in steps if isinstance(step, Skip))


def _show(assignment: Assignment, steps: Sequence[Change | Skip]) -> None:
    rows = [("Student", "Old", "New", ""), *map(_row, steps)]
    out_of = "" if assignment.points_possible is None else f", out of {plain(assignment.points_possible)}"
    print(f"\n{quoted(assignment.name)}{out_of}")
    print(*table(rows, right=(1, 2)), sep="\n")


def _row(step: Change | Skip) -> tuple[str, str, str, str]:
    if isinstance(step, Skip):
        return quoted(step.name), "", "", f"skipped: {quoted(step.reason)}"
    old = dict.fromkeys("-" if each.entered_score is None else plain(each.entered_score) for each in step.team)
    extras = {"unchanged": not step.writes_grade, "comment": step.comment_due(step.team[0]), "message": step.messages}
    return quoted(step.name), "/".join(old), plain(step.score), ", ".join(name for name in extras if extras[name])


def _is_confirmed(changes: list[Change]) -> bool:
    grades, messages = sum(each.writes_grade for each in changes), sum(len(each.messages) for each in changes)
    answer = ask(PlainConsole(), f"Grades: {grades}. Messages: {messages}. Send them? [y/N]", bool)
    return (answer or "").lower() in ("y", "yes")


def _apply(uploader: Uploader, changes: list[Change]) -> int:
    """The number of students with a problem."""
    failed = 0
    with tqdm(changes, desc="Uploading", unit=" students", disable=None if changes else True) as progress:
        for done, change in enumerate(progress):
            try:
                problems = uploader.apply(change)
            except SetupError as error:
                left = (
                    f"The upload stopped after {done} of {len(changes)} students. The same command goes on from there."
                )
                raise SetupError(f"{error}\n{left}") from None
            failed += bool(problems)
            for problem in problems:
                progress.write(quoted(f"{change.name}: {problem}"))
    if changes:
        print(f"Uploaded: {len(changes) - failed} of {len(changes)}.")
    return failed
