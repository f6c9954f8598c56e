"""An optimisation problem's cases: a folder's inputs, or a generator's."""

from functools import partial

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import NoCasesError, Request
from pytest_veris.judge.check import NoChecker
from pytest_veris.problem.cases import Case, Code, Group, Recipe
from pytest_veris.problem.model import Problem

from .interaction import interactive_problem
from .mode import Context
from .overrides import with_options

SEEDS, FIRST_SEED = 100, 1


def optimisation_problem(context: Context, request: Request) -> Problem:
    settings = context.settings
    if settings.tool or settings.interactor or settings.interactor_args:
        problem = interactive_problem(context, request, partial(_inputs, context))
    else:
        problem = with_options(_inputs(context, request), settings)
    if not (problem.checkers or problem.interactor or problem.tool):
        raise SetupError("--veris-objective needs a program that gives the score: --veris-checker=PATH.")
    data = problem.data.mapped(lambda case: replace(case, checker_scores="objective", points=0))
    return replace(problem, data=data, scoring=False)


def _inputs(context: Context, request: Request) -> Problem:
    settings = context.settings
    if not settings.generator:
        if settings.seeds or settings.seed is not None or settings.generator_args:
            raise SetupError("Seeds are for a generator. Name it with --veris-generator=PATH.")
        return _read(replace(request, needs_answers=False))
    if request.was_named:
        raise SetupError("The inputs come from --veris-data or from --veris-generator. Drop one.")
    generator = Code(settings.generator, context.environment.languages.of(settings.generator).name)
    first = FIRST_SEED if settings.seed is None else settings.seed
    cases = [
        Case(
            name=f"seed-{seed}",
            input=context.environment.scratch.root / f"seed-{seed}",
            recipe=Recipe(generator, (str(seed), *settings.generator_args), empty_answer=True),
        )
        for seed in range(first, first + (settings.seeds or SEEDS))
    ]
    chosen = tuple(case for case in cases if request.selects(case.name))
    return Problem(root=request.path, comparison=NoChecker(), data=Group(children=chosen))


def _read(request: Request) -> Problem:
    """A folder that is named may hold nothing but inputs, as AtCoder's `in` does with 0000.txt."""
    try:
        return read_problem(request)
    except NoCasesError:
        if not request.was_named or request.patterns or not any(request.path.glob("*.txt")):
            raise
        return read_problem(replace(request, patterns=("*.txt", "*.ans"), memory={}))
