"""pytest-html's hooks. It takes cells and sections as raw HTML, so all text is escaped here."""

from html import escape
from typing import Any

import pytest

from pytest_veris.report.html import sections
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.text import quoted, seconds, size

from .configuration import Configuration
from .items import ItemResults

COLUMNS = {"result": "Result", "verdict": "Verdict", "name": "Test", "time": "Time", "memory": "Memory"}


class Page:
    def __init__(self, run: RunResult, results: ItemResults, configuration: Configuration) -> None:
        self._run, self._results, self._configuration = run, results, configuration
        self._anchors = {node: f"item-{number}" for number, node in enumerate(results.jobs, 1)}
        self._places = {node: place for place, node in enumerate(results.jobs)}

    def pytest_html_report_title(self, report: Any) -> None:
        report.title = "veris"

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> None:
        cells[:] = [f'<th class="sortable" data-column-type="{key}">{title}</th>' for key, title in COLUMNS.items()]
        cells.append('<th class="message">Message</th>')

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        result = self._results.get(report.nodeid) or ItemResult(outcome="passed")
        job, verdict = self._results.jobs.get(report.nodeid), result.verdict
        duration = getattr(report, "duration", 0.0)
        memory = max((each.memory for each in result.cases), default=0)
        name = f"{job.group}::{job.name}" if job else report.nodeid
        cells[1:] = [
            _cell("verdict", [None, *Verdict].index(verdict), sections.badge(verdict) if verdict else ""),
            _cell("name", self._places.get(report.nodeid, len(self._places)), escape(quoted(name))),
            _cell("time", round(duration * 1e6), seconds(duration)),
            _cell("memory", memory, size(memory) if memory else ""),
            f'<td class="col-message">{escape(quoted(result.reason)[:200])}</td>',
        ]

    def pytest_html_results_table_html(self, report: pytest.TestReport, data: list[str]) -> None:
        if report.nodeid in self._results:
            data[:] = [f'<veris-details data-item="{self._anchors[report.nodeid]}"></veris-details>']

    def pytest_html_results_summary(self, prefix: list[str], postfix: list[str]) -> None:
        anchors: dict[tuple[str, str], str] = {}
        for node, result in self._results.items():
            job, anchor = self._results.jobs[node], self._anchors[node]
            anchors |= {(result.solution, case.name): anchor for case in result.cases}
            command = self._configuration.command(job.group, job.rerun) if job.rerun else None
            postfix.append(f'<template id="details-{anchor}">{sections.details(result, command)}</template>')
        prefix.append(sections.overview(self._run, anchors))


def _cell(column: str, rank: int, content: str) -> str:
    """pytest-html sorts by a cell's markup, as text, so that starts with the rank."""
    return f'<td class="col-{column}"><i hidden>{rank:012}</i>{content}</td>'
