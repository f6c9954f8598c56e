"""Deciding what is worth preparing.

A header takes as long as two builds, and 100 MB or more. So it is made after the run, by a process that nobody waits
for, and only if it is likely to be used. A run makes one at once if that will shorten it.
"""

import functools
import pickle
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from pytest_veris.files.cache import Cache, digest
from pytest_veris.judge.build.program import Source
from pytest_veris.judge.run import Runner

from .recipes import Lookup, PreludeRecipe

QUICK_SECONDS = 0.25
"""A build that takes less CPU time has little to gain."""
BUILDS_PER_JOB = 2
"""So many have to wait for a header, as the other jobs go on building without it while it is made."""
PATIENCE = 8
"""Where builds are not announced, so many have to have missed it. That doubles with every header."""
MAX_WANTED, MAX_REMEMBERED = 2, 1000
SEEN = digest("openings")

Missed = Sequence[tuple[PreludeRecipe, Lookup]]
"""What one build could have used, the most useful first."""


class Precompiled:
    def __init__(self, cache: Cache, runner: Runner) -> None:
        self.cache, self._runner = cache, runner
        self._lock = threading.Lock()
        self._builds: list[tuple[Missed, bool]] = []
        self._counts: Counter[str] = Counter()
        self._patience, self._jobs = PATIENCE, 1
        self._waiting: dict[int, Callable[[], Missed]] = {}
        self._begun: set[str] = set()

    def expect(self, source: Source, missed: Callable[[], Missed], jobs: int) -> None:
        """`missed` is asked only if some build misses a header."""
        self._waiting[id(source)], self._jobs = functools.cache(missed), jobs

    def note(self, missed: Missed, seconds: float, is_edited: bool) -> None:
        """`is_edited` says that the source may be one that the user is working on."""
        if missed and seconds > QUICK_SECONDS:
            with self._lock:
                self._builds.append((missed, is_edited))
                self._counts.update(lookup.wanted for _, lookup in missed)

    def make_now(self, source: Source, missed: Missed, has_other: bool) -> bool:
        """Make what enough builds of this run need, if anything. To improve on another header takes more."""
        with self._lock:
            self._waiting.pop(id(source), None)
            if not missed or not self.cache.is_lasting:
                return False
            times, waiting = 4 if has_other else 1, list(self._waiting.values())
            enough = times * BUILDS_PER_JOB * self._jobs
            coming = Counter(lookup.wanted for each in waiting if len(waiting) >= enough for _, lookup in each())
            for recipe, lookup in missed:
                if lookup.wanted in self._begun:
                    return False
                if coming[lookup.wanted] >= enough or self._counts[lookup.wanted] >= times * self._patience:
                    due = recipe
                    self._begun.add(lookup.wanted)
                    self._patience *= 2
                    break
            else:
                return False
        self.make(due)
        return True

    def make(self, recipe: PreludeRecipe) -> None:
        from .making import make

        make(self.cache, self._runner, recipe, f"precompiling-{recipe.key()[0]}")

    def wanted(self) -> list[PreludeRecipe]:
        """What was missed twice, in this run or in earlier ones, and the opening of a source that was built alone."""
        seen = (self.cache.read(SEEN) or b"").decode().split()
        times = self._counts + Counter(seen)
        headers = [missed for missed, _ in self._builds if missed[0][0].is_header]
        chosen: dict[str, PreludeRecipe] = {}
        for missed, is_edited in self._builds:
            is_alone = is_edited and len(headers) == 1 and not missed[0][1].is_outdated
            for recipe, lookup in missed:
                if lookup.wanted in self._begun:
                    break
                if is_alone or times[lookup.wanted] > 1 or not recipe.is_header:
                    chosen[lookup.wanted] = recipe
                    break
        self.cache.write(SEEN, " ".join(list(dict.fromkeys([*self._counts, *seen]))[:MAX_REMEMBERED]).encode())
        ranked = sorted(chosen, key=times.__getitem__, reverse=True)
        first = [name for name in ranked if chosen[name].is_header][:MAX_WANTED]
        return [chosen[name] for name in ranked if name in first or not chosen[name].is_header]

    def make_wanted_later(self) -> None:
        if self._builds and self.cache.is_lasting and (wanted := self.wanted()):
            with suppress(OSError), tempfile.TemporaryFile() as order:
                pickle.dump(wanted, order)
                order.seek(0)
                subprocess.Popen(
                    [sys.executable, "-c", f"import {__package__}.making as it; it.make_in_background()"],
                    stdin=order,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=self.cache.root,
                    start_new_session=True,
                ).returncode = 0  # it is meant to outlive us, so spare the warning that it does
