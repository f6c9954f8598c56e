"""One attempt to compile a program in a draft folder, and the account of what that read."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pytest_veris.files.scratch import remove

from . import jvm
from .dependencies import SHARED_HEADERS, TESTED_HEADER, Dependencies, Reads, State, located
from .languages import NEEDS, RULES, fill
from .precompiled.recipes import recipes
from .precompiled.shortcut import OUTDATED, Shortcut, find_shortcut
from .program import Layout, Source, Values
from .staging import Staged
from .steps import Steps, Tools, readable

LINKED = "veris-linked.d"
SYNTAX_CHECK = "{tool} --check {main}"


class Compilation:
    def __init__(
        self, tools: Tools, source: Source, staged: Staged, steps: Steps, draft: Path, is_apart: bool, is_known: bool
    ) -> None:
        """With `is_apart`, the tools are shown the copy alone, and not the source's folder.

        Without `is_known`, it is clear beforehand that they will not name all that the program needs.
        """
        self._tools, self._source, self._staged, self._steps, self._draft = tools, source, staged, steps, draft
        self._language, self._is_apart = source.language, is_apart
        self._is_in_place = self._language.in_place and not is_apart and staged.is_as_saved()
        self._home = staged.write(draft)
        self._named = [path for path in steps.flags.paths if not os.path.isdir(path)]
        self.listing = Reads(is_complete=is_known, is_portable=not (self._is_in_place or self._language.reads))
        self._known: dict[str, State] = {}
        self.output = ""

    def run(self) -> bool:
        language = self._language
        if self._staged.has_build_script:
            return self._step([str(self._home / "build")])
        if language.gather and not self._step(fill(language.gather, self._values())):
            self.listing.is_complete = False
            self._copy_needs()
        is_checked = self.listing.is_parsed and language.compile == SYNTAX_CHECK
        succeeded = not language.compile or is_checked or self._compile()
        for path in self._named:
            if path.endswith(".dll"):  # one is looked for beside the program
                shutil.copy(path, self._home)
        if len(self._staged.sources) + sum(language.owns(Path(path)) for path in self._named) > 1:
            self._list_each_source()
        return succeeded

    def layout(self) -> Layout:
        staged, listing, search = self._staged, self.listing, dict(self._steps.flags.search)
        if listing.folders:
            name = self._language.search_variables[0]
            real = [entry for entry in search.get(name, []) if entry not in listing.folders or not listing.is_complete]
            copies = (staged.name_of(folder) or folder for folder in listing.folders)
            search[name] = [*filter(self._is_laid_out, copies), *real]
        main_class = ""
        if "{class}" in self._language.run:
            main_class = self._source.entry or jvm.main_class(self._home, staged.main) or ""
        loaded = (path for path in (*listing.read, *self._named) if re.search(r"\.(jar|class|so[.\d]*|dylib)$", path))
        return Layout(
            home=os.path.relpath(self._home, self._draft),
            main=staged.main,
            sources=staged.sources,
            main_class=main_class,
            search=search,
            live=sorted(filter(os.path.isfile, self._outside({*listing.live, *loaded}))),
        )

    def dependencies(self) -> Dependencies:
        language, listing, staged = self._language, self.listing, self._staged
        libraries = (str(x) for name, x in staged.originals.items() if name not in staged.own and language.is_code(x))
        paths = {*self._outside(listing.read), *self._named, *(libraries if listing.is_complete else ())}
        folders = [path for path in self._steps.flags.paths if path not in self._named]
        folders += [] if self._is_apart else [str(staged.origin), *self._source_roots()]
        users = [path for path in paths if path.startswith(tuple(folders)) and os.path.isfile(path)]
        texts = [*map(staged.files.__getitem__, staged.sources)]
        texts += [Path(path).read_bytes() for path in users if language.is_code(Path(path))]
        flags = os.fsencode(" ".join(self._steps.flags.words))
        # Compiled code of the user's does not say what it needs in turn.
        is_opaque = any(path.endswith((".class", ".ppu")) for path in users)
        if is_opaque or language.reaches_out_of([*texts, flags] if flags else texts):
            listing.is_complete = False
        # Otherwise a file in the source's folder may have been reached by a path that would not move with it.
        is_named = any(os.fsencode(staged.origin) in text for text in texts)
        listing.is_portable &= not (self._steps.flags.paths or is_named or sys.platform == "win32")
        # A script lists the files that it looked for in vain; a compiler does not.
        searched = [] if language.lists_needs else [*folders, *map(os.path.dirname, users), SHARED_HEADERS]
        tested = (os.fsdecode(name) for text in texts for name in TESTED_HEADER.findall(text))
        names, searched = ([self._relative(path) for path in each] for each in (paths, searched))
        return Dependencies.of(
            staged.origin, names, searched, tested, language.extensions, listing.variables, self._known
        )

    def _is_laid_out(self, name: str) -> bool:
        return os.path.isabs(name) or Path(os.path.normpath(self._home / name)).is_relative_to(self._draft)

    def _compile(self) -> bool:
        language, steps, flags, tools = self._language, self._steps, self._steps.flags, self._tools
        last = list(flags.linked)
        if flags.has_libraries:
            listing_flags = tools.toolchains.first_accepted(language, [f"-Wl,--dependency-file={LINKED}"])
            self.listing.is_complete &= bool(listing_flags)
            last += listing_flags
        candidates = list(recipes(language, self._staged, steps.toolchain, flags, self._is_apart))
        shortcut, missed = find_shortcut(tools.precompiled, candidates, self._staged)
        if tools.precompiled.make_now(self._source, missed, has_other=bool(shortcut)):
            shortcut, missed = find_shortcut(tools.precompiled, candidates, self._staged)
        succeeded = self._compile_with(shortcut, last) if shortcut else None
        if succeeded is None:
            succeeded = self._step([*fill(language.compile, self._values()), *last])
        is_edited = not (shortcut or self._source.stands_alone or self._is_apart)
        tools.precompiled.note(missed, steps.last_cpu, is_edited)
        return succeeded

    def _compile_with(self, shortcut: Shortcut, last: list[str]) -> bool | None:
        """None if it has to be done again, plainly."""
        values = self._values() | {"flags": shortcut.flags + self._steps.flags.words}
        with shortcut.taken(self._home):
            succeeded = self._step([*fill(self._language.compile, values), *last], shortcut.prelude.folder)
        if (output := shortcut.as_plain(self.output, succeeded)) is None:
            self._steps.commands.pop()
            if OUTDATED.search(self.output):
                self._tools.precompiled.cache.discard(shortcut.prelude.folder.name)
            return None
        self.output, self._known = output, shortcut.prelude.dependencies.files
        self.listing.read.update(located(self._staged.origin, name) for name in self._known)
        return succeeded

    def _list_each_source(self) -> None:
        """A compiler that is given several sources writes the rules of the last alone."""
        if self._language.dependencies:
            values = self._values()
            succeeded, rules = self._steps.run(
                fill(self._language.dependencies, values), self._home, values, self._draft
            )
            self.listing.add_rules(rules, self._home)
            self.listing.is_complete &= succeeded
        elif RULES in self._language.compile and "{sources}" in self._language.compile:
            self.listing.is_complete = False

    def _step(self, argv: list[str], *shown: Path) -> bool:
        succeeded, output = self._steps.run(argv, self._home, self._values(), self._draft, *shown)
        listing = self.listing
        if self._language.reads:
            lines = re.compile(rf"^(?:{self._language.reads})\r?$\n?", re.MULTILINE)
            listing.read.update(path for found in lines.finditer(output) for path in found.groups() if path)
            output = lines.sub("", output)
        self.output = readable(output, self._home, *([self._staged.origin] if self._is_in_place else []))
        listing.add_rules(self._take(RULES), self._home)
        if linked := self._take(LINKED):
            # A linker escapes nothing, and lists the compiler's temporary files too.
            names = (line.removesuffix("\\").strip() for line in linked.splitlines())
            listing.read.update(filter(os.path.isfile, names))
        if needs := self._take(NEEDS):
            listing.add_needs(needs)
            self._copy_needs()
        return succeeded

    def _copy_needs(self) -> None:
        staged, listing, count = self._staged, self.listing, len(self._staged.files)
        listing.folders = list(self._outside(listing.folders))
        staged.add_libraries(sorted(self._outside(listing.copied)))
        listing.live.update(path for path in listing.copied if not staged.name_of(path))
        if not listing.is_complete and not self._is_apart:
            staged.add_surroundings(listing.folders)
        if len(staged.files) > count:
            for path in list(self._draft.iterdir()):
                remove(path)
            self._home = staged.write(self._draft)

    def _take(self, name: str) -> str:
        with suppress(FileNotFoundError):
            text = os.fsdecode((self._home / name).read_bytes())
            (self._home / name).unlink()
            return text
        return ""

    def _values(self) -> Values:
        staged = self._staged
        origin = self._home if self._is_apart else staged.origin
        # Relative names keep the cache's path out of the compiler's messages and out of the program.
        main, *sources = (
            str(origin / name) if self._is_in_place else name if name[0].isalnum() else f"./{name}"
            for name in [staged.main, *staged.sources]
        )
        roots = os.pathsep.join([".", *([] if self._is_apart else [str(origin), *self._source_roots()])])
        own: Values = {"main": main, "sources": sources, "origin": str(origin), "source_path": roots}
        return self._steps.values | Layout(main=staged.main).values(self._home) | own

    def _source_roots(self) -> list[str]:
        if not self._language.names_file_after_class:
            return []
        text = self._staged.files[self._staged.main]
        roots = [jvm.package_root(self._staged.origin, text)]
        # The current folder is javac's default class path. It is added only for need, as its classes hide others.
        if not self._steps.flags.search and jvm.imports_from(Path.cwd(), text):
            roots.append(Path.cwd())
        return list(map(str, roots))

    def _outside(self, names: Iterable[str]) -> list[str]:
        """Those that are the user's or the system's, as absolute paths."""
        cache = f"{self._tools.cache.root}{os.sep}"
        paths = (name for name in names if os.path.isabs(name) or not (self._is_apart or self._has(name)))
        return [located(self._staged.origin, path) for path in paths if not os.path.normpath(path).startswith(cache)]

    def _has(self, name: str) -> bool:
        return os.path.lexists(self._home / name)

    def _relative(self, path: str) -> str:
        """What was found through the source's folder is named from there, so a copy elsewhere can share the build."""
        origin = str(self._staged.origin)
        return "." if path == origin else path.removeprefix(origin + os.sep)
