"""A package's overview in the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..judge.results import CaseResult, Verdict
from ..judge.visible import quoted, visible
from ..report.style import LOOKS, Style, pad, plural, width_of
from .model import Group

if TYPE_CHECKING:
    from .overview import Overview, Row

CATCHERS_SHOWN = 3


def overview_lines(overview: Overview, style: Style) -> Iterator[str]:
    yield style.join(style.bold(quoted(overview.name)), *overview.facts())
    yield from (style.paint(f"warning: {visible(slip)}", "33") for slip in overview.slips)
    if overview.rows():
        yield from _matrix(overview, style)
    if margins := [[style.dim(title), *map(quoted, facts)] for title, *facts in overview.margins()]:
        yield from ["", *table(margins)]
    if catches := [[quoted(name), _catchers(cases, style)] for name, cases in overview.catches()]:
        yield from ["", *table(catches)]
    yield ""


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(["", *map(pad, row, widths)]).rstrip() for row in rows]


def _matrix(overview: Overview, style: Style) -> list[str]:
    """By case where that fits and there is no score, and otherwise by group."""
    lines = _matrix_by(overview, style, by_case=True)
    if overview.package.scoring or max(map(width_of, lines)) > style.width:
        return _matrix_by(overview, style, by_case=False)
    return lines


def _matrix_by(overview: Overview, style: Style, by_case: bool) -> list[str]:
    names = [quoted(group.title) for group in overview.groups]
    rows = [[style.dim(title) for title in ("", "verdict", "worst", *names, "")]]
    for row in overview.rows():
        record = row.record
        assert record.verdict
        verdict = style.badge(record.verdict) + ("" if record.score is None else f" {record.score:g}")
        cells = [
            "".join(_mark(case, style) for case in row.results_in(group))
            if by_case
            else _cell(overview, row, group, style)
            for group in overview.groups
        ]
        note = style.dim(row.remembered) if record.expected else style.tint("unexpected", Verdict.WA)
        rows.append([quoted(row.submission.name), verdict, row.worst, *cells, note])
    return table(rows)


def _mark(case: CaseResult | None, style: Style) -> str:
    if case is None:
        return style.dim(style.symbol("·", "."))
    if case.verdict is Verdict.AC:
        return style.tint(style.icon(case.verdict), case.verdict)
    return style.fill(LOOKS[case.verdict].plain_icon, case.verdict)


def _cell(overview: Overview, row: Row, group: Group, style: Style) -> str:
    if not (cell := overview.cell(row, group)):
        return _mark(None, style)
    verdict, figure = cell
    return style.tint(f"{verdict} {figure}" if overview.package.scoring else f"{figure} {verdict}", verdict)


def _catchers(cases: list[str], style: Style) -> str:
    if len(cases) == 1:
        return f"{style.dim('caught only by')} {quoted(cases[0])}"
    more = f" and {plural(len(cases) - CATCHERS_SHOWN, 'other')}" if len(cases) > CATCHERS_SHOWN else ""
    return f"{style.dim('caught by')} {quoted(', '.join(cases[:CATCHERS_SHOWN]))}{more}"
