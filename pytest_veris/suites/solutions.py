"""Judging solutions against a folder of cases: one job for each solution and case."""

import difflib
import functools
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..judge.build import Program, Source
from ..judge.cases import Case, DataSet, NoCasesError, Search, discover
from ..judge.errors import JudgeError, SetupError
from ..judge.judging import Judge
from ..judge.problem import Problem
from ..judge.process import MIB
from ..judge.results import CaseResult, Finding, SolutionResult, Verdict
from ..judge.ruling import stack_note
from ..report.style import Style
from ..report.summary import verdict_lines
from .answers import AnswerWriter
from .problems import DEFAULT_PROBLEM, problem_from, solution_source
from .suite import Context, Ending, Job, Suite, await_builds, award, backstop, standing_key

if TYPE_CHECKING:
    from ..judge.solution import Solution


class Contender:
    """One solution, and the cases that are running for it."""

    def __init__(self, source: Source, label: str, building: Future[Program]) -> None:
        self.source = source
        self.building = building
        self.record = SolutionResult(path=label, language=source.language.name)
        self.running: dict[str, Future[CaseResult]] = {}
        self.first_job: Job | None = None
        self.first_failure = float("inf")
        self.has_sent_build = False


class SolutionsSuite(Suite):
    shows_grid = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if not self.settings.solution:
            raise SetupError("There is nothing to judge. Name a source with --veris-solution=PATH.")
        self.data_path = self.settings.data or self.settings.package or self.settings.solution[0].parent
        sources = [self.source_for(path) for path in self.settings.solution]
        if self.settings.sandbox == "on":
            self.workshop.use_sandbox([source.language for source in sources], hidden=[self.data_path])
        self.contenders = [Contender(each, context.label(each.path), self.workshop.build(each)) for each in sources]
        self.data, problem = self.plan()
        for source in sources:
            self.workshop.builder.check(source)
        self.judge = Judge(self.workshop, problem)
        self._answers = AnswerWriter(context, self.judge, self.data) if self.settings.write_answers else None
        self._work: dict[Job, tuple[Contender, int, Case]] = {}
        names = [case.name for case in self.data.cases]
        for contender in self.contenders:
            contender.record.case_names = names
            contender.record.time_limit = problem.limits.time * contender.source.language.time_factor
            self._add_jobs(contender)
        self._chosen = {self._case_called(name, names) for name in self.settings.case}
        self.run.solutions = [contender.record for contender in self.contenders] if names else []
        self.run.notes += [*self.data.notes, *filter(None, [stack_note(problem.limits)])]
        programs = (self.settings.checker, self.settings.interactor, self.settings.languages)
        self.run.inputs += [os.fspath(path) for path in (self.data_path, *programs) if path and os.path.isabs(path)]

    def source_for(self, path: Path) -> Source:
        return solution_source(path, self.settings, self.workshop)

    def plan(self) -> tuple[DataSet, Problem]:
        """The cases and how to judge them. The solutions are being built meanwhile."""
        settings = self.settings
        problem = problem_from(settings, self.workshop)
        if bool(settings.input_pattern) != bool(settings.answer_pattern):
            raise SetupError("--veris-input-pattern and --veris-answer-pattern go together.")
        search = Search(
            path=self.data_path,
            was_named=settings.data is not None,
            regex=settings.data_regex,
            patterns=(settings.input_pattern, settings.answer_pattern or "") if settings.input_pattern else None,
            needs_answers=problem.checker.needs_answer and not settings.write_answers,
            solutions=list(settings.solution),
            source_extensions={extension for language in self.workshop.languages for extension in language.extensions},
        )
        try:
            data = discover(search, self.workshop.cache)
        except NoCasesError:
            if search.was_named or not self.context.has_own_tests:
                raise
            data = DataSet(cases=[])
        limits = replace(
            problem.limits,
            time=settings.time_limit or data.time_limit or DEFAULT_PROBLEM.limits.time,
            memory=int((settings.memory_limit or data.memory_limit or 0) * MIB) or problem.limits.memory,
        )
        return data, replace(problem, limits=limits)

    def judge_case(self, program: Program, case: Case) -> CaseResult:
        if self._answers and not case.answer:
            return self._answers.write(program, case)
        return self.judge.judge(program, case)

    def score(self, solution: SolutionResult) -> float | None:
        scores = [case.score for case in solution.cases if case.score is not None]
        return sum(scores) if scores else None

    def select(self, jobs: list[Job]) -> list[Job]:
        if self._chosen:
            jobs = [job for job in jobs if job.name in self._chosen]
        if self.settings.order == "smallest":
            groups = [contender.record.path for contender in self.contenders]
            jobs = sorted(jobs, key=lambda job: (groups.index(job.group), self._work[job][2].input.stat().st_size))
        return jobs

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        for job in jobs:
            contender, _, case = self._work[job]
            contender.first_job = contender.first_job or job
            if ahead:
                contender.running[case.name] = self.workshop.scheduler.submit(self._judge_when_built, contender, case)

    def prepare(self) -> None:
        await_builds(contender.building for contender in self.contenders)

    def is_hopeless(self) -> bool:
        return not any(
            contender.building.exception() or contender.building.result().build.ok for contender in self.contenders
        )

    def snapshot(self, solution: SolutionResult) -> SolutionResult:
        building = next(contender.building for contender in self.contenders if contender.record is solution)
        is_built = building.done() and not building.cancelled() and not building.exception()
        return replace(super().snapshot(solution), build=building.result().build if is_built else None)

    def conclude(self, ending: Ending) -> None:
        for contender in self.contenders:
            record = contender.record
            record.score = self.score(record)
            award(record, standing_key(contender.source.path, self.data_path), ending)
        cases = [case for solution in self.run.solutions for case in solution.results.values()]
        if any(case.cleaned for case in cases):
            self.run.notes.append(
                "Inputs that were saved on Windows were cleaned; --veris-raw-input feeds them as they are."
            )
        if self._answers:
            self.run.notes.append(self._answers.note(cases))

    def summary(self, style: Style) -> Iterable[str]:
        return verdict_lines(self.run, style)

    def rerun_options(self, job: Job) -> list[str]:
        return [f"--veris-case={job.name}"]

    def solution(self, path: Path) -> "Solution":
        from ..judge.solution import Solution

        program = next(each for each in self.contenders if each.source.path == path).building.result()
        if not program.build.ok:
            raise JudgeError(f"CE: {path.name} does not compile\n{program.build.output}\n{program.build.hint}")
        return Solution(self.judge, program)

    def _add_jobs(self, contender: Contender) -> None:
        timeout = backstop(self.judge.problem.passes * (contender.record.time_limit or 0))
        for number, case in enumerate(self.data.cases):
            work = functools.partial(self._finish, contender, number, case)
            job = Job(group=contender.record.path, name=case.name, work=work, timeout=timeout)
            self._work[job] = (contender, number, case)
            self.jobs.append(job)

    def _judge_when_built(self, contender: Contender, case: Case) -> CaseResult:
        program = contender.building.result()
        return self.judge_case(program, case) if program.build.ok else CaseResult(name=case.name, verdict=Verdict.CE)

    def _finish(self, contender: Contender, number: int, case: Case) -> Finding:
        program, path = contender.building.result(), contender.record.path
        if not program.build.ok:
            if contender.first_job and contender.first_job.name == case.name:
                return Finding.of_failed_build(path, program.build)
            return Finding(outcome="skipped", message=f"{path} does not compile")
        running = contender.running.pop(case.name, None) or self.workshop.scheduler.submit(
            self.judge_case, program, case
        )
        is_decisive = number < contender.first_failure
        result = self.judge.confirm(running.result(), is_decisive, lambda: self.judge_case(program, case))
        if result.verdict is not Verdict.AC:
            contender.first_failure = min(number, contender.first_failure)
        build, contender.has_sent_build = None if contender.has_sent_build else program.build, True
        return Finding.of_case(path, result, build)

    @staticmethod
    def _case_called(wanted: str, names: list[str]) -> str:
        if wanted in names:
            return wanted
        if wanted[0] == "@" and wanted[1:].isdecimal() and 1 <= int(wanted[1:]) <= len(names):
            return names[int(wanted[1:]) - 1]
        ending = [name for name in names if name.endswith(f"/{wanted}")]
        near = ending or difflib.get_close_matches(wanted, names) or names
        raise SetupError(
            f"There is no case {wanted}. Give a name such as {', '.join(near[:3])}, or @1 to @{len(names)}."
        )
