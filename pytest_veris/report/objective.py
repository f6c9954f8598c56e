"""An optimisation problem's scores, as rows of plain text."""

from typing import Any

import msgspec

from pytest_veris.results.objective import ScoredCase, Scores


def score_rows(table: Scores) -> list[list[str]]:
    """The heading, a row for each case, and then the standings."""
    standings = table.standings
    against = "" if len(standings) > 1 else " against earlier runs"
    return [
        ["Case", *table.solutions, f"{'Lowest' if table.minimize else 'Highest'} so far"],
        *(_row(table, case) for case in table.cases),
        ["Total", *(exact(each.total) for each in standings), exact(sum(table.best(x) or 0 for x in table.cases))],
        ["Relative to the best", *(f"{each.relative:.3%}" for each in standings), ""],
        [f"Wins, ties, losses{against}", *(f"{each.wins}, {each.ties}, {each.losses}" for each in standings), ""],
    ]


def scores_json(table: Scores) -> dict[str, Any]:
    cases = [
        {"name": x.name, "scores": x.scores, "best": table.best(x), "earlier_best": x.earlier_best} for x in table.cases
    ]
    return {
        "objective": "min" if table.minimize else "max",
        "standings": msgspec.to_builtins(table.standings),
        "cases": cases,
    }


def exact(score: float) -> str:
    return f"{int(score):,}" if score == int(score) else f"{score:,.15g}"


def _row(table: Scores, case: ScoredCase) -> list[str]:
    cells = [exact(x) if x is not None else str(got or "") for x, got in zip(case.scores, case.verdicts, strict=True)]
    best = table.best(case)
    is_new = case.earlier_best is not None and best != case.earlier_best
    return [case.name, *cells, "" if best is None else "new " * is_new + exact(best)]
