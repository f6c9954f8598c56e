"""A package's result in words, for the terminal and the page alike."""

from collections.abc import Iterator

from pytest_veris.results.case import Verdict, final_verdict
from pytest_veris.results.package import PackageResult, Variable
from pytest_veris.results.solution import GroupOutline, SolutionResult
from pytest_veris.text import plural, seconds


def package_facts(package: PackageResult) -> list[str]:
    limit = [f"time limit {each.seconds:g} s ({each.origin})" for each in [package.time_limit] if each]
    return [package.format, plural(sum(len(group.cases) for group in package.outline), "case"), *limit]


def worst_time(solution: SolutionResult) -> str:
    return seconds(max(case.time_taken for case in solution.cases)) if solution.results else ""


def remembered(solution: SolutionResult) -> str:
    count = sum(case.cached for case in solution.cases)
    return "" if not count else "remembered" if count == len(solution.results) else f"{count} remembered"


def group_cell(package: PackageResult, solution: SolutionResult, group: GroupOutline) -> tuple[Verdict, float] | None:
    """A group's verdict, with its score or with the number of cases that had that verdict."""
    if package.is_scored:
        score = solution.groups.get(group.name)
        return (score.verdict, score.score) if score else None
    verdicts = [solution.results[name].verdict for name in group.cases if name in solution.results]
    return (verdict := final_verdict(verdicts), verdicts.count(verdict)) if verdicts else None


def margins(package: PackageResult) -> Iterator[tuple[str, str, str, str]]:
    """On each side of the limit: what it is, the time, the margin, and whose time it is."""
    limit = package.time_limit.seconds if package.time_limit else None
    if limit and (lower := package.slowest_accepted):
        ratio = limit / max(lower.time, 0.001)
        # A wrong answer has to come in time too, so it can be what bounds the limit.
        is_wrong = any(x.name == lower.submission and x.verdict is not Verdict.AC for x in package.submissions)
        yield (
            "slowest in time" if is_wrong else "slowest accepted",
            lower.took,
            _margin(ratio, "under", lower.margin),
            lower.run,
        )
    if limit and (upper := package.fastest_too_slow):
        yield "fastest too slow", upper.took, _margin(upper.time / limit, "over", upper.margin), upper.run


def catches(package: PackageResult) -> Iterator[tuple[str, list[str]]]:
    """Each submission that some case rejects, with those cases."""
    for solution in package.submissions:
        if names := [case.name for case in solution.failures if case.verdict is not Verdict.IE]:
            yield solution.name, names


def bounds(variable: Variable) -> tuple[str, str, str, str]:
    """Its name, what the validator allows, what the cases have, and which bounds they miss."""
    low, high = _figure(variable.low), _figure(variable.high)
    # testlib tells only whether a bound is reached.
    smallest = low if variable.smallest is None and variable.reaches_low else _figure(variable.smallest)
    largest = high if variable.largest is None and variable.reaches_high else _figure(variable.largest)
    missed = variable.missed
    allowed, reached = ("?" if ends == ("?", "?") else " to ".join(ends) for ends in ((low, high), (smallest, largest)))
    note = "" if not missed else "neither bound is reached" if missed[1:] else f"the {missed[0]} bound is not reached"
    return variable.name, allowed, "both bounds" if reached == "?" and not missed else reached, note


def _figure(value: float | None) -> str:
    return "?" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.10g}"


def _margin(ratio: float, side: str, needed: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f}x {side} the limit" + (f", needs {needed:g}x" if needed > 1 else "")
