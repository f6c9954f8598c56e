"""Whether a submission did what is demanded of it."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.figures import figure
from pytest_veris.results.solution import GroupScores

from .cases import ROOT
from .globs import matches
from .model import ANY, Expectation, Problem, Submission, Verdicts
from .scoring import with_points_accepted, within


class Violation(Struct, frozen=True):
    text: str
    case: str | None = None
    """The case that shows it."""


def violations(
    problem: Problem, submission: Submission, results: Mapping[str, CaseResult], grades: GroupScores
) -> list[Violation]:
    results = with_points_accepted(problem, results)
    check = _overall if problem.overall_only else _case_by_case
    rules = submission.expectations
    if any(case.score is not None for case in results.values()):
        rules = tuple(replace(rule, required=ANY) if rule.points_reject else rule for rule in rules)
    found = [each for rule in rules for each in (*check(rule, results, grades), *_groups(rule, results, grades))]
    if found and submission.hint and any(case.verdict is Verdict.WA for case in results.values()):
        found[-1] = replace(found[-1], text=f"{found[-1].text}\n{submission.hint}")
    return found


def legacy_warning(
    problem: Problem, submission: Submission, results: Mapping[str, CaseResult], grades: GroupScores
) -> str | None:
    """problemtools only warns of these. In some problems nobody knows the best score, and samples do not count."""
    if not problem.overall_only or grades[ROOT].verdict is not Verdict.AC:
        return None
    score, best = grades[ROOT].score, problem.data.bounds[not problem.minimize]
    is_full = not problem.scoring or within(score, (best, best))
    if submission.kind == "partially_accepted" and is_full:
        return "is fully accepted"
    if submission.kind == "accepted" and not is_full and abs(best) != float("inf"):
        return f"scores {figure(score)}, short of the best, {figure(best)}"
    failures = (f"gets {case.verdict} on {name}" for name, case in results.items() if case.verdict is not Verdict.AC)
    return next(failures, None) if submission.kind == "accepted" else None


def _overall(rule: Expectation, results: Mapping[str, CaseResult], grades: GroupScores) -> Iterator[Violation]:
    verdict = grades[ROOT].verdict
    if verdict not in rule.required:
        case = next((name for name, case in results.items() if case.verdict is verdict is not Verdict.AC), None)
        got = f"got {verdict} on {case}" if case else "is accepted" if verdict is Verdict.AC else f"got {verdict}"
        yield Violation(f"should get {_either(rule.required)}, but {got}", case)


def _case_by_case(rule: Expectation, results: Mapping[str, CaseResult], grades: GroupScores) -> Iterator[Violation]:
    cases = [case for name, case in results.items() if rule.covers(name)]
    where = f" on {rule.cases}" if rule.cases else ""
    verdicts = frozenset(case.verdict for case in cases)
    if wrong := next((case for case in cases if case.verdict not in rule.permitted), None):
        yield Violation(
            f"may only get {_either(rule.permitted)}{where}, but got {wrong.verdict} on {wrong.name}", wrong.name
        )
    if cases and not verdicts & rule.required:
        got = "passes every case" if verdicts == {Verdict.AC} else f"got only {_either(verdicts, 'and')}"
        yield Violation(f"should get {_either(rule.required)}{where}, but {got}")
    if rule.message and not any(rule.message in case.message for case in cases):
        yield Violation(f"should get the checker message {rule.message!r}{where}, but no case gave it")
    if rule.score:
        yield from _scores(rule.cases, rule.score, grades)


def _groups(rule: Expectation, results: Mapping[str, CaseResult], grades: GroupScores) -> Iterator[Violation]:
    for group, verdicts in rule.groups:
        if group in grades and (verdict := grades[group].verdict) not in verdicts:
            shown = (name for name, case in results.items() if matches(group, name) and case.verdict is verdict)
            case = None if verdict is Verdict.AC else next(shown, None)
            yield Violation(f"should get {_either(verdicts)} on {group}, but got {verdict}", case)


def _scores(glob: str | None, bounds: tuple[float, float], grades: GroupScores) -> Iterator[Violation]:
    # A glob matches what lies under its match too, but a score is demanded of the group itself.
    matched = [name for name in grades if name != ROOT and matches(glob, name)] if glob else [ROOT]
    names = [name for name in matched if name.rpartition("/")[0] not in matched]
    wanted = f"{figure(bounds[0])}" if bounds[0] == bounds[1] else f"{figure(bounds[0])} to {figure(bounds[1])}"
    if not names:
        yield Violation(f"should score {wanted} on {glob}, which is no group")
    for name in names:
        if not within(grades[name].score, bounds):
            yield Violation(
                f"should score {wanted}{f' on {name}' if glob else ''}, but scores {figure(grades[name].score)}"
            )


def _either(verdicts: Verdicts, word: str = "or") -> str:
    """Leaves out the verdicts that Kattis counts as another."""
    implied = {Verdict.OLE} if Verdict.WA in verdicts else set()
    implied |= {Verdict.MLE} if Verdict.RE in verdicts else set()
    return f" {word} ".join(verdict for verdict in Verdict if verdict in verdicts - implied) or "nothing"
