"""Which of a folder's cases are a solution's own, where the folder holds several problems."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pytest_veris.formats.request import Request, UnclearDataError

from .grouping import NOBODY, Groups, labels_of
from .names import Name, is_data_folder, is_helper, is_scratch, key, problem_name, subject, words
from .pairs import Pairs, listed

CURE = "Choose with --veris-data or --veris-data-regex; '.*' takes them all."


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
    return own, [f"Left out, as other problems' and not {request.label(solution)}'s: {listed(left)}."]


def own_subfolder(request: Request, pairs: Pairs) -> str:
    """Where new cases go so that they are found as this solution's. It is empty if the folder has one problem."""
    solution = request.solutions[0]
    return Owners(request, pairs, [*pairs.answers], solution.parent).subfolder(solution)


class Owners:
    """The cases in sight of the solutions of one folder, by the problem that each is named after."""

    def __init__(self, request: Request, pairs: Pairs, paths: list[str], folder: Path) -> None:
        self._request, self._pairs = request, pairs
        is_inside = folder.is_relative_to(request.root)
        way = folder.relative_to(request.root).parts if is_inside else folder.parts[-2:]
        self._way = [name for name in map(problem_name, way) if name]
        """The folders between the data and the solution that may be named after a problem or a contest."""
        self._is_far = bool(self._way) and not request.was_named
        self._is_narrowed = False
        by_folder = request.once("folders", lambda: _by_folder(paths)) if self._way else {}
        for name in self._way:
            if inside := by_folder.get(key(name)):
                paths = sorted(set(paths).intersection(inside)) or paths
                self._is_narrowed, self._is_far = True, False
        self._homes = request.once("homes", lambda: _problem_folders(request))
        self._neighbours = {name for name in map(problem_name, _stems(os.listdir(folder), request)) if name}
        self._paths = paths
        others = set() if self._is_narrowed else request.once("sources", lambda: _source_names(request))
        self._sources = self._neighbours | others
        self._spent = set(map(key, self._way)) if self._is_narrowed else set()
        self._groups: dict[frozenset[Name], Groups] = {}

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
            home = next((each for each in _parents(path) if each in self._homes), None)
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
        plain = [path for path in self._answered(groups.free) if _is_plain(path) and "stress/" not in path]
        if plain or only == key(words(request.path.name)):
            return True
        if mine:
            return all(map(_is_plain, groups.free))
        return not name or (request.was_named and not (_is_letter(name) and len(only) == 1))

    def _unless_shared_by_chance(self, groups: Groups, solution: Path) -> list[str]:
        """Nobody has said that a contest's sources are of one problem, so the folder has to show it."""
        letters = sorted(filter(_is_letter, self._neighbours))
        if self._request.contest and not self._request.was_named and not groups.named:
            if len({name[0] for name in self._neighbours}) > 1 and all(map(is_scratch, groups.paths)):
                return []
            if len(letters) > 1 and groups.paths:
                raise self._unclear(groups.paths, solution, f"another of {', '.join(name[0] for name in letters)}")
        return groups.paths

    def _only_problem_below(self, groups: Groups, name: Name) -> list[str]:
        return groups.below[0] if len(groups.below) == 1 and not name and not self._request.contest else []

    def _among_several(self, groups: Groups, solution: Path, name: Name, mine: str | None) -> list[str]:
        own = [path for path in groups.named.get(mine or NOBODY, []) if self._is_in_reach(groups, path, name)]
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

    def _is_in_reach(self, groups: Groups, path: str, name: Name) -> bool:
        """`round1/a.cpp` is not solving `tests/round2/a`, since every contest has an `a`."""
        return not (self._is_far and groups.contexts[path] and len(key(name)) < 4)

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


def _folder_keys(path: str) -> set[str]:
    return {key(words(label)) for label in labels_of(path)[:-1]}


def _by_folder(paths: list[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in paths:
        for each in _folder_keys(path):
            found[each].append(path)
    return found


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _stems(names: Iterable[str], request: Request) -> Iterator[str]:
    for name in names:
        stem, extension = os.path.splitext(name)
        if extension.lower() in request.source_extensions and not is_helper(stem) and not stem.startswith("."):
            yield stem


def _solutions(request: Request) -> Iterator[tuple[str, str]]:
    """Each source's stem, and the folder of the problem that it may be in: `a` for `a/src/main.rs`."""
    for path in request.listing.files:
        for stem in _stems([path.rpartition("/")[2]], request):
            yield stem, next((each for each in _parents(path) if problem_name(os.path.basename(each))), "")


def _source_names(request: Request) -> set[Name]:
    homes = request.once("homes", lambda: _problem_folders(request))
    stems = {stem for stem, _ in _solutions(request)} | set(map(os.path.basename, homes))
    return set(map(problem_name, stems)) - {()}


def _problem_folders(request: Request) -> set[str]:
    """Those with a solution of their own. Whatever lies in data that the user has named is just data."""
    folders = set() if request.was_named else {folder for _, folder in _solutions(request) if folder}
    return {folder for folder in folders if not any(map(is_data_folder, folder.split("/")))}
