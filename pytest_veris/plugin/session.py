"""One run of veris inside pytest: from the mode's jobs to items, and from their results to reports."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.formats.locate import enclosing_package
from pytest_veris.modes.choice import make_mode
from pytest_veris.modes.mode import Context
from pytest_veris.options import PACKAGE
from pytest_veris.results.run import ItemResult
from pytest_veris.text import quoted, visible

from .collection import JobCollection, take_ids_from_arguments
from .conclusion import Conclusion
from .interpreter import freeze
from .items import ItemResults, JobItem, has_outcome
from .opening import OpenedRun
from .terminal import Terminal

if TYPE_CHECKING:
    from pytest_veris.judge.solution import Solution


class VerisSession:
    def __init__(self, config: pytest.Config, opening: OpenedRun) -> None:
        self._config, self._opening, self._is_worker = config, opening, opening.is_worker
        configuration, is_worker, terminal = opening.configuration, opening.is_worker, Terminal(config)
        settings = configuration.settings
        named_ids = take_ids_from_arguments(config, configuration)
        self._mode = mode = make_mode(
            Context(
                settings=settings,
                environment=opening.environment,
                console=terminal,
                folder=config.invocation_params.dir,
                has_own_tests=bool(config.args),
                is_worker=is_worker,
                only_lists=config.option.collectonly,
                ini=configuration.ini,
                own_settings=configuration.own_settings,
                command_folder=configuration.command_folder,
            )
        )
        if settings.use == PACKAGE and settings.package and not enclosing_package(settings.package):
            from pytest_veris.modes.contest import plain_problems_beside

            mode.run.notes += plain_problems_beside(settings.package, mode.context) if settings.package.is_dir() else []
        if config.getoption("dist", "no") != "no" and not is_worker:
            from .machines import Machines

            config.pluginmanager.register(Machines(config, mode), "veris-machines")
            self._await_builds()  # so that the workers find them in the cache
            mode.run.notes += ["Under xdist, its workers replace --veris-jobs."] if settings.jobs else []
        self._opening.was_interrupted = False
        self.run = mode.run
        self._results = results = ItemResults(mode.jobs, config)
        self._conclusion = Conclusion(config, configuration, mode, results, bool(settings.case or named_ids))
        config.pluginmanager.register(self._conclusion, "veris-conclusion")
        config.pluginmanager.register(JobCollection(config, mode, named_ids), "veris-collection")
        terminal.attach(mode, results, self._conclusion.is_filtered)
        if config.getoption("htmlpath", None) and not is_worker:
            from .page import Page

            config.pluginmanager.register(Page(mode.run, results, configuration), "veris-page")

    def solution(self, path: Path | None) -> "Solution":
        """For the public fixture."""
        from pytest_veris.judge.solution import Solution

        paths = self._mode.settings.solution
        if not (evaluator := self._mode.evaluator(path or (paths[0] if paths else Path()))):
            pytest.fail("The veris_solution fixture needs --veris-solution=PATH.", pytrace=False)
        program = evaluator.building.result()
        if not program.build.ok:
            text = f"CE: {program.source.path.name} does not compile\n{program.build.output}\n{program.build.hint}"
            pytest.fail(visible(text), pytrace=False)
        return Solution(evaluator)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if session.items and not self._config.option.collectonly:
            try:
                self._await_builds()
            except SetupError as error:
                pytest.exit(visible(str(error)), pytest.ExitCode.USAGE_ERROR)
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, JobItem) or not (result := item.result):
            return report
        # So that --durations and JUnit XML show the solution's times.
        report.duration = sum(case.time for case in result.cases) if has_outcome(report) else 0.0
        if report.when == "setup" and call.excinfo:
            # pytest asks an item to explain a failure of its test, but not one of its set-up.
            report.longrepr = (
                item.repr_failure(call.excinfo) if report.failed else (item.location[0], 0, quoted(result.message))
            )
            report.sections = []  # pytest-timeout's dump of our threads
        if has_outcome(report) and self._is_worker:
            report.veris_result = pack(result)  # type: ignore[attr-defined]
        elif has_outcome(report):
            self._results[item.nodeid] = result
            if result.ends_run:
                item.session.shouldfail = result.ends_run
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._is_worker and (packed := vars(report).pop("veris_result", None)):
            self._results[report.nodeid] = unpack(packed, ItemResult)
        if result := self._results.carried_by(report):
            self._mode.record(job := self._results.jobs[report.nodeid], result)
            if report.skipped and hasattr(report, "wasxfail"):
                self._mode.run.notes.append(f"{job.group}::{job.name} is marked xfail, so pytest counts no failure.")

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest stops --sw, and xdist stops -x, with subclasses.
        self._opening.was_interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._mode.environment.stop()
        freeze()
        if not (
            self._is_worker or self._config.option.collectonly or session.exitstatus == pytest.ExitCode.USAGE_ERROR
        ):
            self._conclusion.conclude(session, self._opening.was_interrupted)

    def _await_builds(self) -> None:
        """Raises the first SetupError. Any other failure is left for the jobs that need the build to report."""
        for building in self._mode.builds:
            if isinstance(error := building.exception(), SetupError):
                raise error
