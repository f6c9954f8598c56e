"""A package's result in the terminal."""

from collections.abc import Iterator

from pytest_veris.report.packages import catches, group_cell, margins, package_facts, remembered, worst_time
from pytest_veris.report.style import LOOKS, Style, table, width_of
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.package import PackageResult
from pytest_veris.results.solution import GroupOutline, SolutionResult
from pytest_veris.text import quoted, some, visible

CATCHERS_SHOWN = 3


def package_lines(package: PackageResult, style: Style) -> Iterator[str]:
    yield style.join(style.bold(quoted(package.path)), *package_facts(package))
    yield from (style.paint(f"warning: {visible(warning)}", "33") for warning in package.warnings)
    if package.submissions:
        # By case where that fits and there is no score, and otherwise by group.
        lines = _matrix(package, style, by_case=not package.is_scored)
        yield from lines if max(map(width_of, lines)) <= style.width else _matrix(package, style, by_case=False)
    timing = [[style.dim(title), *map(quoted, facts)] for title, *facts in margins(package)]
    for rows in filter(None, (timing, [[quoted(name), _catchers(cases, style)] for name, cases in catches(package)])):
        yield from ["", *table(rows, indent="  ")]


def _matrix(package: PackageResult, style: Style, by_case: bool) -> list[str]:
    names = [quoted(group.title) for group in package.outline]
    rows = [[style.dim(title) for title in ("", "verdict", "worst", *names, "")]]
    for solution in package.submissions:
        assert solution.verdict
        verdict = style.badge(solution.verdict) + ("" if solution.score is None else f" {solution.score:g}")
        if by_case:
            cells = ["".join(_mark(solution.results.get(x), style) for x in group.cases) for group in package.outline]
        else:
            cells = [_cell(package, solution, group, style) for group in package.outline]
        note = style.dim(remembered(solution)) if solution.expected else style.tint("unexpected", Verdict.WA)
        rows.append([quoted(solution.name), verdict, worst_time(solution), *cells, note])
    return table(rows, indent="  ")


def _mark(case: CaseResult | None, style: Style) -> str:
    if case is None:
        return style.dim(style.symbol("·", "."))
    if case.verdict is Verdict.AC:
        return style.tint(style.icon(case.verdict), case.verdict)
    return style.fill(LOOKS[case.verdict].plain_icon, case.verdict)


def _cell(package: PackageResult, solution: SolutionResult, group: GroupOutline, style: Style) -> str:
    if not (cell := group_cell(package, solution, group)):
        return _mark(None, style)
    verdict, figure = cell
    return style.tint(f"{verdict} {figure:g}" if package.is_scored else f"{figure} {verdict}", verdict)


def _catchers(cases: list[str], style: Style) -> str:
    return f"{style.dim('caught only by' if len(cases) == 1 else 'caught by')} {quoted(some(cases, CATCHERS_SHOWN))}"
