"""The step summary on GitHub Actions."""

import re
from collections.abc import Iterator

from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.text import quoted, some

from .style import LOOKS, label
from .summary import facts, last_verdict

MOST_ROWS = 100
"""GitHub refuses a summary of more than 1 MiB."""


def step_summary(run: RunResult, failures: list[tuple[str, ItemResult]]) -> str:
    solutions = []
    for solution in run.solutions:
        verdict = solution.verdict if solution.complete else None
        shown = label(verdict, LOOKS[verdict].icon) if verdict else "partial run"
        is_surprise = solution.expected is False or (solution.expected is None and verdict and verdict.is_failure)
        details = [*facts(solution), *([] if solution.complete else [last_verdict(solution)])]
        solutions.append([_text(solution.path), f"**{shown}**" if is_surprise else shown, _text(", ".join(details))])
    lines = ["### veris", "", *_table(["Solution", "Verdict", "Details"], solutions)]
    lines += _table(["Failed", "Why"], [[_text(name), _text(result.headline)] for name, result in failures])
    notes = [*(f"{why}: {some(paths, 10)}" for why, paths in run.left_out.items()), *run.notes]
    return "\n".join([*lines, *(f"- {_text(note)}" for note in notes[:MOST_ROWS]), ""])


def _table(titles: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield from (f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(titles), *rows[:MOST_ROWS]])
        yield f"\nAnd {len(rows) - MOST_ROWS:,} more.\n" if len(rows) > MOST_ROWS else ""


def _text(text: str) -> str:
    """As entities, these characters cannot make markup, a link or a mention."""
    return re.sub(r"[\\`*_{}\[\]<>#!|&~$@:\"]|(?<=www)\.", lambda found: f"&#{ord(found[0])};", quoted(text)[:300])
