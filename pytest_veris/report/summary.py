"""The final verdict, in words."""

import math
from collections import Counter
from collections.abc import Iterator

from pytest_veris.results.case import Verdict
from pytest_veris.results.figures import figure
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, quoted, seconds

from .style import LOOKS


def facts(solution: SolutionResult, names_case: bool = True) -> list[str]:
    """What this run showed, as plain phrases."""
    if solution.build and not solution.build.ok:
        return [LOOKS[Verdict.CE].title.lower()]
    if solution.errors and not solution.case_names:
        return ["not judged"]
    culprit = next((case for case in solution.cases if names_case and case.verdict is solution.verdict), None)
    phrases = (
        [f"on case {quoted(culprit.name)}"] if solution.complete and culprit and culprit.verdict.is_failure else []
    )
    phrases += ["see its error"] * bool(solution.errors)
    phrases.append(tally(solution))
    unchecked = sum(case.verdict is Verdict.UNCHECKED for case in solution.results.values())
    if 0 < unchecked < len(solution.results):
        phrases.append(f"{len(solution.results) - unchecked:,} of {len(solution.case_names):,} checked")
    if solution.complete and solution.score is not None:
        phrases.append(f"score {figure(solution.score)}")
    return phrases + times(solution)


def brief(solution: SolutionResult, names_case: bool = True) -> list[str]:
    """For a row of a contest's table."""
    shown, slowest = (
        [phrase for phrase in facts(solution, names_case) if phrase not in times(solution)],
        solution.slowest,
    )
    worst = [f"{seconds(slowest.time_taken)} of {solution.time_limit:g} s"] if slowest and solution.time_limit else []
    return [*shown, *worst, *solution.settings]


def grounds(solution: SolutionResult) -> list[str]:
    """Which data and which settings apply."""
    settings = " and ".join(solution.settings)
    return [f"data: {quoted(solution.data)}", f"settings: {quoted(settings) or 'no file'}"] if solution.data else []


def tally(solution: SolutionResult) -> str:
    counts = Counter(case.verdict for case in solution.results.values())
    text = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict]) or "none"
    is_all = counts.total() == len(solution.case_names)
    return text if is_all else f"{text} of {plural(len(solution.case_names), 'case')}"


def times(solution: SolutionResult) -> list[str]:
    if not (slowest := solution.slowest):
        return []
    return [
        f"total {seconds(solution.total_time)}",
        f"worst {seconds(slowest.time_taken)} (case {quoted(slowest.name)})",
    ]


def last_verdict(solution: SolutionResult) -> str:
    """For a run that awarded no final verdict."""
    if solution.verdict is None:
        return "No final verdict yet: run every case to get one."
    age = "for an earlier source" if solution.is_for_earlier_source else "for this source"
    return f"The final verdict {solution.verdict} still stands, {age}. Run every case to rejudge."


def group_rows(solution: SolutionResult) -> Iterator[tuple[str, Verdict, str, str]]:
    """Each group's title, verdict, score and note."""
    for group in solution.outline:
        if own := solution.groups.get(group.name):
            best = f" of {figure(group.best)}" if 0 < group.best < math.inf else ""
            yield group.title, own.verdict, f"{figure(own.score)}{best}", own.note
