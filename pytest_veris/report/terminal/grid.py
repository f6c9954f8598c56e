"""A solution's cases as a grid of numbered cells."""

import itertools

from pytest_veris.report.style import LOOKS, Style, pad
from pytest_veris.results.case import Verdict
from pytest_veris.results.naming import labels
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, quoted, seconds

MOST_ROWS = 12
"""A grid that needs more has one character for each case."""


def heading(solution: SolutionResult, style: Style) -> str:
    build = solution.build
    if build is None:
        status = "compiling"
    elif solution.language == "command":
        status = ""
    elif not build.ok:
        status = style.tint("does not compile", Verdict.WA)
    else:
        status = "build cached" if build.cached else f"built in {seconds(build.seconds)}"
    limit = f"limit {solution.time_limit:g} s" if solution.time_limit else ""
    cases = plural(len(solution.case_names), "case")
    return style.join(style.bold(quoted(solution.path)), solution.language, status, cases, limit)


def rows(solution: SolutionResult, style: Style) -> list[str]:
    results = solution.results
    verdicts = [results[name].verdict if name in results else None for name in solution.case_names]
    numbers = labels(solution.case_names)
    digits = max(map(len, numbers), default=1)
    per_row = _rounded(style.width // (digits + 5))
    if len(verdicts) > per_row * MOST_ROWS:
        return _compact_rows(verdicts, numbers, digits, style)
    cells = [_cell(number, verdict, digits, style) for number, verdict in zip(numbers, verdicts, strict=True)]
    return [" ".join(cells[start : start + per_row]).rstrip() for start in range(0, len(cells), per_row)]


def _rounded(count: int) -> int:
    """Rows of 5, 10, 20 or 50 are easy to count along."""
    return next((step for step in (100, 50, 25, 20, 15, 10, 5) if step <= count), max(1, count))


def _cell(number: str, verdict: Verdict | None, digits: int, style: Style) -> str:
    icon = style.icon(verdict) if verdict else style.symbol("·", ".")
    text = f" {pad(icon, 2)}{number:<{digits}} "
    return style.fill(text, verdict) if verdict else style.dim(text)


def _compact_rows(verdicts: list[Verdict | None], numbers: list[str], digits: int, style: Style) -> list[str]:
    per_row = _rounded(style.width - digits - 2)
    chunks = [(start, verdicts[start : start + per_row]) for start in range(0, len(verdicts), per_row)]
    lines = []
    for kinds, same in itertools.groupby(chunks, key=lambda chunk: set(chunk[1])):
        group = list(same)
        if len(kinds) == 1 and len(group) > 1:
            verdict, last = next(iter(kinds)), group[-1][0] + len(group[-1][1])
            said = style.tint(f"{style.icon(verdict)} all {verdict}", verdict) if verdict else style.dim("not run")
            lines.append(f"{style.dim(f'{numbers[group[0][0]]:>{digits}} to {numbers[last - 1]}')}  {said}")
        else:
            lines += [f"{style.dim(f'{numbers[start]:>{digits}}')} {_strip(row, style)}" for start, row in group]
    return lines


def _strip(verdicts: list[Verdict | None], style: Style) -> str:
    parts = []
    for verdict, same in itertools.groupby(verdicts):
        count = len(list(same))
        if verdict is None:
            parts.append(style.dim(style.symbol("·", ".") * count))
        elif verdict is Verdict.AC:
            parts.append(style.tint(style.icon(verdict) * count, verdict))
        else:
            parts.append(style.fill(LOOKS[verdict].plain_icon * count, verdict))
    return "".join(parts)
