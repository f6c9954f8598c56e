"""The last lines of a run."""

from collections.abc import Iterator

from pytest_veris.report.stress import stress_facts, stress_story
from pytest_veris.report.style import Style, table
from pytest_veris.report.summary import facts, group_rows, last_verdict
from pytest_veris.results.run import RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, quoted

from .classes import class_lines
from .contest import contest_lines, note_lines
from .extras import score_lines, stderr_lines
from .holes import hole_lines
from .packages import package_lines


def conclusion_lines(run: RunResult, style: Style) -> Iterator[str]:
    yield from stderr_lines(run, style)
    yield from score_lines(run, style)
    yield from note_lines(run, style)
    for number, package in enumerate(run.packages):
        yield from [""] * bool(number) + [*package_lines(package, style)]
    for number, report in enumerate(run.holes):
        yield from [""] * bool(number) + [*hole_lines(report, style)]
    if run.graded:
        yield from class_lines(run.graded, style)
    for solution in run.solutions:
        if rows := [
            [quoted(name), style.badge(got), score, quoted(note)] for name, got, score, note in group_rows(solution)
        ]:
            yield from [style.bold(f"{quoted(solution.path)}, by group"), *table(rows, indent="  ")]
        if test := solution.stress:
            phrases = style.join(*map(quoted, stress_facts(test)))
            yield f"{style.bold(quoted(solution.path))}  stress test {style.badge(test.verdict)}  {phrases}"
            yield from (f"  {quoted(line)}" for line in stress_story(test))
    if run.is_contest:
        yield from contest_lines(run, style)
    elif run.is_judging:
        yield from table(
            [row for solution in run.solutions if not solution.name for row in _verdict_rows(solution, style)]
        )


def decided_line(solution: SolutionResult, style: Style) -> str:
    """For a solution that has failed, and still has cases to run. Empty for any other."""
    left = len(solution.case_names) - len(solution.results)
    if not left or not (case := next((each for each in solution.leading_cases() if each.verdict.is_failure), None)):
        return ""
    verdict = f"{style.bold(quoted(solution.path))}  is {style.badge(case.verdict)}  on case {quoted(case.name)}"
    return style.join(verdict, style.dim(f"{plural(left, 'case')} to go; Ctrl-C stops, and keeps this verdict"))


def _verdict_rows(solution: SolutionResult, style: Style) -> list[tuple[str, str]]:
    name = style.bold(quoted(solution.path))
    if solution.complete and solution.verdict:
        return [(name, f"final verdict {style.badge(solution.verdict)}  {style.join(*facts(solution))}")]
    return [(name, style.join("partial run", *facts(solution))), ("", last_verdict(solution))]
