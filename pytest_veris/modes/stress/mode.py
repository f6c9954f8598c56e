"""Stress testing as a mode: one job for each solution."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.locate import enclosing_package, own_package
from pytest_veris.formats.reading import read_part
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker, TokenChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.generation import answering
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.modes.mode import Context, Ending, Job, Mode, award, backstop
from pytest_veris.modes.overrides import request_for, solution_source, with_options
from pytest_veris.modes.solutions import build_solutions, time_limit
from pytest_veris.problem.cases import Case, Code
from pytest_veris.problem.model import Problem
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult

from .stress_test import SEARCH_SECONDS, SHRINK_SECONDS, StressTest
from .trials import HELPER_LIMITS, Trials


class StressMode(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        settings = self.settings
        self._refuse_bad_requests()
        self._data = settings.data or settings.solution[0].parent
        problem = self._problem()
        self._loaded = loaded = LoadedProblem(problem, self.environment)
        sources = [solution_source(path, settings, loaded) for path in settings.solution]
        solutions = build_solutions(sources, self._data, context)
        self._helpers = {
            role: self._build(path, role) for role in ("generator", "reference") if (path := getattr(settings, role))
        }
        self.builds = [*solutions, *self._helpers.values(), *map(loaded.build, problem.validators)]
        judge = replace(loaded.judge(), time=time_limit(problem, context, self.run.notes))
        if judge.checker.needs_answer and not settings.reference:
            judge = replace(judge, checker=NoChecker())
            self.run.notes.append("With no --veris-reference, only crashes and the limits are looked for.")
        seconds = (settings.stress or SEARCH_SECONDS) + (settings.shrink or SHRINK_SECONDS) + judge.time
        for source, building in zip(sources, solutions, strict=True):
            label, limit = context.label(source.path), judge.time * source.language.time_factor
            self.add(SolutionResult(path=label, language=source.language.name, time_limit=limit))
            work = partial(self._test, label, Evaluator(judge, building))
            self.jobs.append(Job(group=label, name="stress", work=work, timeout=backstop(seconds)))
        self.run.inputs += [str(path) for path in (settings.generator, settings.reference, settings.validator) if path]

    def record(self, job: Job, result: ItemResult) -> None:
        super().record(job, result)
        self.solutions[job.group].stress = result.stress
        self.run.notes += [note for note in dict.fromkeys(result.warnings) if note not in self.run.notes]

    def conclude(self, ending: Ending) -> None:
        """A stress test is no judging of the data, so whichever final verdict stood still stands."""
        for solution, path in zip(self.run.solutions, self.settings.solution, strict=True):
            solution.case_names = list(solution.results)
            award(solution, f"{path} on {self._data}", replace(ending, is_filtered=True))

    def _refuse_bad_requests(self) -> None:
        settings = self.settings
        if not settings.solution:
            raise SetupError("There is nothing to stress test. Name a source with --veris-solution=PATH.")
        if not settings.generator:
            raise SetupError("A stress test needs inputs. Name a program that prints one with --veris-generator=PATH.")
        if settings.data and not settings.data.is_dir():
            raise SetupError(f"A failing case cannot be saved in {settings.data}. Name a folder with --veris-data.")
        if settings.reference and settings.interactor:
            raise SetupError("The interactor judges an interactive problem by itself. Drop --veris-reference.")

    def _problem(self) -> Problem:
        """A package gives its checker, limits and validators. The data folder is only where cases are saved."""
        settings = self.settings
        if enclosing_package(self._data) or (not settings.data and own_package(settings.solution[0])):
            raise SetupError(
                "A stress test would add cases to this problem package.\nName another folder with --veris-data."
            )
        problem = Problem(root=self._data, comparison=TokenChecker())
        if package := settings.package or own_package(settings.solution[0]):
            problem = read_part(package, replace(request_for(self.context), was_named=False))
        self.run.notes += problem.notes
        validators = (Code(settings.validator),) if settings.validator else problem.validators
        return replace(with_options(problem, settings), validators=validators)

    def _build(self, path: Path, role: str) -> Future[Program]:
        source = self._loaded.sources.of(Code(path, self.environment.languages.of(path).name), role == "reference")
        if role == "reference" and any(map(source.language.owns, self.settings.grader)):
            source = replace(source, overlay={**source.overlay, **{each.name: each for each in self.settings.grader}})
        return self.environment.build(source)

    def _test(self, label: str, evaluator: Evaluator) -> ItemResult:
        build, problem = evaluator.building.result().build, self._loaded.problem
        if not build.ok:
            return ItemResult.of_failed_build(label, build)
        programs = {role: building.result() for role, building in self._helpers.items()}
        for role, program in programs.items():
            if not program.build.ok:
                message = f"the {role} {program.source.path.name} does not compile\n{program.build.output}"
                return ItemResult.of_case(label, CaseResult(name="stress", verdict=Verdict.IE, message=message), build)
        last = problem.cases[-1] if problem.cases else Case(name="", input=Path())
        roomy = replace(problem, memory_limit=HELPER_LIMITS.memory, output_limit=HELPER_LIMITS.output)
        trials = Trials(
            evaluator=evaluator,
            template=Case(name="", input=Path(), checker_args=last.checker_args, validator_args=last.validator_args),
            generator=programs["generator"],
            generator_args=self.settings.generator_args,
            reference=programs.get("reference"),
            answering=answering(replace(evaluator.judge, problem=roomy), HELPER_LIMITS.time),
            validators=[replace(self._loaded.validator(code), limits=HELPER_LIMITS) for code in problem.validators],
        )
        stress, failures = StressTest(self.context, trials, label, self._data).run()
        result = ItemResult.of_case(label, failures[0]) if failures else ItemResult(outcome="passed", solution=label)
        return replace(result, build=build, cases=failures, stress=stress, warnings=stress.notes)
