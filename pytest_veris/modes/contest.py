"""Judging a whole contest or repository: every solution in a folder, and every package."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.formats import cph
from pytest_veris.formats.folder import pairs_in
from pytest_veris.formats.folder.doubts import rivals
from pytest_veris.formats.folder.names import is_data_folder
from pytest_veris.formats.request import NoCasesError
from pytest_veris.formats.survey import Survey
from pytest_veris.judge.jury.sources import canonical
from pytest_veris.problem.cases import natural_key
from pytest_veris.problem.model import Problem
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import some

from .entrants import Entrant
from .judging import JudgeMode
from .mode import LONGEST_BACKSTOP, Context, Ending, Job, Mode
from .overrides import request_for
from .verify.flags import FlagRules

NO_CASES, NO_SOURCE = "Sources without cases", "Cases without a source"
NO_SOLUTIONS, NO_LANGUAGE = "Taken for helpers or modules", "In a language that is unknown or skipped"
NO_SUBMISSIONS = "Not judged, as they are not among their package's submissions"
NO_CONTENT = "Packages without data or submissions"
BUILD_SECONDS = 60


class ContestMode(JudgeMode):
    """A folder that turns out to be one program is judged as one."""

    def __init__(self, context: Context) -> None:
        self._packages: list[Mode] = []
        self._verifiers: dict[Job, Mode] = {}
        self._flags = FlagRules(context.settings.flags_for)
        super().__init__(context)
        self._flags.refuse_unused()
        # An item may wait for all the builds, and for the packages' work.
        wait = BUILD_SECONDS * len(self._runs) + sum(each.jobs[0].timeout for each in self._packages if each.jobs)
        self.jobs += self._verifiers
        for job in self.jobs if self.run.is_contest else ():
            job.timeout = min(job.timeout + wait, LONGEST_BACKSTOP)

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        super().start(jobs, ahead)
        for mode in self._packages:
            mode.start([job for job in jobs if self._verifiers.get(job) is mode], ahead)

    def record(self, job: Job, result: ItemResult) -> None:
        if verifier := self._verifiers.get(job):
            verifier.record(job, result)
        else:
            super().record(job, result)

    def conclude(self, ending: Ending) -> None:
        self._doubt_strangers()
        super().conclude(ending)
        for mode in self._packages:
            mode.conclude(ending)
            self.run.packages += mode.run.packages
            self.run.solutions += mode.run.solutions
            self.run.notes += [note for note in mode.run.notes if note not in self.run.notes]

    def _doubt_strangers(self) -> None:
        """A source that the user did not name, and that passes no case, may not be meant for these cases at all."""
        for run in self._runs.values():
            result, request = run.result, run.assignment.request
            has_passed = any(case.verdict is Verdict.AC for case in result.cases)
            is_lost = result.failures and len(result.cases) == len(run.cases) and not has_passed
            if not is_lost or not request.contest or request.was_named:
                continue
            sharing = [each.source.path for each in self._runs.values() if each.loaded is run.loaded]
            if found := rivals(run.source.path, sharing, [case.input for case in run.cases]):
                result.errors.append(
                    f"{result.path} passes none of the cases that it shares with {some([x.name for x in found])}. "
                    "If it is a wrong solution, name it on the command line for a verdict. "
                    "If it is a helper or solves another problem, move it to tools/ or to a folder of its own."
                )
                self.run.notes.append(result.errors[-1])

    def _enter_all(self) -> None:
        for path in self.settings.solution:
            survey = Survey(path, self.environment.languages) if path.is_dir() else None
            if not survey or (survey.is_one_program and (self.settings.data or not _holds_problem(path, survey))):
                self._enter(Entrant(path))
            elif survey.is_project or survey.is_one_program_in_parts:
                self._enter(Entrant(path, path))
            else:
                self._enter_contest(path, survey)
        if not self.jobs and not self._verifiers and not self.context.has_own_tests:
            left = "".join(f"\n{why}: {', '.join(paths[:5])}." for why, paths in self.run.left_out.items())
            raise NoCasesError(f"No cases found for any solution in {self.settings.solution[0]}.{left}")

    def _enter_contest(self, top: Path, survey: Survey) -> None:
        # A folder of sources, such as `solutions`, may have its data beside it.
        reach = top if survey.has_data or survey.packages or top == self.context.folder else top.parent
        self.run.is_contest |= len(survey.programs) + len(survey.packages) > 1
        entrants = [Entrant(path, reach, survey.linked_with(path)) for path in survey.programs]
        linked = {path for each in entrants for path in each.linked}
        entrants += [Entrant(path, reach, is_whole=False) for path in survey.parts if path not in linked]
        for entrant in sorted(entrants, key=lambda each: natural_key(str(each.path))):
            self._enter_found(entrant)
        for package in survey.packages:
            self._verify(package)
        self._leave_out(NO_SOLUTIONS, survey.helpers)
        self._leave_out(NO_LANGUAGE, survey.foreign)
        self._leave_out(NO_SUBMISSIONS, survey.strays)
        self._leave_out(NO_CONTENT, survey.begun)
        self._leave_out(NO_SOURCE, [*self._unclaimed(top, survey), *cph.without_source(top, survey.files)])
        self.run.inputs.append(str(top))

    def _enter_found(self, entrant: Entrant) -> None:
        """What is wrong with one solution or its problem is that solution's error."""
        label = self.context.label(entrant.path)
        try:
            if label not in self.solutions and not (why := self._why_no_solution(entrant)):
                self._enter(entrant)
            elif label not in self.solutions:
                self._leave_out(why, [entrant.path])
        except NoCasesError:
            self._leave_out(NO_CASES, [entrant.path])
        except (SetupError, JudgeError) as error:
            result = SolutionResult(path=label, errors=[str(error)])
            self._add_errors(self.add(result))

    def _why_no_solution(self, entrant: Entrant) -> str:
        languages, path = self.environment.languages, entrant.path
        settings = self.context.for_solution(path).settings
        language = languages.by_extension(path)
        if language and language.name in [canonical(name, languages) for name in settings.skip_language]:
            return NO_LANGUAGE
        if path in (settings.interactor, settings.validator, *settings.grader) or str(path) == settings.checker:
            return NO_SOLUTIONS
        problem = None
        with suppress(SetupError):
            problem = self._assign(entrant).loaded.problem
        if problem and path in _own_programs(problem):
            return NO_SOLUTIONS
        return "" if entrant.is_whole or (problem and (settings.grader or problem.includes)) else NO_SOLUTIONS

    def _verify(self, package: Path) -> None:
        from .verify.mode import VerifyMode

        mode = VerifyMode(
            replace(self.context, settings=replace(self.settings, package=package, solution=())), self._flags
        )
        self._packages.append(mode)
        self._verifiers |= dict.fromkeys(mode.jobs, mode)

    def _unclaimed(self, top: Path, survey: Survey) -> list[Path]:
        """Whole folders where they can stand for their files."""
        request = replace(request_for(self.context), contest=top, memory=self._assigner.memory)
        request = request if request.was_named else replace(request, path=top)
        problems = [run.loaded.problem for run in self._runs.values()]
        used = {case.input for problem in problems for case in problem.cases} | request.claimed
        read = {*survey.packages, *(each.root for each in problems if each.format != "folder" and each.root != top)}
        pairs = pairs_in(request)
        found = [request.root / path for path in (*pairs.answers, *pairs.unpaired) if request.selects(_stem(path))]
        busy = {folder for path in used for folder in path.parents} | {request.root, *request.root.parents}
        left = [path for path in found if path not in used and read.isdisjoint((path, *path.parents))]
        return sorted({_widest(path, busy) for path in left})

    def _leave_out(self, why: str, paths: Iterable[Path]) -> None:
        for path in paths:
            self.run.left_out.setdefault(why, []).append(self.context.label(path))

    def _remembers(self, problems: Iterable[Problem]) -> bool:
        return bool(self._packages) or super()._remembers(problems)


def plain_problems_beside(packages: Path, context: Context) -> list[str]:
    """A note for a run that verifies a folder's packages, and nothing else in it."""
    survey = Survey(packages, context.environment.languages)
    notes = [f"{NO_SUBMISSIONS}: {some([*map(context.label, survey.strays)])}."] if survey.strays else []
    if survey.packages and survey.programs and survey.has_data:
        names, cure = some([*map(context.label, survey.programs)]), f"--veris-solution={context.label(packages)}"
        notes.append(f"Not judged, as they lie in no package: {names}. {cure} judges all.")
    return notes


def _holds_problem(folder: Path, survey: Survey) -> bool:
    return (
        survey.has_data or (folder / ".cph").is_dir() or any(path.endswith((".zip", ".yml")) for path in survey.files)
    )


def _own_programs(problem: Problem) -> set[Path]:
    codes = filter(None, (problem.interactor, problem.answerer, *problem.checkers, *problem.validators))
    return {*(code.path for code in codes), *(path for paths in problem.includes.values() for path in paths)}


def _stem(path: str) -> str:
    return os.path.splitext(path)[0]


def _widest(path: Path, busy: set[Path]) -> Path:
    """The problem's folder that the case lies in, if no case in there is judged."""
    idle = [folder for folder in path.parents if folder not in busy]
    return next((folder for folder in idle if not is_data_folder(folder.name)), idle[-1] if idle else path)
