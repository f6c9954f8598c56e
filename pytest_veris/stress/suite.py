"""Stress testing as a suite: one job for each solution."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..judge.build import Program, Source
from ..judge.checkers import NoChecker
from ..judge.errors import SetupError
from ..judge.judging import Judge
from ..judge.results import CaseResult, Finding, SolutionResult, Verdict
from ..judge.visible import quoted
from ..report.style import Style
from ..suites.problems import problem_from, solution_source
from ..suites.suite import Context, Ending, Job, Suite, await_builds, award, standing_key
from .campaign import Campaign
from .record import Record
from .trials import Helpers, Trials

ROLES = ("generator", "reference", "validator")


class StressSuite(Suite):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        settings, workshop = self.settings, self.workshop
        self._refuse_bad_requests()
        self._data = settings.data or settings.solution[0].parent
        sources = [solution_source(path, settings, workshop) for path in settings.solution]
        if settings.sandbox == "on":
            workshop.use_sandbox([source.language for source in sources], hidden=[self._data])
        self._solutions = {context.label(source.path): workshop.build(source) for source in sources}
        self._helpers = {role: self._build(role, path) for role in ROLES if (path := getattr(settings, role))}
        problem = problem_from(settings, workshop)
        if problem.checker.needs_answer and not settings.reference:
            problem = replace(problem, checker=NoChecker())
            self.run.notes.append("With no --veris-reference, only crashes and the limits are looked for.")
        self._judge = Judge(workshop, problem)
        self._records: dict[str, Record] = {}
        for label, source in zip(self._solutions, sources, strict=True):
            time_limit = problem.limits.time * source.language.time_factor
            self.run.solutions.append(SolutionResult(path=label, language=source.language.name, time_limit=time_limit))
            # Every run has its own limit, and so has every phase; their sum is no useful backstop.
            self.jobs.append(Job(group=label, name="stress", work=partial(self._test, label), timeout=0))
        self.run.inputs += [str(getattr(settings, role)) for role in self._helpers]

    def prepare(self) -> None:
        self.context.console.progress("compiling")
        await_builds([*self._solutions.values(), *self._helpers.values()])

    def absorb(self, job: Job, finding: Finding) -> None:
        super().absorb(job, finding)
        if finding.extra:
            self._records[job.group] = record = msgspec.convert(finding.extra, Record)
            self.run.notes += [note for note in dict.fromkeys(record.notes) if note not in self.run.notes]

    def conclude(self, ending: Ending) -> None:
        """A stress test is no judging of the data, so whichever final verdict stood still stands."""
        for solution, path in zip(self.run.solutions, self.settings.solution, strict=True):
            solution.case_names = list(solution.results)
            award(solution, standing_key(path, self._data), replace(ending, is_filtered=True))

    def summary(self, style: Style) -> Iterator[str]:
        for label, record in self._records.items():
            facts = style.join(*map(quoted, record.facts()))
            yield f"{style.bold(quoted(label))}  stress test {style.badge(record.verdict)}  {facts}"
            yield from (f"  {quoted(line)}" for line in record.story())

    def html(self) -> Iterator[str]:
        from ..report.html import render

        yield render(Path(__file__).with_name("section.html"), records=self._records)

    def json(self, report: dict[str, Any]) -> None:
        for solution in report["solutions"]:
            solution["stress"] = msgspec.to_builtins(self._records.get(solution["path"]))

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

    def _build(self, role: str, path: Path) -> Future[Program]:
        language = self.workshop.languages.of(path)
        graders = [grader for grader in self.settings.grader if role == "reference"]
        overlay = {grader.name: grader for grader in graders} if any(map(language.owns, graders)) else {}
        return self.workshop.build(Source(path=path, language=language, overlay=overlay))

    def _test(self, label: str) -> Finding:
        solution = self._solutions[label].result()
        if not solution.build.ok:
            return Finding.of_failed_build(label, solution.build)
        programs = {role: building.result() for role, building in self._helpers.items()}
        for role, program in programs.items():
            if not program.build.ok:
                message = f"the {role} {program.source.path.name} does not compile\n{program.build.output}"
                result = CaseResult(name="stress", verdict=Verdict.IE, message=message)
                return Finding.of_case(label, result, solution.build)
        helpers = Helpers(generator_args=self.settings.generator_args, **programs)
        record, failures = Campaign(self.context, Trials(self._judge, solution, helpers), self._data).run()
        finding = Finding.of_case(label, failures[0]) if failures else Finding(outcome="passed", solution=label)
        return replace(finding, build=solution.build, cases=failures, extra=msgspec.to_builtins(record))
