"""Judging solutions under a package's own checker, limits and scoring."""

from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, ValidationError, convert
from msgspec.structs import replace

from ..judge.build import Program, Source
from ..judge.cases import Case, DataSet
from ..judge.cases.discovery import is_selected
from ..judge.cleaning import cleaned_text
from ..judge.errors import JudgeError, SetupError
from ..judge.problem import Problem
from ..judge.results import CaseResult, Finding, SolutionResult, Verdict
from ..judge.visible import quoted
from ..report.style import Style, plural
from ..suites.problems import problem_from
from ..suites.solutions import SolutionsSuite
from ..suites.suite import Context, Job
from .bench import Bench
from .locate import enclosing_package, find_packages
from .model import ROOT, Code, Test
from .reading import read_package
from .scoring import Grades, grade, json_groups, points, shown_groups, vetted
from .terminal import table

FAULTS_SHOWN = 5
PATIENCE = 0.5
"""Seconds after which the user is told what the wait is for."""


class PackageSolutionsSuite(SolutionsSuite):
    def __init__(self, context: Context) -> None:
        settings = context.settings
        path = settings.package or (settings.data and enclosing_package(settings.data))
        assert path
        found = find_packages(path, context.workshop.cache)
        if len(found) != 1:
            raise SetupError(f"{context.label(path)} holds {len(found)} packages. Name the solution's own.")
        [(seen_at, root)] = found.items()
        if settings.data and enclosing_package(settings.data) != seen_at:
            raise SetupError("--veris-data lies outside --veris-package. Drop one.")
        if settings.write_answers or settings.input_pattern or settings.answer_pattern:
            raise SetupError("A package names and answers its own cases. Drop the patterns and --veris-write-answers.")
        self._name = context.label(seen_at) if seen_at != context.folder else seen_at.name
        self._package = read_package(root)
        self._bench = Bench(self._package, context)
        self._limit_note = ""
        self._grades: dict[str, Grades] = {}
        is_under = settings.data and settings.data.is_relative_to(root / "data")
        self._folder = settings.data.relative_to(root / "data").as_posix() if settings.data and is_under else ROOT
        self._tests = self._chosen_tests(settings.data_regex)
        super().__init__(context)

    def source_for(self, path: Path) -> Source:
        own = super().source_for(path)
        like = next((each.source for each in self._package.submissions if each.source.path.suffix == path.suffix), None)
        code = Code(path, own.language.name, beside=like.beside if like else ())
        packaged = self._bench.sources.of(code, is_submission=True)
        return replace(
            own,
            language=packaged.language,
            flags=packaged.flags + own.flags,
            overlay={**packaged.overlay, **own.overlay},
            # In a contestant's own code, `{{n}}` is just code.
            substitutions=packaged.substitutions if packaged.overlay or path.is_relative_to(self._package.root) else {},
        )

    def plan(self) -> tuple[DataSet, Problem]:
        try:
            base, ready = self._bench.problem(), self._bench.cases()
            limit = self.settings.time_limit or self._package.timing.given or self._contest_limit()
        except JudgeError as error:
            raise SetupError(str(error)) from error
        problem = problem_from(self.settings, self.workshop, replace(base, limits=replace(base.limits, time=limit)))
        self._has_own_checker = problem.checker is base.checker and problem.interactor is base.interactor
        cases = [
            replace(ready[test.name], name=name, checker_args=test.checker_args if self._has_own_checker else ())
            for name, test in self._tests.items()
        ]
        faults = [fault for fault in self._package.findings.errors if not fault.startswith("submissions")]
        applies = f"{self._name} is a problem package ({self._package.format}), so its settings apply."
        return DataSet(cases=cases, notes=[f"{applies} {self._limit_note}".strip(), *faults[:FAULTS_SHOWN]]), problem

    def judge_case(self, program: Program, case: Case) -> CaseResult:
        result = super().judge_case(program, case)
        return vetted(self._tests[case.name], result) if self._has_own_checker else result

    def absorb(self, job: Job, finding: Finding) -> None:
        """Grades with the last case, while a package's own grader can still be run."""
        super().absorb(job, finding)
        is_group = self._package.scoring and any(group.name == self._folder for group in self._package.data.groups())
        if is_group and not self.settings.data_regex:
            results = next(each.results for each in self.run.solutions if each.path == job.group)
            if len(results) == len(self._tests):
                by_test = {self._tests[name].name: result for name, result in results.items()}
                package = replace(self._package, data=self._package.data.narrowed(by_test))
                self._grades[job.group] = grade(package, lambda test: by_test[test.name], self._bench.run_grader)

    def score(self, solution: SolutionResult) -> float | None:
        final = self._grades.get(solution.path, {}).get(self._folder)
        if final and final.verdict is Verdict.IE:
            self.run.notes.append(f"{solution.path} has no score: {final.note}")
        return points(self._package, final) if final and final.verdict is not Verdict.IE else None

    def summary(self, style: Style) -> Iterable[str]:
        for path in self._grades:
            rows = [
                [quoted(name), style.badge(got), score, quoted(note)] for name, got, score, note in self._rows(path)
            ]
            yield from [style.bold(f"{quoted(path)}, by group"), *table(rows)]
        yield from super().summary(style)

    def html(self) -> Iterable[str]:
        from ..report.html import render

        template = Path(__file__).with_name("scores.html")
        return [render(template, path=path, rows=list(self._rows(path))) for path in self._grades]

    def json(self, report: dict[str, Any]) -> None:
        for solution in report["solutions"]:
            solution["groups"] = json_groups(self._grades.get(solution["path"], {}))

    def _rows(self, path: str) -> Iterator[tuple[str, Verdict, str, str]]:
        for group in shown_groups(self._package):
            if own := self._grades[path].get(group.name):
                best = f" of {group.bounds[1]:g}" if 0 < group.bounds[1] < float("inf") else ""
                yield group.title, own.verdict, f"{own.score:g}{best}", own.note

    def _chosen_tests(self, regex: str | None) -> dict[str, Test]:
        """By their paths under the folder that was named."""
        prefix = "" if self._folder == ROOT else f"{self._folder}/"
        under = {test.name.removeprefix(prefix): test for test in self._bench.tests if test.name.startswith(prefix)}
        if chosen := {name: test for name, test in under.items() if is_selected(name, regex)}:
            return chosen
        names = ", ".join(list(under or [test.name for test in self._bench.tests])[:3])
        raise SetupError(f"No case of {self._name} is selected. Its cases have names such as {names}.")

    def _contest_limit(self) -> float:
        """DOMjudge's packages state the limit that was used in a file of their own."""
        if not (file := self._package.root / ".timelimit").is_file():
            return self._derived_limit()
        try:
            return float(convert(cleaned_text(file).strip(), Annotated[float, Meta(gt=0, le=1e5)], strict=False))
        except ValidationError:
            raise SetupError(f"{file} has to hold a number of seconds.") from None

    def _derived_limit(self) -> float:
        from .trials import Trials

        bench = self._bench
        known = [each for each in self._package.submissions if bench.sources.language_name(each.source, True)]
        trials = Trials(bench, known, is_worker=False)
        builds = [bench.build(each.source, is_submission=True) for each in trials.bounding("lower")]
        if wait(builds, PATIENCE).not_done or any(not x.exception() and not x.result().build.cached for x in builds):
            self.context.console.say(f"{self._name} gives no time limit, so its submissions are run to derive it.")
        limit = trials.limit().seconds
        count = sum(bool(results) for _, results in trials.outcomes(trials.bounding("lower")))
        how = f"is derived from {plural(count, 'submission')}" if count else "is a guess, for want of a submission"
        self._limit_note = f"Its time limit of {limit:g} s {how}; --veris-time-limit sets another."
        return limit
