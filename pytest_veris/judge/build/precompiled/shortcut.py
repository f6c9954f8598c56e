"""Using a prelude in one build, and knowing when the build has to be done again without it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pytest_veris.judge.build.languages import fill
from pytest_veris.judge.build.staging import Staged

from .opening import Opening
from .planning import Precompiled
from .recipes import Lookup, Prelude, PreludeRecipe, look_up

UNUSABLE = re.compile(r"\.gch|\.jsa|PCH|precompiled|internal compiler error|frontend command failed")
OUTDATED = re.compile("has been modified since the precompiled header")
"""Clang goes by dates, so a header that was saved unchanged is enough."""

Candidates = Iterable[tuple[PreludeRecipe, Mapping[str, Opening]]]


class Shortcut:
    def __init__(self, recipe: PreludeRecipe, prelude: Prelude, openings: Mapping[str, Opening]) -> None:
        self.prelude, self._recipe, self._openings = prelude, recipe, openings
        self.flags = fill(recipe.usage, {"build": str(prelude.home)})

    @contextmanager
    def taken(self, home: Path) -> Iterator[None]:
        """Meanwhile, the build's copies of the sources lack their openings."""
        for name, opening in self._openings.items():
            (home / name).write_bytes(opening.rest())
        yield
        for name, opening in self._openings.items():
            (home / name).write_bytes(opening.source)

    def as_plain(self, output: str, succeeded: bool) -> str | None:
        """What a plain build would have printed. None if only a plain build can tell."""
        main = self._recipe.main
        # A warning in a header may be one that a pragma there silences, and GCC does not save those.
        if not succeeded and len(self._openings) == 1 and "[-W" not in output:
            [(name, opening)] = self._openings.items()
            lines = dict(enumerate(opening.lines(), 1))
            included_from = rf"(?m)(?<= ){re.escape(main)}:(\d+)(?=:\r?$)"
            output = re.sub(included_from, lambda found: f"{name}:{lines.get(int(found[1]), main)}", output)
        # Advice to add an include says where, by those that are there.
        is_about_opening = self._openings and (main in output or "#include" in output or "<built-in>" in output)
        return None if is_about_opening or UNUSABLE.search(output) else output


def find_shortcut(
    precompiled: Precompiled, candidates: Candidates, staged: Staged
) -> tuple[Shortcut | None, list[tuple[PreludeRecipe, Lookup]]]:
    """The best that is ready, and the better ones that are not."""
    missed = []
    for recipe, openings in candidates:
        lookup = look_up(precompiled.cache, recipe)
        if lookup.wanted:
            missed.append((recipe, lookup))
        elif lookup.prelude and not _is_hidden(lookup.prelude, staged.files.keys() - recipe.files.keys()):
            return Shortcut(recipe, lookup.prelude, openings), missed
    return None, missed


def _is_hidden(prelude: Prelude, names: Iterable[str]) -> bool:
    """Whether the build might find one of its own files in place of one that the prelude was made from."""
    return not {*map(os.path.basename, names)}.isdisjoint(map(os.path.basename, prelude.dependencies.files))
