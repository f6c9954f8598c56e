"""The overview at the top of the page, and each item's details."""

import functools
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

import jinja2
from markupsafe import Markup

from pytest_veris.report import classes, contest, holes, objective, packages, stress, summary
from pytest_veris.report.clues import clue_lines
from pytest_veris.report.lines import Line, lines_of, side_by_side, transcript_lines
from pytest_veris.report.style import LOOKS
from pytest_veris.results.case import CaseResult, Evidence, Excerpt, Verdict
from pytest_veris.results.gradebook import output_of, plain
from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, quoted, seconds, size, visible

HERE = Path(__file__).parent
MOST_CARDS = 8
MOST_BARS = 400
LINES_SHOWN = 12

Anchors = Mapping[tuple[str, str], str]
"""The id of the row that shows each solution's case."""


def overview(run: RunResult, anchors: Anchors) -> str:
    """The templates escape every value, and make its control characters visible."""
    groups: dict[tuple[str, ...], list[SolutionResult]] = {}
    for solution in (each for each in run.solutions if each.name or not run.is_contest):
        groups.setdefault(tuple(solution.case_names), []).append(solution)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
    )
    templates.filters |= {"seconds": seconds, "size": size, "plural": plural, "plain": plain, "output_of": output_of}
    return templates.get_template("overview.html").render(
        run=run,
        cards=run.solutions[:MOST_CARDS] if run.is_judging and not run.is_contest else [],
        matrices=[group for names, group in groups.items() if names and (len(group) > 1 or not run.is_judging)],
        cells=functools.partial(_cells, anchors=anchors),
        bars=_bars,
        badge=badge,
        looks=LOOKS,
        summary=summary,
        packages=packages,
        classes=classes,
        contest=contest,
        stress=stress,
        holes=holes,
        objective=objective,
        css=Markup((HERE / "page.css").read_text("utf-8")),
        script=Markup((HERE / "page.js").read_text("utf-8")),
    )


def details(result: ItemResult, command: str | None) -> str:
    """Written by hand, since there is one for every item and a template takes five times as long."""
    case = result.case
    parts = []
    if result.message:
        parts.append(f'<p class="message">{_text(result.message)}</p>')
    if result.details:
        parts.append(f"<pre>{_text(result.details)}</pre>")
    if case:
        parts += [
            f'<p class="{kind}">{_text(text)}</p>'
            for kind, text in (
                ("message", case.message),
                ("hint", "\n".join([case.hint, *clue_lines(case.clues)]).strip()),
            )
            if text
        ]
        parts += _panels(case.evidence)
    if command:
        parts.append(f'<p class="rerun"><code>{_text(command)}</code></p>')
    return "".join(parts)


def badge(verdict: Verdict) -> Markup:
    return Markup(f'<span class="badge {verdict}">{LOOKS[verdict].icon} {verdict}</span>')


def _panels(evidence: Evidence) -> Iterator[str]:
    if evidence.input:
        yield _panel("Input", evidence.input, [*lines_of(evidence.input)])
    if evidence.transcript:
        lines = "".join(
            f'<div class="{speaker}">{escape(text)}</div>' for speaker, text in transcript_lines(evidence.transcript)
        )
        yield f'<section class="wide"><h4>Dialogue</h4><div class="lines dialogue">{lines}</div></section>'
    if evidence.answer and evidence.output:
        rows = side_by_side(evidence.answer, evidence.output)
        yield _panel("Expected output", evidence.answer, [row[0] for row in rows], "expected")
        yield _panel("Output", evidence.output, [row[1] for row in rows], "actual")
    elif evidence.output:
        yield _panel("Output", evidence.output, [*lines_of(evidence.output)])
    if evidence.stderr:
        yield f'<section class="wide"><h4>Error stream</h4><pre>{_text(evidence.stderr.expandtabs(4))}</pre></section>'


def _panel(title: str, excerpt: Excerpt, lines: list[Line | None], kind: str = "wide") -> str:
    is_all = excerpt.is_whole and len(lines) <= LINES_SHOWN
    note = "empty" if not excerpt.size else size(excerpt.size) if is_all else f"part of {size(excerpt.size)}"
    body = "".join(map(_line, lines[:LINES_SHOWN]))
    return f'<section class="{kind}"><h4>{title} <small>{note}</small></h4><div class="lines">{body}</div></section>'


def _line(line: Line | None) -> str:
    if line is None:
        return "<div></div>"
    text = "".join(
        f"<mark>{escape(piece.text)}</mark>" if piece.is_marked else escape(piece.text) for piece in line.pieces
    )
    return f'<div data-n="{line.number}">{"…" * line.is_cut_before}{text}{"…" * line.is_cut_after}</div>'


def _cells(solution: SolutionResult, is_numbered: bool, anchors: Anchors) -> Iterator[Markup]:
    for number, name in enumerate(solution.case_names, 1):
        if not (case := solution.results.get(name)):
            yield Markup(f'<a title="{_text(name)}: not run">{number if is_numbered else "·"}</a>')
            continue
        link = f' href="#{anchor}"' if (anchor := anchors.get((solution.path, name))) else ""
        text = f"{LOOKS[case.verdict].icon} {number}" if is_numbered else LOOKS[case.verdict].icon
        yield Markup(f'<a class="{case.verdict}"{link} title="{_describe(case)}">{text}</a>')


def _bars(solution: SolutionResult) -> tuple[list[tuple[CaseResult, float]], float, float]:
    """The chart: cases with their heights, the limit's height (out of 100), and the time at the top."""
    cases = solution.cases
    step = -(-len(cases) // MOST_BARS) or 1
    worst = [max(cases[start : start + step], key=lambda case: case.elapsed) for start in range(0, len(cases), step)]
    top = max([(solution.time_limit or 0) * 1.25, 0.001, *(case.elapsed for case in worst)])
    return [(case, 100 * case.elapsed / top) for case in worst], 100 * (solution.time_limit or 0) / top, top


def _describe(case: CaseResult) -> str:
    return escape(f"{quoted(case.name)}: {case.verdict}, {seconds(case.time)}")


def _text(content: str | bytes) -> str:
    return escape(visible(content))


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str | bytes) and not isinstance(value, Markup) else value
