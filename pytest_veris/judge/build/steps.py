"""Running the commands of one build."""

import os
import re
import shlex
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.files.cache import Cache
from pytest_veris.files.scratch import Scratch
from pytest_veris.judge.run import MIB, Command, Limits, Runner
from pytest_veris.results.case import Build

from .flags import Flags
from .precompiled.planning import Precompiled
from .program import SUPPORT, Source, Values
from .toolchain import Toolchains

LIMITS = Limits(counts_threads=False, memory=4096 * MIB, stack=64 * MIB, output=1024 * MIB, ticks=10)
"""Weighing a compiler's memory at every tick would take a tenth of a core."""
OUTPUT_READ, OUTPUT_KEPT = 16 * MIB, 64 * 1024
MACHINE_FAULT = re.compile(
    r"No space left on device|Disk quota exceeded|Cannot allocate memory|Killed signal"
    r"|(?i:file size limit exceeded|file too large)|SIGXFSZ"
)

Confine = Callable[[Command, list[Path]], Command]


class Tools(Struct, frozen=True):
    """What all builds share."""

    runner: Runner
    scratch: Scratch
    cache: Cache
    confine: Confine
    toolchains: Toolchains
    precompiled: Precompiled

    @property
    def folder(self) -> Path:
        """For the compilers' own caches."""
        return self.cache.root.parent / "tools" if self.cache.is_lasting else self.cache.root

    def confines(self, source: Source) -> bool:
        if not source.is_untrusted:
            return False
        with self.scratch.folder() as folder:
            return self.confine(Command(argv=["true"], folder=folder), []).is_confined


class Steps:
    def __init__(self, tools: Tools, source: Source, origin: Path, staged: Iterable[str] = ()) -> None:
        self._started = time.monotonic()
        self._tools, self._source = tools, source
        self.toolchain = tools.toolchains.find(source.language)
        self.flags = Flags(source, tools.toolchains, set(staged))
        self.commands: list[str] = []
        self.last_cpu = 0.0
        libraries = next(iter(self.flags.search.values()), [])
        self.values: Values = {
            "tool": self.toolchain.tool,
            "flags": self.flags.words,
            "origin": str(origin),
            "current": os.getcwd(),
            "libraries": "".join(os.pathsep + entry for entry in libraries),
            "support": str(SUPPORT),
            "tool_cache": str(tools.folder),
        }

    def run(self, argv: list[str], folder: Path, values: Values, *shown: Path) -> tuple[bool, str]:
        """Whether it succeeded, and what it printed. A sandbox has `shown`. Raises JudgeError if the machine fails."""
        source, log = self._source, self._tools.scratch.path()
        search = {name: os.pathsep.join(entries) for name, entries in self.flags.search.items()}
        own: Mapping[str, str] = {name: text.format_map(values) for name, text in source.language.environment.items()}
        limits = replace(LIMITS, time=source.time_limit)
        command = Command(
            argv=argv, folder=folder, limits=limits, stdout=log, merge_stderr=True, environment={**search, **own}
        )
        if source.is_untrusted and shown:
            command = self._tools.confine(command, [SUPPORT, *shown])
        run = self._tools.runner.run(command)
        self.last_cpu = run.cpu
        self.commands.append(shlex.join(argv).replace(f"{folder}{os.sep}", ""))
        with open(log, "rb") as file:
            output = os.fsdecode(file.read(OUTPUT_READ)) if os.name != "nt" else file.read().decode(errors="replace")
        log.unlink()
        if not run.succeeded and (MACHINE_FAULT.search(output) or run.stopped_by == "output"):
            raise JudgeError(f"the machine failed while building {source.path.name}:\n{readable(output)}".strip())
        if run.stopped_by == "time":
            output += f"\nThe build ran past {source.time_limit:g} s."
        elif run.stopped_by:
            output += f"\nThe build passed its {run.stopped_by} limit."
        return run.succeeded, output

    def outcome(self, ok: bool, output: str, fingerprint: str, files: Iterable[str | Path], cached: bool) -> Build:
        return Build(
            ok=ok,
            output=output,
            hint="" if ok else self._source.language.hint_for(output),
            seconds=time.monotonic() - self._started,
            cached=cached,
            fingerprint=fingerprint,
            version=fingerprint,
            files=tuple(dict.fromkeys(map(os.path.normpath, files))),
            commands=tuple(map(readable, self.commands)),
        )


def readable(output: str, *folders: Path) -> str:
    """Its start, as valid text, and without these folders before the names of their files."""
    for folder in folders:
        output = output.replace(f"{folder}{os.sep}", "")
    return output[:OUTPUT_KEPT].encode(errors="surrogateescape").decode(errors="replace").strip("\r\n").rstrip()
