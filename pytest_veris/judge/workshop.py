"""The means that one run shares: processes, threads, scratch space, the cache and the builder."""

import shlex
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from .build import Builder, Program, Source
from .cache import Cache
from .folders import Scratch
from .homes import cache_home
from .languages import Language, Languages
from .outputs import Outputs
from .process import Command, Limits, Run, Runner
from .scheduler import Scheduler

if TYPE_CHECKING:
    from .sandbox import Sandbox


class Workshop:
    def __init__(self, jobs: int, language_tables: Iterable[Path] = (), has_neighbours: bool = False) -> None:
        """`has_neighbours` says that other processes on this machine judge parts of the same run."""
        self.languages = Languages(language_tables)
        self.scratch = Scratch()
        self.cache = Cache(cache_home(), self.scratch.path())
        self.runner = Runner()
        self.scheduler = Scheduler(jobs, self.cache.root.parent / "neighbours.lock" if has_neighbours else None)
        self.builder = Builder(self.runner, self.scratch, self.cache, self._confine)
        self.outputs = Outputs()
        self._sandbox: Sandbox | None = None

    def build(self, source: Source) -> Future[Program]:
        """Start a build. Tasks that are submitted later may wait for it."""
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
        command = Command(
            argv=[*program.argv(limits), *args],
            folder=folder,
            limits=limits,
            stdin=stdin,
            stdout=stdout,
            environment=program.environment,
        )
        return self._confine(command, [program.folder]) if self.confines(program) else command

    def run(
        self,
        program: Program,
        limits: Limits,
        args: Sequence[str] = (),
        stdin: Path | None = None,
        stdout: Path | None = None,
    ) -> Run:
        """Run a program in an empty folder of its own."""
        with self.scratch.folder() as folder:
            return self.runner.run(self.command(program, folder, limits, args, stdin, stdout))

    def use_sandbox(self, languages: Iterable[Language], hidden: Iterable[Path]) -> None:
        """From now on, untrusted sources in these languages are built and run in the sandbox."""
        from .sandbox import Sandbox

        programs = []
        for language in languages:
            programs += [self.builder.toolchains.find(language).tool, shlex.split(language.run)[0]]
        self._sandbox = Sandbox(filter(None, programs), hidden=hidden)

    def confines(self, program: Program) -> bool:
        return program.source.is_untrusted and self._sandbox is not None

    def stop(self) -> None:
        """End all work. The scratch folder stays until `close`."""
        self.scheduler.cancel()
        self.runner.close()
        self.scheduler.join()

    def close(self, was_interrupted: bool = False) -> None:
        self.stop()
        self.scratch.close()
        self.cache.trim()
        if not was_interrupted:
            self.builder.precompiled.make_wanted_later()

    def _confine(self, command: Command, readable: list[Path]) -> Command:
        if not self._sandbox:
            return command
        variables = [f"{name}={value}" for name, value in command.environment.items()]
        argv = self._sandbox.wrap(
            ["env", *variables, *command.argv] if variables else command.argv, Path(command.folder), readable
        )
        return replace(command, argv=argv, is_confined=True)
