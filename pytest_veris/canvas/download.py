"""Downloading an assignment's submissions into a folder that `--veris-submissions` reads."""

from pathlib import Path
from urllib.parse import unquote_plus

import msgspec
from tqdm import tqdm

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.submissions import MANIFEST, Download, Manifest, base_name, before_renaming, read_manifest
from pytest_veris.results.gradebook import Origin, Student

from .client import Client, Refused, Unanswered
from .plan import refuse_unsuitable
from .shapes import Assignment, Attachment, CanvasSubmission, teams


def download(client: Client, assignment: Assignment, folder: Path, *, ungraded: bool) -> Manifest:
    """Files that are already there are kept, so a download resumes and nothing in the folder is lost."""
    refuse_unsuitable(assignment)
    origin = Origin(client.url, assignment.course_id, assignment.id, assignment.name)
    earlier = read_manifest(folder)
    if earlier and (earlier.origin.url, earlier.origin.assignment) != (origin.url, origin.assignment):
        raise SetupError(f"{folder} holds the submissions to {earlier.origin.title}. Name another folder.")
    leads = [team[0] for team in teams(assignment, client.records(assignment))]
    wanted = [lead for lead in leads if lead.attachments and not lead.excused and (lead.ungraded or not ungraded)]
    folder.mkdir(parents=True, exist_ok=True)
    with tqdm(wanted, desc="Downloading", unit=" submissions", disable=None) as progress:
        manifest = Manifest(origin, tuple(_download(client, assignment, record, folder) for record in progress))
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _download(client: Client, assignment: Assignment, record: CanvasSubmission, folder: Path) -> Download:
    name = (assignment.grades_groups and record.group.name) or record.name
    student = Student(str(record.user_id), name, record.attempt, record.file_ids)
    files = {}
    for attachment in sorted(record.attachments, key=lambda attachment: attachment.id):
        shown = base_name(attachment.display_name)
        path = f"{student.id}/{attachment.id}/{shown}"
        try:
            _fetch(client, attachment, folder / path)
        except (Refused, Unanswered) as error:
            return Download(student, {}, f"{shown} was not downloaded: {error}")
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
