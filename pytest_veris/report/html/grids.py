"""The figures of the overview: cells that open their cases, the chart of times, and where solutions differ."""

from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from pytest_veris.results.case import CaseResult
from pytest_veris.results.naming import labels
from pytest_veris.results.solution import SolutionResult

from .panels import text
from .views import Views

SIGNS = {"AC": "✓", "WA": "✗", "RE": "!", "IE": "?", "unchecked": "○", "pass": "✓", "fail": "✗", "skip": "-"}
"""The other verdicts go by their initials."""
MOST_NAMED, MOST_NUMBERED, MOST_BARS, MOST_FOLDERS = 48, 400, 300, 20


class Chart(NamedTuple):
    bars: list[tuple[CaseResult, float]]
    """With heights out of 100. Of many cases, each bar is the slowest of its neighbours."""
    limit: float | None
    """Its height, unless it is so far above that the bars would be flat."""


def sign(state: str) -> str:
    return SIGNS.get(state, state[0])


def cell(views: Views, owner: str, name: str, content: str | None = None) -> Markup:
    """The script gives each link its title."""
    content = content and text(content)
    if not (view := views.of(owner, name)):
        return Markup(f'<span title="{text(name)}: not run">{content or "·"}</span>')
    return Markup(f'<a class="{view.state}" href="{view.link}">{sign(view.state) if content is None else content}</a>')


def strip(views: Views, solution: SolutionResult, names: list[str]) -> Markup:
    return Markup("".join(cell(views, solution.path, name) for name in names))


def grid(views: Views, solution: SolutionResult) -> Markup:
    """By folder. Few cases have their names, more have their labels, and a great many only colours."""
    numbered = list(zip(labels(solution.case_names), solution.case_names, strict=True))
    folders = [(folder, [*run]) for folder, run in groupby(numbered, key=lambda pair: pair[1].rpartition("/")[0])]
    kind = "named" if len(numbered) <= MOST_NAMED else "numbered" if len(numbered) <= MOST_NUMBERED else "dense"
    html = []
    for folder, cases in folders if len(folders) <= MOST_FOLDERS else [("", numbered)]:
        html.append(f"<h4>{text(folder)}</h4>" * bool(folder) + f'<div class="cells {kind}">')
        for number, name in cases:
            view, short = views.of(solution.path, name), name.removeprefix(f"{folder}/")
            mark = sign(view.state) if view else "·"
            content = {"named": f"{mark} {short}", "numbered": f"{mark * (mark not in '✓·')}{number}"}.get(kind)
            html.append(cell(views, solution.path, name, content))
        html.append("</div>")
    return Markup("".join(html))


def chart(solution: SolutionResult) -> Chart:
    cases, limit = solution.cases, solution.time_limit or 0
    step = -(-len(cases) // MOST_BARS) or 1
    bars = [max(cases[start : start + step], key=lambda x: x.time_taken) for start in range(0, len(cases), step)]
    worst = max(0.001, *(case.time_taken for case in bars))
    top = max(worst, limit * 1.25) if worst * 10 > limit else worst
    return Chart([(case, 100 * case.time_taken / top) for case in bars], 100 * limit / top if limit <= top else None)


def problem_titles(folders: list[str]) -> dict[str, str]:
    """Without the name of the data's folder, if that is the same in all."""
    is_shared = len({name.rpartition("/")[2] for name in folders}) == 1 < len(folders)
    return {name: (is_shared and name.rpartition("/")[0]) or name for name in folders}


def rivals(solutions: list[SolutionResult]) -> list[list[SolutionResult]]:
    """Sets of solutions that ran on the same cases."""
    found: dict[tuple[str, ...], list[SolutionResult]] = {}
    for solution in (each for each in solutions if each.results):
        found.setdefault((solution.data, *solution.case_names), []).append(solution)
    return [group for group in found.values() if len(group) > 1]


def differing(group: list[SolutionResult]) -> list[str]:
    """The cases on which their verdicts differ."""
    return [
        name for name in group[0].case_names if len({x.results[name].verdict for x in group if name in x.results}) > 1
    ]
