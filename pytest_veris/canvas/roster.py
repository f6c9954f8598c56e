"""Who gets one grade together, and for which work. Canvas grades the groups of today, so they decide."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.text import some

from .client import Client
from .shapes import Assignment, CanvasSubmission

NOTHING = "submitted nothing"
KINDS = {"online_text_entry": "a text entry", "online_url": "a link", "media_recording": "a recording"}


class Team(msgspec.Struct, frozen=True):
    """A group, or a student alone. The first of `everyone` holds the work, unless `lack` says why there is none."""

    name: str
    everyone: tuple[CanvasSubmission, ...]
    lack: str = ""
    group: int | None = None

    @property
    def work(self) -> CanvasSubmission:
        return self.everyone[0]

    @property
    def members(self) -> tuple[CanvasSubmission, ...]:
        """Grading would remove an excusal."""
        return tuple(record for record in self.everyone if not record.excused)

    @property
    def users(self) -> set[int]:
        return {record.user_id for record in self.everyone}

    @property
    def ungraded(self) -> bool:
        return any(record.ungraded for record in self.members)


def roster(client: Client, assignment: Assignment) -> list[Team]:
    """Every student of the assignment, each in one team."""
    records = {record.user_id: record for record in client.records(assignment)}
    holders = Counter(record.file_ids for record in records.values())
    teams = []
    for group in client.groups(assignment) if assignment.grades_groups else ():
        users = client.members(group.id or 0)
        if own := [records.pop(user) for user in sorted(users) if user in records]:
            files = _files_of(group.id, own, holders)
            own.sort(key=lambda record: (record.file_ids != files, bool(record.excused), not record.submission_type))
            if len(own) < len(users):
                lack = "has a member whose grade you cannot see, and would overwrite"
            else:
                lack = "its members hold different work, or another group's" if files is None else _lack(own[0])
            teams.append(Team(group.name or own[0].name, tuple(own), lack, group.id))
    teams += [Team(record.name, (record,), _lack(record)) for record in records.values()]
    return sorted(teams, key=lambda team: min(team.users))


def named(teams: Sequence[Team], names: Sequence[str]) -> list[Team]:
    """Each name is a student's id, or a part of the name of one student or group."""
    chosen = [_one(teams, name.strip().casefold()) for name in names]
    return [team for team in teams if any(team is each for each in chosen)]


def _one(teams: Sequence[Team], name: str) -> Team:
    def names(team: Team) -> list[str]:
        return [each.casefold() for each in (team.name, *(record.name for record in team.everyone))]

    found = [team for team in teams if name in (*map(str, team.users), *names(team))]
    if not found and not name.isdigit():
        found = [team for team in teams if any(name in each for each in names(team))]
    if len(found) == 1:
        return found[0]
    if not found:
        raise SetupError(f'This assignment has no student "{name}".')
    raise SetupError(f'"{name}" fits {some([f"{team.name} ({team.work.user_id})" for team in found])}. Give the id.')


def _files_of(
    group: int | None, own: list[CanvasSubmission], holders: Counter[tuple[int, ...]]
) -> tuple[int, ...] | None:
    """A student who changes groups keeps the old group's files. None if the group's own cannot be told."""
    held = Counter(record.file_ids for record in own)
    if len(held) == 1:
        return own[0].file_ids
    works = {record.file_ids for record in own if record.files and record.group.id == group}
    if len(works) > 1:  # A grade gives the old files the new group's id.
        works = {files for files in works if held[files] == holders[files]}
    return works.pop() if len(works) == 1 else None


def _lack(record: CanvasSubmission) -> str:
    if record.files:
        return ""
    if not record.submission_type:
        return NOTHING
    kind = KINDS.get(record.submission_type)
    return f"submitted {kind}, not a file" if kind else "submitted no file"
