"""A package's result in the terminal."""

from collections import Counter
from collections.abc import Iterator

from pytest_veris.report.packages import bounds, catches, group_cell, margins, package_facts, remembered, worst_time
from pytest_veris.report.style import LOOKS, Style, table, width_of
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.figures import figure
from pytest_veris.results.package import PackageResult, Variable
from pytest_veris.results.solution import GroupOutline, SolutionResult
from pytest_veris.text import quoted, some, visible

CATCHERS_SHOWN, EXAMPLES_SHOWN, VARIABLES_SHOWN = 3, 3, 30


def package_lines(package: PackageResult, style: Style) -> Iterator[str]:
    yield style.join(style.bold(quoted(package.path)), *package_facts(package))
    for warning in package.warnings:
        headline, *examples = visible(warning).split("\n")
        yield style.paint(f"warning: {headline}", "33")
        yield from _first([f"    {example}" for example in examples], EXAMPLES_SHOWN, "    ", style)
    if package.submissions:
        # By case where that fits and there is no score, and otherwise by group.
        lines = _matrix(package, style, by_case=not package.is_scored)
        yield from lines if max(map(width_of, lines)) <= style.width else _matrix(package, style, by_case=False)
    timing = [[style.dim(title), *map(quoted, facts)] for title, *facts in margins(package)]
    partial = {each.name for each in package.submissions if len(each.results) < len(each.case_names)}
    caught = [[quoted(name), _catchers(cases, name in partial, style)] for name, cases in catches(package)]
    for rows in filter(None, (timing, caught)):
        yield from ["", *table(rows, indent="  ")]
    for item, variables in package.variables.items():
        yield from ["", *_first(_bounds(item, variables, style), VARIABLES_SHOWN, "  ", style)]


def _first(lines: list[str], most: int, indent: str, style: Style) -> list[str]:
    more = style.dim(f"{indent}and {len(lines) - most} more, in the page and the JSON report")
    return lines if len(lines) <= most + 1 else [*lines[:most], more]


def _bounds(item: str, variables: list[Variable], style: Style) -> list[str]:
    rows = [[style.dim(title) for title in (quoted(item), "allows", "the cases have", "")]]
    rows += [[quoted(name), *ranges, style.paint(note, "33")] for name, *ranges, note in map(bounds, variables)]
    return table(rows, indent="  ")


def _matrix(package: PackageResult, style: Style, by_case: bool) -> list[str]:
    names = [quoted(group.title) for group in package.outline]
    rows = [[style.dim(title) for title in ("", "verdict", "worst", *names, "")]]
    for solution in package.submissions:
        assert solution.verdict
        verdict = style.badge(solution.verdict) + ("" if solution.score is None else f" {figure(solution.score)}")
        if by_case:
            cells = ["".join(_mark(solution.results.get(x), style) for x in group.cases) for group in package.outline]
        else:
            cells = [_cell(package, solution, group, style) for group in package.outline]
        note = style.dim(remembered(solution)) if solution.expected else style.tint("unexpected", Verdict.WA)
        python = package.interpreters.get(solution.name)
        name = quoted(solution.name) + (style.dim(f" ({quoted(python)})") if python else "")
        rows.append([name, verdict, worst_time(solution), *cells, note])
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
    verdict, amount = cell
    if package.is_scored:
        return style.tint(f"{verdict} {figure(amount)}", verdict)
    failures = Counter(case.verdict for case in solution.failures if case.name in group.cases)
    return ", ".join(style.tint(f"{count} {each}", each) for each, count in (failures or {verdict: amount}).items())


def _catchers(cases: list[str], is_partial: bool, style: Style) -> str:
    how = "first caught by" if is_partial else "caught only by" if len(cases) == 1 else "caught by"
    return f"{style.dim(how)} {quoted(some(cases[:1] if is_partial else cases, CATCHERS_SHOWN))}"
