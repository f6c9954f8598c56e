"""Findings as pytest's reports."""

from types import SimpleNamespace
from typing import Any

import pytest

from ..judge.results import Finding
from ..judge.visible import quoted
from ..report.failure import explain
from ..report.style import Style
from ..suites.suite import Job
from .items import JobItem


class Failure:
    """Stands where pytest expects a traceback."""

    def __init__(self, finding: Finding, style: Style) -> None:
        self._finding = finding
        self._style = style
        self.reprcrash = _Crash(message=quoted(finding.message)[:500])

    def __str__(self) -> str:
        return "\n".join(explain(self._finding, Style()))

    def toterminal(self, writer: Any) -> None:
        for line in [*explain(self._finding, self._style), ""]:
            writer.line(line)


class _Crash(SimpleNamespace):
    def __str__(self) -> str:
        return str(self.message)


class Findings(dict[str, Finding]):
    """By node id, in the order in which they came."""

    def __init__(self, jobs: dict[str, Job]) -> None:
        super().__init__()
        self.jobs = jobs

    def carried_by(self, report: pytest.TestReport) -> Finding | None:
        """Of an item's three reports, one has its outcome."""
        is_outcome = report.when == "call" or (report.when == "setup" and report.failed)
        return self.get(report.nodeid) if is_outcome else None

    def failures(self) -> list[tuple[str, Finding]]:
        return [(node, finding) for node, finding in self.items() if finding.outcome in ("failed", "error")]


def shape_report(report: pytest.TestReport, item: JobItem, finding: Finding) -> None:
    if finding.outcome == "error":
        report.sections = []  # pytest-timeout's dump of our threads
    if finding.cases:
        report.duration = sum(case.time for case in finding.cases)
    if finding.outcome == "skipped":
        report.outcome, report.longrepr = "skipped", (item.location[0], 0, quoted(finding.message))
    elif finding.outcome != "passed":
        report.outcome, report.longrepr = "failed", Failure(finding, Style())  # type: ignore[assignment]
        # pytest counts a failure as an error if it was in the set-up.
        report.when = "setup" if finding.outcome == "error" else "call"
    if case := finding.case:
        item.user_properties += [("verdict", str(case.verdict)), ("time", round(case.time, 6)), ("memory", case.memory)]
    elif finding.build and not finding.build.ok:
        item.user_properties.append(("verdict", "CE"))
    report.user_properties = list(item.user_properties)
