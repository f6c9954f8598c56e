"""Jobs as pytest's nodes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote

import pytest

from ..judge.errors import JudgeError, SetupError
from ..judge.results import Finding
from ..judge.visible import visible
from ..suites.suite import Job, Suite

# `--lf` loses ids that hold the first two, and pytest-html takes the next three for markup.
TROUBLESOME = re.compile(r"[\[:\\<&]|%(?=[0-9A-F]{2})|[^ -~]")


def id_part(name: str) -> str:
    def encode(found: re.Match[str]) -> str:
        is_harmless = not found[0].isascii() and found[0].isprintable()
        return found[0] if is_harmless else quote(found[0], safe="", errors="surrogateescape")

    return TROUBLESOME.sub(encode, name)


def group_id(group: str, config: pytest.Config) -> str:
    """Like a test file's, it is relative to pytest's root folder, so that `--lf` works from anywhere below that."""
    path = Path(os.path.normpath(config.invocation_params.dir / group))
    is_moved = config.invocation_params.dir != config.rootpath and path.is_relative_to(config.rootpath)
    return id_part(path.relative_to(config.rootpath).as_posix() if is_moved else group)


def jobs_by_node_id(jobs: list[Job], config: pytest.Config) -> dict[str, Job]:
    groups = {group: group_id(group, config) for group in {job.group for job in jobs}}
    return {f"{groups[job.group]}::{id_part(job.name)}": job for job in jobs}


class Group(pytest.Collector):
    """The jobs of one solution, package or student."""

    def __init__(self, *, jobs: list[Job], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._jobs = jobs

    def collect(self) -> Iterator[pytest.Item]:
        marks = {
            timeout: pytest.mark.timeout(timeout, func_only=True) for timeout in {job.timeout for job in self._jobs}
        }
        for job in self._jobs:
            item = JobItem.from_parent(self, name=id_part(job.name), callobj=_needs_suite)
            item.job = job
            item.add_marker(marks[job.timeout])
            yield item


class JobItem(pytest.Function):
    """A function, so that it can use fixtures and marks. It never raises: its report is made from its finding."""

    job: Job
    finding: Finding | None = None
    lean_hooks: "LeanHooks | None" = None

    @property
    def ihook(self) -> Any:
        return self.lean_hooks or super().ihook

    def runtest(self) -> None:
        try:
            self.finding = self.job.work()
        except JudgeError as error:
            first, _, rest = str(error).partition("\n")
            self.finding = Finding(outcome="error", message=f"IE: {first}", details=rest)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath / self.nodeid.partition("::")[0], 0, f"{id_part(self.job.group)}: {self.name}"


class LeanHooks:
    """pytest's hooks, less capturing output and logs: a third of its work on an item, though a job makes neither."""

    def __init__(self, plugins: pytest.PytestPluginManager) -> None:
        self._plugins = plugins

    def __getattr__(self, name: str) -> Any:
        idle = [self._plugins.get_plugin(each) for each in ("capturemanager", "logging-plugin")]
        setattr(self, name, hook := self._plugins.subset_hook_caller(name, remove_plugins=idle))
        return hook


def suite_fixture(suite: Suite) -> ModuleType:
    """A plugin with the items' session fixture. One that found its suite through `request` would slow every item."""

    @pytest.fixture(scope="session")
    def _veris_suite() -> None:
        """Builds what the run needs, once."""
        try:
            suite.prepare()
        except SetupError as error:
            pytest.exit(visible(str(error)), pytest.ExitCode.USAGE_ERROR)

    plugin = ModuleType("veris_fixture")
    vars(plugin).update(_veris_suite=_veris_suite)
    return plugin


def _needs_suite(_veris_suite: object) -> None:
    """Its signature asks for the session fixture."""
