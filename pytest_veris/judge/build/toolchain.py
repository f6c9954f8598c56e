"""ItemResult a language's compiler, and the flags that it understands."""

import os
import shlex
import shutil
import sys
import threading
from pathlib import Path

from msgspec import Struct

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache, digest
from pytest_veris.files.scratch import Scratch
from pytest_veris.judge.run import Command, Runner

from .languages import Language


class Toolchain(Struct, frozen=True):
    tool: str
    identity: str
    """Changes when the tool is replaced."""


class Toolchains:
    def __init__(self, runner: Runner, scratch: Scratch, cache: Cache) -> None:
        self._runner = runner
        self._scratch = scratch
        self._cache = cache
        self._lock = threading.Lock()
        self._found: dict[tuple[str, str], Toolchain] = {}

    def find(self, language: Language) -> Toolchain:
        """Raises SetupError if the language's programs are not installed."""
        for template in filter(None, (language.compile, language.run)):
            if "{" not in (program := shlex.split(template)[0]) and not shutil.which(program):
                raise _missing(language, program)
        with self._lock:
            key = (language.tool, language.locate)
            if key not in self._found:
                self._found[key] = self._identify(language)
            return self._found[key]

    def choose_flags(self, language: Language, debug: bool) -> list[str]:
        """From each of the language's lists of choices, the first flag that works."""
        choices = language.choices + ([] if debug else language.release_choices)
        if not choices:
            return []
        toolchain = self.find(language)
        key = digest("flags", toolchain, choices)
        with self._lock:
            if (known := self._cache.read(key)) is not None:
                return shlex.split(known.decode())
            chosen: list[str] = []
            for flags in choices:
                chosen += next(([flag] for flag in flags if self._accepts(language, toolchain, [*chosen, flag])), [])
            if chosen:  # none at all is more likely a passing fault, such as a full disk
                self._cache.write(key, shlex.join(chosen).encode())
            return chosen

    def _accepts(self, language: Language, toolchain: Toolchain, flags: list[str]) -> bool:
        with self._scratch.folder() as folder:
            source = folder / f"probe{language.extensions[0]}"
            source.write_text(language.probe)
            return self._runner.run(Command(argv=[toolchain.tool, *flags, source.name], folder=folder)).succeeded

    def _identify(self, language: Language) -> Toolchain:
        if not language.tool:
            return Toolchain("", "")
        tool = shutil.which(language.tool)
        if language.tool == "python3" and (not tool or sys.platform == "win32"):
            tool = sys.executable  # on Windows, "python3" is an advertisement for the store
        elif tool and language.locate and _is_shim(tool) and shutil.which(shlex.split(language.locate)[0]):
            tool = self._locate(language)
        if not tool:
            raise _missing(language, language.tool)
        status = os.stat(tool)
        return Toolchain(os.path.abspath(tool), digest(os.path.realpath(tool), status.st_size, status.st_mtime_ns))

    def _locate(self, language: Language) -> str | None:
        printed = self._scratch.path()
        # A version manager chooses by the current folder.
        run = self._runner.run(Command(argv=shlex.split(language.locate), folder=Path.cwd(), stdout=printed))
        return shutil.which(os.fsdecode(printed.read_bytes().strip())) if run.succeeded else None


def _is_shim(tool: str) -> bool:
    """Whether it may stand for a version manager: it is a script, or is really a program of another name."""
    with open(tool, "rb") as file:
        is_script = file.read(2) == b"#!"
    real = Path(tool).resolve()
    return is_script or not real.name.startswith(Path(tool).stem[:4]) or real.with_name("rustup").exists()


def _missing(language: Language, program: str) -> SetupError:
    return SetupError(
        f"{language.title} needs `{program}`, which is not on PATH or does not start.\n"
        f"Install it, or name another under [{language.name}] in a language table (--veris-languages)."
    )
