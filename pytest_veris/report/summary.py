"""The final verdict, in words."""

from collections import Counter
from collections.abc import Iterator

from ..judge.results import RunResult, SolutionResult, Verdict
from ..judge.visible import quoted
from .style import LOOKS, Style, pad, plural, seconds, width_of


def verdict_lines(run: RunResult, style: Style) -> Iterator[str]:
    width = max((width_of(quoted(solution.path)) for solution in run.solutions), default=0)
    for solution in run.solutions:
        name = style.bold(pad(quoted(solution.path), width))
        if solution.complete and solution.verdict:
            yield f"{name}  final verdict {style.badge(solution.verdict)}  {style.join(*facts(solution))}"
        else:
            yield f"{name}  {style.join('partial run', *facts(solution))}"
            yield f"{' ' * width}  {standing(solution)}"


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


def standing(solution: SolutionResult) -> str:
    """For a run that awarded no final verdict."""
    if solution.verdict is None:
        return "No final verdict yet: run every case to get one."
    age = "for an earlier source" if solution.is_for_earlier_source else "for this source"
    return f"The final verdict {solution.verdict} still stands, {age}. Run every case to rejudge."
