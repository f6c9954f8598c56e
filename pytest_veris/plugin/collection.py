"""Putting the suite's jobs before pytest, and telling the suite which of them pytest keeps."""

import os
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path

import pytest

from ..judge.errors import SetupError
from ..judge.visible import visible
from ..suites.suite import Job, Suite
from .items import Group, JobItem, LeanHooks, group_id, id_part


def take_ids_from_arguments(config: pytest.Config, solutions: tuple[Path, ...]) -> set[str]:
    """Leave pytest only the tests that the user named. Given `sol.py::2`, it would import the solution."""
    folder = config.invocation_params.dir
    named = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
    ids = {word for word in named if Path(os.path.normpath(folder / word.partition("::")[0])) in solutions}
    config.args = [word for word in named if word not in ids]
    return {word.removeprefix("./") for word in ids if "::" in word}


class Collection:
    def __init__(self, config: pytest.Config, suite: Suite, named_ids: set[str]) -> None:
        self._config, self._suite, self._named_ids = config, suite, named_ids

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
            items = [item for item in session.items if isinstance(item, JobItem)]
            self._lighten(items)
            try:
                self._suite.start([item.job for item in items], ahead=not self._suite.context.is_worker)
            except SetupError as error:
                raise pytest.UsageError(visible(str(error))) from None

    def _lighten(self, items: list[JobItem]) -> None:
        """Only where none of the user's own code runs around an item."""
        plugins = self._config.pluginmanager
        if not any(name.endswith("conftest.py") for name, _ in plugins.list_name_plugin()):
            hooks = LeanHooks(plugins)
            for item in items:
                item.lean_hooks = hooks if len(item.fixturenames) == 1 else None

    def _is_named(self, job: Job) -> bool:
        return f"{id_part(job.group)}::{id_part(job.name)}" in self._named_ids
