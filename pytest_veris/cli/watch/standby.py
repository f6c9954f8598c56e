"""A pytest that starts up and then waits to be told to go, so that a save does not have to wait for that."""

import importlib
import json
import os
import sys

import pytest

from pytest_veris.cli.launch import run_pytest

PRELOADED = ("pytest_veris.plugin.session", "pytest_veris.modes.judging", "psutil")


class Gate:
    def __init__(self) -> None:
        self._orders = open(os.dup(0), "rb")  # noqa: SIM115 (pytest is about to point the original elsewhere)
        self._first: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int | None:
        """By now the plugins are loaded and the options read, but neither the solution nor the data."""
        for module in PRELOADED:
            importlib.import_module(module)
        with self._orders:
            line = self._orders.readline()
        if not line:
            return pytest.ExitCode.INTERRUPTED
        only, first = json.loads(line)
        config.option.veris_case = only or config.option.veris_case
        self._first = set(first)
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Failing cases first. pytest's own --ff would forget them over a compile error."""
        items.sort(key=lambda item: not (hasattr(item, "job") and item.job.name in self._first))


if __name__ == "__main__":
    sys.exit(run_pytest(["--no-header", *sys.argv[1:]], Gate()))
