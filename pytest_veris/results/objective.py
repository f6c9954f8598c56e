"""The scores of an optimisation problem."""

from collections.abc import Iterable

from msgspec import Struct

from .case import Verdict


class ScoredCase(Struct):
    name: str
    scores: list[float | None]
    verdicts: list[Verdict | None]
    """Both by solution. Only an accepted output has a score, and only a case that was run has a verdict."""
    earlier_best: float | None = None


class Standing(Struct, frozen=True):
    solution: str
    total: float
    relative: float
    """The mean of its scores as shares of the best so far. A failure counts as 0."""
    wins: int
    ties: int
    losses: int
    """Against the best of the other solutions; if it is alone, against the best of earlier runs."""


class Scores(Struct):
    minimize: bool
    solutions: list[str]
    cases: list[ScoredCase]

    def best_of(self, scores: Iterable[float | None]) -> float | None:
        return (min if self.minimize else max)((score for score in scores if score is not None), default=None)

    def best(self, case: ScoredCase) -> float | None:
        return self.best_of([*case.scores, case.earlier_best])

    def share(self, case: ScoredCase, score: float | None) -> float:
        """1 for the best. Between scores of different signs there is no ratio, so that gives 0."""
        if score is None or (best := self.best(case)) is None:
            return 0
        small, large = sorted((score, best), key=abs)
        return 1 if score == best else max(0, small / large)

    def standing(self, place: int) -> Standing:
        cases = [case for case in self.cases if case.verdicts[place]]
        wins = ties = losses = 0
        for case in cases:
            own, others = case.scores[place], [*case.scores[:place], *case.scores[place + 1 :]]
            rival = self.best_of(others or [case.earlier_best])
            if own is None or (rival is not None and self.best_of([own, rival]) != own):
                losses += 1
            elif own == rival:
                ties += 1
            elif others or rival is not None:
                wins += 1
        total = sum(case.scores[place] or 0 for case in cases)
        relative = sum(self.share(case, case.scores[place]) for case in cases) / max(1, len(cases))
        return Standing(self.solutions[place], total, relative, wins, ties, losses)

    @property
    def standings(self) -> list[Standing]:
        return [self.standing(place) for place in range(len(self.solutions))]
