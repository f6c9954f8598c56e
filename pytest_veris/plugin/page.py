"""pytest-html's hooks. It takes cells and sections as raw HTML, so all text is escaped here."""

from html import escape
from typing import Any

import pytest

from ..judge.results import Finding, Verdict
from ..judge.visible import quoted
from ..report.html import sections
from ..report.style import seconds, size
from ..suites.suite import Suite
from .configuration import Configuration
from .reports import Findings

COLUMNS = {"result": "Result", "verdict": "Verdict", "name": "Test", "time": "Time", "memory": "Memory"}


class Page:
    def __init__(self, suite: Suite, findings: Findings, configuration: Configuration) -> None:
        self._suite, self._findings, self._configuration = suite, findings, configuration
        self._anchors = {node: f"item-{number}" for number, node in enumerate(findings.jobs, 1)}
        self._places = {node: place for place, node in enumerate(findings.jobs)}

    def pytest_html_report_title(self, report: Any) -> None:
        report.title = "veris"

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> None:
        cells[:] = [f'<th class="sortable" data-column-type="{key}">{title}</th>' for key, title in COLUMNS.items()]
        cells.append('<th class="message">Message</th>')

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        finding = self._findings.get(report.nodeid) or Finding(outcome="passed")
        job, case = self._findings.jobs.get(report.nodeid), finding.case
        verdict = case.verdict if case else Verdict.CE if finding.build and not finding.build.ok else None
        duration = getattr(report, "duration", 0.0)
        memory = max((each.memory for each in finding.cases), default=0)
        name = f"{job.group}::{job.name}" if job else report.nodeid
        message = finding.message.removeprefix(f"{verdict}").lstrip(": ")
        cells[1:] = [
            _cell("verdict", [None, *Verdict].index(verdict), sections.badge(verdict) if verdict else ""),
            _cell("name", self._places.get(report.nodeid, len(self._places)), escape(quoted(name))),
            _cell("time", round(duration * 1e6), seconds(duration)),
            _cell("memory", memory, size(memory) if memory else ""),
            f'<td class="col-message">{escape(quoted(message)[:200])}</td>',
        ]

    def pytest_html_results_table_html(self, report: pytest.TestReport, data: list[str]) -> None:
        if report.nodeid in self._findings:
            data[:] = [f'<veris-details data-item="{self._anchors[report.nodeid]}"></veris-details>']

    def pytest_html_results_summary(self, prefix: list[str], postfix: list[str]) -> None:
        suite = self._suite
        anchors: dict[tuple[str, str], str] = {}
        for node, finding in self._findings.items():
            job, anchor = self._findings.jobs[node], self._anchors[node]
            anchors |= {(finding.solution, case.name): anchor for case in finding.cases}
            options = suite.rerun_options(job)
            command = self._configuration.command(job.group, options) if options else None
            postfix.append(f'<template id="details-{anchor}">{sections.details(finding, command)}</template>')
        prefix.append(sections.overview(suite.run, anchors, suite.shows_grid, [*suite.html()]))


def _cell(column: str, rank: int, content: str) -> str:
    """pytest-html sorts by a cell's markup, as text, so that starts with the rank."""
    return f'<td class="col-{column}"><i hidden>{rank:012}</i>{content}</td>'
