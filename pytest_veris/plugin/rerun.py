"""The command that runs one item again, from the folder where pytest was started."""

import functools
import os
import shlex

import pytest

from pytest_veris import options
from pytest_veris.modes.mode import Job
from pytest_veris.results.run import RunResult

from .configuration import Configuration
from .items import keyword

WRITTEN_FILES = ("json", "csv", "gradescope", "feedback")
"""A run of one item must not replace what the whole run wrote."""


class Reruns:
    def __init__(self, config: pytest.Config, configuration: Configuration, run: RunResult) -> None:
        self._config, self._settings = config, configuration.settings
        self._folder, self._base = config.invocation_params.dir, configuration.base
        self._given = {x: text for x, text in configuration.lasting_options().items() if x.name not in WRITTEN_FILES}
        self._solutions = {each.path for each in run.solutions if not each.name}
        self._start = functools.cache(self._shared_start)

    def command(self, job: Job) -> tuple[str, ...]:
        """The part that many items share, and the item's own. A search has none: it saves what it finds."""
        if self._settings.use in options.SEARCHING:
            return ()
        if self._settings.use == options.CLASS:  # a student's tests build on each other
            return self._start(None), f" -k {shlex.quote(keyword(job.group))}"
        if job.group in self._solutions:
            return self._start(None if self._settings.command else job.group), f" {shlex.join(job.rerun)}".rstrip()
        return self._start(None), f" -k {shlex.quote(keyword(self._label(job.group), job.name))}"

    def _shared_start(self, solution: str | None) -> str:
        config, words = self._config, ["pytest"]
        if config.option.inifilename and config.inipath:
            words += ["-c", os.path.relpath(config.inipath, self._base)]
        if config.option.rootdir:
            words.append(f"--rootdir={os.path.relpath(config.rootpath, self._base)}")
        words += [word for setting in config.option.override_ini or () for word in ("-o", setting)]
        if solution:
            words.append(
                f"--veris-solution={self._label(solution) if (self._folder / solution).exists() else self._label('.')}"
            )
        for option, given in self._given.items():
            if not (solution and option.name == "solution"):
                texts = given if option.repeats else [given]
                words += [f"{option.flag}={text}" if option.kind else option.flag for text in texts]
        move = f"cd {shlex.quote(os.path.relpath(self._base, self._folder))} && " * (self._base != self._folder)
        return move + shlex.join(words)

    def _label(self, label: str) -> str:
        """After --lf in another folder, the repeated options hold in the folder of the first run."""
        return label if self._base == self._folder else os.path.relpath(self._folder / label, self._base)
