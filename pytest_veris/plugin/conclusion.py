"""The end of a run: final verdicts, what the next run needs to know, and the files that were asked for."""

import json
import os

import msgspec
import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.saving import save
from pytest_veris.modes.mode import Ending, Mode
from pytest_veris.report import last_run
from pytest_veris.report.json_report import json_report
from pytest_veris.results.case import Verdict
from pytest_veris.results.solution import LastVerdict

from .configuration import Configuration
from .items import ItemResults

LAST_VERDICTS = "veris/verdicts-1"
LAST_FAILED = "cache/lastfailed"
FILTERS = ("lf", "keyword", "markexpr", "deselect")


class Conclusion:
    def __init__(
        self, config: pytest.Config, configuration: Configuration, mode: Mode, results: ItemResults, is_narrowed: bool
    ) -> None:
        self._config, self._configuration, self._mode, self._results = config, configuration, mode, results
        self._cache = getattr(config, "cache", None)
        self.is_filtered = is_narrowed or any(config.getoption(name, None) for name in FILTERS)

    def conclude(self, session: pytest.Session, was_interrupted: bool) -> None:
        try:
            self._settle(was_interrupted)
            self._remember()
            verdicts = {each.verdict if each.complete else None for each in self._mode.run.solutions}
            if any(each.errors and each.complete for each in self._mode.run.solutions):
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
            is_only_ours = session.testscollected <= len(self._results)
            if verdicts == {Verdict.UNCHECKED} and is_only_ours and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED  # Nothing was checked, so it is no pass.
            self._write_reports()
        except (SetupError, OSError) as error:
            self._mode.run.notes.append(f"A report could not be written. {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """A compile error is reported once, but for `--lf` every case has failed. This follows pytest's own record."""
        broken = {each.path for each in self._mode.run.solutions if each.complete and each.verdict is Verdict.CE}
        if self._cache and broken:
            failed = {node: True for node, job in self._results.jobs.items() if job.group in broken}
            self._cache.set(LAST_FAILED, self._cache.get(LAST_FAILED, {}) | failed)

    def _settle(self, was_interrupted: bool) -> None:
        try:
            stored = msgspec.convert(self._cache.get(LAST_VERDICTS, {}) if self._cache else {}, dict[str, LastVerdict])
        except msgspec.ValidationError:
            stored = {}
        ending = Ending(is_filtered=self.is_filtered, was_interrupted=was_interrupted, last_verdicts=dict(stored))
        self._mode.conclude(ending)
        if self._cache and ending.last_verdicts != stored:
            self._cache.set(LAST_VERDICTS, msgspec.to_builtins(ending.last_verdicts))

    def _remember(self) -> None:
        mode, config = self._mode, self._config
        is_named = config.args_source == pytest.Config.ArgsSource.ARGS
        named = [os.path.join(config.invocation_params.dir, word) for word in config.args if is_named]
        self._configuration.remember(named or self._configuration.repeated_tests)
        mode.run.inputs += [str(config.inipath)] if config.inipath else []
        last_run.save(mode.run, config.invocation_params.dir, mode.environment.scratch.root)

    def _write_reports(self) -> None:
        run, settings = self._mode.run, self._mode.settings
        if run.graded:
            from pytest_veris.report.exports import write_class_files

            write_class_files(run, settings, self._mode.context.label)
        if settings.json:
            save(settings.json, json.dumps(json_report(run), indent=1).encode() + b"\n")
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            from pytest_veris.report.markdown import step_summary

            failures = [
                (node, result) for node, result in self._results.items() if result.outcome in ("failed", "error")
            ]
            with open(summary, "a", encoding="utf-8") as file:
                file.write(step_summary(run, failures))
