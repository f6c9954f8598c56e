"""The record of every write to one assignment: a file of JSON lines that only grows.

A write is noted before it is sent, so a crash at any moment loses no earlier grade and repeats no message.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import filelock
import msgspec

from pytest_veris.errors import SetupError, too_new
from pytest_veris.files.directories import state_home

FORMAT = 1
PAUSE_BETWEEN_UPLOADS = timedelta(minutes=5)
Delivery = Literal["unknown", "sent", "refused"]


class Remarks(msgspec.Struct, frozen=True):
    """The text that goes with a grade, and a digest of the results that its feedback page shows."""

    text: str = ""
    page: str = ""


class JournalEntry(msgspec.Struct, frozen=True, kw_only=True, tag_field="event"):
    format: int = FORMAT
    time: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))


class GradeEntry(JournalEntry, frozen=True, tag="grade"):
    """A request that is about to be sent. Entries of 0.1.0 end at `new_score`."""

    user: int
    name: str
    attempt: int | None
    old_score: Decimal | None
    old_grade: str | None
    new_score: Decimal
    upload: datetime | None = None
    """When the upload that it is part of began."""
    report: datetime | None = None
    """When the work was graded."""
    sets_score: bool = True
    remarks: Remarks | None = None
    """What the student has been told once it is stored."""
    comment: str = ""
    last_comment: int = 0
    """The id of the newest comment before this one."""


class OutcomeEntry(JournalEntry, frozen=True, tag="outcome"):
    """What came of a student's latest GradeEntry."""

    user: int
    delivery: Delivery
    graded_at: datetime | None = None


class UndoEntry(JournalEntry, frozen=True, tag="undo"):
    user: int
    upload: datetime


class MessageEntry(JournalEntry, frozen=True, tag="message"):
    user: int
    attempt: int | None
    test: str
    delivery: Delivery
    is_correction: bool = False


class AdjustmentEntry(JournalEntry, frozen=True, tag="adjustment"):
    user: int
    points: Decimal
    reason: str


class IntentEntry(JournalEntry, frozen=True, tag="intent"):
    """The teacher said that a sign of a broken skeleton is meant."""

    doubt: str


Entry = GradeEntry | OutcomeEntry | UndoEntry | MessageEntry | AdjustmentEntry | IntentEntry


class Write(msgspec.Struct):
    """A GradeEntry, with what later entries say of it."""

    entry: GradeEntry
    upload: datetime
    delivery: Delivery = "unknown"
    graded_at: datetime | None = None
    is_undone: bool = False


class Version(msgspec.Struct):
    format: int


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.writes: dict[int, list[Write]] = defaultdict(list)
        self.adjustments: dict[int, AdjustmentEntry] = {}
        self.intended: set[str] = set()
        self._messages: dict[tuple[int, int | None], list[MessageEntry]] = defaultdict(list)
        self._latest: Write | None = None
        data = path.read_bytes() if path.exists() else b""
        # A line without its end was cut short by a crash, before the request that it announced.
        self._length = data.rfind(b"\n") + 1
        for number, line in enumerate(data[: self._length].splitlines(), 1):
            try:
                if msgspec.json.decode(line, type=Version).format != FORMAT:
                    raise too_new(path)
                self._remember(msgspec.json.decode(line, type=Entry))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise SetupError(f"{path}, line {number}: {error}. Repair or remove that line.") from None

    def messages(self, user: int, attempt: int | None) -> dict[str, MessageEntry]:
        """For each test, the last message that may have arrived."""
        return {entry.test: entry for entry in self._messages[user, attempt]}

    def add(self, entry: Entry) -> None:
        with self.path.open("ab") as file:
            file.truncate(self._length)
            self._length += file.write(msgspec.json.encode(entry) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._remember(entry)

    def _remember(self, entry: Entry) -> None:
        match entry:
            case GradeEntry():
                self._latest = Write(entry, entry.upload or self._upload_of(entry))
                self.writes[entry.user].append(self._latest)
            case OutcomeEntry():
                for write in self.writes[entry.user][-1:]:
                    write.delivery, write.graded_at = entry.delivery, entry.graded_at
            case UndoEntry():
                for write in self.writes[entry.user]:
                    write.is_undone |= write.upload == entry.upload
            case MessageEntry():
                sent = self._messages[entry.user, entry.attempt]
                if entry.delivery != "unknown":
                    del sent[-1:]  # the entry that announced it
                if entry.delivery != "refused":
                    sent.append(entry)
            case AdjustmentEntry() if entry.points:
                self.adjustments[entry.user] = entry
            case AdjustmentEntry():
                self.adjustments.pop(entry.user, None)
            case IntentEntry():
                self.intended.add(entry.doubt)

    def _upload_of(self, entry: GradeEntry) -> datetime:
        """0.1.0 did not mark its uploads. A pause begins one, and so does a second score for a student."""
        latest = self._latest
        if latest is None or entry.time - latest.entry.time > PAUSE_BETWEEN_UPLOADS:
            return entry.time
        scores = {write.entry.new_score for write in self.writes[entry.user] if write.upload == latest.upload}
        return latest.upload if scores <= {entry.new_score} else entry.time


@contextmanager
def open_journal(url: str, assignment: int) -> Iterator[Journal]:
    """It belongs to the user, not to a folder, so an upload from anywhere knows what was sent."""
    folder = state_home() / "canvas"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = folder / f"{quote(url.partition('://')[2], safe='')}-{assignment}.jsonl"
    try:
        with filelock.FileLock(path.with_suffix(".lock"), timeout=0):
            yield Journal(path)
    except filelock.Timeout:
        raise SetupError("Another upload to this assignment is running. Wait for it to end.") from None
