"""The first steps of a run. They import little, so that a compiler is at work while the rest is loaded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.cache import digest
from pytest_veris.judge.run import Limits, Runner
from pytest_veris.judge.run.scheduler import default_jobs
from pytest_veris.options import CLASS
from pytest_veris.text import visible

from .configuration import Configuration


class OpenedRun:
    def __init__(self, config: pytest.Config, configuration: Configuration) -> None:
        self.configuration, settings = configuration, configuration.settings
        self.is_worker = hasattr(config, "workerinput")
        self.was_interrupted = True  # until the mode is made
        runner = Runner()
        config.add_cleanup(runner.close)
        runner.warm_up(1)
        from pytest_veris.judge.environment import Environment

        jobs = 1 if self.is_worker else settings.jobs or default_jobs(settings.memory_bytes or Limits().memory)
        is_rejudging = settings.rejudge or bool(os.environ.get("CI"))
        tables = filter(None, [settings.languages])
        self.environment = environment = Environment(jobs, tables, self.is_worker, is_rejudging, runner)
        config.add_cleanup(lambda: environment.close(self.was_interrupted))
        own = [settings, *(configuration.own_settings(path)[0] for path in settings.solution)]
        if not (self.is_worker or settings.use == CLASS or any(each.sandbox == "on" for each in own)):
            environment.build_ahead(digest("sources", own, config.invocation_params.args))
        environment.scheduler.submit(runner.warm_up, min(jobs, 2))


def open_run(config: pytest.Config) -> OpenedRun | None:
    """None if the run is not ours after all."""
    with usage_errors():
        configuration = Configuration(config)
        return OpenedRun(config, configuration) if configuration.is_ours else None


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except (SetupError, JudgeError) as error:
        raise pytest.UsageError(visible(str(error))) from None
