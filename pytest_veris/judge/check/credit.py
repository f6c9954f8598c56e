"""The one rule for partial credit: less than full credit is WA, and keeps its score."""

from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict
from pytest_veris.results.figures import figure

FULL = 1 - 1e-9
"""Points are printed in decimal, and lose their last digits."""


def of_share(share: float, message: str, score: float | None = None) -> Decision:
    """For a share of full credit, from 0 to 1. It is the score too, unless one is given."""
    if 0 < share < FULL:
        amount = f"{share:g}" if score is None else f"{figure(score)} of {figure(score / share)}"
        message = f"partial score {amount}: {message}".removesuffix(": ")
    verdict = Verdict.AC if share >= FULL else Verdict.WA
    return Decision(verdict, message, score=share if score is None else score, score_multiplier=share)


def usual_full(points: float) -> float:
    """Checkers count in shares or in percent."""
    return 1 if points <= 1 else 100


def of_points(case: Case, points: float, message: str, answers_own: Decision | None) -> Decision:
    """For points on a scale that the checker does not state. `answers_own` is what it says of the answer."""
    is_answer_accepted = answers_own is not None and answers_own.verdict is Verdict.AC
    earned = answers_own.score if answers_own and is_answer_accepted else None
    stated = 100 if case.checker_scores == "percent" else case.points
    if full := max(earned or 0, 0) or stated:
        decision = of_share(points / full, message, points)
        return replace(decision, score_multiplier=None) if decision.verdict is Verdict.AC else decision
    # A checker that has a plain "ok" for the answer means 1 point as one percent.
    return of_share(points / (100 if is_answer_accepted and points == 1 else usual_full(points)), message)
