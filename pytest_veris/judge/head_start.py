"""Building what a command built the last time, while the rest of veris is still being loaded."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from pytest_veris.files.cache import Cache
from pytest_veris.files.serialization import pack, unpack

from .build import Program, Source

MOST_SOURCES = 32


class HeadStart:
    """A build is handed out only for a source that turns out equal to it, so a wrong guess costs time alone."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._key = cache, ""
        self._guessed: list[Source] = []
        self._building: dict[int, Future[Program]] = {}
        self._asked: list[Source] = []

    def begin(self, key: str, build: Callable[[Source], Future[Program]]) -> None:
        """`key` stands for the command."""
        self._key = key
        with suppress(ValueError):
            self._guessed = unpack(self._cache.read(key) or b"", list[Source])
        self._building = dict(enumerate(map(build, self._guessed)))

    def take(self, source: Source) -> Future[Program] | None:
        # A folder or a project has scripts, which must not run before it is known that they are still wanted.
        if self._key and len(self._asked) < MOST_SOURCES and not source.language.project and source.path.is_file():
            self._asked.append(source)
        return self._building.pop(self._guessed.index(source), None) if source in self._guessed else None

    def remember(self) -> None:
        if self._key and (asked := sorted(self._asked, key=lambda source: source.path)) != self._guessed:
            self._cache.write(self._key, pack(asked))
