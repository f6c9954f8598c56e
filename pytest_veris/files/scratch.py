"""Scratch folders, and their removal whatever a program did to them."""

import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_veris.errors import SetupError

PREFIX = "veris-scratch-"
ABANDONED_AFTER = 24 * 3600


class Scratch:
    """A private folder that lasts for one run."""

    def __init__(self) -> None:
        try:
            self.root = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
        except OSError as error:
            raise SetupError(f"Cannot make a scratch folder: {error}.\nSet TMPDIR to a folder with room.") from error
        self._numbers = itertools.count()
        self._spare: list[tuple[Path, object]] = []

    def path(self, suffix: str = "") -> Path:
        """A name that is not in use."""
        return self.root / f"{next(self._numbers)}{suffix}"

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty folder, emptied afterwards. It serves again, as removing one can cost more than a small case."""
        try:
            folder, made = self._spare.pop()
        except IndexError:
            (folder := self.path()).mkdir()
            made = _identity(folder)
        try:
            yield folder
        finally:
            if _is_emptied(folder, made):
                self._spare.append((folder, made))
            else:
                remove(folder)

    @contextmanager
    def file(self, content: bytes | None = None) -> Iterator[Path]:
        """A new name, with this content if any. Whatever has the name afterwards is removed."""
        path = self.path()
        try:
            if content is not None:
                path.write_bytes(content)
            yield path
        finally:
            remove(path)

    def close(self) -> None:
        remove(self.root)
        for folder in self.root.parent.glob(f"{PREFIX}*"):  # left by runs that were killed
            with suppress(OSError):
                if time.time() - folder.lstat().st_mtime > ABANDONED_AFTER:
                    remove(folder)


def _identity(folder: Path) -> object:
    status = os.lstat(folder)
    return status.st_ino, status.st_mode, status.st_uid


def _is_emptied(folder: Path, made: object) -> bool:
    """False if it is no longer the folder that was made, or holds more than files."""
    with suppress(OSError):
        if _identity(folder) == made:
            for name in os.listdir(folder):
                os.unlink(folder / name)
            return True
    return False


def remove(path: Path) -> None:
    """Remove a file or a folder, if it can be done. Links are never followed."""
    try:
        os.rmdir(path)
    except NotADirectoryError:
        with suppress(OSError):
            os.unlink(path)
    except FileNotFoundError:
        pass
    except OSError:
        with suppress(OSError):
            _remove_tree(path)


def _remove_tree(top: Path) -> None:
    """Unlike shutil.rmtree, it gets through locked folders and any depth: each folder is first moved to the top."""
    top.chmod(0o700)
    folders, prefix = [os.fspath(top)], os.path.join(top, os.urandom(8).hex())
    for folder in folders:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry, 0o700)
                os.rename(entry, moved := f"{prefix}{len(folders)}")
                folders.append(moved)
            else:
                os.unlink(entry)
    for folder in reversed(folders):
        os.rmdir(folder)
