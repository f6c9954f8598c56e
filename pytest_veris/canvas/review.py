"""An upload or an undo as the grader sees it: old and new grades, the question, the progress, and what is left."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import TypeVar

import msgspec
from msgspec.structs import replace
from tqdm import tqdm

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.prompts import PlainConsole, ask
from pytest_veris.report.style import table
from pytest_veris.results.gradebook import Gradebook, plain
from pytest_veris.text import plural, quoted

from .client import Client
from .doubts import doubts
from .journal import IntentEntry, Journal, open_journal
from .plan import Change, Planner, Skip, is_disarmed
from .roster import Team, named, roster
from .shapes import Assignment
from .telling import signed
from .undo import Reversal, plan_undo, revert
from .upload import Uploader

Step = TypeVar("Step", Change, Reversal)


class Wishes(msgspec.Struct, frozen=True):
    """The command line's options. No `students` means all."""

    yes: bool
    students: Sequence[str]
    overwrite: Sequence[str]
    send_messages: bool
    as_intended: bool


def review_and_upload(
    client: Client, assignment: Assignment, book: Gradebook, graded: datetime, wishes: Wishes
) -> bool:
    """True if nothing is left for a person to do."""
    with open_journal(client.url, assignment.id) as journal:
        planner, teams = Planner(book, graded, assignment, journal), roster(client, assignment)
        overwrite = {user for team in named(teams, wishes.overwrite) for user in team.users}
        steps = [planner.step(team, overwrite) for team in named(teams, wishes.students) or teams]
        steps += [] if wishes.students else planner.strangers(teams)
        held = 0
        if assignment.post_manually and not wishes.send_messages:
            held = sum(len(step.messages) for step in steps if isinstance(step, Change))
            steps = [replace(step, messages=()) if isinstance(step, Change) else step for step in steps]
        _show(assignment, steps)
        if held:
            print(f"Messages held back: {held}. They would give hidden grades away; --send-messages sends them.")
        if foreign := [f"--overwrite={step.foreign}" for step in steps if isinstance(step, Skip) and step.foreign]:
            print(f"A grade that was set in Canvas stays, unless you name the student: {' '.join(foreign)}")
        planned = [step for step in steps if isinstance(step, Change)]
        signs = [each for each in doubts(book, assignment, planned) if each not in journal.intended]
        if is_disarmed(book):
            print(*map(quoted, signs), "The skeleton is disarmed, so nothing is sent to Canvas.", sep="\n")
            return True
        if changes := [step for step in planned if step.writes or step.messages]:
            grades, messages = sum(each.writes for each in changes), sum(len(each.messages) for each in changes)
            question = f"Grades: {grades}. Messages: {messages}. Send them?"
            if not _is_meant(signs, wishes, journal) or not _is_confirmed(question, wishes.yes):
                return False
        failed = _apply("Uploaded", Uploader(client, assignment, journal, graded).apply, changes)
        print(f"The earlier grades are in {journal.path}" if changes else "There is nothing to send.")
    return not failed and all(step.settled for step in steps if isinstance(step, Skip))


def review_and_undo(client: Client, assignment: Assignment, students: Sequence[str], yes: bool) -> bool:
    with open_journal(client.url, assignment.id) as journal:
        teams = roster(client, assignment)
        if not (steps := plan_undo(named(teams, students) or teams, journal)):
            print("The journal of this computer has no upload to undo.")
            return True
        _show(assignment, steps)
        reversals = [step for step in steps if isinstance(step, Reversal)]
        records = [record for each in reversals for record in each.team.members]
        if any(journal.messages(record.user_id, record.attempt) for record in records):
            print("Messages cannot be taken back. The next upload corrects those that no longer hold.")
        if any(entry.upload is None for each in reversals for entry in each.entries.values()):
            print("pytest-veris 0.1.0 made this upload and did not note its comments, so they stay.")
        if reversals:
            when = f"{reversals[0].upload.astimezone():%Y-%m-%d %H:%M}"
            if not _is_confirmed(f"Undo the upload of {when}?", yes):
                return False
        failed = _apply("Undone", partial(revert, client, assignment, journal), reversals)
    return not failed and len(reversals) == len(steps)


def _show(assignment: Assignment, steps: Sequence[Change | Reversal | Skip]) -> None:
    rows = [("Student", "Old", "New", ""), *map(_row, steps)]
    out_of = "" if assignment.points_possible is None else f", out of {plain(assignment.points_possible)}"
    print(f"\n{quoted(assignment.name)}{out_of}")
    print(*table(rows, right=(1, 2)), sep="\n")
    total = sum(len(step.team.everyone) for step in steps if step.team)
    skipped = sum(len(step.team.everyone) for step in steps if isinstance(step, Skip) and step.team)
    if skipped:
        print(f"Skipped: {skipped} of {plural(total, 'student')}.")


def _row(step: Change | Reversal | Skip) -> tuple[str, str, str, str]:
    old = _old(step.team) if step.team else ""
    if isinstance(step, Skip):
        return (
            quoted(step.name),
            old,
            "" if step.score is None else plain(step.score),
            f"skipped: {quoted(step.reason)}",
        )
    if isinstance(step, Reversal):
        extras = {"comment deleted": any(entry.comment for entry in step.entries.values())}
    else:
        extras = {
            "unchanged": not step.writes,
            "correction" if step.note.is_correction else "comment": bool(step.note.text),
            "page": step.note.has_page,
            "message": bool(step.messages),
        }
        if step.adjustment:
            extras[f"{signed(step.adjustment.points)} for {quoted(step.adjustment.reason)}"] = True
    return quoted(step.team.name), old, _points(step.score), ", ".join(name for name in extras if extras[name])


def _old(team: Team) -> str:
    return "/".join(dict.fromkeys(_points(record.entered_score) for record in team.members))


def _points(score: Decimal | None) -> str:
    return "-" if score is None else plain(round(score, 9))  # Canvas's sums have a float's noise


def _is_meant(signs: list[str], wishes: Wishes, journal: Journal) -> bool:
    """--yes was typed before these signs were known, so it does not answer for them."""
    if signs and not wishes.as_intended:
        print("The skeleton may be broken:", *(f"  {quoted(each)}" for each in signs), sep="\n")
        if wishes.yes or ask(PlainConsole(), 'Type "intended" to upload anyway:', bool) != "intended":
            print("Nothing was sent. To upload anyway, pass --as-intended.")
            return False
    for each in signs:
        journal.add(IntentEntry(each))
    return True


def _is_confirmed(question: str, yes: bool) -> bool:
    if yes or (ask(PlainConsole(), f"{question} [y/N]", bool) or "").lower() in ("y", "yes"):
        return True
    print("Nothing was sent. Answer y on a terminal, or pass --yes.")
    return False


def _apply(outcome: str, act: Callable[[Step], list[str]], steps: list[Step]) -> int:
    """The number of students with a problem."""
    failed = 0
    with tqdm(steps, desc="Sending", unit=" students", disable=None if steps else True) as progress:
        for done, step in enumerate(progress):
            try:
                problems = act(step)
            except SetupError as error:
                left = f"It stopped after {done} of {len(steps)} students. The same command goes on from there."
                raise SetupError(f"{error}\n{left}") from None
            failed += bool(problems)
            for problem in problems:
                progress.write(quoted(f"{step.team.name}: {problem}"))
    if steps:
        print(f"{outcome}: {len(steps) - failed} of {len(steps)}.")
    return failed
