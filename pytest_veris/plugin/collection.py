"""Putting the mode's jobs before pytest, and telling the mode which of them pytest keeps."""

import os
import re
from collections import defaultdict
from collections.abc import Generator
from functools import partial
from pathlib import Path

import pytest

from pytest_veris.formats.folder.markers import read_name
from pytest_veris.modes.mode import Job, Mode
from pytest_veris.options import CLASS
from pytest_veris.text import visible

from .configuration import Configuration
from .items import JobGroup, JobItem, group_id, id_part
from .opening import usage_errors


def take_ids_from_arguments(config: pytest.Config, configuration: Configuration) -> set[str]:
    """Leave pytest only the ordinary tests that are wanted. Given `sol.py::2`, it would import the solution."""
    folder, settings, source = config.invocation_params.dir, configuration.settings, pytest.Config.ArgsSource
    if config.args_source != source.ARGS:
        # A class's folder holds students' code, so only `testpaths` is safe there.
        is_safe = settings.use != CLASS or config.args_source == source.TESTPATHS
        config.args = [*configuration.repeated_tests, *(config.args if configuration.is_from_ini and is_safe else [])]
        return set()

    def is_ours(word: str) -> bool:
        path = Path(os.path.normpath(folder / word.partition("::")[0]))
        is_inside = (
            "::" in word and not path.name.startswith("test") and not {*path.parents}.isdisjoint(settings.solution)
        )
        return path in settings.solution or is_inside

    ids = set(filter(is_ours, config.args))
    config.args = [word for word in config.args if word not in ids]
    return {word.removeprefix("./") for word in ids if "::" in word}


class JobCollection:
    def __init__(self, config: pytest.Config, mode: Mode, named_ids: set[str]) -> None:
        self._config, self._mode, self._named_ids = config, mode, named_ids

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """`test1.txt` is a case and no doctest, and a solution or a submission is never imported."""
        settings, path = self._mode.settings, collection_path
        is_submission = settings.package and path.name in ("submissions", "solutions", "data")
        is_data = path.suffix == ".txt" and (read_name(path.name) or re.search("[0-9]", path.name))
        is_judged = self._mode.context.label(path) in self._mode.solutions or path == settings.submissions
        return True if is_submission or is_data or (is_judged and path != self._config.rootpath) else None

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
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        config = self._config
        is_named = config.args and config.args_source == pytest.Config.ArgsSource.ARGS and not config.getoption("lf", 0)
        folders = [word for word in config.args if os.path.isdir(word) and not os.path.samefile(word, ".")]
        is_named = is_named and config.option.veris_solution and not self._mode.settings.data
        if is_named and folders and not session.testsfailed and all(isinstance(item, JobItem) for item in items):
            raise pytest.UsageError(visible(f"{folders[0]} holds no tests. If it is data, use --veris-data."))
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
