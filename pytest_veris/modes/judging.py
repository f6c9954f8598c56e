"""Judging solutions, each on its own problem: one job for each solution and case."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.request import NoCasesError
from pytest_veris.judge.check import TokenChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.verdicts import stack_note
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem
from pytest_veris.results.case import Verdict
from pytest_veris.results.naming import case_called
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural

from .entrants import Assigner, Entrant, OwnProblem
from .mode import Context, Ending, Job, Mode, award, backstop
from .order import long_first, recall_times, remember_times
from .solution_run import SolutionRun
from .solutions import confine_solutions, time_limit

DATA_ITEM = "(data)"
SAVED = "was saved during the run, so some cases ran the old version. Judge it again."


class JudgeMode(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.run.is_judging = True
        self._assigner = Assigner(context)
        self._runs: dict[str, SolutionRun] = {}
        self._cases: dict[Job, Case] = {}
        self._versions: dict[str, str] = {}
        self._limits: dict[LoadedProblem, float] = {}
        self._enter_all()
        self._refuse_bad_requests()
        runs = self._runs.values()
        if any(run.assignment.context.settings.sandbox == "on" for run in runs):
            places = {path for run in runs for path in (run.assignment.request.path, run.loaded.problem.root)}
            confine_solutions([run.source for run in runs], places, context)
        named = [run for run in runs if not run.assignment.request.contest]
        self.builds = [run.evaluator.building for run in named]
        for run in named:
            self.environment.builder.check(run.source)
        self.run.is_contest |= len({solution.data for solution in self.run.solutions}) > 1
        self.run.notes[:] = dict.fromkeys(self.run.notes)

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        cases: dict[SolutionRun, list[Case]] = defaultdict(list)
        for job in filter(self._cases.__contains__, jobs):
            cases[self._runs[job.group]].append(self._cases[job])
        for run, own in cases.items():
            run.first_case = run.first_case or own[0].name
        # Every build is queued before any case, so that no core waits for one.
        for run, evaluator in [(run, run.evaluator) for run in cases if ahead]:
            is_free = not run.assignment.context.settings.order
            times = recall_times(self.environment.cache, run.assignment.key) if is_free else {}
            for case in long_first(cases[run], times, self.environment.scheduler.jobs):
                evaluator.queue(case)

    def record(self, job: Job, result: ItemResult) -> None:
        solution = self.solutions[job.group]
        if job.group not in self._runs:  # It has no problem to be judged on.
            solution.verdict, solution.complete = Verdict.IE, True
        # Under xdist each worker builds for itself.
        if result.build and self._versions.setdefault(job.group, result.build.version) != result.build.version:
            solution.errors[:] = dict.fromkeys([*solution.errors, fault := f"{job.group} {SAVED}"])
            self.run.notes += [fault] * (fault not in self.run.notes)
        super().record(job, result)
        if job in self._cases and (fault := self._runs[job.group].score_groups()):
            self.run.notes.append(fault)

    def conclude(self, ending: Ending) -> None:
        if self.settings.command:  # Nobody knows whether it is still the program that an earlier verdict was for.
            ending = replace(ending, last_verdicts={})
        for run in self._runs.values():
            run.result.score = None if ending.was_interrupted else run.score()
            award(run.result, run.assignment.key, ending)
            remember_times(self.environment.cache, run.assignment.key, run.result)
        if scored := [run for run in self._runs.values() if run.assignment.context.settings.objective]:
            from .best_scores import compare

            self.run.scores = compare(scored, self.run.notes)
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

    def evaluator(self, solution: Path) -> Evaluator | None:
        run = self._runs.get(self.settings.command or self.context.label(solution))
        return run.evaluator if run else None

    def _enter_all(self) -> None:
        if self.settings.command:
            self._enter_command(self.settings.command)
        elif not self.settings.solution:
            raise SetupError("There is nothing to judge. Name a source with --veris-solution=PATH.")
        for path in self.settings.solution:
            self._enter(Entrant(path))

    def _enter(self, entrant: Entrant) -> None:
        assignment = self._assign(entrant)
        self._add_run(SolutionRun(assignment, self._time_limit(assignment)))

    def _enter_command(self, line: str) -> None:
        from .command import command_source, named_after, refuse_what_cannot_apply

        if self.settings.solution:
            raise SetupError("--veris-command takes the place of a solution. Drop one.")
        path, folder = named_after(line, self.context.command_folder), self.context.command_folder
        try:
            assignment = self._assign(Entrant(path))
        except NoCasesError:  # as for `build/a`
            assignment = self._assign(Entrant(folder / path.name))
        refuse_what_cannot_apply(assignment.context.settings, assignment.loaded.problem)
        source = command_source(line, folder, self.environment.scratch)
        self._add_run(SolutionRun(assignment, self._time_limit(assignment), source))

    def _assign(self, entrant: Entrant) -> OwnProblem:
        context, request = self._assigner.request(entrant)
        try:
            return self._assigner.under_settings_of_data(entrant, self._assigner.assign(context, request))
        except NoCasesError as error:
            if request.was_named or entrant.contest or not context.has_own_tests:
                raise
            self.run.notes.append(str(error).partition("\n")[0])
            return self._assigner.assign(context, request, Problem(root=request.path, comparison=TokenChecker()))

    def _time_limit(self, assignment: OwnProblem) -> float:
        if (loaded := assignment.loaded) not in self._limits:
            problem, place = loaded.problem, f"{assignment.data}: " * bool(assignment.request.contest)
            made = loaded.generated()
            notes = [*problem.notes, *made.errors, *made.warnings]
            self._limits[loaded] = time_limit(problem, assignment.context, notes)
            self.run.notes += [*(place + note for note in notes), *filter(None, [stack_note(problem.memory_limit)])]
        return self._limits[loaded]

    def _add_run(self, run: SolutionRun) -> None:
        result, context = run.result, run.assignment.context
        settings = context.settings
        self._runs[result.path] = run
        if run.cases or result.errors:
            self.add(result)
        self._add_errors(result)
        chosen, numbered = {case_called(name, result.case_names) for name in settings.case}, list(enumerate(run.cases))
        if settings.order == "smallest":
            numbered.sort(key=lambda pair: pair[1].input.stat().st_size)
        for number, case in numbered:
            job = Job(
                group=result.path,
                name=case.name,
                work=partial(self._finish, run, number, case),
                timeout=backstop(run.loaded.problem.passes * (result.time_limit or 0)),
                is_chosen=not chosen or case.name in chosen,
                rerun=(f"--veris-case={case.name}",),
            )
            self._cases[job] = case
            self.jobs.append(job)
        read = (run.assignment.request.path, context.ini, settings.checker, settings.interactor, settings.languages)
        self.run.inputs += settings.tool[:1]
        self.run.inputs += [os.fspath(path) for path in read if path and os.path.isabs(path)]

    def _add_errors(self, result: SolutionResult) -> None:
        if result.errors:
            work = partial(ItemResult.of_text, "error", "IE: " + "\n".join(result.errors))
            self.jobs.append(Job(group=result.path, name=DATA_ITEM, work=work, is_chosen=not self.settings.case))

    def _refuse_bad_requests(self) -> None:
        settings, problems = self.settings, [run.loaded.problem for run in self._runs.values()]
        inputs = [case.input for case in self._cases.values()]
        if settings.write_answers and (len(set(inputs)) < len(inputs) or any(each.interactor for each in problems)):
            raise SetupError("--veris-write-answers takes one solution, of a problem that is not interactive.")
        if settings.rejudge and not self._remembers(problems):
            raise SetupError("--veris-rejudge is for packages. Here no result is cached, so drop it.")
        for wanted in settings.case:
            if not any(case_called(wanted, each.case_names) for each in self.run.solutions):
                names = max((each.case_names for each in self.run.solutions), key=len, default=[])
                near = [x for x in names if x.endswith(f"/{wanted}")] or difflib.get_close_matches(wanted, names)
                examples = ", ".join((near or names)[:3])
                raise SetupError(f"There is no case {wanted}. Give a name such as {examples}, or @1 to @{len(names)}.")

    def _remembers(self, problems: Iterable[Problem]) -> bool:
        return any(each.whole or any(case.recipe for case in each.cases) for each in problems)

    def _finish(self, run: SolutionRun, number: int, case: Case) -> ItemResult:
        result = run.finish(number, case)
        is_hopeless = result.verdict is Verdict.CE and len(self.builds) == len(self._runs) and not self.run.is_contest
        if is_hopeless and not any(each.exception() or each.result().build.ok for each in self.builds):
            return replace(result, ends_run="stopping: nothing compiles")
        return result
