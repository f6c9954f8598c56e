"""Finding a language's compiler, and the flags that it understands."""

import os
import re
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

from .dependencies import stamp
from .languages import Language, fill
from .program import SUPPORT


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
        self._found: dict[tuple[str, ...], Toolchain] = {}

    def find(self, language: Language) -> Toolchain:
        """Raises SetupError if the language's programs are not installed."""
        for template in filter(None, (language.compile, language.run)):
            if "{" not in (program := shlex.split(template)[0]) and not shutil.which(program):
                raise _missing(language, program)
        with self._lock:
            key = (language.tool, language.locate, language.identify, language.run)
            if key not in self._found:
                self._found[key] = self._identify(language)
            return self._found[key]

    def programs(self, language: Language) -> list[str] | None:
        """Those whose files tell which toolchain this is. None if others may stand behind them."""
        found = [path for name in (language.tool, shlex.split(language.run)[0]) if (path := shutil.which(name))]
        is_hidden = (language.locate and any(map(_is_shim, found))) or (language.identify and _is_wrapper(found[0]))
        return None if is_hidden else found

    def choose_flags(self, language: Language, debug: bool) -> list[str]:
        """From each of the language's lists of choices, the first flag that works."""
        of_kind = language.debug_choices if debug else language.release_choices
        return self._choose(language, language.choices + language.system_choices.get(sys.platform, []) + of_kind)

    def first_accepted(self, language: Language, flags: list[str]) -> list[str]:
        return self._choose(language, [flags])

    def _choose(self, language: Language, choices: list[list[str]]) -> list[str]:
        if not choices:
            return []
        toolchain = self.find(language)
        key = digest("flags", toolchain, choices)
        with self._lock:
            if (known := self._cache.read(key)) is not None:
                return shlex.split(known.decode())
            chosen: list[str] = []
            for flags in choices:
                options = map(shlex.split, flags)
                chosen += next((words for words in options if self._accepts(language, toolchain, chosen + words)), [])
            if chosen and not self._is_cramped():  # none at all is more likely a passing fault, such as a full disk
                self._cache.write(key, shlex.join(chosen).encode())
            return chosen

    def _is_cramped(self) -> bool:
        """Under `ulimit -f`, a probe may fail for the size of its program."""
        if sys.platform == "win32":
            return False
        import resource

        return 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[1] < 64 << 20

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
        parts, said = [tool, shutil.which(shlex.split(language.run)[0]) or ""], ""
        if language.identify and _is_wrapper(tool):
            said = (
                self._printed(
                    fill(language.identify, {"tool": tool, "support": str(SUPPORT)}), Path.cwd(), merge_stderr=True
                )
                or ""
            )
            parts += re.findall(r"""(?<![\w.])/[^\s"']+""", said)  # such as the compiler proper
        stamps = [(os.path.realpath(path), stamp(path)[::2]) for path in parts if stamp(path)]
        return Toolchain(os.path.abspath(tool), digest(stamps, said, os.environ.get("JAVA_HOME")))

    def _locate(self, language: Language) -> str | None:
        printed = self._printed(shlex.split(language.locate), Path.cwd())  # a version manager chooses by the folder
        return printed and shutil.which(printed)

    def _printed(self, argv: list[str], folder: Path, merge_stderr: bool = False) -> str | None:
        with self._scratch.file() as printed:
            run = self._runner.run(Command(argv=argv, folder=folder, stdout=printed, merge_stderr=merge_stderr))
            return os.fsdecode(printed.read_bytes().strip()) if run.succeeded else None


def _is_wrapper(tool: str) -> bool:
    """Whether another compiler may stand behind it, as behind a script, ccache, or any of macOS's stubs."""
    with open(tool, "rb") as file:
        return file.read(2) == b"#!" or Path(tool).stem not in Path(tool).resolve().name or sys.platform == "darwin"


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
