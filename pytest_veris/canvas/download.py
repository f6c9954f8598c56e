"""Downloading an assignment's submissions into a folder that `--veris-submissions` reads."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote_plus

import msgspec
from tqdm import tqdm

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.submissions import MANIFEST, Download, Manifest, base_name, before_renaming, read_manifest
from pytest_veris.results.gradebook import Origin, Student

from .client import Client
from .connection import Refused, Unanswered
from .roster import Team
from .shapes import Assignment, Attachment


def download(client: Client, assignment: Assignment, teams: Sequence[Team], folder: Path) -> Manifest:
    """Files that are already there are kept, so a download resumes and nothing in the folder is lost."""
    origin = Origin(client.url, assignment.course_id, assignment.id, assignment.name)
    earlier = read_manifest(folder)
    if earlier and (earlier.origin.url, earlier.origin.assignment) != (origin.url, origin.assignment):
        raise SetupError(f"{folder} holds the submissions to {earlier.origin.title}. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tqdm(teams, desc="Downloading", unit=" submissions", disable=None) as progress:
        manifest = Manifest(origin, tuple(_download(client, team, folder) for team in progress))
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _download(client: Client, team: Team, folder: Path) -> Download:
    work = team.work
    lateness = bool(work.late), int(work.seconds_late or 0)
    student = Student(str(work.user_id), team.name, work.attempt, work.file_ids, *lateness)
    if team.lack:
        return Download(student, {}, team.lack)
    files = {}
    for attachment in work.files:
        shown = base_name(attachment.display_name)
        path = f"{student.id}/{attachment.id}/{shown}"
        try:
            _fetch(client, attachment, folder / path)
        except (Refused, Unanswered) as error:
            return Download(student, {}, f"{shown} was not downloaded: {error}")
        if work.submitted_at:  # A build must not depend on the order in which files came.
            os.utime(folder / path, (work.submitted_at.timestamp(),) * 2)
        files[path] = before_renaming(shown, [unquote_plus(attachment.filename)])
    return Download(student, files)


def _fetch(client: Client, attachment: Attachment, path: Path) -> None:
    if path.is_file():
        return
    if not attachment.url:
        raise Refused("the file is locked")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.parent.with_suffix(".partial")
    try:
        client.download(attachment.url, partial)
        if attachment.size not in (None, size := partial.stat().st_size):
            raise Refused(f"{size} bytes came instead of {attachment.size}")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
