"""Following a recipe, during a run or in a detached process after it."""

import os
import pickle
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_veris.files.cache import Cache, digest
from pytest_veris.files.saving import save
from pytest_veris.judge.build.dependencies import SHARED_HEADERS, TESTED_HEADER, Dependencies, Reads
from pytest_veris.judge.build.languages import RULES, fill
from pytest_veris.judge.build.program import EMPTY_LEVEL, SUPPORT
from pytest_veris.judge.run import MIB, Command, Limits, Runner

from . import pragmas
from .recipes import SEQUEL, PreludeRecipe, look_up

LIMITS = Limits(wall=600, memory=4096 * MIB, stack=64 * MIB, output=1024 * MIB, counts_threads=False, ticks=10)
MAX_HEADERS = 6
LEAST_ROOM = 1024 * MIB
# Preprocessing with these shows whether an opening depends on when, or as part of what, it is compiled.
TELLTALES = [
    *(f"-D__{name}__=veris_varies@" for name in ("BASE_FILE", "DATE", "TIME", "TIMESTAMP")),
    *(f"-D__{name}__=veris_placed@" for name in ("FILE", "FILE_NAME", "LINE")),
]


def make(cache: Cache, runner: Runner, recipe: PreludeRecipe, lock: str) -> None:
    """Does nothing while another process holds the lock."""
    with suppress(Timeout, OSError), FileLock(cache.root.parent / f"{lock}.lock", timeout=0):
        if look_up(cache, recipe).wanted and shutil.disk_usage(cache.root).free > LEAST_ROOM:
            kind = "header-" if recipe.is_header else "archive-"
            name = kind + os.urandom(12).hex()
            is_made = False
            try:
                with cache.workplace(name) as folder:  # Clang refuses a header that was moved
                    making = _Making(runner, recipe, folder)
                    is_usable = making.run()
                if found := making.dependencies():
                    dependencies, state = found
                    is_local = b".." in recipe.files[recipe.main] or not all(map(os.path.isabs, dependencies.files))
                    key = recipe.key(is_local)
                    place = os.fsencode(making.home.relative_to(cache.root)) if is_usable else b""
                    cache.write(digest(key, state), place)
                    cache.write(key, dependencies.dumps())
                    is_made = is_usable
            finally:
                cache.keep_latest(kind, MAX_HEADERS) if is_made else cache.discard(name)


def make_in_background() -> None:
    if sys.platform != "win32":
        os.nice(19)
    cache, runner = Cache(Path.cwd().parent, Path.cwd()), Runner()
    for recipe in pickle.load(sys.stdin.buffer):
        make(cache, runner, recipe, "precompiling")
    runner.close()


class _Making:
    def __init__(self, runner: Runner, recipe: PreludeRecipe, folder: Path) -> None:
        self._runner, self._recipe = runner, recipe
        self._start_ns = folder.stat().st_mtime_ns
        self._listing = Reads()
        self._was_disturbed = False
        # As in a build, no `..` that works by hand may lead out of the folder.
        self.home = folder.joinpath(*[EMPTY_LEVEL] * (len(Path(recipe.origin).parts) - 1) * recipe.is_header)
        for name, data in recipe.files.items():
            save(self.home / name, data)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)  # a sandbox may run under another user

    def run(self) -> bool:
        """Whether a build that uses the result is the same as one that does not."""
        recipe = self._recipe
        if not recipe.is_header:
            return all(self._compile(recipe.main, command=line) for line in recipe.command.splitlines())
        text = self._preprocessed(recipe.main, "-w", *TELLTALES)
        self._listing.add_rules(os.fsdecode((self.home / RULES).read_bytes()), self.home)  # none if a header is missing
        if text is None or _varies(text, recipe.main) or (sequel := pragmas.replay(text)) is None:
            return False
        after = self.home / SEQUEL.format(recipe.main)
        after.write_bytes(sequel := b"#pragma GCC system_header\n" + sequel)
        if not pragmas.sets_options(sequel):
            return self._compile(recipe.main)
        wanted = self._preprocessed(recipe.main, "-dM")
        (self.home / recipe.main).write_bytes(recipe.files[recipe.main] + pragmas.RESET)
        if not wanted or not self._compile(recipe.main):
            return False
        (self.home / "veris-empty.h").touch()
        usage = fill(recipe.usage, {"build": str(self.home)})
        if found := self._preprocessed("veris-empty.h", *usage, "-dM", "-fpch-preprocess"):
            after.write_bytes(sequel + pragmas.restoring(wanted, found))
        return bool(found)

    def dependencies(self) -> tuple[Dependencies, str] | None:
        """With their digest. None if the outcome says nothing about the files as they are now."""
        recipe, origin = self._recipe, self._recipe.origin + os.sep
        paths = [path for path in self._listing.read if os.path.isabs(path)]
        users = [path for path in paths if path.startswith((origin, *recipe.folders)) and os.path.isfile(path)]
        texts = [*recipe.files.values(), *(Path(path).read_bytes() for path in users)]
        tested = [os.fsdecode(name) for text in texts for name in TESTED_HEADER.findall(text)]
        folders = [".", SHARED_HEADERS, *recipe.folders, *map(os.path.dirname, users), *["/usr/include"] * bool(tested)]
        if origin != f"{SUPPORT}{os.sep}":
            own = [path for path in paths if not path.startswith(str(SUPPORT))]
            paths = [path.removeprefix(origin) if path in own else path for path in paths]
            folders = [(folder + os.sep).removeprefix(origin) or "." for folder in folders]
        found = Dependencies.of(Path(origin), paths, folders if recipe.is_header else [], tested)
        state = found.digest_since(Path(origin), self._start_ns, minds_folders=bool(tested))
        is_whole = all(stamp for stamp, _ in found.files.values())
        return (found, state) if state and is_whole and self._listing.is_complete and not self._was_disturbed else None

    def _preprocessed(self, name: str, *flags: str) -> bytes | None:
        result = self.home / f"{name}.gch"
        text = result.read_bytes() if self._compile(name, "-E", *flags) else None
        result.unlink(missing_ok=True)
        return text

    def _compile(self, name: str, *flags: str, command: str = "") -> bool:
        """A header has to compile in silence, as a build that uses it would not repeat the warnings."""
        recipe = self._recipe
        values = {"tool": recipe.toolchain.tool, "support": str(SUPPORT), "origin": recipe.origin, "main": name}
        argv = fill(command or recipe.command, {**values, "flags": [*flags, *recipe.flags]})
        search = {variable: os.pathsep.join(entries) for variable, entries in recipe.search.items()}
        run = self._runner.run(Command(argv=argv, folder=self.home, limits=LIMITS, environment=search))
        self._was_disturbed |= run.status < 0 and not run.stopped_by
        return run.succeeded and not (recipe.is_header and run.stderr)


def _varies(preprocessed: bytes, main: str) -> bool:
    own = re.findall(rb'(?ms)^# \d+ "%s"[^\n]*(.*?)(?=^# \d|\Z)' % re.escape(main.encode()), preprocessed)
    return b"veris_varies" in preprocessed or any(b"veris_placed" in part for part in own)
