"""A bounded cache of folders, named by content and safe to share between runs.

An entry is made aside and renamed into place, so it is either whole or absent. Its manifest lists its files; an entry
that no longer matches its manifest is dropped.
"""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from .scratch import ABANDONED_AFTER, remove

OWN_PREFIX = ".veris-"
"""Of the files in an entry that are for veris alone."""
MANIFEST = f"{OWN_PREFIX}manifest"
MAX_BYTES = 2 << 30
LEAST_ROOM = 64 << 20
IN_USE_SECONDS = 600
"""An entry used this recently may belong to a live run, and is never evicted."""
DRAFT_PREFIX = "draft-"
TAG = "CACHEDIR.TAG"
"""Backups pass over a folder that has it, and so does a copy of a program's surroundings."""

Manifest = dict[bytes, tuple[int, int]]


def digest(*parts: object) -> str:
    """A name for plain values: strings, bytes, numbers, paths, and lists, tuples or records of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def content_digest(path: Path) -> str:
    """Of a file, or of all that a folder holds."""
    if path.is_dir():
        return digest([(child.name, content_digest(child)) for child in sorted(path.iterdir())])
    return file_digest(path)


class Cache:
    def __init__(self, home: Path, spare: Path, max_bytes: int = MAX_BYTES) -> None:
        """`spare` is a folder that serves, for this run, when `home` cannot be written or is full."""
        self._max_bytes = max_bytes
        self._has_grown = False
        self._temporary: list[Path] = []
        self.root = home / "entries-1"
        self.is_lasting = False
        with suppress(OSError):
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self.root / TAG).exists():
                (self.root / TAG).write_text("Signature: 8a477f597d28d172789f06886806bc55\n")
            self.is_lasting = os.access(self.root, os.W_OK) and shutil.disk_usage(self.root).free > LEAST_ROOM
        if not self.is_lasting:
            self.root = spare
            spare.mkdir(exist_ok=True)

    def find(self, key: str) -> Path | None:
        entry = self.root / key
        try:
            if _read_manifest(entry) == _survey(entry):
                os.utime(entry)
                return entry
        except (OSError, msgspec.DecodeError):
            if not os.path.lexists(entry):
                return None
        self._discard(entry)
        return None

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder, to fill and then `publish`. It is removed if it was not published."""
        folder = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=self.root))
        try:
            yield folder
        finally:
            remove(folder)

    def temporary(self) -> Path:
        """An empty folder that lasts until `trim`. Unlike /tmp on some systems, it lets programs run."""
        folder = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=self.root))
        self._temporary.append(folder)
        return folder

    @contextmanager
    def workplace(self, key: str) -> Iterator[Path]:
        """A folder that a tool keeps up to date by itself, for one user at a time. It is evicted like an entry."""
        from filelock import FileLock

        folder = self.root / key
        folder.mkdir(exist_ok=True)
        with FileLock(folder / f"{OWN_PREFIX}lock"):
            remove(folder / MANIFEST)  # until it is back, the folder counts as a draft
            yield folder
            self._write_manifest(folder)

    def keep_for_now(self, draft: Path) -> Path:
        """Keep a draft for this run alone."""
        return draft.rename(self.temporary() / "kept")

    def discard(self, key: str) -> None:
        self._discard(self.root / key)

    def keep_latest(self, prefix: str, count: int) -> None:
        """Of the entries whose keys start so, evict at once all but those that were used last."""
        for entry in sorted(self.root.glob(f"{prefix}*"), key=_age)[count:]:
            self._discard(entry)

    def publish(self, draft: Path, key: str) -> Path:
        self._write_manifest(draft)
        if entry := self.find(key):  # another run was faster, and may be using its copy
            return entry
        try:
            return draft.rename(self.root / key)
        except OSError:
            if entry := self.find(key):
                return entry
            raise

    def folder(self, key: str, fill: Callable[[Path], object]) -> Path:
        """The entry, which `fill` makes if it is not there."""
        if entry := self.find(key):
            return entry
        with self.draft() as draft:
            fill(draft)
            return self.publish(draft, key)

    def read(self, key: str) -> bytes | None:
        """A small value that `write` stored."""
        with suppress(OSError):
            if entry := self.find(key):
                return (entry / "value").read_bytes()
        return None

    def write(self, key: str, value: bytes) -> None:
        """Store a small value, if there is room for it."""
        with suppress(OSError), self.draft() as draft:
            (draft / "value").write_bytes(value)
            self._discard(self.root / key)
            self.publish(draft, key)

    def trim(self) -> None:
        """End the run. Evicting the entries that were used longest ago costs a listing, so it is done now and then."""
        while self._temporary:
            remove(self._temporary.pop())
        stamp = self.root / ".trimmed"
        with suppress(OSError):
            if not self._has_grown or (stamp.exists() and _age(stamp) < IN_USE_SECONDS):
                return
            stamp.touch()
            total = 0
            entries = (entry for entry in self.root.iterdir() if entry.name not in (stamp.name, TAG))
            for age, entry in sorted((_age(entry), entry) for entry in entries):
                try:
                    total += sum(max(size, 4096) for size, _ in _read_manifest(entry).values()) + 8192
                    is_wanted = total <= self._max_bytes
                except (OSError, msgspec.DecodeError):
                    is_wanted = age < ABANDONED_AFTER  # the draft of a long run, or of one that was killed
                if not is_wanted and age > IN_USE_SECONDS:
                    self._discard(entry)

    def _write_manifest(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(msgspec.msgpack.encode(_survey(folder)))
        self._has_grown = True

    def _discard(self, entry: Path) -> None:
        with suppress(OSError):
            remove(entry.rename(self.root / f"{DRAFT_PREFIX}{os.urandom(8).hex()}"))


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime


def _read_manifest(entry: Path) -> Manifest:
    return msgspec.msgpack.decode((entry / MANIFEST).read_bytes(), type=Manifest)


def _survey(entry: Path) -> Manifest:
    top = os.fsencode(entry)
    manifest = {}
    for folder, _, names in os.walk(top):
        for name in names:
            path = os.path.join(folder, name)
            status = os.lstat(path)
            manifest[path[len(top) + 1 :]] = (status.st_size, status.st_mtime_ns)
    manifest.pop(MANIFEST.encode(), None)
    return manifest
