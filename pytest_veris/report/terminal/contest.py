"""The table that ends a contest's run, and what was left out of it."""

from collections.abc import Iterator

from pytest_veris.report.contest import problems, totals
from pytest_veris.report.style import Style, table
from pytest_veris.report.summary import brief
from pytest_veris.results.run import RunResult
from pytest_veris.text import quoted, some, visible

NAMES_SHOWN, NOTES_SHOWN = 20, 10
WHERE = " (the page and the JSON report have them all)"


def note_lines(run: RunResult, style: Style) -> Iterator[str]:
    notes = run.notes[:NOTES_SHOWN] if run.is_contest else run.notes[:]
    notes += [f"{more:,} more notes{WHERE}."] if (more := len(run.notes) - len(notes)) else []
    yield from (style.paint(f"note: {visible(note)}", "33") for note in notes)
    for why, paths in run.left_out.items():
        where = WHERE * (len(paths) > NAMES_SHOWN)
        yield style.paint(f"{why}: {quoted(some(paths, NAMES_SHOWN))}{where}", "33")


def contest_lines(run: RunResult, style: Style) -> Iterator[str]:
    rows = [[style.dim(title) for title in ("Problem", "Solution", "Verdict", "")]]
    for data, solutions in problems(run).items():
        for place, each in enumerate(solutions):
            verdict = style.badge(each.verdict) if each.complete and each.verdict else "partial run"
            phrases = style.join(*map(quoted, brief(each)))
            rows.append(["" if place else style.bold(quoted(data)), quoted(each.path), verdict, phrases])
    if rows[1:]:
        yield from [*table(rows), style.bold(style.join(*totals(run)))]
