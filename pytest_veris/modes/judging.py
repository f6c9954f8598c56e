"""Judging solutions on a problem's cases: one job for each solution and case."""

import difflib
import math
import os
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import NoCasesError
from pytest_veris.judge.build import Program, Source
from pytest_veris.judge.check import TokenChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.verdicts import stack_note
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem
from pytest_veris.problem.scoring import grade, outline, points
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural

from .answers import AnswerWriter
from .mode import Context, Ending, Job, Mode, award, backstop
from .overrides import request_for, solution_source, with_options
from .solutions import build_solutions, time_limit


class SolutionRun:
    """One solution on the cases of its problem."""

    def __init__(self, source: Source, loaded: LoadedProblem, evaluator: Evaluator, result: SolutionResult) -> None:
        self.source, self.loaded, self.evaluator, self.result = source, loaded, evaluator, result
        self.first_case = ""
        """Of those that are selected. It reports a compile error, and the others are skipped."""
        self._first_failure = math.inf
        evaluator.building.add_done_callback(self._note_build)

    def finish(self, number: int, case: Case) -> ItemResult:
        path, build = self.result.path, self.evaluator.building.result().build
        if not build.ok:
            is_first = self.first_case in ("", case.name)
            return (
                ItemResult.of_failed_build(path, build)
                if is_first
                else ItemResult.of_text("skipped", f"{path} does not compile")
            )
        result = self.evaluator.result(case, is_decisive=number < self._first_failure)
        if result.verdict is not Verdict.AC:
            self._first_failure = min(number, self._first_failure)
        return ItemResult.of_case(path, result)

    def score(self) -> float | None:
        problem = self.loaded.problem
        if problem.scoring:
            final = self.result.groups.get(problem.data.name)
            return points(problem, final) if final and final.verdict is not Verdict.IE else None
        results = (self.result.results.get(case.name) for case in problem.cases if case.checker_scores == "free")
        scores = [result.score for result in results if result and result.score is not None]
        return sum(scores) if scores else None

    def _note_build(self, building: Future[Program]) -> None:
        if not building.cancelled() and not building.exception():
            self.result.build = building.result().build


class JudgeMode(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        settings, environment = self.settings, self.environment
        if not settings.solution:
            raise SetupError("There is nothing to judge. Name a source with --veris-solution=PATH.")
        self._request = request_for(context)
        loaded = LoadedProblem(with_options(self._read(), settings), environment)
        if settings.write_answers and (len(settings.solution) > 1 or loaded.problem.interactor):
            raise SetupError("--veris-write-answers takes one solution, of a problem that is not interactive.")
        sources = [solution_source(path, settings, loaded) for path in settings.solution]
        self.builds = build_solutions(sources, self._request.path, context)
        judge, cases = replace(loaded.judge(), time=time_limit(loaded.problem, context, self.run.notes)), loaded.cases()
        self._runs: dict[str, SolutionRun] = {}
        self._cases: dict[Job, Case] = {}
        for source, building in zip(sources, self.builds, strict=True):
            evaluator = (AnswerWriter if settings.write_answers else Evaluator)(judge, building)
            self._add_solution(source, loaded, evaluator, cases)
        self.run.is_judging = True
        self.run.notes[:0] = [*loaded.problem.notes, *filter(None, [stack_note(loaded.problem.memory_limit)])]
        programs = (settings.checker, settings.interactor, settings.languages)
        self.run.inputs += [os.fspath(path) for path in (self._request.path, *programs) if path and os.path.isabs(path)]

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        for job in jobs:
            run = self._runs[job.group]
            run.first_case = run.first_case or job.name
            if ahead:
                run.evaluator.queue(self._cases[job])

    def record(self, job: Job, result: ItemResult) -> None:
        """Groups are scored with the last case, while a problem's own grader can still be run."""
        super().record(job, result)
        loaded, solution = self._runs[job.group].loaded, self._runs[job.group].result
        if loaded.problem.scoring and len(solution.results) == len(solution.case_names):
            solution.groups = grade(loaded.problem, lambda case: solution.results[case.name], loaded.run_grader)
            solution.outline = outline(loaded.problem)
            if (final := solution.groups[loaded.problem.data.name]).verdict is Verdict.IE:
                self.run.notes.append(f"{solution.path} has no score: {final.note}")

    def conclude(self, ending: Ending) -> None:
        for run in self._runs.values():
            run.result.score = run.score()
            award(run.result, f"{run.source.path} on {self._request.path}", ending)
        if any(case.cleaned for solution in self.run.solutions for case in solution.results.values()):
            self.run.notes.append(
                "Inputs that were saved on Windows were cleaned; --veris-raw-input feeds them as they are."
            )
        if self.settings.write_answers:
            made = (
                self.solutions[job.group].results.get(job.name) for job, case in self._cases.items() if not case.answer
            )
            count = sum(result.verdict is Verdict.AC for result in made if result)
            self.run.notes.append(f"Wrote {plural(count, 'answer file')}.")

    def evaluator(self, solution: Path) -> Evaluator:
        return self._runs[self.context.label(solution)].evaluator

    def _read(self) -> Problem:
        try:
            return read_problem(self._request)
        except NoCasesError:
            if self._request.was_named or not self.context.has_own_tests:
                raise
            return Problem(root=self._request.path, comparison=TokenChecker())

    def _add_solution(self, source: Source, loaded: LoadedProblem, evaluator: Evaluator, cases: list[Case]) -> None:
        path, names = self.context.label(source.path), [case.name for case in cases]
        limit = evaluator.judge.time * source.language.time_factor
        result = SolutionResult(path=path, language=source.language.name, case_names=names, time_limit=limit)
        run = self._runs[path] = SolutionRun(source, loaded, evaluator, self.add(result) if cases else result)
        chosen, numbered = {_case_called(name, names) for name in self.settings.case}, list(enumerate(cases))
        if self.settings.order == "smallest":
            numbered.sort(key=lambda pair: pair[1].input.stat().st_size)
        for number, case in numbered:
            job = Job(
                group=path,
                name=case.name,
                work=partial(self._finish, run, number, case),
                timeout=backstop(loaded.problem.passes * limit),
                is_chosen=not chosen or case.name in chosen,
                rerun=(f"--veris-case={case.name}",),
            )
            self._cases[job] = case
            self.jobs.append(job)

    def _finish(self, run: SolutionRun, number: int, case: Case) -> ItemResult:
        result = run.finish(number, case)
        if result.verdict is Verdict.CE and not any(each.exception() or each.result().build.ok for each in self.builds):
            return replace(result, ends_run="stopping: nothing compiles")
        return result


def _case_called(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    if wanted[0] == "@" and wanted[1:].isdecimal() and 1 <= int(wanted[1:]) <= len(names):
        return names[int(wanted[1:]) - 1]
    near = [name for name in names if name.endswith(f"/{wanted}")] or difflib.get_close_matches(wanted, names) or names
    raise SetupError(f"There is no case {wanted}. Give a name such as {', '.join(near[:3])}, or @1 to @{len(names)}.")
