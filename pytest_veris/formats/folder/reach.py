"""Which cases can be a solution's though they lie elsewhere in its repository. Every round has a problem `a`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_veris.formats.request import Request

from .grouping import labels_of
from .names import Name, is_data_folder, is_helper, key, problem_name

SHORTEST_TITLE = 4


class Whereabouts:
    """Where the solutions of a folder's problems lie."""

    def __init__(self, request: Request) -> None:
        found = [(stem, _home(path)) for path in request.listing.files for stem in stems([path], request)]
        self.homes = {home for _, home in found if home and not request.was_named and not _is_among_data(home)}
        """The folders with a solution of their own. Whatever lies in data that the user has named is just data."""
        self.places: dict[Name, set[tuple[Name, ...]]] = defaultdict(set)
        """For each problem's name, the named folders that lead to its sources."""
        for stem, home in found:
            way = way_of(home.split("/"))
            for name in filter(None, (problem_name(stem), *way[-1:] * (home in self.homes))):
                self.places[name].add(tuple(each for each in way if each != name))

    def home_of(self, path: str) -> str | None:
        return next((each for each in _parents(path) if each in self.homes), None)


class Reach:
    def __init__(self, sources: Whereabouts, folder: Path) -> None:
        """`folder` is the solution's, relative to the one that is searched."""
        self._sources, self._folder, self._way = sources, f"{folder.as_posix()}/", way_of(folder.parts)

    def holds(self, path: str, place: int, name: Name, is_title: bool = True) -> bool:
        """The path's label at `place` fits `name`, which is a problem's title or else perhaps a round's."""
        home = self._sources.home_of(path)
        if path.startswith(self._folder) or (home and home.count("/") > place):
            return False
        before = way_of(each for each in labels_of(path)[:place] if not is_data_folder(each))
        foreign = set(before).difference(self._way)
        if is_title and len(key(name)) >= SHORTEST_TITLE and not name[0].isdigit():
            return not (foreign and (home or any(word.isdigit() for each in foreign for word in each)))
        has_rivals = len(self._sources.places.get(name, ())) > 1
        rounds = {each for each in self._way if each != name and not is_data_folder("_".join(each))}
        return not foreign and not (has_rivals and rounds.difference(before))


def way_of(folders: Iterable[str]) -> list[Name]:
    """Those of them that may be named after a problem or a contest."""
    return [name for name in map(problem_name, folders) if name]


def stems(paths: Iterable[str], request: Request) -> Iterator[str]:
    for path in paths:
        stem, extension = os.path.splitext(path.rpartition("/")[2])
        if extension.lower() in request.source_extensions and not is_helper(stem) and not stem.startswith("."):
            yield stem


def _home(source: str) -> str:
    """The folder of the problem that it may be in: `a` for `a/src/main.rs`."""
    return next((each for each in _parents(source) if problem_name(os.path.basename(each))), "")


def _is_among_data(folder: str) -> bool:
    return any(is_data_folder(each) and problem_name(each) for each in folder.split("/"))


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
