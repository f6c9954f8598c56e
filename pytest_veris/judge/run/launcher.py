"""Building the launcher, without which no program shows less memory than a Python process has."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from pytest_veris.errors import JudgeError
from pytest_veris.files.cache import Cache, digest

from .records import Command
from .runner import Runner, back_end

SOURCES = Path(__file__).parents[1] / "supervisor"


class LauncherBuild:
    def __init__(self, runner: Runner, cache: Cache, name: str = "launcher") -> None:
        self._runner, self._cache, self._name, self._source = runner, cache, name, SOURCES / f"{name}.c"
        self._lock = threading.Lock()
        self._path: str | None = None

    def path(self) -> str:
        """Empty where it is not needed, or there is no C compiler."""
        with self._lock:
            if self._path is None:
                self._path = ""
                with suppress(JudgeError, OSError):
                    if back_end() == "linux" and hasattr(os, "uname"):
                        key = digest(self._name, self._source.read_bytes(), os.uname().machine)
                        self._path = str(self._cache.folder(key, self._compile) / self._name)
            return self._path

    def _compile(self, folder: Path) -> None:
        if compiler := shutil.which("cc") or shutil.which("gcc") or shutil.which("clang"):
            for flags in (["-static"], []):
                argv = [compiler, *flags, "-o", self._name, str(self._source)]
                if self._runner.run(Command(argv=argv, folder=folder)).succeeded:
                    return
        raise JudgeError("the launcher cannot be built")
