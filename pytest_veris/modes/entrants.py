"""Bringing each solution together with its own problem and settings."""

import os
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.formats.folder import pairs_in
from pytest_veris.formats.folder.names import is_data_folder
from pytest_veris.formats.folder.ownership import own_subfolder
from pytest_veris.formats.reading import data_folder, read_problem
from pytest_veris.formats.request import NoCasesError, Request, UnclearDataError
from pytest_veris.judge.check import TokenChecker
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.model import Problem

from .mode import Context
from .overrides import request_for, with_options


class Entrant(Struct, frozen=True):
    """A solution that is to be judged."""

    path: Path
    contest: Path | None = None
    """The folder in which it was found, if the user did not name it. Then its faults do not stop the others."""
    linked: tuple[Path, ...] = ()
    is_whole: bool = True
    """Otherwise it is a solution only where the problem has a grader."""


class OwnProblem(Struct, frozen=True):
    """What one solution is judged on. The context has its own settings."""

    context: Context
    request: Request
    loaded: LoadedProblem

    @property
    def key(self) -> str:
        """Under it the final verdict is remembered. One selection of cases never stands for another."""
        request = self.request
        selection = f" matching {request.regex} {request.patterns}" if request.regex or request.patterns else ""
        return f"{request.solutions[0]} on {request.path}{selection}"

    @property
    def data(self) -> str:
        """The cases' folder, with the start that their names share, as in `contest/a*`."""
        problem, request = self.loaded.problem, self.request
        if problem.root.is_relative_to(request.cache.root):
            place = self.context.label(request.package or request.path)
        else:
            folder = data_folder(problem)
            place = "." if folder == self.context.folder else self.context.label(folder)
            names = [x.input.name for x in problem.cases if problem.is_part_of_folder and x.input.parent == folder]
            is_shared = problem.is_part_of_folder and (folder == problem.root or is_data_folder(folder.name))
            if is_shared:
                start = os.path.commonprefix([name.partition(".")[0] for name in names])  # noqa: RUF071
                start = start.rstrip("0123456789_-") if len(names) > 1 else start
                place = f"{place}/{start}*".removeprefix("./") if start else place
        return f"{place}, matching {request.regex}" if request.regex else place

    @property
    def settings(self) -> list[str]:
        ini, kind = self.context.ini, self.loaded.problem.format
        return [*([self.context.label(ini)] if ini else []), *([kind] if kind != "folder" else [])]


def problem_to_extend(context: Context, folder: str) -> tuple[Problem, Path]:
    """The rules of the solution's problem, and where in `folder` new cases go. It need not have any cases yet."""
    request = request_for(context)
    problem = Problem(root=request.path, comparison=TokenChecker())
    with suppress(NoCasesError, UnclearDataError):
        problem = replace(read_problem(request), errors=[], notes=[], scoring=False)
    if not request.was_named and request.path.is_relative_to(problem.root):
        request = replace(request, path=problem.root, is_shallow=problem.root != request.path)
    return problem, request.path / folder / own_subfolder(request, pairs_in(request))


class Assigner:
    """Each folder is read once, and solutions of one problem share its checker and its generated cases."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.memory: dict[Hashable, Any] = {}
        self._loaded: dict[Path, list[LoadedProblem]] = defaultdict(list)

    def request(self, entrant: Entrant, home: Path | None = None) -> tuple[Context, Request]:
        context = self._context.for_solution(entrant.path, home)
        if entrant.linked:
            grader = (*context.settings.grader, *entrant.linked)
            context = replace(context, settings=replace(context.settings, grader=grader))
        request = replace(request_for(context), contest=entrant.contest, memory=self.memory)
        is_own_folder = entrant.path.is_dir() and (entrant.path == context.folder or entrant.contest == entrant.path)
        if is_own_folder and not request.was_named and not request.package:
            request = replace(request, path=entrant.path)
        return context, request

    def assign(self, context: Context, request: Request, problem: Problem | None = None) -> OwnProblem:
        problem = with_options(problem, context.settings) if problem else _problem(context, request)
        known = self._loaded[problem.root]
        if not (loaded := next((each for each in known if each.problem == problem), None)):
            known.append(loaded := LoadedProblem(problem, context.environment))
        return OwnProblem(context, request, loaded)

    def under_settings_of_data(self, entrant: Entrant, found: OwnProblem) -> OwnProblem:
        """The ini file of `solutions/a.py` may lie in `data/a`, which is known only once its cases are found."""
        home, ini = data_folder(found.loaded.problem), found.context.ini
        if entrant.path.is_relative_to(home) or home.is_relative_to(found.request.cache.root):
            return found
        if ini and not home.is_relative_to(ini.parent):
            return found
        nearest = self._context.for_solution(entrant.path, home).ini
        if nearest in (None, ini) or (nearest and entrant.path.is_relative_to(nearest.parent)):
            return found
        return self.assign(*self.request(entrant, home))


def _problem(context: Context, request: Request) -> Problem:
    settings = context.settings
    if settings.objective:
        from .optimisation import optimisation_problem

        return optimisation_problem(context, request)
    if settings.tool or settings.interactor or settings.interactor_args:
        from .interaction import interactive_problem

        return interactive_problem(context, request)
    return with_options(read_problem(request), settings)
