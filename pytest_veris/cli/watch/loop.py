"""The loop itself: saves and keys start runs, and the end of a run opens the panel."""

import sys
import time
from pathlib import Path

from pytest_veris.cli.words import BUILD_OPTIONS
from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.report import last_run
from pytest_veris.results.run import RunResult
from pytest_veris.text import visible

from .changes import Changes
from .keyboard import read_keys
from .panel import Panel
from .runs import USAGE_ERROR, Runs

TICK = 0.015
REPORTED = (0, 1)
"""pytest's exit codes for a run that came to an end."""


class Loop:
    def __init__(self, arguments: list[str], runs: Runs) -> None:
        self._runs, self._arguments = runs, arguments
        self._solutions = [word.partition("=")[2] for word in arguments if word.startswith("--veris-solution=")]
        self._changes, self._panel = Changes(arguments), Panel()
        self._failing = _failing(last_run.load(Path.cwd()) or RunResult())
        self._has_judged = self._is_partial = False
        self._started_ns = 0
        self._keys: list[str] = []

    def run(self) -> int:
        """Until the user quits, or the very first run shows that the command is wrong."""
        self._start([])
        while True:
            self._keys += read_keys(TICK)
            if "q" in self._keys:
                self._runs.cancel()
                print()
                return 0
            if self._was_saved() or "a" in self._keys:
                self._keys.clear()
                self._start([])
            elif (status := self._runs.poll()) is not None:
                if status == USAGE_ERROR and not self._has_judged:
                    return status
                self._finish(status)
            while self._keys and not self._runs.is_busy:  # The other keys wait for the results that they are about.
                self._press(self._keys.pop(0))

    def _was_saved(self) -> bool:
        changes = self._changes
        if has_new_settings := changes.settings.has_changed():
            self._runs.forget_settings()
        return any([has_new_settings, changes.sources.has_changed(), changes.others.has_changed()])

    def _press(self, key: str) -> None:
        case = self._panel.case
        if key == "r" and case:
            self._start([case.name])
        elif key == "f" and case and self._failing:
            self._start(self._failing)
        elif key == "+" and sys.stdin.isatty():
            self._add([])
        elif key == "=" and case:
            self._add([f"--accept={case.name}"])
        else:
            self._panel.press(key)

    def _add(self, words: list[str]) -> None:
        """As `veris add`, with this watch's options. It is judged at once."""
        from pytest_veris.cli import add

        flags = tuple(f"--veris-{name}" for name in BUILD_OPTIONS)
        options = [word for word in self._arguments if word.partition("=")[0] in flags]
        self._panel.clear()
        try:
            if words and len(self._solutions) > 1:
                raise SetupError("Whose output? Use `veris add SOURCE --accept CASE`.")
            add.main([*self._solutions[:1], *options, *words])
        except (SetupError, JudgeError) as error:
            print(visible(str(error)))
            self._panel.print_keys()
        else:
            self._was_saved()
            self._start([])

    def _start(self, only: list[str]) -> None:
        self._runs.cancel()
        self._panel.clear()
        self._started_ns, self._is_partial = time.time_ns(), bool(only)
        self._runs.start(only, first=self._failing)

    def _finish(self, status: int) -> None:
        run = (status in REPORTED and last_run.load(Path.cwd())) or RunResult()
        self._has_judged = True
        self._solutions = [each.path for each in run.solutions] or self._solutions
        if any(solution.results for solution in run.solutions):
            self._failing = _failing(run)
        self._changes.learn(run, self._started_ns)
        self._panel.open(run, keeps_choice=self._is_partial)


def _failing(run: RunResult) -> list[str]:
    return [case.name for solution in run.solutions for case in solution.failures]
