"""The holes in one problem's tests, under the inputs that close them."""

from collections.abc import Iterator

from pytest_veris.report.holes import advice, case_heading, disagreement_heading, hole_facts, outputs
from pytest_veris.report.style import Style
from pytest_veris.results.case import CaseResult
from pytest_veris.results.holes import HoleReport
from pytest_veris.text import quoted

HOLES_SHOWN = 3


def hole_lines(report: HoleReport, style: Style) -> Iterator[str]:
    yield f"{style.bold(quoted(report.path))}  {style.join(*hole_facts(report))}"
    for case in report.cases:
        yield from ["", f"  {quoted(case_heading(case))}"]
        for hole in case.holes[:HOLES_SHOWN]:
            yield f"    {style.badge(hole.result.verdict)}  {quoted(hole.solution)}:{hole.line}, {hole.mistake}"
            yield style.dim(style.clip(f"      - {quoted(hole.before)}", style.width))
            yield style.clip(f"      + {quoted(hole.after)}", style.width)
            yield from _outputs(hole.result, style) if hole is case.holes[0] else ()
        if rest := case.holes[HOLES_SHOWN:]:
            yield f"    and {len(rest)} more, which the page and the JSON report list"
    for each in report.disagreements:
        yield from ["", f"  {quoted(disagreement_heading(each))}", *_outputs(each.result, style)]
    if lines := [f"  {quoted(line)}" for line in advice(report)]:
        yield from [""] * bool(report.cases or report.disagreements) + lines


def _outputs(result: CaseResult, style: Style) -> Iterator[str]:
    for title, text in outputs(result):
        yield f"      {style.dim(title.ljust(6))}  {style.clip(quoted(text), style.width - 14)}"
