"""Noticing saves, by comparing what files are with what they were.

Unlike notifications, that needs no special case for a save by renaming, a link, a folder that is replaced or a
network drive, and it is not set off by an editor's swap files or by the run's own reports.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.formats.folder.pairing import pair_by_markers
from pytest_veris.formats.listing import Listing
from pytest_veris.options import OPTIONS
from pytest_veris.plugin.ini_files import NAMES
from pytest_veris.results.run import RunResult

Stamps = dict[str, tuple[int, int, int]]

PATH_FLAGS = {option.flag for option in OPTIONS if option.kind in ("PATH", "CHECKER")}
FILE_NAME, NAMES_FOLLOWED = re.compile(r"\w[\w/-]*\.\w+|\.\./[\w./-]+"), 20
REST_PER_LOOK = 40
"""However many files there are, looking at a group takes a fortieth of a core."""
SETTLE, LONGEST_SAVE = 0.01, 0.5


class FileGroup:
    """Some files that are looked at together."""

    def __init__(self, find: Callable[[], Iterable[str]]) -> None:
        self._find = find
        self._next_look = 0.0
        self._stamps = self._look()

    def has_changed(self) -> bool:
        """If so, it waits for the save to end: until the files are back, and hold still."""
        if time.monotonic() < self._next_look or (stamps := self._look()) == self._stamps:
            return False
        deadline = time.monotonic() + LONGEST_SAVE
        while time.monotonic() < deadline:
            time.sleep(SETTLE)
            before, stamps = stamps, self._look()
            if before == stamps and stamps.keys() >= self._stamps.keys():
                break
        self._stamps = stamps
        return True

    def adopt(self, paths: Iterable[str], since_ns: int) -> None:
        """Files that have only now become known count as changed if they were saved after that time."""
        for path in paths:
            if (stamp := _stamp(path)) and not since_ns < stamp[0] <= time.time_ns():
                self._stamps.setdefault(path, stamp)

    def _look(self) -> Stamps:
        started, clock = time.process_time(), time.perf_counter()
        stamps = {path: stamp for path in self._find() if (stamp := _stamp(path))}
        # One clock is coarse on Windows, and the other runs on while the machine is busy.
        cost = min(time.process_time() - started, time.perf_counter() - clock)
        self._next_look = time.monotonic() + REST_PER_LOOK * cost
        return stamps


class Changes:
    """What the command line names is watched from the start, and the rest once a run has shown what it reads."""

    def __init__(self, arguments: list[str]) -> None:
        options = (word.partition("=") for word in arguments)
        named = {os.path.abspath(os.path.expanduser(value)) for flag, _, value in options if flag in PATH_FLAGS}
        self._inis = {str(folder / name) for folder in (Path.cwd(), *Path.cwd().parents) for name in NAMES}
        self._folders = set(filter(os.path.isdir, named))
        self._known = named | self._inis
        self._read: set[str] = set()
        self.settings = FileGroup(lambda: self._inis)
        self.sources = FileGroup(lambda: named - self._folders)
        self.others = FileGroup(self._others)

    def learn(self, run: RunResult, started_ns: int) -> None:
        paths = set(run.inputs)
        for solution in run.solutions:
            for case in solution.results.values():
                paths |= {case.evidence.input_path, case.evidence.answer_path} - {""}
            if build := solution.build:
                paths.update(build.files)
                # A header that the compiler misses may yet be written.
                missed = [] if build.ok else FILE_NAME.findall(build.output)[:NAMES_FOLLOWED]
                paths.update(os.path.normpath(Path(build.files[0]).parent / name) for name in missed)
        paths -= self._known
        self._known |= paths
        folders = set(filter(os.path.isdir, paths))
        inis = {path for path in paths if Path(path).name in NAMES}
        self._folders |= folders
        self._inis |= inis
        self._read |= paths - folders - inis
        self.settings.adopt(inis, started_ns)
        self.others.adopt([*(paths - folders - inis), *_data_in(folders)], started_ns)

    def _others(self) -> set[str]:
        return {*self._read, *_data_in(self._folders)}


def _data_in(folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        with suppress(SetupError, OSError):
            answers = pair_by_markers(Path(folder), Listing(Path(folder), was_named=False).files).answers
            yield from (os.path.normpath(Path(folder, name)) for pair in answers.items() for name in pair if name)


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
