"""Building a source, or finding the build in the cache."""

import copy
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError, unreadable
from pytest_veris.files.cache import OWN_PREFIX, Cache, digest
from pytest_veris.files.scratch import Scratch
from pytest_veris.judge.run import Runner

from .compilation import Compilation
from .dependencies import Dependencies
from .instances import Instances
from .languages import fill
from .precompiled.planning import Missed, Precompiled
from .precompiled.recipes import look_up, recipes
from .precompiled.shortcut import find_shortcut
from .program import Layout, Program, Source
from .projects import build_project, manifest_of
from .staging import Staged
from .steps import Confine, Steps, Tools
from .surroundings import named_by
from .toolchain import Toolchains

RECORD = f"{OWN_PREFIX}build"
ATTEMPTS = 3
NO_MAIN = "No class has a `public static void main(String[] args)`."


class BuildRecord(msgspec.Struct):
    """What a build leaves beside its program."""

    output: str
    commands: list[str]
    layout: Layout


class Builder:
    def __init__(self, runner: Runner, scratch: Scratch, cache: Cache, confine: Confine) -> None:
        self.toolchains = Toolchains(runner, scratch, cache)
        self.precompiled = Precompiled(cache, runner)
        self._tools = Tools(runner, scratch, cache, confine, self.toolchains, self.precompiled)

    def into(self, cache: Cache) -> "Builder":
        """One whose builds go to another cache. It shares what is known about the compilers."""
        other = copy.copy(self)
        other._tools = replace(self._tools, cache=cache)
        return other

    def build(self, source: Source) -> Program:
        """A source that does not compile gives a program whose `build.ok` is false.

        Raises SetupError if a compiler or a file is missing, and JudgeError if the machine fails.
        """
        with _translated_errors(source):
            is_confined = self._tools.confines(source)
            if not is_confined and (program := build_project(self._tools, source)):
                return program
            for _ in range(ATTEMPTS):
                if program := _Building(self._tools, source, is_confined).program():
                    return program
            raise JudgeError(f"the files of {source.path.name} kept changing while it was built")

    def expect(self, source: Source, jobs: int) -> None:
        """Say that a build is queued, so that several can share a precompiled header."""

        def missed() -> Missed:
            with suppress(SetupError, JudgeError, OSError):  # its own build will say so
                return _Building(self._tools, source, self._tools.confines(source)).missed()
            return []

        if source.language.precompile:
            self.precompiled.expect(source, missed, jobs)

    def check(self, source: Source) -> None:
        """Raise the SetupError that a build would, without waiting for one."""
        with _translated_errors(source):
            self.toolchains.find(source.language)
            if not manifest_of(source):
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
    def __init__(self, tools: Tools, source: Source, is_confined: bool) -> None:
        self._tools, self._cache, self._source = tools, tools.cache, source
        self._is_confined = is_confined
        # An interpreter looks for modules where the script really is, behind any links.
        follows_links = source.language.lists_needs and not (is_confined or source.stands_alone or source.overlay)
        self._staged = staged = Staged(replace(source, path=source.path.resolve()) if follows_links else source)
        self._steps = Steps(tools, source, staged.origin, staged.files)
        language, flags = source.language, self._steps.flags
        texts = [staged.files[name] for name in staged.sources]
        self._is_known = language.lists_reads or bool(language.reaches_out and not language.reaches_out_of(texts))
        self._is_known &= not staged.has_build_script
        # Headers are found beside a source even if it stands alone: packages share them that way.
        self._is_apart = is_confined or (staged.stands_alone and bool(language.imports))
        if is_confined:
            staged.add_libraries(named_by(texts, staged.surroundings().files, language))
        elif not staged.stands_alone and (not self._is_known or (language.in_place and not staged.is_as_saved())):
            staged.add_surroundings()
        self._key = digest(
            (language.recipe(), self._steps.toolchain, flags.words, flags.linked, flags.search, self._is_apart),
            (source.entry, staged.main, sorted(source.substitutions.items())),
            [(name, hashlib.sha256(staged.files[name]).digest()) for name in self._decisive()],
        )
        self._key_here = digest(self._key, staged.origin, os.getcwd())

    def program(self) -> Program | None:
        """None if a file was saved while the compiler may have been reading it."""
        return self._cached() or self._build()

    def missed(self) -> Missed:
        """What could be prepared for it, if it has to be built."""
        candidates = recipes(
            self._source.language, self._staged, self._steps.toolchain, self._steps.flags, self._is_apart
        )
        return [] if self._cached() else find_shortcut(self._tools.precompiled, candidates, self._staged)[1]

    def _cached(self) -> Program | None:
        # What a source needs is known only once it is built, so its key leads to that list, and both to the build.
        for key in (self._key_here, self._key):
            if listed := self._cache.read(key):
                dependencies = Dependencies.loads(listed)
                state = dependencies.digest(self._staged.origin)
                if entry := self._cache.find(digest(key, state)):
                    return self._built(entry, dependencies, state, cached=True)
        return None

    def _build(self, hidden: Sequence[str] = ()) -> Program | None:
        staged, language = self._staged, self._source.language
        with self._cache.draft() as draft:
            start_ns = draft.stat().st_mtime_ns  # files are stamped by a coarser clock than time_ns
            draft.chmod(0o755)  # a sandbox may run under another user
            compilation = Compilation(
                self._tools, self._source, staged, self._steps, draft, self._is_apart, self._is_known
            )
            succeeded = compilation.run()
            if not succeeded and (unprepared := staged.unprepared(compilation.listing.read)):
                staged.add_libraries(unprepared)
                return self._build(hidden)
            if not succeeded and not self._is_apart:
                hidden = [path for path in compilation.listing.read if staged.is_misnamed(Path(path))]
                if hidden:
                    near = named_by(staged.files.values(), staged.surroundings().files, language)
                    staged.add_libraries(path for path in near if not staged.is_misnamed(path))
                    self._is_apart = True
                    return self._build(hidden)
            compilation.listing.read.update(hidden)
            dependencies, layout = compilation.dependencies(), compilation.layout()
            state = dependencies.digest_since(staged.origin, start_ns)
            if state is None or self._was_overtaken():
                return None
            if not succeeded or ("{class}" in language.run and not layout.main_class):
                record = BuildRecord(NO_MAIN if succeeded else compilation.output, self._steps.commands, layout)
                return self._program(None, record, dependencies, state, cached=False)
            record = BuildRecord(compilation.output, self._steps.commands, layout)
            (draft / RECORD).write_text(json.dumps(msgspec.to_builtins(record)))
            if not compilation.listing.is_complete:
                program = self._built(self._cache.keep_for_now(draft), dependencies, state, cached=False)
                program.build = replace(program.build, fingerprint=os.urandom(16).hex())  # so nothing is remembered
                return program
            key = self._key if compilation.listing.is_portable else self._key_here
            entry = self._cache.publish(draft, digest(key, state))
        self._cache.write(key, dependencies.dumps())
        return self._built(entry, dependencies, state, cached=False)

    def _was_overtaken(self) -> bool:
        """Whether a compiler that reads the originals may have seen other ones than the key stands for."""
        if not self._source.language.in_place:
            return False
        return any(self._staged.files.get(name) != data for name, data in Staged(self._source).files.items())

    def _decisive(self) -> list[str]:
        """Without the surroundings that are not code, such as the report of the last run."""
        staged, language = self._staged, self._source.language
        return [name for name in staged.files if name in staged.own or self._is_known or language.is_code(Path(name))]

    def _built(self, entry: Path, dependencies: Dependencies, state: str, cached: bool) -> Program:
        record = msgspec.convert(json.loads((entry / RECORD).read_bytes()), BuildRecord)
        return self._program(entry, record, dependencies, state, cached)

    def _program(
        self, entry: Path | None, record: BuildRecord, dependencies: Dependencies, state: str, cached: bool
    ) -> Program:
        source, staged, language = self._source, self._staged, self._source.language
        near = (path for name, path in staged.originals.items() if name in staged.own or language.is_code(path))
        files = [*map(str, near), *dependencies.existing(staged.origin)]
        self._steps.commands = record.commands
        build = self._steps.outcome(bool(entry), record.output, digest(self._key, state), files, cached)
        if staged.caveat and not (entry and self._is_known and language.in_place):
            build = replace(build, hint=f"{build.hint}\n{staged.caveat}".strip())
        brought = (name for name in staged.own if source.brings_files and name not in staged.sources)
        working_files = {name: staged.files[name] for name in brought if not language.is_code(Path(name))}
        instances = Instances(entry or staged.origin, self._cache)
        values = self._steps.values | {"run_flags": self._precompiled_run_flags()}
        program = Program(source, build, instances, record.layout, values, working_files)
        program.grounds = lambda: dependencies.places(staged.origin)
        return program

    def _precompiled_run_flags(self) -> list[str]:
        language, steps = self._source.language, self._steps
        if language.precompiled_run_flags and not self._is_confined:  # a sandbox does not show the archive
            for recipe, _ in recipes(language, self._staged, steps.toolchain, steps.flags, is_confined=False):
                if prelude := look_up(self._tools.precompiled.cache, recipe).prelude:
                    return fill(language.precompiled_run_flags, {"build": str(prelude.home)})
        return []
