"""From what the user named to a Problem."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError, unreadable
from pytest_veris.problem.cases import ROOT, Case
from pytest_veris.problem.model import Problem
from pytest_veris.text import some

from .folder.names import problem_name
from .locate import enclosing_package, find_packages, own_package
from .registry import DATA_FORMATS, package_format
from .request import NoCasesError, Request

ERRORS_SHOWN = 5
SHELVES = ("data", "test", "tests", "testcases", "testdata", "cases")


def read_problem(request: Request) -> Problem:
    """The problem on which the request's solution is judged. Raises NoCasesError if it has no case."""
    try:
        if package := package_for(request):
            if request.was_named and enclosing_package(request.path) != find_one(package, request)[0]:
                raise SetupError("--veris-data lies outside --veris-package. Drop one.")
            return read_part(package, request)
        return _read_nearest(request)
    except OSError as error:
        raise unreadable(error) from error


def _read_nearest(request: Request) -> Problem:
    """A stray input beside the source does not hide its real cases further up."""
    try:
        near = _read_data(request)
    except NoCasesError:
        if other := _read_as_variant(request) or _read_above(request):
            return other
        raise
    is_idle = request.needs_answers and near.format == "folder" and not any(case.answer for case in near.cases)
    if is_idle and (above := _read_above(request)) and any(case.answer for case in above.cases):
        return above
    return _with_filed_cases(request, near) if near.format == "folder" else near


def _with_filed_cases(request: Request, near: Problem) -> Problem:
    """The samples in `a` do not hide the full data in `data/a`."""
    for place in _places_above(request) if problem_name(request.path.name) else ():
        way = request.path.relative_to(place)
        if not any((place / shelf / way).is_dir() for shelf in SHELVES):
            continue
        with suppress(NoCasesError):
            filed = _read_data(replace(request, path=place, is_shallow=not request.contest))
            samples = [replace(case, name=f"{way.as_posix()}/{case.name}") for case in near.cases]
            if filed.format != "folder":
                names = some([case.name for case in samples])
                return replace(filed, notes=[*filed.notes, f"Left out, as the problem lists its own cases: {names}."])
            data = replace(filed.data, children=(*samples, *filed.data.children))
            return replace(filed, data=data, notes=[*near.notes, *filed.notes], errors=[*near.errors, *filed.errors])
    return near


def _read_as_variant(request: Request) -> Problem | None:
    """A format may file cases under one source's exact name. `a_slow.py` then has those of `a.cpp`."""
    solution = request.solutions[0]
    name = problem_name(solution.stem)
    for other in request.once(("beside", solution.parent), lambda: sorted(solution.parent.iterdir())) if name else ():
        if other != solution and other.suffix in request.source_extensions and problem_name(other.stem) == name:
            variant = replace(request, solutions=[other])
            if reader := next((each for each in DATA_FORMATS[:-1] if each.detect(variant)), None):
                with suppress(NoCasesError):
                    return reader.read(variant)
    return None


def _read_above(request: Request) -> Problem | None:
    for place in _places_above(request):
        with suppress(NoCasesError):
            return _read_data(replace(request, path=place, is_shallow=not request.contest))
    return None


def _places_above(request: Request) -> Iterator[Path]:
    """`src/main.rs` and `solutions/a.cpp` have their data further up; so may `a/sol.py`, in `data/a`."""
    place = request.path
    while not request.was_named and place not in (place.parent, request.contest) and place not in request.solutions:
        is_last = not request.contest and bool(problem_name(place.name))
        place = place.parent
        if os.access(place, os.R_OK):
            yield place
        if is_last:
            return


def _read_data(request: Request) -> Problem:
    reader = next(each for each in DATA_FORMATS if each.detect(request))
    problem = reader.read(request)
    if reader is DATA_FORMATS[-1] and (home := data_folder(problem)).is_relative_to(problem.root):
        # The settings of `data/a` lie in there.
        for place in takewhile(lambda each: each != problem.root, (home, *home.parents)):
            inner = replace(request, path=place, was_named=True, only=(), is_shallow=False)
            if enclosing_package(place) or any(each.detect(inner) for each in DATA_FORMATS[:-1]):
                return read_problem(inner)
    return problem


def data_folder(problem: Problem) -> Path:
    """The deepest folder that holds all of its inputs."""
    folders = [*map(Path, {os.path.dirname(case.input) for case in problem.cases})]
    inside = [folder for folder in folders if folder.is_relative_to(problem.root)]
    return Path(os.path.commonpath(inside)) if inside and len(inside) == len(folders) else problem.root


def package_for(request: Request) -> Path | None:
    """The package that is named, or in which the data or else the solution lies."""
    if request.package:
        return request.package
    return enclosing_package(request.path) if request.was_named else own_package(request.solutions[0])


def find_one(package: Path, request: Request) -> tuple[Path, Path]:
    """Where the user sees the package, and the folder that it is in."""
    if len(found := find_packages(package, request.cache)) != 1:
        raise SetupError(f"{request.label(package)} holds {len(found)} packages. Name the solution's own.")
    return found.popitem()


def read_package(root: Path) -> Problem:
    """Raises SetupError if nothing could be judged by it. Lesser faults are among its errors and warnings."""
    try:
        problem = package_format(root).read(root)
    except OSError as error:
        raise unreadable(error) from error
    if not problem.cases:
        raise SetupError("\n".join(["The package has no case to judge.", *problem.errors[:3]]))
    return problem


def read_part(package: Path, request: Request) -> Problem:
    """The package with the cases that are asked for, by their paths under the folder that was named."""
    if request.writes_answers or request.patterns:
        raise SetupError(
            "A package names and answers its own cases. Drop the patterns and --veris-write-answers.\n"
            "`veris generate` writes its answers."
        )
    seen_at, root = find_one(package, request)
    whole, name = read_package(root), request.label(seen_at)
    is_under = request.was_named and request.path.is_relative_to(root / "data")
    folder = request.path.relative_to(root / "data").as_posix() if is_under else ROOT
    prefix = "" if folder == ROOT else f"{folder}/"

    def chosen(case: Case) -> Case | None:
        short = case.name.removeprefix(prefix)
        return replace(case, name=short) if case.name.startswith(prefix) and request.selects(short) else None

    group = next((each for each in whole.data.groups() if each.name == folder), None)
    if not (data := (group or whole.data).mapped(chosen)).children:
        names = some([case.name.removeprefix(prefix) for case in whole.cases], 3)
        raise SetupError(f"No case of {name} is selected. Its cases have names such as {names}.")
    notes = [f"{name} is a problem package ({whole.format}), so its settings apply.", *whole.errors[:ERRORS_SHOWN]]
    return replace(
        whole,
        data=data,
        scoring=whole.scoring and bool(group) and not request.regex,
        notes=notes,
        errors=[],
        whole=whole,
    )
