"""Which of a folder's cases are a solution's own, where the folder holds several problems."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from pytest_veris.formats.request import Request, UnclearDataError

from .grouping import NOBODY, Groups, labels_of
from .names import Name, is_data_folder, is_scratch, key, problem_name, subject, words
from .pairs import Pairs, listed
from .reach import Reach, Whereabouts, stems, way_of

CURE = "Choose with --veris-data or --veris-data-regex; '.*' takes them all."
NUMBER_LENGTHS = (3, 4, 5)
"""Of a problem's number in an archive. A shorter one counts attempts, and a longer one is a submission's."""


def own_paths(request: Request, pairs: Pairs) -> tuple[Collection[str], list[str]]:
    """The solution's inputs and unpaired files, and notes on the rest. It stops where two readings fit."""
    paths = request.once("paths", lambda: [*pairs.answers, *pairs.unpaired])
    if not request.solutions or (request.regex is not None and not request.contest):
        return paths, []
    if request.path in request.solutions:  # A folder that is one program has all the cases in it.
        request.claimed.update(request.root / path for path in paths)
        return paths, []
    solution = request.solutions[0]
    owners = request.once(("owners", solution.parent), lambda: Owners(request, pairs, paths, solution.parent))
    try:
        own = owners.cases_of(solution)
    except UnclearDataError:
        if request.regex is None:
            raise
        own = paths
    if request.contest:
        request.claimed.update(request.root / path for path in own)
    if len(own) == len(paths) or request.contest:
        return own, []
    left = set(paths).difference(own)
    if solution.parent != request.root and not request.was_named:  # Its own folder has been read already.
        left = {path for path in left if not (request.root / path).is_relative_to(solution.parent)}
    note = f"Left out for {request.label(solution)}, as they belong to other problems: {listed(left)}."
    return own, [note] * bool(left)


def own_subfolder(request: Request, pairs: Pairs) -> str:
    """Where new cases go so that they are found as this solution's. It is empty if the folder has one problem."""
    solution = request.solutions[0]
    return Owners(request, pairs, [*pairs.answers], solution.parent).subfolder(solution)


class Owners:
    """The cases in sight of the solutions of one folder, by the problem that each is named after."""

    def __init__(self, request: Request, pairs: Pairs, paths: list[str], folder: Path) -> None:
        self._request, self._pairs = request, pairs
        is_inside = folder.is_relative_to(request.root)
        place = folder.relative_to(request.root) if is_inside else Path(*folder.parts[-2:])
        self._way = way_of(place.parts)
        """The folders between the data and the solution that may be named after a problem or a contest."""
        self._everyone = request.once("sources", lambda: Whereabouts(request))
        self._reach = Reach(self._everyone, place)
        self._neighbours = set(way_of(stems(os.listdir(folder), request)))
        narrowed = self._narrow(paths) if self._way else []
        self._paths, self._is_narrowed = narrowed or paths, bool(narrowed)
        self._is_far = bool(self._way) and not request.was_named and not narrowed
        self._sources = self._neighbours.union(() if narrowed else self._everyone.places)
        self._spent = set(map(key, self._way)) if self._is_narrowed else set()
        self._groups: dict[frozenset[Name], Groups] = {}

    def _narrow(self, paths: list[str]) -> list[str]:
        """The cases in a folder that is named like the solution's."""
        by_folder = self._request.once("folders", lambda: _by_folder(paths))
        if not self._request.was_named:
            name = self._way[-1]
            is_title = all(each[: len(name)] == name for each in self._neighbours)
            places = by_folder.get(key(name), {})
            return [path for path, place in places.items() if self._reach.holds(path, place, name, is_title)]
        narrowed: list[str] = []
        for inside in filter(None, (by_folder.get(key(name)) for name in self._way)):
            narrowed = [path for path in narrowed or paths if path in inside] or narrowed
        return narrowed

    def subfolder(self, solution: Path) -> str:
        groups, name, mine = self._look_up(solution)
        has_rivals = len(groups.named) > 1 or any(other[0] != name[0] for other in self._neighbours if name)
        is_shared = groups.free and self._is_one_problem(groups, name, mine)
        if not mine and name and not self._request.was_named and not is_shared:
            mine = key(min((other for other in self._neighbours if name[: len(other)] == other), default=name))
        parts = [*map(key, self._way)] * self._is_narrowed + [mine or NOBODY] * bool(has_rivals or groups.free)
        return "/".join(part.strip(".").replace(".", "_") for part in parts if part)

    def _look_up(self, solution: Path) -> tuple[Groups, Name, str | None]:
        """The cases by problem, the name in the solution's own, and which of those problems it is for."""
        name = problem_name(solution.stem)
        names = [each for each in (name, *self._way[-1:] * (not self._is_narrowed)) if each]
        unknown = frozenset(names) - self._sources
        if unknown not in self._groups:
            self._groups[unknown] = self._group({x for x in self._sources | unknown if key(x) not in self._spent})
        groups = self._groups[unknown]
        return groups, name, next((each for each in map(groups.problem_of, names) if each in groups.named), None)

    def cases_of(self, solution: Path) -> Collection[str]:
        groups, name, mine = self._look_up(solution)
        if self._is_one_problem(groups, name, mine):
            return self._unless_shared_by_chance(groups, solution) or self._only_problem_below(groups, name)
        return self._among_several(groups, solution, name, mine)

    def _group(self, sources: set[Name]) -> Groups:
        near: list[str] = []
        below: dict[str, list[str]] = defaultdict(list)
        known = {key(name) for name in self._neighbours if not self._way}
        for path in self._paths:
            home = self._everyone.home_of(path)
            is_foreign = home and key(words(os.path.basename(home))) not in known and not self._is_narrowed
            (below[home] if home and is_foreign else near).append(path)
        if below:  # Beside problems' folders lie more of them, though nobody has solved those yet.
            near = [path for path in near if "/" not in path or self._may_be_near(path, sources)]
        return Groups(near, sources, list(below.values()))

    def _may_be_near(self, path: str, sources: set[Name]) -> bool:
        folders = path.split("/")[:-1]
        return self._is_narrowed or is_data_folder(folders[0]) or any(words(each) in sources for each in folders)

    def _is_one_problem(self, groups: Groups, name: Name, mine: str | None) -> bool:
        if self._is_far or len(groups.named) > 1:
            return False
        if not groups.named:
            return self._is_narrowed or not (
                _is_letter(name) and groups.free and all(map(_is_under_letter, groups.free))
            )
        (only,), request = groups.named, self._request
        if groups.is_one_of_a_series(only):
            return False
        plain = [path for path in self._answered(groups.free) if _is_plain(path) and "stress/" not in path]
        if plain or only == key(words(request.path.name)):
            return True
        if mine:
            return all(map(_is_plain, groups.free))
        return not name or (request.was_named and not (_is_letter(name) and len(only) == 1))

    def _unless_shared_by_chance(self, groups: Groups, solution: Path) -> list[str]:
        """Nobody has said that a contest's sources are of one problem, so the folder has to show it."""
        if self._request.contest and not self._request.was_named and not groups.named:
            is_mixed = len({name[0] for name in self._neighbours}) > 1
            paths = [path for path in groups.paths if not (is_mixed and is_scratch(path))]
            if paths and (problems := _different_problems(self._neighbours)):
                raise self._unclear(paths, solution, f"another of {listed(problems)}")
            return paths
        return groups.paths

    def _only_problem_below(self, groups: Groups, name: Name) -> list[str]:
        return groups.below[0] if len(groups.below) == 1 and not name and not self._request.contest else []

    def _among_several(self, groups: Groups, solution: Path, name: Name, mine: str | None) -> list[str]:
        own = groups.named.get(mine or NOBODY, [])
        if self._is_far:
            is_by_name = bool(name) and groups.problem_of(name) == mine
            title, is_title = (name, True) if is_by_name else (self._way[-1], not name)
            own = [path for path in own if self._reach.holds(path, groups.places[path], title, is_title)]
        is_in_folders = bool(own) and all(groups.is_by_folder(path) for path in own)
        # A case that is named after no source is an unsolved problem's, if the folder is known to hold several.
        is_mixed = len(groups.named) + len(groups.below) > 1 or is_in_folders or not own
        doubtful = [path for path in self._answered(groups.free) if not is_mixed or _is_plain(path)]
        doubtful += groups.doubtful.get(mine or NOBODY, [])
        if self._is_far:
            doubtful = []
        elif not name and not own and groups.named:
            doubtful = groups.paths
        if len(contexts := {groups.contexts[path] for path in own}) > 1 and is_mixed and NOBODY not in contexts:
            doubtful = own
        if doubtful:
            raise self._unclear(doubtful, solution, "another problem")
        return own

    def _answered(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self._pairs.answers.get(path) and not is_scratch(path)]

    def _unclear(self, paths: list[str], solution: Path, rivals: str) -> UnclearDataError:
        request = self._request
        return UnclearDataError(
            f"{request.label(request.path)} may hold the data of several problems. "
            f"Is {listed(paths)} for {solution.name}, or for {rivals}?\n{CURE}"
        )


def _is_plain(path: str) -> bool:
    """It is named like any problem's case: `1.in`, `03-tree.in`, `secret/big.in`."""
    *folders, name = labels_of(path)
    is_numbered = not words(name) or (words(name)[0].isdigit() and len(words(name)[0]) < 4)
    return all(map(is_data_folder, folders)) and (is_numbered or not subject(name) or not problem_name(name))


def _is_letter(name: Name) -> bool:
    return len(name) == 1 and len(name[0]) == 1 and name[0].isalpha()


def _is_under_letter(path: str) -> bool:
    return any(_is_letter(words(label)) for label in labels_of(path)[:-1])


def _different_problems(names: set[Name]) -> list[str]:
    """Names that run as a contest's do: `a` and `b`, `1520A` and `1520B`, `A_Dice` and `B_Cards`, `1000` and `1001`."""
    letters = {name: name[0] if len(name[0]) == 1 else name[-1] for name in names}
    letters = {name: word for name, word in letters.items() if _is_letter((word,))}
    codes = set(map(ord, letters.values()))
    is_run = any(code + 1 in codes for code in codes) or sum(map(_is_letter, names)) > 1
    numbered = [name for name in names if name[0].isdigit() and len(name[0]) in NUMBER_LENGTHS]
    found = letters if is_run else numbered if len({name[0] for name in numbered}) > 1 else ()
    return ["_".join(name) for name in found]


def _by_folder(paths: list[str]) -> dict[str, dict[str, int]]:
    """For each folder's name, the cases below one, and how deep it lies."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for path in paths:
        for place, label in enumerate(labels_of(path)[:-1]):
            found[key(words(label))].setdefault(path, place)
    return found
