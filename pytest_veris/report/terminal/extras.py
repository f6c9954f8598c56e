"""What only some runs end with: an optimisation problem's scores, and what a debug build said on passing cases."""

from collections.abc import Iterator

from pytest_veris.report.objective import score_rows
from pytest_veris.report.style import Style, table
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import RunResult
from pytest_veris.text import quoted, some, visible

CASES_SHOWN, LINES_SHOWN = 5, 12


def score_lines(run: RunResult, style: Style) -> Iterator[str]:
    for scores in run.scores:
        rows = [[*map(quoted, row)] for row in score_rows(scores)]
        heading, *lines = table(rows, right=range(1, len(rows[0])))
        yield from [style.bold(heading), *lines[:-3], *map(style.bold, lines[-3:]), ""]


def stderr_lines(run: RunResult, style: Style) -> Iterator[str]:
    for solution in (each for each in run.solutions if each.is_debug):
        cases = [case for case in solution.cases if case.verdict is Verdict.AC and case.evidence.stderr.strip()]
        for case in cases[:CASES_SHOWN]:
            lines = visible(case.evidence.stderr.expandtabs(4).rstrip()).splitlines()
            yield f"{style.bold(quoted(f'{solution.path}::{case.name}'))}  {style.badge(case.verdict)}  stderr"
            yield from (f"  {style.clip(line, style.width - 2)}" for line in lines[:LINES_SHOWN])
            yield from [style.dim(f"  For all: veris show {quoted(case.name)} stderr")] * (len(lines) > LINES_SHOWN)
        if rest := [case.name for case in cases[CASES_SHOWN:]]:
            yield style.dim(f"`veris show CASE stderr` prints that of {quoted(some(rest))}.")
        yield from [""] * bool(cases)
