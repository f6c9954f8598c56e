"""pytest-html's hooks. Our items leave its table, and the page that shows them goes into its summary."""

from typing import Any

import pytest

from pytest_veris.report.html.overview import overview
from pytest_veris.report.html.views import ShownItem
from pytest_veris.results.run import RunResult

from .configuration import Configuration
from .items import ItemResults
from .rerun import Reruns


class Page:
    def __init__(self, run: RunResult, results: ItemResults, configuration: Configuration) -> None:
        self._run, self._results, self._configuration = run, results, configuration
        self._other_tests: dict[str, bool] = {}

    def pytest_html_report_title(self, report: Any) -> None:
        report.title = "veris"

    @pytest.hookimpl(trylast=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        """A row stays if a conftest.py has attached something to it, such as a picture."""
        is_ours = report.nodeid in self._results
        if is_ours and not getattr(report, "extras", None):
            cells.clear()
        else:
            self._other_tests[report.nodeid] = self._other_tests.get(report.nodeid) or (report.failed and not is_ours)

    def pytest_html_results_summary(self, prefix: list[str], session: pytest.Session) -> None:
        reruns = Reruns(session.config, self._configuration, self._run)
        items = [
            ShownItem(job.group, job.name, result := self._results.get(node), reruns.command(job) if result else ())
            for node, job in self._results.jobs.items()
        ]
        prefix.append(overview(self._run, self._configuration.settings.use, items, self._other_tests))
