"""The record of every write to one assignment: a file of JSON lines that only grows.

A write is noted before it is sent, so a crash at any moment loses no earlier grade and repeats no message.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import filelock
import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.directories import state_home

FORMAT = 1
Delivery = Literal["unknown", "sent", "refused"]


class JournalEntry(msgspec.Struct, frozen=True, kw_only=True, tag_field="event"):
    format: int = FORMAT
    time: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))


class GradeEntry(JournalEntry, frozen=True, tag="grade"):
    user: int
    name: str
    attempt: int | None
    old_score: Decimal | None
    old_grade: str | None
    new_score: Decimal


class MessageEntry(JournalEntry, frozen=True, tag="message"):
    user: int
    attempt: int | None
    test: str
    delivery: Delivery


class Version(msgspec.Struct):
    format: int


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._deliveries: dict[tuple[int, int | None, str], Delivery] = {}
        data = path.read_bytes() if path.exists() else b""
        # A line without its end was cut short by a crash, before the request that it announced.
        self._length = data.rfind(b"\n") + 1
        for number, line in enumerate(data[: self._length].splitlines(), 1):
            try:
                if msgspec.json.decode(line, type=Version).format != FORMAT:
                    raise SetupError(f"{path} was written by a newer pytest-veris. Upgrade to read it.")
                self._remember(msgspec.json.decode(line, type=GradeEntry | MessageEntry))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise SetupError(f"{path}, line {number}: {error}. Repair or remove that line.") from None

    def delivery(self, user: int, attempt: int | None, test: str) -> Delivery | None:
        return self._deliveries.get((user, attempt, test))

    def add(self, entry: JournalEntry) -> None:
        with self.path.open("ab") as file:
            file.truncate(self._length)
            self._length += file.write(msgspec.json.encode(entry) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._remember(entry)

    def _remember(self, entry: JournalEntry) -> None:
        if isinstance(entry, MessageEntry):
            self._deliveries[entry.user, entry.attempt, entry.test] = entry.delivery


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
