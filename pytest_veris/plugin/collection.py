"""Putting the mode's jobs before pytest, and telling the mode which of them pytest keeps."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.modes.mode import Job, Mode
from pytest_veris.text import visible

from .items import JobGroup, JobItem, group_id, id_part


def take_ids_from_arguments(config: pytest.Config, solutions: tuple[Path, ...]) -> set[str]:
    """Leave pytest only the tests that the user named. Given `sol.py::2`, it would import the solution."""
    folder = config.invocation_params.dir
    named = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
    ids = {word for word in named if Path(os.path.normpath(folder / word.partition("::")[0])) in solutions}
    config.args = [word for word in named if word not in ids]
    return {word.removeprefix("./") for word in ids if "::" in word}


class JobCollection:
    def __init__(self, config: pytest.Config, mode: Mode, named_ids: set[str]) -> None:
        self._config, self._mode, self._named_ids = config, mode, named_ids

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        paths = self._mode.settings.solution
        if len(paths) > 1 and "veris_solution" in metafunc.fixturenames:
            metafunc.parametrize("veris_solution", paths, ids=[path.name for path in paths], indirect=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            groups: dict[str, list[Job]] = defaultdict(list)
            for job in self._mode.jobs:
                groups[job.group].append(job)
            make = partial(JobGroup.from_parent, collector, interrupt=self._mode.environment.runner.interrupt)
            report.result[:0] = [
                make(name=id_part(name), nodeid=group_id(name, self._config), jobs=jobs)
                for name, jobs in groups.items()
            ]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        left_out = [item for item in items if isinstance(item, JobItem) and not self._is_wanted(item.job)]
        if left_out:
            unwanted = set(left_out)
            items[:] = [item for item in items if item not in unwanted]
            self._config.hook.pytest_deselected(items=left_out)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._config.option.collectonly:
            jobs = [item.job for item in session.items if isinstance(item, JobItem) and not _may_not_run(item)]
            with usage_errors():
                self._mode.start(jobs, ahead=not self._mode.context.is_worker)

    def _is_wanted(self, job: Job) -> bool:
        return job.is_chosen and (
            not self._named_ids or f"{id_part(job.group)}::{id_part(job.name)}" in self._named_ids
        )


def _may_not_run(item: pytest.Item) -> bool:
    """Such an item's work does not start until pytest asks for it."""
    return any(mark.name in ("skip", "skipif") or not mark.kwargs.get("run", True) for mark in item.iter_markers())


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except (SetupError, JudgeError) as error:
        raise pytest.UsageError(visible(str(error))) from None
