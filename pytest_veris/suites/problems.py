"""From the settings to the sources to build and the problem to judge them on."""

from pathlib import Path

from msgspec.structs import replace

from ..judge import checkers
from ..judge.build import Source
from ..judge.checkers import Checker, ProgramChecker, Protocol
from ..judge.checkers.loading import load
from ..judge.errors import SetupError
from ..judge.problem import Problem
from ..judge.workshop import Workshop
from .settings import BUILT_IN_CHECKERS, Settings

DEFAULT_PROBLEM = Problem(output_grows_with_answer=True)
CHECKERS_OF_OPTION = {
    "abs_epsilon": ("epsilon",),
    "rel_epsilon": ("epsilon",),
    "ignore_trailing_whitespace": ("diff",),
    "ignore_trailing_blank_lines": ("diff",),
    "ignore_case": ("token", "epsilon"),
}
"""An option of a checker selects the first of these when none is named."""


def solution_source(path: Path, settings: Settings, workshop: Workshop) -> Source:
    languages = workshop.languages
    language = languages.named(settings.language) if settings.language else languages.of(path)
    if settings.flags and "{flags}" not in language.compile + language.run:
        raise SetupError(f"--veris-flags cannot apply to {path.name}: {language.title} takes no flags.")
    return Source(
        path=path,
        language=language,
        flags=settings.flags,
        overlay={grader.name: grader for grader in settings.grader},
        debug=settings.debug,
        is_untrusted=True,
    )


def problem_from(settings: Settings, workshop: Workshop, base: Problem = DEFAULT_PROBLEM) -> Problem:
    """`base`, changed by the options that are given. It builds the checker and the interactor, if they are programs."""
    limits = replace(settings.sized(base.limits), time=settings.time_limit or base.limits.time)
    name = _checker_name(settings)
    interactor = _program(settings.interactor, settings, workshop, "interactor") if settings.interactor else None
    checker = _checker(name, settings, workshop) if name else checkers.NoChecker() if interactor else base.checker
    problem = replace(
        base,
        limits=limits,
        checker=checker,
        interactor=interactor or base.interactor,
        input_file=settings.input_file or base.input_file,
        output_file=settings.output_file or base.output_file,
        cleans_inputs=base.cleans_inputs and not settings.raw_input,
        output_grows_with_answer=base.output_grows_with_answer and not settings.output_limit,
        advises=base.advises or bool(name),
    )
    _refuse_idle_options(settings, problem, name)
    asks_for_passes = settings.protocol == Protocol.KATTIS
    return replace(problem, passes=settings.passes or (2 if asks_for_passes else base.passes))


def _given_checker_options(settings: Settings) -> list[str]:
    values = {name: getattr(settings, name) for name in CHECKERS_OF_OPTION}
    return [name for name, value in values.items() if value is not None and value is not False]


def _checker_name(settings: Settings) -> str | None:
    given = _given_checker_options(settings)
    name = settings.checker or (CHECKERS_OF_OPTION[given[0]][0] if given else None)
    for option in given:
        if name not in CHECKERS_OF_OPTION[option]:
            owners = " and ".join(CHECKERS_OF_OPTION[option])
            in_use = Path(name or "").name
            raise SetupError(
                f"--veris-{option.replace('_', '-')} is for {owners}, but the checker is {in_use}. Drop one."
            )
    return name


def _checker(name: str, settings: Settings, workshop: Workshop) -> Checker:
    if name == "token":
        return checkers.TokenChecker(ignore_case=settings.ignore_case)
    if name == "diff":
        return checkers.DiffChecker(
            ignore_trailing_whitespace=settings.ignore_trailing_whitespace,
            ignore_trailing_blank_lines=settings.ignore_trailing_blank_lines,
        )
    if name == "epsilon":
        checker = checkers.EpsilonChecker(ignore_case=settings.ignore_case)
        if settings.abs_epsilon is None and settings.rel_epsilon is None:
            return checker
        return replace(checker, absolute=settings.abs_epsilon or 0.0, relative=settings.rel_epsilon or 0.0)
    return checkers.NoChecker() if name == "none" else _program(Path(name), settings, workshop, "checker")


def _program(path: Path, settings: Settings, workshop: Workshop, role: str) -> ProgramChecker:
    program = workshop.build(Source(path=path, language=workshop.languages.of(path))).result()
    return load(workshop, program, settings.protocol, role)


def _refuse_idle_options(settings: Settings, problem: Problem, checker_name: str | None) -> None:
    """No option is silently ignored."""
    has_program = settings.interactor or (checker_name and checker_name not in BUILT_IN_CHECKERS)
    if settings.protocol and not has_program:
        raise SetupError("--veris-protocol needs a program: --veris-checker=PATH or --veris-interactor=PATH.")
    validator = problem.interactor or problem.checker
    is_kattis = isinstance(validator, ProgramChecker) and validator.protocol is Protocol.KATTIS
    if settings.passes and not (problem.interactor or is_kattis):
        raise SetupError("--veris-passes needs an interactor, or a checker in the kattis protocol.")
    if problem.interactor and is_kattis and checker_name not in (None, "none"):
        raise SetupError("A Kattis interactor gives the verdict itself. Drop the checker and its options.")
    if problem.interactor and (settings.input_file or settings.output_file):
        raise SetupError("An interactive solution uses its standard streams. Drop the named files.")
