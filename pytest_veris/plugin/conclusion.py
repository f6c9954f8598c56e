"""The end of a run: final verdicts, what the next run needs to know, and the files that were asked for."""

import json
import os

import msgspec
import pytest

from ..judge.errors import SetupError
from ..judge.results import Standing, Verdict
from ..report import last_run
from ..report.json_report import json_report
from ..suites.suite import Ending, Suite
from .configuration import Configuration
from .reports import Findings

STANDINGS = "veris/verdicts-1"
LAST_FAILED = "cache/lastfailed"
FILTERS = ("lf", "keyword", "markexpr", "deselect")


class Conclusion:
    def __init__(
        self, config: pytest.Config, configuration: Configuration, suite: Suite, findings: Findings, is_narrowed: bool
    ) -> None:
        self._config, self._configuration, self._suite, self._findings = config, configuration, suite, findings
        self._cache = getattr(config, "cache", None)
        self._is_filtered = is_narrowed or any(config.getoption(name, None) for name in FILTERS)

    def conclude(self, session: pytest.Session, was_interrupted: bool) -> None:
        try:
            self._settle(was_interrupted)
            self._remember()
            self._write_reports()
        except (SetupError, OSError) as error:
            self._suite.run.notes.append(f"A report could not be written. {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """A compile error is reported once, but for `--lf` every case has failed. This follows pytest's own record."""
        broken = {each.path for each in self._suite.run.solutions if each.complete and each.verdict is Verdict.CE}
        if self._cache and broken:
            failed = {node: True for node, job in self._findings.jobs.items() if job.group in broken}
            self._cache.set(LAST_FAILED, self._cache.get(LAST_FAILED, {}) | failed)

    def _settle(self, was_interrupted: bool) -> None:
        try:
            stored = msgspec.convert(self._cache.get(STANDINGS, {}) if self._cache else {}, dict[str, Standing])
        except msgspec.ValidationError:
            stored = {}
        ending = Ending(is_filtered=self._is_filtered, was_interrupted=was_interrupted, standings=dict(stored))
        self._suite.conclude(ending)
        if self._cache and ending.standings != stored:
            self._cache.set(STANDINGS, msgspec.to_builtins(ending.standings))

    def _remember(self) -> None:
        suite, config = self._suite, self._config
        self._configuration.remember(suite.is_repeatable)
        suite.run.inputs += [str(config.inipath)] if config.inipath else []
        last_run.save(suite.run, config.invocation_params.dir, suite.workshop.scratch.root)

    def _write_reports(self) -> None:
        suite = self._suite
        if path := suite.settings.json:
            report = json_report(suite.run)
            suite.json(report)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(report, indent=1) + "\n", "utf-8")
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            from ..report.markdown import step_summary

            with open(summary, "a", encoding="utf-8") as file:
                file.write(step_summary(suite.run, self._findings.failures()))
