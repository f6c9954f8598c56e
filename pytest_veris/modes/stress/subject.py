"""What a stress test is of: a problem, the programs that take part, and the folder for what it finds."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.locate import enclosing_package, find_packages, own_package
from pytest_veris.formats.reading import read_part
from pytest_veris.formats.request import Request
from pytest_veris.judge.jury.sources import Sources
from pytest_veris.modes.entrants import problem_to_extend
from pytest_veris.modes.mode import Context
from pytest_veris.modes.overrides import with_options
from pytest_veris.modes.packages import packages_at, skipped_languages
from pytest_veris.problem.cases import SEED, Case, Code, Recipe
from pytest_veris.problem.model import Problem

FOLDER = "stress"


class Subject(Struct, frozen=True):
    problem: Problem
    seen_at: Path
    """The package or the data folder."""
    folder: Path
    """Failing cases are saved in it."""


def for_search(context: Context) -> Context:
    """With the settings of the solution's own problem."""
    solutions = context.settings.solution
    if len(solutions) == 1 and solutions[0].is_dir() and find_packages(solutions[0], None):
        # A contest that holds more than its packages, such as saved cases, is handed over as a solution.
        return replace(context, settings=replace(context.settings, solution=(), package=solutions[0]))
    own = context.for_solution(solutions[0]) if solutions else context
    return replace(own, settings=replace(own.settings, solution=solutions))


def subjects(context: Context) -> Iterator[Subject]:
    """A package gives its checker, limits and programs. Only a folder of cases that is named is written to."""
    settings = context.settings
    holder = settings.data and enclosing_package(settings.data)
    if not (package := settings.package or holder or own_package(settings.solution[0])):
        data = settings.data or settings.solution[0].parent
        problem, folder = problem_to_extend(context, _under(data).name)
        yield Subject(_with_options(problem, context), data, folder)
        return
    found = packages_at(package, context)
    if len(found) > 1 and (settings.solution or settings.generator or settings.reference or settings.data):
        raise SetupError(f"{context.label(package)} holds {len(found)} packages. Name one.")
    request = Request(path=package, cache=context.environment.cache, was_named=False, label=context.label)
    for seen_at, root in found.items():
        problem = read_part(seen_at if seen_at.exists() else root, request)
        problem = _runnable(problem, context)
        if settings.data and not (holder and settings.data in (holder, holder / "data")):
            folder = _under(settings.data)
        else:
            folder = (seen_at.parent if context.folder.is_relative_to(root) else context.folder) / FOLDER / seen_at.stem
        yield Subject(_with_options(problem, context), seen_at, folder)


def _runnable(problem: Problem, context: Context) -> Problem:
    """Without stray files, and the languages that are left out."""
    environment = context.environment
    sources, out = Sources(problem, environment.languages, environment.cache), {None, *skipped_languages(context)}
    return replace(
        problem,
        submissions=tuple(each for each in problem.submissions if sources.language_name(each.source, True) not in out),
        validators=tuple(code for code in problem.validators if sources.language_name(code) not in out),
    )


def _under(data: Path) -> Path:
    if not data.is_dir():
        raise SetupError(f"A failing case cannot be saved in {data}. Name a folder with --veris-data.")
    return data / FOLDER


def _with_options(problem: Problem, context: Context) -> Problem:
    settings, languages = context.settings, context.environment.languages
    if settings.generator:
        recipe = Recipe(
            Code(settings.generator, languages.of(settings.generator).name), (SEED, *settings.generator_args)
        )
        last = problem.cases[-1] if problem.cases else Case(name="", input=Path())
        call = Case(name="", input=Path(), checker_args=last.checker_args, validator_args=last.validator_args)
        problem = replace(problem, seeded=(replace(call, recipe=recipe),))
    validators = (Code(settings.validator),) if settings.validator else problem.validators
    changed = with_options(problem, settings)
    if settings.checker or changed.comparison is not problem.comparison:  # the arguments were for its own checker
        changed = replace(changed, seeded=tuple(replace(call, checker_args=()) for call in problem.seeded))
    return replace(changed, validators=validators)
