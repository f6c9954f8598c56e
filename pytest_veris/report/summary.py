"""The final verdict, in words."""

import math
from collections import Counter
from collections.abc import Iterator

from pytest_veris.results.case import Verdict
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, quoted, seconds

from .style import LOOKS


def facts(solution: SolutionResult) -> list[str]:
    """What this run showed, as plain phrases."""
    if solution.build and not solution.build.ok:
        return [LOOKS[Verdict.CE].title.lower()]
    culprit = next((case for case in solution.cases if case.verdict is solution.verdict), None)
    phrases = (
        [f"on case {quoted(culprit.name)}"]
        if solution.complete and culprit and culprit.verdict is not Verdict.AC
        else []
    )
    phrases.append(tally(solution))
    if solution.complete and solution.score is not None:
        phrases.append(f"score {solution.score:g}")
    return phrases + times(solution)


def tally(solution: SolutionResult) -> str:
    counts = Counter(case.verdict for case in solution.results.values())
    text = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict]) or "none"
    is_all = counts.total() == len(solution.case_names)
    return text if is_all else f"{text} of {plural(len(solution.case_names), 'case')}"


def times(solution: SolutionResult) -> list[str]:
    if not (slowest := solution.slowest):
        return []
    return [f"total {seconds(solution.total_time)}", f"worst {seconds(slowest.time)} (case {quoted(slowest.name)})"]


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
            best = f" of {group.best:g}" if 0 < group.best < math.inf else ""
            yield group.title, own.verdict, f"{own.score:g}{best}", own.note
