"""One solution on the cases of its problem."""

import math
from concurrent.futures import Future
from functools import cached_property

from msgspec.structs import replace

from pytest_veris.errors import SetupError, unreadable
from pytest_veris.judge.build import Program, Source
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.problem.cases import Case
from pytest_veris.problem.scoring import grade, outline, points, total
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult

from .answers import AnswerWriter
from .entrants import OwnProblem
from .overrides import solution_source


class SolutionRun:
    def __init__(self, assignment: OwnProblem, time: float, source: Source | None = None) -> None:
        context = assignment.context
        self.assignment, self.loaded = assignment, assignment.loaded
        self.source = source or self._source()
        self._judge, self.cases = replace(self.loaded.judge(), time=time), self.loaded.cases()
        self.result = SolutionResult(
            path=context.settings.command or context.label(self.source.path),
            language=self.source.language.name,
            data=assignment.data,
            settings=assignment.settings,
            errors=self.loaded.problem.errors[:],
            case_names=[case.name for case in self.cases],
            time_limit=time * self.source.language.time_factor,
        )
        self.result.is_debug = self.source.debug
        self._tool = self.loaded.tool(tool) if (tool := self.loaded.problem.tool) else None
        self.first_case = ""
        """Of those that are selected. It reports a compile error, and the others are skipped."""
        self._first_failure = math.inf

    @cached_property
    def evaluator(self) -> Evaluator:
        """Asking for it starts the build."""
        context = self.assignment.context
        building = context.environment.build(self.source)
        building.add_done_callback(self._note_build)
        if self._tool:
            from pytest_veris.judge.testing_tool import ToolEvaluator

            return ToolEvaluator(self._judge, building, self._tool, context.settings.tool_accepts)
        if (interactor := self.loaded.problem.interactor) and interactor.protocol == "codejam":
            from pytest_veris.judge.talking_tool import TalkingToolEvaluator

            return TalkingToolEvaluator(self._judge, building)
        return (AnswerWriter if context.settings.write_answers else Evaluator)(self._judge, building)

    def finish(self, number: int, case: Case) -> ItemResult:
        path, building = self.result.path, self.evaluator.building
        is_first = self.first_case in ("", case.name)
        if isinstance(building.exception(), SetupError) and not is_first:
            return ItemResult.of_text("skipped", f"{path} cannot be built")
        if not (build := building.result().build).ok:
            skipped = ItemResult.of_text("skipped", f"{path} does not compile")
            return ItemResult.of_failed_build(path, build) if is_first else skipped
        result = self.evaluator.result(case, is_decisive=number < self._first_failure)
        if result.verdict.is_failure and self._first_failure == math.inf and not self._tool:
            from .clues import with_clues

            result = with_clues(result, case, self.evaluator, self.cases)
        if result.verdict.is_failure:
            self._first_failure = min(number, self._first_failure)
        return ItemResult.of_case(path, result, build if is_first or self.assignment.context.is_worker else None)

    def score_groups(self) -> str:
        """With the last case, while a problem's own grader can still be run. Says why there is no score, if so."""
        problem, solution = self.loaded.problem, self.result
        if not problem.scoring or len(solution.results) < len(solution.case_names):
            return ""
        solution.groups = grade(problem, lambda case: solution.results[case.name], self.loaded.run_grader)
        solution.outline = outline(problem)
        final = solution.groups[problem.data.name]
        return f"{solution.path} has no score: {final.note}" if final.verdict is Verdict.IE else ""

    def score(self) -> float | None:
        problem = self.loaded.problem
        if problem.scoring:
            final = self.result.groups.get(problem.data.name)
            return points(problem, final) if final and final.verdict is not Verdict.IE else None
        scored = (case for case in problem.cases if case.checker_scores in ("free", "share"))
        return total([result for case in scored if (result := self.result.results.get(case.name))])

    def _source(self) -> Source:
        settings = self.assignment.context.settings
        try:
            return solution_source(settings.solution[0], settings, self.loaded)
        except OSError as error:
            raise unreadable(error) from error

    def _note_build(self, building: Future[Program]) -> None:
        if not building.cancelled() and not building.exception():
            self.result.build = building.result().build
