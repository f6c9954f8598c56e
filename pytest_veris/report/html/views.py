"""Every case and check of a run, as the data from which the page's script draws one at a time."""

import json
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytest_veris.report.lines import is_kept
from pytest_veris.results.case import CaseResult
from pytest_veris.results.gradebook import ClassResult, plain
from pytest_veris.results.naming import labels
from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, seconds, size

from .panels import Way, block, case_fragments, paragraph, text

STATES = {"passed": "pass", "failed": "fail", "error": "fail", "skipped": "skip"}
MOST_PARTS = 10


class ShownItem(NamedTuple):
    group: str
    name: str
    result: ItemResult | None
    """None if it was not run."""
    rerun: tuple[str, ...] = ()
    """The command that runs it alone, in parts that many items share."""

    @property
    def has_failed(self) -> bool:
        return bool(self.result and self.result.outcome in ("failed", "error"))


class View(NamedTuple):
    place: int
    state: str
    """A verdict, or a value of STATES."""

    @property
    def link(self) -> str:
        return f"#case-{self.place}"


class Views:
    def __init__(self, run: RunResult, items: list[ShownItem]) -> None:
        self._graded = run.graded
        self._students = {x.student.id: x.student.label for x in run.graded.book.grades} if run.graded else {}
        self._fragments: dict[str, int] = {}
        self._records: list[list[object]] = []
        self._views: dict[tuple[str, str], View] = {}
        self._items = {(item.group, item.name): item for item in items}
        self._last_items = {item.result.solution: item for item in items if item.result}
        rivals: dict[object, int] = {}
        for solution in run.solutions:
            shared = (solution.data or solution.path.removesuffix(solution.name), *solution.case_names)
            self._add_solution(solution, 0 if run.graded else rivals.setdefault(shared, len(rivals) + 1))
        for item in items:
            if (result := item.result) and (item.group, item.name) not in self._views:
                self._add_item(item, result)

    def owner(self, solution: SolutionResult) -> str:
        return self._students.get(solution.path, solution.path)

    def of(self, owner: str, name: str) -> View | None:
        return self._views.get((owner, name))

    def as_json(self) -> str:
        """It is safe in a script element, since each string is our own markup around escaped text."""
        data = {"html": list(self._fragments), "views": self._records}
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))

    def add_case(self, owner: str, case: CaseResult, *before: str) -> View:
        """One that belongs to no solution of the run."""
        return self._add(owner, case.name, case.verdict, case, [*before, *case_fragments(case, _by_path(case))])

    def _add_solution(self, solution: SolutionResult, rivals: int) -> None:
        owner = self.owner(solution)
        for label, name in zip(labels(solution.case_names), solution.case_names, strict=True):
            if not (case := solution.results.get(name)):
                continue
            own = self._items.get((owner, name))
            body = [_said(own.result) if own and own.result and own.result.message != case.message else ""]
            if self._graded:
                body += _test_fragments(self._graded, solution, case)
            else:
                body += case_fragments(case, _by_show(solution, case))
            body += _rerun(own or self._last_items.get(solution.path))
            self._add(owner, name, case.verdict, case, body, label if rivals and label not in name else "", rivals)

    def _add_item(self, item: ShownItem, result: ItemResult) -> None:
        if result.case and result.stress and (view := self.of(result.solution, result.case.name)):
            self._views[item.group, item.name] = view
            return
        body = [_said(result), *(paragraph("hint", warning) for warning in result.warnings)]
        if result.outcome == "passed":
            body.insert(0, "<p>It does what its folder demands.</p>" if result.cases else "<p>It passed.</p>")
        if case := result.case:
            body += [f"<h3>{text(case.name)}</h3>", *case_fragments(case, _by_path(case))]
        state = result.verdict if result.verdict and not result.case else STATES[result.outcome]
        self._add(item.group, item.name, state, None, [*body, *_rerun(item)], message=result.reason)

    def _add(
        self,
        owner: str,
        name: str,
        state: str,
        case: CaseResult | None,
        body: Iterable[str],
        label: str = "",
        rivals: int = 0,
        message: str = "",
    ) -> View:
        """The order of a record's fields is that in page.js. Views that have the same `rivals` share their cases."""
        time, memory = (case.time_taken, case.memory) if case else (0, 0)
        took = seconds(time) + "+" * case.was_stopped if case and (time or memory) else ""
        message = (case.message if case else message).partition("\n")[0][:200]
        words = [text(owner), text(name), state, took, size(memory) if memory else "", text(message)]
        self._records.append([*self._held(words), label, rivals, round(time * 1e6), memory >> 10])
        self._records[-1].append(self._held(filter(None, body)))
        view = self._views[owner, name] = View(len(self._records), state)
        return view

    def _held(self, fragments: Iterable[str]) -> list[int]:
        return [self._fragments.setdefault(each, len(self._fragments)) for each in fragments]


def _said(result: ItemResult) -> str:
    return paragraph("message", result.message) + block(result.details)


def _rerun(item: ShownItem | None) -> list[str]:
    return (
        ['<p class="rerun">To run it again: <code>', *map(text, item.rerun), "</code></p>"]
        if item and item.rerun
        else []
    )


def _test_fragments(graded: ClassResult, solution: SolutionResult, case: CaseResult) -> Iterator[str]:
    check, mark = next(x for x in graded.skeleton.tests if x.name == case.name), graded.marks[solution.path][case.name]
    command = text(" ".join([check.command, *check.args]).replace("%s", check.target_file or "%s"))
    yield f"<p>{plain(mark.points)} of {plain(check.point_val)} points · <code>{command}</code></p>"
    if not mark.parts:
        yield from case_fragments(case, _by_path(case))
        return
    yield paragraph("message", case.message.partition(";")[0])
    for part in mark.parts[:MOST_PARTS]:
        yield f"<h3>{text(part.name)}</h3>"
        yield from case_fragments(part, _by_path(part))
    if rest := mark.parts[MOST_PARTS:]:
        yield paragraph("hint", f"{plural(len(rest), 'other')} failed: {', '.join(part.name for part in rest)}")


def _by_show(solution: SolutionResult, case: CaseResult) -> Way:
    def way(part: str) -> str:
        command = f"<code>veris show {text(shlex.quote(f'{solution.path}::{case.name}'))} {part}</code>"
        if is_kept(case.evidence, part):
            return f"For all of it: {command}"
        return f"For all of it, run it again{' with --veris-rejudge' * case.cached}, and then: {command}"

    return way


def _by_path(case: CaseResult) -> Way:
    paths = {"input": case.evidence.input_path, "expected": case.evidence.answer_path}
    return lambda part: (
        f"It is in <code>{text(paths[part])}</code>" if paths.get(part) else "To see it, run the program by hand."
    )
