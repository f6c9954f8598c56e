"""From the results of cases to the verdict and the score of each group."""

import math
from collections.abc import Callable
from pathlib import PurePosixPath
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from ..judge.errors import JudgeError
from ..judge.results import CaseResult, Verdict, final_verdict
from .model import ROOT, Group, Package, Test, Words

WORST_FIRST = (Verdict.IE, Verdict.RE, Verdict.MLE, Verdict.TLE, Verdict.OLE, Verdict.WA, Verdict.AC)
AGGREGATIONS: dict[str, Callable[[list[float]], float]] = {"sum": math.fsum, "avg": fmean, "min": min, "max": max}
VERDICT_MODES: dict[str, Callable[[list[Verdict]], Verdict]] = {
    "worst_error": lambda verdicts: min(verdicts, key=WORST_FIRST.index),
    "first_error": final_verdict,
    "always_accept": lambda _: Verdict.AC,
}


class Grade(Struct, frozen=True):
    verdict: Verdict
    score: float = 0
    note: str = ""
    """What is at fault, for IE; or the group that this one needed and did not get."""


Grades = dict[str, Grade]
"""By the name of the group."""
CustomGrader = Callable[[Words, list[Grade]], Grade]


def within(score: float, bounds: tuple[float, float]) -> bool:
    """Shares of a score, such as three thirds, need not add up exactly."""
    return math.isclose(score, min(max(score, bounds[0]), bounds[1]), rel_tol=1e-9, abs_tol=1e-9)


def grade(package: Package, result_of: Callable[[Test], CaseResult], grader: CustomGrader) -> Grades:
    """Asks only for the results that count, so groups after a `break` have no grade."""
    return _Grading(package, result_of, grader).grades()


def points(package: Package, final: Grade) -> float:
    """What a submission takes home. By the legacy rules, one that is not accepted takes nothing."""
    return 0 if package.overall_only and final.verdict is not Verdict.AC else final.score


def json_groups(grades: Grades) -> list[dict[str, object]]:
    return [{"name": name, "verdict": x.verdict, "score": x.score} for name, x in grades.items() if name != ROOT]


def shown_groups(package: Package) -> list[Group]:
    """The groups that hold cases themselves, as reports show them."""
    return [group for group in package.data.groups() if any(isinstance(child, Test) for child in group.children)]


class _Grading:
    def __init__(self, package: Package, result_of: Callable[[Test], CaseResult], grader: CustomGrader) -> None:
        self._package, self._result_of, self._grader = package, result_of, grader
        self._groups = {group.name: group for group in package.data.groups()}
        self._grades: Grades = {}

    def grades(self) -> Grades:
        self._group(self._package.data)
        return self._grades

    def _group(self, group: Group) -> Grade:
        if group.name not in self._grades:
            try:
                self._grades[group.name] = self._gate(group, self._combine(group, self._children(group)))
            except JudgeError as error:
                self._grades[group.name] = Grade(Verdict.IE, note=str(error))
        return self._grades[group.name]

    def _children(self, group: Group) -> list[Grade]:
        grades = []
        for child in group.children:
            if isinstance(child, Group) and not child.children:
                continue
            grades.append(self._group(child) if isinstance(child, Group) else self._case(group, child))
            if grades[-1].verdict is Verdict.IE:
                raise JudgeError(grades[-1].note)
            if grades[-1].verdict is not Verdict.AC and group.stop_at_reject:
                break
        return grades

    def _combine(self, group: Group, grades: list[Grade]) -> Grade:
        if not grades:
            return Grade(Verdict.AC)
        if group.grader_args is not None:
            return self._grader(group.grader_args, grades)
        counted = grades[-1:] if group.ignore_sample else grades
        verdicts = [grade.verdict for grade in counted]
        is_saved = group.accept_if_any and Verdict.AC in verdicts
        verdict = Verdict.AC if is_saved else VERDICT_MODES[group.verdict_mode](verdicts)
        if group.aggregation == "pass-fail":
            return Grade(verdict, group.bounds[1] if verdict is Verdict.AC else 0)
        return Grade(verdict, AGGREGATIONS[group.aggregation]([grade.score for grade in counted]))

    def _gate(self, group: Group, own: Grade) -> Grade:
        for name in filter(self._groups.__contains__, group.requires):
            if (needed := self._group(self._groups[name])).verdict is not Verdict.AC:
                return Grade(final_verdict([own.verdict, needed.verdict]), note=needed.note or f"needs {name}")
        # Polygon puts no bound on the points that a checker gives.
        if self._package.scoring and not self._package.polygon and not within(own.score, group.bounds):
            (low, high), folder = group.bounds, PurePosixPath("data", group.name)
            raise JudgeError(f"the score {own.score:g} of {folder} is outside its range, {low:g} to {high:g}")
        return own

    def _case(self, group: Group, test: Test) -> Grade:
        result = self._result_of(test)
        if result.verdict is Verdict.IE:
            return Grade(Verdict.IE, note=f"{test.name}: {result.message}")
        if test.checker_scores != "ignored" and result.score is not None:
            return Grade(result.verdict, result.score * (test.points / 100 if test.checker_scores == "percent" else 1))
        if result.verdict is not Verdict.AC:
            return Grade(result.verdict, group.reject_score)
        return Grade(Verdict.AC, test.points * (1 if result.score_multiplier is None else result.score_multiplier))


def vetted(test: Test, result: CaseResult) -> CaseResult:
    """The result, or IE if the checker broke the format's rules for scores."""
    rule, score, multiplier = test.checker_scores, result.score, result.score_multiplier
    has_scored, is_accepted = (score, multiplier) != (None, None), result.verdict is Verdict.AC
    needs_score = is_accepted and (rule == "required" or test.points == math.inf)
    if rule in ("ignored", "free", "percent") or not (has_scored or needs_score):
        return result
    faults = {
        "wrote a score where the package takes none": rule == "forbidden",
        "scored an output that it rejected": not is_accepted,
        "wrote both score.txt and score_multiplier.txt": None not in (score, multiplier),
        "wrote no score.txt": needs_score and score is None,
        f"gave a multiplier of {multiplier}, outside 0 to 1": not 0 <= (multiplier or 0) <= 1,
        f"gave {score} points, outside 0 to {test.points:g}": rule == "capped"
        and not within(score or 0, (0, test.points)),
    }
    fault = next((text for text, applies in faults.items() if applies), None)
    return replace(result, verdict=Verdict.IE, message=f"the checker {fault}") if fault else result
