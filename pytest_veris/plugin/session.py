"""One run of veris inside pytest: from the mode's jobs to items, and from their results to reports."""

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.formats.locate import enclosing_package
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import Limits
from pytest_veris.judge.run.scheduler import default_jobs
from pytest_veris.modes.choice import make_mode
from pytest_veris.modes.mode import Context
from pytest_veris.options import PACKAGE
from pytest_veris.results.run import ItemResult
from pytest_veris.settings import Settings
from pytest_veris.text import quoted, visible

from .collection import JobCollection, take_ids_from_arguments, usage_errors
from .conclusion import Conclusion
from .configuration import Configuration
from .interpreter import freeze
from .items import ItemResults, JobItem, has_outcome
from .terminal import Terminal

if TYPE_CHECKING:
    from pytest_veris.judge.solution import Solution


def begin(config: pytest.Config) -> "VerisSession | None":
    with usage_errors():
        configuration = Configuration(config)
        return VerisSession(config, configuration) if configuration.is_ours else None


class VerisSession:
    def __init__(self, config: pytest.Config, configuration: Configuration) -> None:
        self._config, settings = config, configuration.settings
        self._is_worker = is_worker = hasattr(config, "workerinput")
        self._was_interrupted = True  # until the mode is made
        environment, terminal = self._open_environment(settings), Terminal(config)
        named_ids = take_ids_from_arguments(config, configuration)
        self._mode = mode = make_mode(
            Context(
                settings=settings,
                environment=environment,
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
            self._await_builds()  # so that the workers find them in the cache
            mode.run.notes += ["Under xdist, its workers replace --veris-jobs."] if settings.jobs else []
        self._was_interrupted = False
        self._results = results = ItemResults(mode.jobs, config)
        self._conclusion = Conclusion(config, configuration, mode, results, bool(settings.case or named_ids))
        config.pluginmanager.register(self._conclusion, "veris-conclusion")
        config.pluginmanager.register(JobCollection(config, mode, named_ids), "veris-collection")
        terminal.attach(mode, results)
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
            self._mode.record(self._results.jobs[report.nodeid], result)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest stops --sw, and xdist stops -x, with subclasses.
        self._was_interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._mode.environment.stop()
        freeze()
        if not (
            self._is_worker or self._config.option.collectonly or session.exitstatus == pytest.ExitCode.USAGE_ERROR
        ):
            self._conclusion.conclude(session, self._was_interrupted)

    def _open_environment(self, settings: Settings) -> Environment:
        jobs = 1 if self._is_worker else settings.jobs or default_jobs(settings.memory_bytes or Limits().memory)
        is_rejudging = settings.rejudge or bool(os.environ.get("CI"))
        environment = Environment(jobs, filter(None, [settings.languages]), self._is_worker, is_rejudging)
        self._config.add_cleanup(lambda: environment.close(self._was_interrupted))
        environment.scheduler.submit(environment.runner.warm_up, min(jobs, 2))
        return environment

    def _await_builds(self) -> None:
        """Raises the first SetupError. Any other failure is left for the jobs that need the build to report."""
        for building in self._mode.builds:
            if isinstance(error := building.exception(), SetupError):
                raise error
