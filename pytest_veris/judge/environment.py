"""The means that one run shares: processes, threads, scratch space, the cache and the builder."""

import functools
import shlex
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_veris.files.cache import Cache, content_digest
from pytest_veris.files.directories import cache_home
from pytest_veris.files.scratch import Scratch

from .build import Builder, Program, Source
from .build.languages import Language, Languages
from .copies import Copies
from .head_start import HeadStart
from .outputs import Outputs
from .run import Command, Limits, Runner
from .run.launcher import LauncherBuild
from .run.scheduler import Scheduler

if TYPE_CHECKING:
    from .run.sandbox import Sandbox


class Environment:
    def __init__(
        self,
        jobs: int,
        language_tables: Iterable[Path] = (),
        has_neighbours: bool = False,
        is_rejudging: bool = False,
        runner: Runner | None = None,
    ) -> None:
        """`has_neighbours` says that other processes on this machine judge parts of the same run."""
        self.is_rejudging = is_rejudging
        self.content = functools.cache(content_digest)
        self._language_tables = list(language_tables)
        self.scratch = Scratch()
        self.cache = Cache(cache_home(), self.scratch.path())
        self.runner = runner or Runner()
        self.scheduler = Scheduler(jobs, self.cache.root.parent / "neighbours.lock" if has_neighbours else None)
        self.builder = Builder(self.runner, self.scratch, self.cache, self.confine)
        self._head_start = HeadStart(self.cache)
        self.copies = Copies(self.scratch)
        self._launcher = LauncherBuild(self.runner, self.cache)
        self.reopeners: set[Program] = set()
        """Programs that were seen to open their standard output again, and so have to print to a pipe."""
        self.talkers: set[Program] = set()
        """Programs whose dialogues were seen to be too long to record."""
        self.outputs = Outputs()
        self.sandbox: Sandbox | None = None

    @functools.cached_property
    def languages(self) -> Languages:
        return Languages(self._language_tables)

    def build_ahead(self, key: str) -> None:
        """Start the builds that the last run with this key asked for."""
        self._head_start.begin(key, self._queue)

    def build(self, source: Source) -> Future[Program]:
        """Start a build. Tasks that are submitted later may wait for it."""
        begun = None if self.sandbox else self._head_start.take(source)
        return begun or self._queue(source)

    def _queue(self, source: Source) -> Future[Program]:
        self.builder.expect(source, self.scheduler.jobs)
        return self.scheduler.submit(self.builder.build, source)

    def command(
        self,
        program: Program,
        folder: Path,
        limits: Limits,
        args: Sequence[str] = (),
        stdin: Path | None = None,
        stdout: Path | None = None,
    ) -> Command:
        """The program cannot change `stdin`, nor a file that an argument names, unless that lies in `folder`."""
        args, copies = self.copies.plan(args, folder)
        command = Command(
            argv=[*program.argv(limits), *args],
            folder=folder,
            limits=limits,
            stdin=stdin,
            stdout=stdout,
            environment=program.environment,
            copies=copies,
            launcher=self._launcher.path(),
        )
        return self.confine(command, [program.top, *map(Path, copies)]) if self.confines(program) else command

    def use_sandbox(self, programs: Iterable[str], hidden: Iterable[Path], shared: Iterable[Path] = ()) -> "Sandbox":
        """From now on, untrusted code runs in the sandbox, where it can start these programs."""
        from .run.sandbox import Sandbox

        self.sandbox = Sandbox(programs, shared, hidden)
        return self.sandbox

    def programs_of(self, language: Language) -> list[str]:
        """What builds and runs a source."""
        return list(filter(None, (self.builder.toolchains.find(language).tool, shlex.split(language.run)[0])))

    def confines(self, program: Program) -> bool:
        return program.source.is_untrusted and self.sandbox is not None

    def stop(self) -> None:
        """End all work. The scratch folder stays until `close`."""
        self.scheduler.cancel()
        self.runner.close()
        self.scheduler.join()

    def close(self, was_interrupted: bool = False) -> None:
        self.stop()
        self._head_start.remember()
        self.scratch.close()
        self.cache.trim()
        if not was_interrupted:
            self.builder.precompiled.make_wanted_later()

    def confine(self, command: Command, readable: Iterable[Path] = ()) -> Command:
        if not self.sandbox:
            return command
        variables = [f"{name}={value}" for name, value in command.environment.items()]
        argv = self.sandbox.wrap(
            ["env", *variables, *command.argv] if variables else command.argv, Path(command.folder), readable
        )
        return replace(command, argv=argv, is_confined=True)
