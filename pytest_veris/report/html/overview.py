"""The page: an overview, and the views that its links open."""

import os
from collections import Counter
from functools import partial

from markupsafe import Markup
from msgspec.structs import replace

from pytest_veris import options
from pytest_veris.report import classes, contest, holes, objective, packages, stress, summary
from pytest_veris.report.style import LOOKS
from pytest_veris.results.case import Verdict
from pytest_veris.results.holes import Disagreement, Hole
from pytest_veris.results.run import RunResult

from . import grids
from .headline import Headline, culprit, headline, soundness
from .panels import block
from .rendering import render
from .views import ShownItem, View, Views


def overview(run: RunResult, use: str, items: list[ShownItem], other_tests: dict[str, bool]) -> str:
    """`other_tests` are those that pytest-html's own table shows, with whether each failed."""
    views, checks = Views(run, items), _checks(run, use, items)
    top = headline(run, use, items, checks, views)
    if failed := sum(other_tests.values()):
        text = top.text if top.state == "fail" else f"{top.text}, but other tests failed"
        top = Headline("fail", text, [*top.facts, f"{failed:,} of the other tests failed"], top.view)
    errors = [
        item for item in items if item.has_failed and item.result and not (item.result.verdict or item.result.holes)
    ]
    return render(
        "page.html",
        run=run,
        top=top,
        solutions=[each for each in run.solutions if not each.name],
        checks=checks,
        errors=[item for item in errors if item.group not in checks and not run.graded],
        has_other_tests=bool(other_tests),
        passes=Counter(case.name for each in run.solutions for case in each.cases if case.verdict is Verdict.AC),
        views=views,
        cell=partial(grids.cell, views),
        proof=partial(_proof, views),
        data=lambda: Markup(views.as_json()),
        culprit=culprit,
        soundness=soundness,
        looks=LOOKS,
        grids=grids,
        summary=summary,
        packages=packages,
        classes=classes,
        contest=contest,
        stress=stress,
        holes=holes,
        objective=objective,
    )


def _checks(run: RunResult, use: str, items: list[ShownItem]) -> dict[str, list[ShownItem]]:
    """By package. One that cannot be read has no result of its own, but it has an item."""
    found: dict[str, list[ShownItem]] = {}
    solutions = {each.path for each in run.solutions if not each.name}
    for item in items if use in (options.SOLUTION, options.PACKAGE) else ():
        if item.group not in solutions:
            found.setdefault(item.group, []).append(item)
    return {name: checks for name, checks in found.items() if any(item.result for item in checks)}


def _proof(views: Views, found: Hole | Disagreement, input_path: str) -> View:
    case = replace(
        found.result, name=os.path.basename(input_path), evidence=replace(found.result.evidence, input_path=input_path)
    )
    if isinstance(found, Disagreement):
        return views.add_case(found.solutions[0], case)
    return views.add_case(f"{found.solution}:{found.line}", case, block(f"- {found.before}\n+ {found.after}"))
