"""xdist workers that are not this process's own: they start in the controller's folder, and must have its files."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_veris.modes.mode import Mode
from pytest_veris.options import LAST_SETTINGS
from pytest_veris.text import plural, visible

from . import on_machine


class Machines:
    def __init__(self, config: pytest.Config, mode: Mode) -> None:
        self._config, self._mode, self._folder = config, mode, str(config.invocation_params.dir)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        if spec.popen and not spec.chdir:
            return
        args = [*map(str, self._config.invocation_params.args)]
        channel = node.gateway.remote_exec(on_machine)
        channel.send((self._folder, self._names, args, os.environ.get("PYTEST_ADDOPTS", "")))
        version, folder, theirs = channel.receive()
        channel.waitclose()
        worker = f"The worker {spec.ssh or spec.socket or spec.id}"
        if version != (own := on_machine.version()):
            raise pytest.UsageError(visible(f"{worker} has {version or 'no'} pytest-veris. Install {own} there."))
        if unlike := sorted({name for name, _ in self._own.items() ^ theirs.items()} - self._written):
            how = "lacks" if unlike[0] not in theirs else "has another" if unlike[0] in self._own else "also has"
            count = f" {plural(len(unlike), 'file')} differ in all." * (len(unlike) > 1)
            cure = f"Give it the same files, in {self._folder} or in the folder that //chdir= names."
            raise pytest.UsageError(visible(f"{worker} {how} {unlike[0]}, in {folder}.{count}\n{cure}"))

    @cached_property
    def _names(self) -> list[str]:
        """What the run reads."""
        config, settings = self._config, self._mode.settings
        paths = [*self._mode.run.inputs, *settings.solution, *settings.grader, config.inipath]
        paths += [settings.skeleton, settings.submissions]
        if config.getoption("lf", False):
            cache = config.rootpath / os.path.expandvars(config.getini("cache_dir")) / "v"
            paths += [cache / LAST_SETTINGS, cache / "cache/lastfailed"]
        return sorted({os.path.relpath(path, self._folder) for path in paths if path})

    @cached_property
    def _own(self) -> dict[str, str]:
        return on_machine.survey(self._folder, self._names)

    @cached_property
    def _written(self) -> set[str]:
        """An earlier run's reports may lie among the data."""
        settings = self._mode.settings
        reports = [
            settings.json,
            settings.csv,
            *(self._config.getoption(name, None) for name in ("htmlpath", "xmlpath")),
        ]
        return {os.path.relpath(Path(self._folder, path), self._folder) for path in reports if path}
