"""One run of veris inside pytest: from the suite's jobs to items, and from their findings to reports."""

from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..judge.errors import JudgeError, SetupError
from ..judge.plain import pack, unpack
from ..judge.process import Limits
from ..judge.results import Finding
from ..judge.scheduler import default_jobs
from ..judge.visible import visible
from ..judge.workshop import Workshop
from ..suites.suite import Context, Job, Suite
from .collection import Collection, take_ids_from_arguments
from .conclusion import Conclusion
from .configuration import Configuration
from .entry import SESSION
from .interpreter import adjust_interpreter, spare_the_last_collection
from .items import JobItem, jobs_by_node_id, suite_fixture
from .modes import make_suite
from .reports import Findings, shape_report
from .terminal import Terminal

if TYPE_CHECKING:
    from ..judge.solution import Solution


def begin(config: pytest.Config) -> None:
    try:
        configuration = Configuration(config)
        if configuration.is_ours:
            config.pluginmanager.register(Session(config, configuration), SESSION)
    except (SetupError, JudgeError) as error:
        raise pytest.UsageError(visible(str(error))) from None


class Session:
    def __init__(self, config: pytest.Config, configuration: Configuration) -> None:
        self._config, self._configuration = config, configuration
        self._is_worker = hasattr(config, "workerinput")
        self._is_controller = config.getoption("dist", "no") != "no" and not self._is_worker
        self._was_interrupted = True  # until the suite is made
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)
        adjust_interpreter(self._cleanup)
        settings = configuration.settings
        workshop = self._open_workshop()
        terminal = Terminal(config)
        named_ids = take_ids_from_arguments(config, settings.solution)
        context = Context(
            settings=settings,
            workshop=workshop,
            console=terminal,
            folder=config.invocation_params.dir,
            has_own_tests=bool(config.args),
            is_worker=self._is_worker,
        )
        self._suite: Suite = make_suite(context)
        self._cleanup.callback(self._suite.close)
        self._cleanup.callback(workshop.stop)
        if self._is_controller:
            self._suite.prepare()  # so that the workers find the builds in the cache
            self._suite.run.notes += ["Under xdist, its workers replace --veris-jobs."] if settings.jobs else []
        self._was_interrupted = False
        self._findings = Findings(jobs_by_node_id(self._suite.jobs, config))
        is_narrowed = bool(settings.case or named_ids)
        self._conclusion = Conclusion(config, configuration, self._suite, self._findings, is_narrowed)
        config.pluginmanager.register(self._conclusion, "veris-conclusion")
        config.pluginmanager.register(Collection(config, self._suite, named_ids), "veris-collection")
        config.pluginmanager.register(suite_fixture(self._suite), "veris-fixture")
        self._attach_views(terminal)

    def solution(self, path: Path | None) -> "Solution":
        """For the public fixture."""
        paths = self._suite.settings.solution
        try:
            solution = self._suite.solution(path or paths[0]) if paths else None
        except (SetupError, JudgeError) as error:
            raise pytest.fail.Exception(visible(str(error)), pytrace=False) from None
        return solution or pytest.fail("The veris_solution fixture needs --veris-solution=PATH.", pytrace=False)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, JobItem):
            return report
        if call.when != "call":
            report.duration = 0.0  # so that --durations shows the solution's times
            return report
        finding = item.finding or self._backstop(item.job, call)
        item.finding = None
        shape_report(report, item, finding)
        if self._is_worker:
            report.veris_finding = pack(finding)  # type: ignore[attr-defined]
        else:
            self._findings[item.nodeid] = finding
            if finding.outcome == "error" and self._suite.is_hopeless():
                item.session.shouldfail = "stopping: nothing compiles"
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_worker or report.nodeid not in self._findings.jobs:
            return
        if packed := vars(report).pop("veris_finding", None):
            self._findings[report.nodeid] = unpack(packed, Finding)
        if finding := self._findings.carried_by(report):
            self._suite.absorb(self._findings.jobs[report.nodeid], finding)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest stops --sw, and xdist stops -x, with subclasses.
        self._was_interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._suite.workshop.stop()
        spare_the_last_collection()
        if not (
            self._is_worker or self._config.option.collectonly or session.exitstatus == pytest.ExitCode.USAGE_ERROR
        ):
            self._conclusion.conclude(session, self._was_interrupted)

    def _open_workshop(self) -> Workshop:
        settings = self._configuration.settings
        jobs = 1 if self._is_worker else settings.jobs or default_jobs(settings.sized(Limits()).memory)
        workshop = Workshop(jobs, filter(None, [settings.languages]), has_neighbours=self._is_worker)
        self._cleanup.callback(lambda: workshop.close(self._was_interrupted))
        workshop.scheduler.submit(workshop.runner.warm_up, min(jobs, 2))
        return workshop

    def _backstop(self, job: Job, call: pytest.CallInfo[None]) -> Finding:
        """The job raised: pytest-timeout fired, or veris has a fault."""
        self._suite.abandon(job)
        assert call.excinfo
        if call.excinfo.errisinstance(pytest.fail.Exception):
            return Finding(outcome="error", message=f"IE: the judge gave up waiting ({call.excinfo.value})")
        details = str(call.excinfo.getrepr(style="short"))
        return Finding(outcome="error", message=f"IE: a fault in veris: {call.excinfo.exconly()}", details=details)

    def _attach_views(self, terminal: Terminal) -> None:
        config = self._config
        if not self._is_worker:
            terminal.attach(self._suite, self._findings)
            if config.getoption("htmlpath", None):
                from .page import Page

                config.pluginmanager.register(Page(self._suite, self._findings, self._configuration), "veris-page")
