"""A contest's solutions, by problem."""

from pytest_veris.results.case import Verdict
from pytest_veris.results.run import RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural


def problems(run: RunResult) -> dict[str, list[SolutionResult]]:
    """Without the solutions of which nothing was run, and without packages' submissions."""
    found: dict[str, list[SolutionResult]] = {}
    for solution in run.solutions:
        is_broken = solution.build and not solution.build.ok
        if not solution.name and (solution.results or solution.complete or is_broken):
            found.setdefault(solution.data or "?", []).append(solution)
    return dict(sorted(found.items(), key=lambda pair: pair[0] == "?"))


def totals(run: RunResult) -> list[str]:
    by_problem = problems(run)
    verdicts = [each.verdict if each.complete else None for group in by_problem.values() for each in group]
    counts = [f"{verdicts.count(each):,} {each or 'partial'}" for each in (*Verdict, None) if each in verdicts]
    sizes = [plural(len(by_problem.keys() - {"?"}), "problem"), plural(len(verdicts), "solution")]
    return [*sizes, ", ".join(counts)] if counts else sizes
