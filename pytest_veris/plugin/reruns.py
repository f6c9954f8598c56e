"""Telling a partial run from a full judging, and remembering final verdicts between runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import pytest

from ..judge.results import Standing
from ..suites.suite import Ending

STANDINGS = "veris/verdicts-1"
LAST_FAILED = "cache/lastfailed"
FILTERS = ("lf", "keyword", "markexpr", "deselect")


class Reruns:
    def __init__(self, config: pytest.Config, is_narrowed: bool) -> None:
        self._cache = getattr(config, "cache", None)
        self._is_filtered = is_narrowed or any(config.getoption(name, None) for name in FILTERS)

    @contextmanager
    def ending(self, was_interrupted: bool) -> Iterator[Ending]:
        stored = self._load()
        ending = Ending(is_filtered=self._is_filtered, was_interrupted=was_interrupted, standings=dict(stored))
        yield ending
        if self._cache and ending.standings != stored:
            self._cache.set(STANDINGS, msgspec.to_builtins(ending.standings))

    def count_as_failed(self, nodes: list[str]) -> None:
        """For `--lf`. It has to follow pytest's own record of the run."""
        if self._cache and nodes:
            self._cache.set(LAST_FAILED, self._cache.get(LAST_FAILED, {}) | dict.fromkeys(nodes, True))

    def _load(self) -> dict[str, Standing]:
        try:
            return msgspec.convert(self._cache.get(STANDINGS, {}) if self._cache else {}, dict[str, Standing])
        except msgspec.ValidationError:
            return {}
