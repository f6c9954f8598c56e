"""From the results of cases to the verdict and the score of each group."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.results.case import CaseResult, Verdict, final_verdict
from pytest_veris.results.figures import figure
from pytest_veris.results.solution import GroupOutline, GroupScore, GroupScores

from .cases import Case, Group, Words
from .model import Problem

WORST_FIRST = (Verdict.IE, Verdict.RE, Verdict.MLE, Verdict.TLE, Verdict.OLE, Verdict.WA, Verdict.AC)
AGGREGATIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "avg": lambda scores: math.fsum(scores) / len(scores),
    "min": min,
    "max": max,
}
VERDICT_MODES: dict[str, Callable[[list[Verdict]], Verdict]] = {
    "worst_error": lambda verdicts: min(verdicts, key=WORST_FIRST.index),
    "first_error": final_verdict,
    "always_accept": lambda _: Verdict.AC,
}


CustomGrader = Callable[[Words, list[GroupScore]], GroupScore]


def within(score: float, bounds: tuple[float, float]) -> bool:
    """Shares of a score, such as three thirds, need not add up exactly."""
    return math.isclose(score, min(max(score, bounds[0]), bounds[1]), rel_tol=1e-9, abs_tol=1e-9)


def grade(problem: Problem, result_of: Callable[[Case], CaseResult], grader: CustomGrader) -> GroupScores:
    """Asks only for the results that count, so groups after a `break` have no grade."""
    return _Grading(problem, result_of, grader).grades()


def points(problem: Problem, final: GroupScore) -> float:
    """What a submission takes home. By the legacy rules, one that is not accepted takes nothing."""
    return 0 if problem.overall_only and final.verdict is not Verdict.AC else final.score


def total(results: Collection[CaseResult]) -> float | None:
    """The score where cases have no points of their own. Beside cases that scored, a plain AC is worth 1."""
    if all(result.score is None for result in results):
        return None
    return math.fsum(result.verdict is Verdict.AC if result.score is None else result.score for result in results)


def with_points_accepted(problem: Problem, results: Mapping[str, CaseResult]) -> dict[str, CaseResult]:
    """The results as Polygon sees them: any points from the checker count as an acceptance."""
    names = {case.name for case in problem.cases if case.checker_scores in ("free", "percent")}
    return {
        name: replace(result, verdict=Verdict.AC)
        if name in names and result.verdict is Verdict.WA and (result.score_multiplier or 0) > 0
        else result
        for name, result in results.items()
    }


def outline(problem: Problem) -> list[GroupOutline]:
    """The groups that hold cases themselves. A subtask with its own grader stands for all the groups within it."""

    def parts(group: Group) -> Iterator[GroupOutline]:
        # The scores that go into such a grader are on a scale of its own, and only what comes out is points.
        is_whole = problem.scoring and group.grader_args is not None and "/" in group.name
        cases = group.cases() if is_whole else (child for child in group.children if isinstance(child, Case))
        if names := [case.name for case in cases]:
            yield GroupOutline(group.name, group.title, names, group.bounds[1])
        for child in () if is_whole else group.children:
            yield from parts(child) if isinstance(child, Group) else ()

    return list(parts(problem.data))


class _Grading:
    def __init__(self, problem: Problem, result_of: Callable[[Case], CaseResult], grader: CustomGrader) -> None:
        self._problem, self._result_of, self._grader = problem, result_of, grader
        self._groups = {group.name: group for group in problem.data.groups()}
        self._grades: GroupScores = {}

    def grades(self) -> GroupScores:
        self._group(self._problem.data)
        return self._grades

    def _group(self, group: Group) -> GroupScore:
        if group.name not in self._grades:
            try:
                self._grades[group.name] = self._gate(group, self._combine(group, self._children(group)))
            except JudgeError as error:
                self._grades[group.name] = GroupScore(Verdict.IE, note=str(error))
        return self._grades[group.name]

    def _children(self, group: Group) -> list[GroupScore]:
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

    def _combine(self, group: Group, grades: list[GroupScore]) -> GroupScore:
        if not grades:
            return GroupScore(Verdict.AC)
        if group.grader_args is not None:
            return self._grader(group.grader_args, grades)
        counted = grades[-1:] if group.ignore_sample else grades
        verdicts = [grade.verdict for grade in counted]
        is_saved = group.accept_if_any and Verdict.AC in verdicts
        verdict = Verdict.AC if is_saved else VERDICT_MODES[group.verdict_mode](verdicts)
        if group.aggregation == "pass-fail":
            return GroupScore(verdict, group.bounds[1] if verdict is Verdict.AC else 0)
        return GroupScore(verdict, AGGREGATIONS[group.aggregation]([grade.score for grade in counted]))

    def _gate(self, group: Group, own: GroupScore) -> GroupScore:
        for name in filter(self._groups.__contains__, group.requires):
            if (needed := self._group(self._groups[name])).verdict is not Verdict.AC:
                return GroupScore(final_verdict([own.verdict, needed.verdict]), note=needed.note or f"needs {name}")
        if self._problem.scoring and group.enforces_bounds and not within(own.score, group.bounds):
            (low, high), folder = group.bounds, PurePosixPath("data", group.name)
            raise JudgeError(
                f"the score {figure(own.score)} of {folder} is outside its range, {figure(low)} to {figure(high)}"
            )
        return own

    def _case(self, group: Group, case: Case) -> GroupScore:
        result = self._result_of(case)
        if result.verdict is Verdict.IE:
            return GroupScore(Verdict.IE, note=f"{case.name}: {result.message}")
        if case.checker_scores == "share" or (result.verdict, result.score_multiplier) == (Verdict.AC, 1):
            share = result.verdict is Verdict.AC if result.score_multiplier is None else result.score_multiplier
            return GroupScore(result.verdict, case.points * max(share, 0))
        if case.checker_scores != "ignored" and result.score is not None:
            return GroupScore(
                result.verdict, result.score * (case.points / 100 if case.checker_scores == "percent" else 1)
            )
        if result.verdict is not Verdict.AC:
            return GroupScore(result.verdict, group.reject_score)
        return GroupScore(Verdict.AC, case.points * (1 if result.score_multiplier is None else result.score_multiplier))


def vetted(case: Case, result: CaseResult) -> CaseResult:
    """The result, or IE if the checker broke the format's rules for scores."""
    rule, score, multiplier = case.checker_scores, result.score, result.score_multiplier
    has_scored, is_accepted = (score, multiplier) != (None, None), result.verdict is Verdict.AC
    needs_score = is_accepted and (rule == "required" or case.points == math.inf)
    if rule == "objective" and is_accepted and score is None:
        return replace(result, verdict=Verdict.IE, message="the checker accepted the output, but gave it no score")
    if rule in ("ignored", "free", "percent", "share", "objective") or not (has_scored or needs_score):
        return result
    faults = {
        "wrote a score where the package takes none": rule == "forbidden",
        "scored an output that it rejected": not is_accepted,
        "wrote both score.txt and score_multiplier.txt": None not in (score, multiplier),
        "wrote no score.txt": needs_score and score is None,
        f"gave a multiplier of {multiplier}, outside 0 to 1": not 0 <= (multiplier or 0) <= 1,
        f"gave {score} points, outside 0 to {figure(case.points)}": rule == "capped"
        and not within(score or 0, (0, case.points)),
    }
    fault = next((text for text, applies in faults.items() if applies), None)
    return replace(result, verdict=Verdict.IE, message=f"the checker {fault}") if fault else result
