"""Verifying packages: one group of items for each."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from ..judge.errors import SetupError
from ..judge.results import Finding
from ..report.style import Style
from ..suites.suite import Context, Ending, Job, Suite
from .locate import find_packages
from .overview import Overview
from .reading import read_package
from .scoring import json_groups
from .sources import canonical
from .terminal import overview_lines
from .verification import CONFIGURATION, Extra, Verification


class PackagesSuite(Suite):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        path = self.settings.package
        assert path
        found = find_packages(path, self.workshop.cache)
        if not found:
            raise SetupError(
                f"No problem package in {path}.\nName a folder or a zip with a problem.yaml or a problem.xml."
            )
        self._skipped = {self._language(name) for name in self.settings.skip_language}
        self._verifications: dict[str, Verification] = {}
        self._overviews: dict[str, Overview] = {}
        self._begun: set[str] = set()
        for seen_at, root in found.items():
            self._add(seen_at, root)
        self.run.inputs.append(str(path))

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        for job in jobs if ahead else ():
            if job.group in self._verifications:
                self._verifications[job.group].selected.add(job.name)

    def absorb(self, job: Job, finding: Finding) -> None:
        if overview := self._overviews.get(job.group):
            overview.absorb(job.name, finding, convert(finding.extra or {}, Extra))

    def conclude(self, ending: Ending) -> None:
        self.run.solutions = [row.record for overview in self._overviews.values() for row in overview.rows()]
        if any(case.cached for solution in self.run.solutions for case in solution.cases):
            self.run.notes.append("Some results are remembered from earlier runs. --veris-rejudge runs everything.")

    def summary(self, style: Style) -> Iterable[str]:
        return [line for overview in self._shown() for line in overview_lines(overview, style)][:-1]

    def html(self) -> Iterable[str]:
        from ..report.html import render

        return [render(Path(__file__).with_name("overview.html"), overview=overview) for overview in self._shown()]

    def json(self, report: dict[str, Any]) -> None:
        report["packages"] = [overview.json() for overview in self._shown()]
        rows = [row for overview in self._overviews.values() for row in overview.rows()]
        for solution, row in zip(report["solutions"], rows, strict=True):
            solution["groups"] = json_groups(row.grades)

    def _shown(self) -> list[Overview]:
        return [overview for overview in self._overviews.values() if overview.has_findings]

    def _language(self, name: str) -> str:
        return canonical(name, self.workshop.languages) or self.workshop.languages.named(name).name

    def _add(self, seen_at: Path, root: Path) -> None:
        name = self.context.label(seen_at) if seen_at != self.context.folder else seen_at.name
        try:
            verification = Verification(read_package(root), self.context, self._skipped)
        except SetupError as error:
            finding = replace(_finding_of(error), outcome="failed")
            self.jobs.append(Job(group=name, name=CONFIGURATION, work=lambda: finding, timeout=0))
            return
        self._verifications[name] = verification
        self._overviews[name] = Overview(
            name, verification, lambda path: self.context.label(seen_at / path.relative_to(root))
        )
        # Every process has a limit of its own, and an item may wait for any number of them.
        for item, work in verification.items():
            self.jobs.append(Job(group=name, name=item, work=functools.partial(self._do, name, item, work), timeout=0))

    def _do(self, package: str, item: str, work: Callable[[], Finding]) -> Finding:
        self.context.console.progress(f"{package}: {item}")
        if package not in self._begun:
            self._begun.add(package)
            self._verifications[package].begin()
        try:
            finding = work()
        except SetupError as error:
            return _finding_of(error)
        except OSError as error:
            return Finding(outcome="error", message=f"Cannot read {error.filename}: {error.strerror}.")
        return replace(finding, solution=self._overviews[package].path_of(item)) if finding.solution else finding


def _finding_of(error: SetupError) -> Finding:
    first, _, rest = str(error).partition("\n")
    return Finding(outcome="error", message=first, details=rest)
