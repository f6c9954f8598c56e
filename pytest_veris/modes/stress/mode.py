"""Stress testing as a mode: one job for each solution, or for each accepted submission of a package."""

from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.judge.build import Program
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.generation import answering
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.modes.mode import Context, Ending, Job, Mode, award, backstop
from pytest_veris.modes.overrides import solution_source
from pytest_veris.modes.solutions import build_solutions, time_limit
from pytest_veris.problem.cases import Case, Code
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.naming import case_called
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult

from .minimising import LEAST_PATIENCE
from .stress_test import SEARCH_SECONDS, SHRINK_SECONDS, StressTest
from .subject import Subject, for_search, subjects
from .trials import HELPER_LIMITS, Trials

SMALL_CASES, SMALL_BYTES = 10, 2000
"""A reference is first tried on these. It need not be right, or quick, on large ones."""
NO_INPUTS = "A stress test needs inputs. Name a program that prints one with --veris-generator=PATH."


class StressMode(Mode):
    def __init__(self, context: Context) -> None:
        context = for_search(context)
        super().__init__(context)
        settings = self.settings
        self._refuse_bad_requests()
        self._keys: dict[str, str] = {}
        found = list(subjects(context))
        if not settings.shrink_case and not any(each.problem.seeded for each in found):
            has_none = "\nNone of the package's generator calls takes a seed." * bool(found[0].problem.whole)
            raise SetupError(NO_INPUTS + has_none)
        for subject in found:
            if subject.problem.seeded or settings.shrink_case:
                self._add_subject(subject)
            else:
                skip = partial(ItemResult.of_text, "skipped", "none of its generator calls takes a seed")
                self.jobs.append(Job(group=context.label(subject.seen_at), name="stress", work=skip))
        named = (settings.generator, settings.reference, settings.validator, settings.package)
        self.run.inputs += [str(path) for path in named if path]

    def record(self, job: Job, result: ItemResult) -> None:
        super().record(job, result)
        if job.group in self.solutions:
            self.solutions[job.group].stress = result.stress
        self.run.notes += [note for note in dict.fromkeys(result.warnings) if note not in self.run.notes]

    def conclude(self, ending: Ending) -> None:
        """A stress test is no judging of the data, so whichever final verdict stood still stands."""
        for solution in self.run.solutions:
            solution.case_names = list(solution.results)
            award(solution, self._keys[solution.path], replace(ending, is_filtered=True))

    def _refuse_bad_requests(self) -> None:
        settings = self.settings
        if not settings.solution and not settings.package:
            raise SetupError("There is nothing to stress test. Name a source with --veris-solution=PATH.")
        if settings.generator_args and not settings.generator:
            raise SetupError("--veris-generator-args needs --veris-generator=PATH.")
        if settings.tool or settings.interactor_args:
            raise SetupError("A stress test cannot use a testing tool, or an interactor's arguments.")
        if settings.reference and settings.interactor:
            raise SetupError("The interactor judges an interactive problem by itself. Drop --veris-reference.")
        if not settings.solution and (settings.language or settings.flags or settings.debug or settings.grader):
            raise SetupError("The options that say how a solution is built need one: --veris-solution=PATH.")

    def _add_subject(self, subject: Subject) -> None:
        context, settings = self.context, self.settings
        loaded = LoadedProblem(problem := subject.problem, self.environment)
        self.run.notes += problem.notes
        accepted = [x.source for x in problem.submissions if x.kind in ("main", "accepted")]
        if settings.solution:
            paths = list(settings.solution)
            builds = build_solutions([solution_source(x, settings, loaded) for x in paths], subject.seen_at, context)
        elif accepted:
            paths = [subject.seen_at / code.path.relative_to(problem.root) for code in accepted]
            builds = [loaded.build(code, is_submission=True) for code in accepted]
        else:
            raise SetupError(f"{context.label(subject.seen_at)} has no accepted submission to stress test.")
        reference = self._reference(loaded, accepted)
        tools = [*problem.validators, *(x.recipe.generator for x in problem.seeded if x.recipe and x.recipe.generator)]
        self.builds += [*builds, *filter(None, [reference]), *map(loaded.build, tools)]
        judge = replace(loaded.judge(), time=time_limit(problem, context, self.run.notes))
        if (wanted := settings.shrink_case) and not case_called(wanted, [case.name for case in problem.cases]):
            raise SetupError(f"There is no case {wanted} to shrink.")
        if judge.checker.needs_answer and not reference and wanted:
            raise SetupError("Smaller inputs need answers. Name a trusted solution with --veris-reference=PATH.")
        if judge.checker.needs_answer and not reference:
            judge = replace(judge, checker=NoChecker())
            self.run.notes.append("With no --veris-reference, only crashes and the limits are looked for.")
        seconds = (settings.stress or SEARCH_SECONDS) + (settings.shrink or SHRINK_SECONDS) + judge.time
        for path, building in zip(paths, builds, strict=True):
            label = context.label(path)
            self._keys[label] = f"{path} on {settings.data or path.parent}"
            self.add(SolutionResult(path=label, time_limit=judge.time))
            work = partial(self._test, label, loaded, Evaluator(judge, building), reference, subject.folder)
            self.jobs.append(Job(group=label, name="stress", work=work, timeout=backstop(seconds)))
            building.add_done_callback(partial(_note_language, self.solutions[label], judge.time))

    def _reference(self, loaded: LoadedProblem, accepted: list[Code]) -> Future[Program] | None:
        """The one that is named, or the package's main solution, or else another of its accepted submissions."""
        if path := self.settings.reference:
            source, graders = loaded.sources.of(Code(path, self.environment.languages.of(path).name), True), {}
            if any(map(source.language.owns, self.settings.grader)):
                graders = {each.name: each for each in self.settings.grader}
            return self.environment.build(replace(source, overlay={**source.overlay, **graders}))
        others = sorted(accepted, key=lambda code: (code.path in self.settings.solution, code.path.suffix != ".cpp"))
        main = loaded.problem.answerer or next(iter(others), None)
        if not main or loaded.problem.interactor or loaded.problem.passes > 1:
            return None
        self.run.notes.append(f"The answers are those of {self.context.label(main.path)}.")
        return loaded.build(main, is_submission=True)

    def _test(
        self, label: str, loaded: LoadedProblem, evaluator: Evaluator, reference: Future[Program] | None, folder: Path
    ) -> ItemResult:
        build, problem = evaluator.building.result().build, loaded.problem
        if not build.ok:
            return ItemResult.of_failed_build(label, build)
        calls = [
            (x, loaded.build(x.recipe.generator).result()) for x in problem.seeded if x.recipe and x.recipe.generator
        ]
        trusted = reference.result() if reference else None
        for role, program in [*(("generator", each) for _, each in calls), ("reference", trusted)]:
            if program and not program.build.ok:
                message = f"the {role} {program.source.path.name} does not compile\n{program.build.output}"
                return ItemResult.of_case(label, CaseResult(name="stress", verdict=Verdict.IE, message=message), build)
        roomy = replace(problem, memory_limit=HELPER_LIMITS.memory, output_limit=HELPER_LIMITS.output)
        trials = Trials(
            evaluator=evaluator,
            calls=calls,
            reference=trusted,
            answering=answering(replace(evaluator.judge, problem=roomy), HELPER_LIMITS.time),
            validators=[replace(loaded.validator(code), limits=HELPER_LIMITS) for code in problem.validators],
        )
        small = [x for x in _smallest(problem.cases) if x.name != self.settings.shrink_case]
        if self.settings.reference and (fault := trials.contradiction(small, LEAST_PATIENCE)):
            return ItemResult.of_case(label, CaseResult(name="stress", verdict=Verdict.IE, message=fault), build)
        if wanted := self.settings.shrink_case:
            cases = {case.name: case for case in loaded.cases()}
            case = cases.pop(case_called(wanted, [*cases]) or "")
            test = StressTest(self.context, replace(trials, model=case), label, folder)
            stress, failures = test.shrink_case(case, [*cases.values()])
        else:
            stress, failures = StressTest(self.context, trials, label, folder).run()
        result = ItemResult.of_case(label, failures[0]) if failures else ItemResult(outcome="passed", solution=label)
        return replace(result, build=build, cases=failures, stress=stress, warnings=stress.notes)


def _smallest(cases: Iterable[Case]) -> list[Case]:
    sized = [(case.input.stat().st_size, case) for case in cases if case.answer and not case.recipe]
    return [case for size, case in sorted(sized, key=lambda pair: pair[0])[:SMALL_CASES] if size <= SMALL_BYTES]


def _note_language(solution: SolutionResult, limit: float, building: Future[Program]) -> None:
    if not building.cancelled() and not building.exception():
        language = building.result().language
        solution.language, solution.time_limit = language.name, limit * language.time_factor
