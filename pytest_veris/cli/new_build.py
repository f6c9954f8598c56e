"""Noticing that a judging has made a build which `veris run` would use too."""

import os

import pytest

from pytest_veris.plugin.entry import SESSION

from .words import BUILD_OPTIONS

MOST_CASES = 100
"""To read more of them again would slow the judging down."""


class NewBuild:
    solution = ""

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = session.config
        own = config.pluginmanager.get_plugin(SESSION)
        if not own or config.option.override_ini or config.option.inifilename:
            return
        if any(config.getoption(f"veris_{name}") for name in (*BUILD_OPTIONS, "command", "package", "skeleton")):
            return
        if own.run.is_judging and len(own.run.solutions) == 1:
            (only,) = own.run.solutions
            if only.build and only.build.ok and not only.build.cached and len(only.case_names) <= MOST_CASES:
                self.solution = only.path

    def keep_shortcut(self) -> None:
        """It takes some milliseconds, so it is only for those who have used `veris run`."""
        from .run import shortcut

        if os.path.isdir(shortcut.folder()):
            from .run.keeping import keep_after_judging

            keep_after_judging(self.solution)
