"""The answer at the top of the page: is it accepted, is the package sound, who needs a look."""

from typing import NamedTuple

from pytest_veris import options
from pytest_veris.report import classes, contest, objective, summary
from pytest_veris.report.style import LOOKS
from pytest_veris.results.case import Verdict
from pytest_veris.results.gradebook import ClassResult
from pytest_veris.results.objective import Scores
from pytest_veris.results.run import RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, some

from .views import ShownItem, View, Views


class Headline(NamedTuple):
    state: str
    """pass, fail, doubt or skip."""
    text: str
    facts: list[str] = []  # noqa: RUF012
    view: View | None = None


def headline(
    run: RunResult, use: str, items: list[ShownItem], packages: dict[str, list[ShownItem]], views: Views
) -> Headline:
    """It is green only if nothing failed."""
    if not any(item.result for item in items):
        return Headline("skip", "Nothing was judged")
    if run.graded:
        return _of_class(run.graded)
    own = [each for each in run.solutions if not each.name]
    if use == options.HOLES:
        found = _of_holes(run)
    elif use == options.STRESS:
        found = _of_stress(own, views)
    elif packages and not own:
        found = _of_packages(packages)
    elif run.is_contest:
        found = _of_contest(run, packages)
    elif len(run.scores) == 1 and any(each.results for each in own):
        found = _of_scores(run.scores[0], own)
    else:
        found = _of_solution(own[0], views) if len(own) == 1 else _of_solutions(own)
    if found.state != "fail" and (failed := next((item for item in items if item.has_failed), None)) and failed.result:
        facts = [f"{failed.group}: {failed.result.headline}", *found.facts]
        return Headline("fail", "The run failed", facts, views.of(failed.group, failed.name))
    return found


def soundness(checks: list[ShownItem]) -> Headline:
    if failed := [item.name for item in checks if item.has_failed]:
        return Headline("fail", "not sound", [f"{len(failed):,} of {plural(len(checks), 'check')} failed"])
    warnings = sum(len(item.result.warnings) for item in checks if item.result)
    passed = sum(item.result.outcome == "passed" for item in checks if item.result)
    facts = [f"{passed:,} of {plural(len(checks), 'check')} passed", *[plural(warnings, "warning")] * bool(warnings)]
    if passed < len(checks):
        return Headline("doubt", "only partly checked", facts)
    return Headline("doubt" if warnings else "pass", "sound" + ", with warnings" * bool(warnings), facts)


def culprit(solution: SolutionResult) -> str:
    """The case that gave the verdict, or in a partial run the first that failed."""
    failures = solution.failures
    return next((x.name for x in failures if x.verdict is solution.verdict), failures[0].name if failures else "")


def _of_solution(solution: SolutionResult, views: Views) -> Headline:
    facts = [solution.path, *summary.facts(solution, names_case=False)]
    verdict = solution.verdict if solution.complete else None
    facts += [] if verdict else [summary.last_verdict(solution)]
    if name := culprit(solution):
        title = LOOKS[solution.results[name].verdict].title
        return Headline("fail", f"{title} on case {name}", facts, views.of(solution.path, name))
    if verdict is Verdict.UNCHECKED:
        return Headline("doubt", "It ran, but there are no answers to check it with", facts)
    if verdict:
        return Headline("fail" if verdict.is_failure else "pass", LOOKS[verdict].title, facts)
    return Headline("skip", "Partial run: no case has failed", facts)


def _of_solutions(solutions: list[SolutionResult]) -> Headline:
    failing = [each.path for each in solutions if _has_failed(each)]
    accepted = sum(map(_is_accepted, solutions))
    facts = [f"Failing: {some(failing)}"] * bool(failing)
    if not all(each.complete for each in solutions):
        text = f"Partial run: {len(failing):,} of {plural(len(solutions), 'solution')} failed"
        return Headline("fail" if failing else "skip", text, facts)
    state = "fail" if failing else "pass" if solutions and accepted == len(solutions) else "doubt"
    return Headline(state, _share(accepted, len(solutions), "solution", "accepted"), facts)


def _of_contest(run: RunResult, packages: dict[str, list[ShownItem]]) -> Headline:
    problems = {data: group for data, group in contest.problems(run).items() if data != "?"}
    solved = sum(any(map(_is_accepted, group)) for group in problems.values())
    each = _of_solutions([each for each in run.solutions if not each.name])
    found = Headline(each.state, _share(solved, len(problems), "problem", "solved"), contest.totals(run) + each.facts)
    if each.state == "fail" and solved == len(problems):
        found = found._replace(text=f"{found.text}, but not by every solution")
    if not packages:
        return found
    verified = _of_packages(packages)
    state = found.state if verified.state == "pass" or found.state == "fail" else verified.state
    return Headline(state, f"{found.text}. {verified.text}", found.facts)


def _of_scores(scores: Scores, solutions: list[SolutionResult]) -> Headline:
    best, failing = max(scores.standings, key=lambda each: each.relative), _of_solutions(solutions)
    verb = "leads with" if len(scores.solutions) > 1 else "scores"
    facts = [f"total {objective.exact(best.total)}", "lower is better" if scores.minimize else "higher is better"]
    facts += failing.facts + ["partial run"] * (not all(each.complete for each in solutions))
    failures = sum(len(each.failures) for each in solutions)
    text = f"{best.solution} {verb} {best.relative:.2%} of the best so far"
    return Headline(failing.state, text + f", and {plural(failures, 'run')} failed" * bool(failures), facts)


def _of_packages(packages: dict[str, list[ShownItem]]) -> Headline:
    each = {name: soundness(checks) for name, checks in packages.items()}
    if len(each) == 1:
        ((name, found),) = each.items()
        return Headline(found.state, f"The package is {found.text}", [name, *found.facts])
    states = [found.state for found in each.values()]
    sound = sum(all(x.result and x.result.outcome == "passed" for x in checks) for checks in packages.values())
    failing = [name for name, found in each.items() if found.state == "fail"]
    state = next((state for state in ("fail", "doubt") if state in states), "pass")
    return Headline(
        state, _share(sound, len(each), "package", "sound"), [f"Not sound: {some(failing)}"] * bool(failing)
    )


def _of_stress(solutions: list[SolutionResult], views: Views) -> Headline:
    failing = [each for each in solutions if each.failures]
    if not failing:
        tried = sum(each.stress.tried for each in solutions if each.stress)
        state = "pass" if solutions and all(each.stress for each in solutions) else "skip"
        return Headline(state, f"No failure in {plural(tried, 'input')}", [some([each.path for each in solutions])])
    first, paths = failing[0], [some([each.path for each in failing])]
    if len(solutions) > 1:
        return Headline("fail", f"{len(failing)} of {len(solutions)} solutions failed the stress test", paths)
    case, tokens = first.failures[0], first.stress and (first.stress.shrunk_tokens or first.stress.original_tokens)
    text = LOOKS[case.verdict].title + (f" on an input of {plural(tokens, 'token')}" if tokens else "")
    return Headline("fail", text, paths, views.of(first.path, case.name))


def _of_holes(run: RunResult) -> Headline:
    holes, paths = sum(each.mutants.proved for each in run.holes), [some([each.path for each in run.holes])]
    if holes:
        return Headline("fail", f"The tests have {plural(holes, 'hole')}", [*paths, "a wrong program passes them all"])
    if any(each.disagreements for each in run.holes):
        return Headline("fail", "Accepted solutions disagree on a valid input", paths)
    return Headline("pass" if run.holes else "skip", "No hole was proved", paths)


def _of_class(graded: ClassResult) -> Headline:
    book, looks = graded.book, len(classes.needing_a_look(graded))
    facts, count = [book.descriptor, *classes.class_facts(graded)], len(book.grades)
    if book.faults:
        return Headline("fail", "Nobody has a grade, because of a fault of this machine", facts)
    if looks:
        return Headline(
            "doubt", f"{looks:,} of {plural(count, 'student')} {'need' if looks > 1 else 'needs'} a look", facts
        )
    graded_share = _share(len(graded.totals), count, "student", "graded")
    if book.doubts:
        return Headline("doubt", f"{graded_share}, but a test may be broken", facts)
    return Headline("pass" if len(graded.totals) == count else "skip", graded_share, facts)


def _share(count: int, total: int, noun: str, state: str) -> str:
    if count == total:
        return f"All {total:,} {noun}s are {state}" if total > 1 else f"{'The' if total else 'No'} {noun} is {state}"
    return f"{count:,} of {plural(total, noun)} {'is' if count == 1 else 'are'} {state}"


def _is_accepted(solution: SolutionResult) -> bool:
    return solution.complete and solution.verdict is Verdict.AC


def _has_failed(solution: SolutionResult) -> bool:
    return bool(solution.failures or solution.errors or (solution.build and not solution.build.ok))
