"""What judging and stress testing share: building the user's solutions, and finding their time limit."""

from collections.abc import Iterable
from concurrent.futures import Future, wait
from pathlib import Path

from pytest_veris.judge.build import Program, Source
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem
from pytest_veris.text import plural

from .mode import Context
from .overrides import with_limits

PATIENCE = 0.5
"""Seconds after which the user is told what the wait is for."""


def build_solutions(sources: list[Source], data: Path, context: Context) -> list[Future[Program]]:
    """Start the builds. Raises SetupError at once if a compiler or a file is missing."""
    environment = context.environment
    if context.settings.sandbox == "on":
        confine_solutions(sources, [data], context)
    builds = list(map(environment.build, sources))
    for source in sources:
        environment.builder.check(source)
    return builds


def confine_solutions(sources: list[Source], hidden: Iterable[Path], context: Context) -> None:
    environment = context.environment
    environment.use_sandbox([name for each in sources for name in environment.programs_of(each.language)], hidden)


def time_limit(problem: Problem, context: Context, notes: list[str]) -> float:
    """Where nobody gives one, the problem's submissions are run to derive it."""
    if known := problem.timing.override or problem.timing.given or problem.timing.contest:
        return known
    if context.only_lists:
        return DEFAULT_TIME_LIMIT
    from .verify.submissions import Submissions

    loaded = LoadedProblem(with_limits(problem.whole or problem, context.settings), context.environment)
    runnable = [each for each in problem.submissions if loaded.sources.language_name(each.source, True)]
    submissions = Submissions(loaded, runnable, is_worker=False)
    bounding = submissions.bounding("lower")
    builds = [loaded.build(each.source, is_submission=True) for each in bounding]
    if wait(builds, PATIENCE).not_done or any(not x.exception() and not x.result().build.cached for x in builds):
        context.console.say(
            f"{context.label(problem.root)} gives no time limit, so its submissions are run to derive it."
        )
    limit = submissions.limit().seconds
    count = sum(bool(results) for _, results in submissions.outcomes(bounding))
    how = f"is derived from {plural(count, 'submission')}" if count else "is a guess, as no submission was run"
    notes.append(f"Its time limit of {limit:g} s {how}; --veris-time-limit sets another.")
    return limit
