"""What the options ask a reader for, and how they change the problem that it gives."""

from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.request import Request
from pytest_veris.judge.build import Source
from pytest_veris.judge.build.languages import Languages
from pytest_veris.judge.check import DiffChecker, EpsilonChecker, NoChecker, TokenChecker
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.cases import Case, Code
from pytest_veris.problem.model import Checker, Problem
from pytest_veris.settings import BUILT_IN_CHECKERS, CHECKERS_OF_OPTION, Settings

from .mode import Context


def request_for(context: Context) -> Request:
    """What the options ask a reader for."""
    settings = context.settings
    if bool(settings.input_pattern) != bool(settings.answer_pattern):
        raise SetupError("--veris-input-pattern and --veris-answer-pattern go together.")
    compares = _checker_name(settings) in ("token", "diff", "epsilon") or not (settings.checker or settings.interactor)
    checker = _checker_name(settings) or settings.interactor
    replaced = {"checker": checker, "time": settings.time_limit, "memory": settings.memory_limit}
    return Request(
        path=settings.data or settings.package or settings.solution[0].parent,
        cache=context.environment.cache,
        was_named=settings.data is not None,
        package=settings.package,
        solutions=settings.solution,
        regex=settings.data_regex,
        patterns=(settings.input_pattern, settings.answer_pattern or "") if settings.input_pattern else None,
        needs_answers=compares and not settings.write_answers,
        writes_answers=settings.write_answers,
        source_extensions={each for language in context.environment.languages for each in language.extensions},
        label=context.label,
        overridden=[name for name, value in replaced.items() if value],
    )


def solution_source(path: Path, settings: Settings, loaded: LoadedProblem) -> Source:
    """A user's solution, built as the problem builds its own."""
    languages, jury = loaded.environment.languages, [each.source for each in loaded.problem.submissions]
    languages = Languages([settings.languages]) if settings.languages else languages  # a problem may have its own
    language = languages.named(settings.language) if settings.language else languages.of(path)
    if settings.flags and "{flags}" not in language.compile + language.run:
        raise SetupError(f"--veris-flags cannot apply to {path.name}: {language.title} takes no flags.")
    beside = next((code.beside for code in jury if code.path.suffix == path.suffix), ())
    is_jurys = any(code.path == path for code in jury)
    source = loaded.sources.of(Code(path, language.name, None, settings.flags, beside, stands_alone=is_jurys), True)
    overlay = {**source.overlay, **{grader.name: grader for grader in settings.grader}}
    return replace(source, overlay=overlay, debug=settings.debug, is_untrusted=True)


def with_limits(problem: Problem, settings: Settings) -> Problem:
    return replace(
        problem,
        timing=replace(problem.timing, override=settings.time_limit),
        memory_limit=settings.memory_bytes or problem.memory_limit,
        output_limit=settings.output_bytes or problem.output_limit,
    )


def with_options(problem: Problem, settings: Settings) -> Problem:
    """The problem, changed by the options that are given."""
    if (name := _checker_name(settings)) or settings.interactor:
        problem = replace(
            problem,
            data=problem.data.mapped(_without_checker_rules),
            comparison=_comparison(name, settings),
            checkers=(Code(Path(name), protocol=settings.protocol),) if name and name not in BUILT_IN_CHECKERS else (),
            advises=True,
        )
    problem = replace(
        with_limits(problem, settings),
        interactor=Code(settings.interactor, protocol=settings.protocol) if settings.interactor else problem.interactor,
        input_file=settings.input_file or problem.input_file,
        output_file=settings.output_file or problem.output_file,
        cleans_inputs=problem.cleans_inputs and not settings.raw_input,
        passes=settings.passes or (2 if settings.protocol == "kattis" else problem.passes),
    )
    _refuse_idle_options(settings, problem, name)
    return problem


def _without_checker_rules(case: Case) -> Case:
    """They were meant for the problem's own checker."""
    is_vetted = case.checker_scores in ("forbidden", "capped", "required")
    return replace(case, checker_args=(), checker_scores="free" if is_vetted else case.checker_scores)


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


def _comparison(name: str | None, settings: Settings) -> Checker:
    if name == "token":
        return TokenChecker(ignore_case=settings.ignore_case)
    if name == "diff":
        return DiffChecker(
            ignore_trailing_whitespace=settings.ignore_trailing_whitespace,
            ignore_trailing_blank_lines=settings.ignore_trailing_blank_lines,
        )
    if name != "epsilon":
        return NoChecker()
    checker = EpsilonChecker(ignore_case=settings.ignore_case)
    if settings.abs_epsilon is None and settings.rel_epsilon is None:
        return checker
    return replace(checker, absolute=settings.abs_epsilon or 0.0, relative=settings.rel_epsilon or 0.0)


def _refuse_idle_options(settings: Settings, problem: Problem, checker_name: str | None) -> None:
    """No option is silently ignored."""
    has_program = settings.interactor or (checker_name and checker_name not in BUILT_IN_CHECKERS)
    if settings.protocol and not has_program:
        raise SetupError("--veris-protocol needs a program: --veris-checker=PATH or --veris-interactor=PATH.")
    is_kattis = [code.protocol for code in filter(None, (problem.interactor, *problem.checkers))][:1] == ["kattis"]
    if settings.passes and not (problem.interactor or is_kattis):
        raise SetupError("--veris-passes needs an interactor, or a checker in the kattis protocol.")
    if problem.interactor and is_kattis and checker_name not in (None, "none"):
        raise SetupError("A Kattis interactor gives the verdict itself. Drop the checker and its options.")
    if problem.interactor and (settings.input_file or settings.output_file):
        raise SetupError("An interactive solution uses its standard streams. Drop the named files.")
