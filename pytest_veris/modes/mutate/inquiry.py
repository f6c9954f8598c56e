"""One problem's item: getting its programs ready, the search, and adding what it found."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache
from pytest_veris.files.scratch import remove
from pytest_veris.judge.build import Builder, Program
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.jury.sources import Sources
from pytest_veris.modes.mode import Context
from pytest_veris.modes.overrides import solution_source
from pytest_veris.modes.solutions import build_solutions
from pytest_veris.modes.stress.subject import Subject
from pytest_veris.modes.stress.trials import Trials
from pytest_veris.problem.cases import Code
from pytest_veris.problem.model import Problem
from pytest_veris.results.holes import HoleReport
from pytest_veris.results.run import ItemResult
from pytest_veris.text import plural, some

from .closing import close_holes
from .inputs import Inputs
from .jury import Jury, Probe
from .originals import NotAcceptedError, Original
from .saving import Shelf
from .search import HoleSearch

ACCEPTED = ("main", "accepted")
FAULTS_SHOWN = 2
NONSENSE = (b"", b"?! -\n\n1 x\n")
SHRINKING, FIRST_CASES = 1 / 20, 2
"""The part of the budget that one input's shrinking may take, and the cases that show a solution to work."""


def obstacle(problem: Problem, context: Context) -> str:
    """Why nothing could be proved about it, if so."""
    environment, settings = context.environment, context.settings
    sources = Sources(problem, environment.languages, environment.cache)
    declared = problem.whole.validators if problem.whole and not settings.validator else ()
    if problem.interactor or problem.passes > 1:
        return "interactive and multi-pass problems are not supported"
    if any(code not in problem.validators and sources.language_name(code) for code in declared):
        return "one of its input validators is in a language that is skipped"
    if not problem.validators:
        return "it has no input validator to vouch for a new input; --veris-validator=PATH names one"
    if problem.whole and len(problem.cases) < len(problem.whole.cases):
        return "only some of its cases are selected"
    if not settings.solution and not any(each.kind in ACCEPTED for each in problem.submissions):
        return "it has no accepted submission"
    return ""


class Inquiry:
    def __init__(self, subject: Subject, context: Context, read: Callable[[], Problem], closing_command: str) -> None:
        self._subject, self._context, self._read, self._closing_command = subject, context, read, closing_command
        self._settings, self._label = context.settings, context.label(subject.seen_at)
        self._loaded = LoadedProblem(subject.problem, context.environment)
        errors = subject.problem.errors
        self._left_out = [f"The problem has a fault, which may hide cases: {each}" for each in errors[:FAULTS_SHOWN]]
        if rest := errors[FAULTS_SHOWN:]:
            self._left_out.append(f"It has {len(rest)} more, which a run without --veris-mutate lists.")

    def run(self) -> ItemResult:
        environment, shelf = self._context.environment, Shelf(self._subject.seen_at)
        self._context.console.progress(f"{self._label}: building its programs")
        builds = self._start_builds()
        jury = Jury(self._loaded)
        self._check_validators(jury)
        folder = environment.cache.temporary()  # thousands of mutants would push everything else out of the cache
        try:
            originals = self._originals(builds, jury, environment.builder.into(Cache(folder, folder)))
            result = self._search(jury, originals, shelf) if self._settings.mutate else ItemResult(outcome="passed")
        finally:
            remove(folder)
        return replace(result, warnings=[self._close(jury, originals, shelf)]) if self._settings.close_holes else result

    def _start_builds(self) -> dict[str, tuple[Future[Program], bool]]:
        """By name, with whether it is to be mutated."""
        loaded, settings, context = self._loaded, self._settings, self._context
        problem = loaded.problem
        for code in problem.validators:
            loaded.build(code)
        codes = {each.name: each.source for each in problem.submissions if each.kind in ACCEPTED}
        if path := settings.reference:
            codes[context.label(path)] = Code(path, context.environment.languages.of(path).name)
        builds = {
            name: (loaded.build(code, is_submission=True), not settings.solution)
            for name, code in codes.items()
            if code.path not in settings.solution
        }
        sources = [solution_source(path, settings, loaded) for path in settings.solution]
        own = build_solutions(sources, self._subject.seen_at, context) if sources else []
        return {context.label(path): (each, True) for path, each in zip(settings.solution, own, strict=True)} | builds

    def _check_validators(self, jury: Jury) -> None:
        case = min(jury.cases, key=lambda each: (each.is_sample, jury.sizes[each.name]))
        for validator in jury.validators:
            if (result := validator.validate(validator.given(case))).verdict.is_failure:
                raise SetupError(
                    f"A validator rejects the case {case.name}, so it cannot be trusted.\n{result.message}"
                )
        if all(jury.is_valid(Probe(text, case)) for text in NONSENSE):
            raise SetupError("The validators accept nonsense, so they cannot vouch for a new input.")

    def _originals(
        self, builds: dict[str, tuple[Future[Program], bool]], jury: Jury, builder: Builder
    ) -> list[Original]:
        """Those that work, the quickest first."""
        originals, seed = [], self._seed
        for name, (building, is_mutated) in builds.items():
            if isinstance(error := building.exception(), SetupError) or not building.result().build.ok:
                reason = str(error).partition("\n")[0].rstrip(".") if error else "it does not compile"
                self._left_out.append(f"{name} is left out: {reason}.")
                continue
            originals.append(original := Original(name, building.result(), jury, builder))
            if is_mutated and self._settings.mutate and (reason := original.mutate(seed)):
                self._left_out.append(f"{name} is not mutated: {reason}.")
        cases = sorted(jury.cases, key=lambda case: jury.sizes[case.name])
        first = [*cases[:FIRST_CASES], cases[len(cases) // 2]]

        def time_of(original: Original) -> float:
            with suppress(NotAcceptedError):
                return sum(original.measure(case)[0] for case in first)
            return math.inf

        times = dict(zip(originals, jury.environment.scheduler.map(time_of, originals), strict=True))
        return sorted(originals, key=times.__getitem__)

    @property
    def _seed(self) -> int:
        return 1 if self._settings.seed is None else self._settings.seed

    def _search(self, jury: Jury, originals: list[Original], shelf: Shelf) -> ItemResult:
        seconds, shrink = self._settings.mutate or 0, self._settings.shrink
        self._require_mutants(originals)
        inputs = Inputs(jury, self._generators(jury), self._seed, shelf.probes(self._loaded.cases()))
        search = HoleSearch(jury, originals, inputs, SHRINKING * seconds if shrink is None else shrink)
        started = time.monotonic()
        search.run(seconds, lambda text: self._context.console.progress(f"{self._label}: {text}"))
        self._require_mutants(originals)
        report = HoleReport(
            path=self._label,
            format=self._loaded.problem.format,
            seed=self._seed,
            seconds=time.monotonic() - started,
            mutants=search.counts(),
            inputs=search.probing.tried,
            trusted=[each.name for each in originals if not each.failure],
            cases=shelf.keep(search.proofs.fewest()),
            closing=shelf.keep_for_closing([each.probe for each in search.proofs.fewest(as_found=True)]),
            disagreements=list(map(shelf.keep_dissent, search.proofs.dissents)),
            left_out=self._all_left_out(originals),
            closing_command="" if self._settings.close_holes else self._closing_command,
        )
        return _item(report)

    def _all_left_out(self, originals: list[Original]) -> list[str]:
        return [*(f"{x.name} is left out: {x.failure}." for x in originals if x.failure), *self._left_out]

    def _require_mutants(self, originals: list[Original]) -> None:
        if not any(each.mutants and not each.failure for each in originals):
            raise SetupError("\n".join(["There is no accepted solution to mutate.", *self._all_left_out(originals)]))

    def _generators(self, jury: Jury) -> Trials | None:
        loaded = self._loaded
        codes = [(case, case.recipe.generator) for case in loaded.problem.seeded if case.recipe]
        if not (calls := [(case, loaded.tool(code)) for case, code in codes if code]):
            return None
        evaluator = Evaluator(jury.judge, Future())  # they only generate
        return Trials(evaluator=evaluator, calls=calls, reference=None, answering=jury.judge, validators=[])

    def _close(self, jury: Jury, originals: list[Original], shelf: Shelf) -> str:
        if not self._subject.seen_at.is_dir():
            raise SetupError(f"{self._label} is no folder. Unpack it, and search there.")
        jury.deadline, trusted = math.inf, [each for each in originals if not each.failure]
        if not trusted:
            raise SetupError("\n".join(["No accepted solution can confirm an answer.", *self._all_left_out(originals)]))
        written, warnings = close_holes(shelf.probes(self._loaded.cases()), jury, trusted, self._read)
        if not written:
            return f"{self._label} has no case to add. --veris-mutate=SECONDS looks for some."
        added = f"Added {plural(len(written), 'case')}: {some([self._context.label(path) for path in written])}."
        return "\n".join([added, *warnings])


def _item(report: HoleReport) -> ItemResult:
    holes = [(hole, case) for case in report.cases for hole in case.holes]
    results = [*(case.holes[0].result for case in report.cases), *(each.result for each in report.disagreements)]
    if not results:
        has_run = report.mutants.undecided < report.mutants.made
        message = "" if has_run else "time ran out before any mutant was judged"
        return ItemResult(outcome="passed" if has_run else "error", message=message, holes=report)
    found = [f"{plural(len(holes), 'wrong program')} can pass every case"] * bool(holes)
    found += [f"accepted solutions disagree on {plural(len(report.disagreements), 'input')}"] * bool(
        report.disagreements
    )
    if holes:
        details = f"{holes[0][0].solution}, {holes[0][0].change}"
    else:
        details = f"{report.disagreements[0].solutions[0]}, against {report.disagreements[0].answerer}"
    return ItemResult(
        outcome="failed", message=", and ".join(found), details=details, cases=results, shown=0, holes=report
    )
