"""One run of veris inside pytest: from the suite's jobs to items, and from their findings to reports."""

import json
import os
from collections import defaultdict
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..judge.errors import JudgeError, SetupError
from ..judge.plain import pack, unpack
from ..judge.process import MIB
from ..judge.results import Finding, Verdict
from ..judge.scheduler import default_jobs
from ..judge.visible import visible
from ..judge.workshop import Workshop
from ..report import last_run
from ..report.json_report import json_report
from ..suites.suite import Context, Job, Suite
from .configuration import Configuration
from .entry import SESSION
from .interpreter import adjust_interpreter, spare_the_last_collection
from .items import Group, JobItem, group_id, id_part, jobs_by_node_id
from .modes import make_suite
from .reports import Findings, shape_report
from .reruns import Reruns
from .terminal import Terminal

if TYPE_CHECKING:
    from ..judge.solution import Solution

USUAL_MEMORY = 2048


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
        jobs = (
            1 if self._is_worker else settings.jobs or default_jobs(int((settings.memory_limit or USUAL_MEMORY) * MIB))
        )
        workshop = Workshop(jobs, filter(None, [settings.languages]), has_neighbours=self._is_worker)
        self._cleanup.callback(lambda: workshop.close(self._was_interrupted))
        workshop.scheduler.submit(workshop.runner.warm_up, min(jobs, 2))
        terminal = Terminal(config)
        self._named_ids = self._take_ids_from_arguments(settings.solution)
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
        self._jobs = jobs_by_node_id(self._suite.jobs, config)
        self._findings = Findings(self._jobs)
        self._reruns = Reruns(config, is_narrowed=bool(settings.case or self._named_ids))
        self._attach_views(terminal)

    def solution(self, path: Path | None) -> "Solution":
        """For the public fixture."""
        paths = self._suite.settings.solution
        try:
            solution = self._suite.solution(path or paths[0]) if paths else None
        except (SetupError, JudgeError) as error:
            raise pytest.fail.Exception(visible(str(error)), pytrace=False) from None
        return solution or pytest.fail("The veris_solution fixture needs --veris-solution=PATH.", pytrace=False)

    def prepare(self) -> None:
        """For the items' fixture."""
        try:
            self._suite.prepare()
        except SetupError as error:
            pytest.exit(visible(str(error)), pytest.ExitCode.USAGE_ERROR)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        paths = self._suite.settings.solution
        if len(paths) > 1 and "veris_solution" in metafunc.fixturenames:
            metafunc.parametrize("veris_solution", paths, ids=[path.name for path in paths], indirect=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            groups: dict[str, list[Job]] = defaultdict(list)
            for job in self._suite.jobs:
                groups[job.group].append(job)
            report.result[:0] = [
                Group.from_parent(collector, name=id_part(name), nodeid=group_id(name, self._config), jobs=jobs)
                for name, jobs in groups.items()
            ]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        ours = {item.job: item for item in items if isinstance(item, JobItem)}
        kept = self._suite.select([job for job in ours if not self._named_ids or self._is_named(job)])
        items[:] = [*(ours.pop(job) for job in kept), *(item for item in items if not isinstance(item, JobItem))]
        if ours:
            self._config.hook.pytest_deselected(items=list(ours.values()))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._config.option.collectonly:
            jobs = [item.job for item in session.items if isinstance(item, JobItem)]
            try:
                self._suite.start(jobs, ahead=not self._is_worker)
            except SetupError as error:
                raise pytest.UsageError(visible(str(error))) from None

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
        if self._is_worker or report.nodeid not in self._jobs:
            return
        if packed := vars(report).pop("veris_finding", None):
            self._findings[report.nodeid] = unpack(packed, Finding)
        if finding := self._findings.carried_by(report):
            self._suite.absorb(self._jobs[report.nodeid], finding)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest stops --sw, and xdist stops -x, with subclasses.
        self._was_interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._suite.workshop.stop()
        spare_the_last_collection()
        if self._is_worker or self._config.option.collectonly or session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        try:
            self._conclude()
            self._write_reports()
        except (SetupError, OSError) as error:
            self._suite.run.notes.append(f"A report could not be written. {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(trylast=True, specname="pytest_sessionfinish")
    def pytest_sessionfinish_after_the_cache(self) -> None:
        """A compile error is reported once, but no case has passed."""
        broken = {each.path for each in self._suite.run.solutions if each.complete and each.verdict is Verdict.CE}
        self._reruns.count_as_failed([node for node, job in self._jobs.items() if job.group in broken])

    def _conclude(self) -> None:
        suite, config = self._suite, self._config
        with self._reruns.ending(self._was_interrupted) as ending:
            suite.conclude(ending)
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

    def _take_ids_from_arguments(self, solutions: tuple[Path, ...]) -> set[str]:
        """Leave pytest only the tests that the user named. Given `sol.py::2`, it would import the solution."""
        config, folder = self._config, self._config.invocation_params.dir
        named = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
        ids = {word for word in named if Path(os.path.normpath(folder / word.partition("::")[0])) in solutions}
        config.args = [word for word in named if word not in ids]
        return {word.removeprefix("./") for word in ids if "::" in word}

    def _is_named(self, job: Job) -> bool:
        return f"{id_part(job.group)}::{id_part(job.name)}" in self._named_ids
