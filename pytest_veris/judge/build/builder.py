"""Building a source, or finding the build in the cache."""

import hashlib
import os
import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, unreadable
from pytest_veris.files.cache import Cache, digest
from pytest_veris.files.scratch import Scratch
from pytest_veris.judge.run import MIB, Command, Limits, Run, Runner
from pytest_veris.results.case import Build

from . import includes, jvm
from .languages import fill
from .precompiled import UNUSABLE, Precompiled
from .program import BINARY, SUPPORT, Program, Source
from .staging import Staged
from .toolchain import Toolchains

RECORD = ".veris-build"
LIMITS = Limits(counts_threads=False, memory=4096 * MIB, stack=64 * MIB, output=1024 * MIB)
OUTPUT_KEPT = 64 * 1024
MACHINE_FAULT = re.compile(r"No space left on device|Disk quota exceeded|Cannot allocate memory|Killed signal")
SEARCH_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "JAVA_HOME")

Confine = Callable[[Command, list[Path]], Command]


class BuildRecord(msgspec.Struct):
    """What a build leaves beside its program."""

    output: str
    main_class: str


class Builder:
    def __init__(self, runner: Runner, scratch: Scratch, cache: Cache, confine: Confine) -> None:
        self.toolchains = Toolchains(runner, scratch, cache)
        self.precompiled = Precompiled(cache)
        self.runner, self.scratch, self.cache, self.confine = runner, scratch, cache, confine

    def build(self, source: Source) -> Program:
        """A source that does not compile gives a program whose `build.ok` is false.

        Raises SetupError if a compiler or a file is missing, and JudgeError if the machine fails.
        """
        with _translated_errors(source):
            return _Building(self, source).program()

    def check(self, source: Source) -> None:
        """Raise the SetupError that a build would, without waiting for one."""
        with _translated_errors(source):
            self.toolchains.find(source.language)
            Staged(source)


@contextmanager
def _translated_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise unreadable(error) from error
    except OSError as error:
        raise JudgeError(f"cannot build {source.path.name}: {error}") from error


class _Building:
    def __init__(self, builder: Builder, source: Source) -> None:
        self._started = time.monotonic()
        self._builder, self._cache, self._source = builder, builder.cache, source
        self._language = language = source.language
        self._toolchain = builder.toolchains.find(language)
        self._staged = Staged(source)
        self._headers = includes.nearby_headers(self._staged, language)
        own_flags = shlex.split(f"{language.flags} {language.debug_flags if source.debug else ''}")
        chosen = builder.toolchains.choose_flags(language, source.debug)
        self._flags = [*_not_overruled(chosen, [*own_flags, *source.flags]), *own_flags, *source.flags]
        self._key = digest(
            (language.compile, language.run, self._toolchain, self._flags, source.entry, self._staged.main),
            [(name, hashlib.sha256(data).digest()) for name, data in self._staged.files.items()],
            [os.path.relpath(header, self._staged.origin) for header in self._headers],
            [os.environ.get(name) for name in SEARCH_PATH_VARIABLES],
            [(flag, os.stat(flag).st_mtime_ns) for flag in self._flags if os.path.isabs(flag) and os.path.exists(flag)],
        )

    def program(self) -> Program:
        # What a source includes is known only once it is built, so its key leads to that list, and both to the build.
        if (listed := self._cache.read(self._key)) is not None:
            included = [os.fsdecode(name) for name in listed.split(b"\0") if name]
            if entry := self._cache.find(self._full_key(included)):
                return self._built(entry, included, cached=True)
        with self._cache.draft() as draft:
            return self._build_in(draft)

    def _build_in(self, draft: Path) -> Program:
        draft.chmod(0o755)  # a sandbox may run under another user
        self._staged.write(draft)
        start_ns = time.time_ns()
        run, output = self._compile(draft)
        included = includes.read_includes(draft, self._staged.origin, self._cache.root)
        if run and not run.succeeded:
            if MACHINE_FAULT.search(output):
                raise JudgeError(f"the machine failed while building {self._source.path.name}:\n{output}")
            return self._failed(f"{output}\n{_why_stopped(run, self._source)}".strip(), included)
        main_class = ""
        if "{class}" in self._language.run:
            main_class = self._source.entry or jvm.main_class(draft, self._staged.main) or ""
            if not main_class:
                return self._failed("No class has a `public static void main(String[] args)`.", included)
        (draft / RECORD).write_bytes(msgspec.msgpack.encode(BuildRecord(output, main_class)))
        key = self._full_key(included)
        if includes.changed_since(included, self._staged.origin, start_ns, time.time_ns()):
            key = digest(key, start_ns)  # nobody knows which version the compiler saw, so nobody may reuse it
        entry = self._cache.publish(draft, key)
        self._cache.write(self._key, b"\0".join(map(os.fsencode, included)))
        return self._built(entry, included, cached=False)

    def _compile(self, draft: Path) -> tuple[Run | None, str]:
        if self._language.name == "executable" and "build" in self._staged.files and self._source.path.is_dir():
            return self._run([str(draft / "build")], draft)
        if not self._language.compile:
            return None, ""
        # Relative names keep the cache's path out of the compiler's messages and out of the program.
        main, *sources = (
            name if name[0].isalnum() else f"./{name}" for name in [self._staged.main, *self._staged.sources]
        )
        values = self._values(draft)
        values["main"], values["sources"] = main, sources
        ahead = self._builder.precompiled.flags_for(self._source, self._staged, self._toolchain, self._flags)
        if ahead:
            run, output = self._run(fill(self._language.compile, values | {"flags": ahead + self._flags}), draft)
            if run.succeeded or not UNUSABLE.search(output):
                return run, output
        return self._run(fill(self._language.compile, values), draft)

    def _run(self, argv: list[str], draft: Path) -> tuple[Run, str]:
        log = self._builder.scratch.path()
        values = self._values(draft)
        command = Command(
            argv=argv,
            folder=draft,
            limits=replace(LIMITS, time=self._source.time_limit),
            stdout=log,
            merge_stderr=True,
            environment={name: value.format_map(values) for name, value in self._language.environment.items()},
        )
        if self._source.is_untrusted:
            command = self._builder.confine(command, [SUPPORT, *self._headers, *self._builder.precompiled.in_use])
        run = self._builder.runner.run(command)
        with open(log, "rb") as file:
            output = file.read(OUTPUT_KEPT).decode(errors="replace")
        log.unlink()
        return run, output.replace(f"{draft}{os.sep}", "").rstrip()

    def _values(self, folder: Path) -> dict[str, str | list[str]]:
        return {
            "tool": self._toolchain.tool,
            "flags": self._flags,
            "build": str(folder),
            "binary": str(folder / BINARY),
            "main": str(folder / self._staged.main),
            "sources": [str(folder / name) for name in self._staged.sources],
            "origin": str(self._staged.origin),
            "support": str(SUPPORT),
            "tool_cache": str(self._cache.root.parent / "tools" if self._cache.is_lasting else self._cache.root),
        }

    def _full_key(self, included: list[str]) -> str:
        return digest(self._key, includes.includes_digest(included, self._staged.origin))

    def _built(self, entry: Path, included: list[str], cached: bool) -> Program:
        record = msgspec.msgpack.decode((entry / RECORD).read_bytes(), type=BuildRecord)
        build = self._record(included, ok=True, output=record.output, cached=cached, fingerprint=entry.name)
        return Program(self._source, build, entry, self._values(entry) | {"class": record.main_class})

    def _failed(self, output: str, included: list[str]) -> Program:
        build = self._record(included, ok=False, output=output, cached=False, fingerprint=self._full_key(included))
        return Program(self._source, build, self._staged.origin, self._values(self._staged.origin))

    def _record(self, included: list[str], *, ok: bool, output: str, cached: bool, fingerprint: str) -> Build:
        files = [*self._staged.originals.values(), *(self._staged.origin / name for name in included)]
        return Build(
            ok=ok,
            output=output,
            hint="" if ok else self._language.hint_for(output),
            seconds=time.monotonic() - self._started,
            cached=cached,
            fingerprint=fingerprint,
            files=tuple(map(os.path.normpath, files)),
        )


def _not_overruled(chosen: list[str], given: list[str]) -> list[str]:
    """A user's `-std=` replaces ours, and a sanitizer cannot be linked statically."""
    names = {flag.partition("=")[0] for flag in given}
    return [
        flag
        for flag in chosen
        if flag.partition("=")[0] not in names and not (flag == "-static" and "-fsanitize" in names)
    ]


def _why_stopped(run: Run, source: Source) -> str:
    if run.stopped_by == "time":
        return f"The build ran past {source.time_limit:g} s."
    return f"The build passed its {run.stopped_by} limit." if run.stopped_by else ""
