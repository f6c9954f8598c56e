"""What a compiler can do ahead of time: precompile `bits/stdc++.h`, or archive javac's own classes.

That takes longer than a whole run, so nobody waits for it: a detached process does it after the run.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from msgspec import Struct

from pytest_veris.files.cache import OWN_PREFIX, Cache, digest

from .dependencies import Dependencies, Reads, State
from .flags import Flags
from .languages import RULES, fill
from .program import SUPPORT, Source
from .staging import Staged
from .toolchain import Toolchain

# Only comments may come first. A macro or a pragma there could change what the header means, and a backslash or a
# trigraph could hide the include in a comment.
OPENS_WITH_HEADER = re.compile(
    rb"(?:\s|//(?:(?!\?\?/)[^\n\r\\])*+\n|/\*[^\\]*?\*/)*+"
    rb"#[ \t]*include[ \t]*(?:<bits/stdc\+\+\.h>|\"bits/stdc\+\+\.h\")"
)
# Any other flag might bring in a file that can change, or another header of the same name.
HARMLESS_FLAG = re.compile(r"-(?:[DUOgm]|W(?![pa],)|f(?!plugin|profile|module)|std=|pipe$|static$|pedantic|w$)")
UNUSABLE = re.compile(r"\.gch|\.jsa|PCH|precompiled|internal compiler error")
SHARED_HEADERS = "/usr/local/include"
DEPENDENCIES, STATE = f"{OWN_PREFIX}dependencies", f"{OWN_PREFIX}state"


class Prelude(Struct, frozen=True):
    flags: list[str]
    files: dict[str, State]
    """What it was made from. A compiler that uses it does not list them."""


class Precompiled:
    def __init__(self, cache: Cache) -> None:
        self.in_use: list[Path] = []
        self._cache = cache
        self._wanted: dict[str, tuple[str, list[str], dict[str, list[str]]]] = {}

    def find(self, source: Source, staged: Staged, toolchain: Toolchain, flags: Flags) -> Prelude | None:
        """The prelude, if it is ready and cannot change what the source means."""
        language = source.language
        if not language.precompile:
            return None
        is_header = Path(language.prelude).suffix in language.headers
        if is_header and not (RULES in language.precompile and _may_use_header(staged, flags.words)):
            return None
        shared = [flag for flag in flags.words if is_header and not flag.startswith("-Wl,")]
        values = {"tool": toolchain.tool, "support": str(SUPPORT), "main": language.prelude}
        argv = fill(language.precompile, {**values, "flags": shared})
        search = flags.search if is_header else {}
        key = digest("prelude", toolchain, argv, search)
        if entry := self._cache.find(key):
            if not (entry / STATE).exists():
                return None
            dependencies = Dependencies.loads((entry / DEPENDENCIES).read_bytes())
            if dependencies.digest(SUPPORT) == (entry / STATE).read_text():
                self.in_use += [] if entry in self.in_use else [entry]
                return Prelude(fill(language.precompiled_flags, {"build": str(entry)}), dependencies.files)
            self._cache.discard(key)
        self._wanted[key] = (language.prelude, argv, search)
        return None

    def make_wanted_later(self) -> None:
        if self._wanted and self._cache.is_lasting:
            subprocess.Popen(
                [sys.executable, "-c", f"import {__name__} as it; it.make_in_background()", json.dumps(self._wanted)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self._cache.root,
                start_new_session=True,
            ).returncode = 0  # it is meant to outlive us, so spare the warning that it does


def _may_use_header(staged: Staged, flags: list[str]) -> bool:
    return (
        all(OPENS_WITH_HEADER.match(staged.files[name]) for name in staged.sources)
        and all(HARMLESS_FLAG.match(flag) or flag.startswith(f"-include{SUPPORT}") for flag in flags)
        and not (staged.origin / "bits").exists()
        and not any(name.startswith("bits/") for name in staged.files)
    )


def make_in_background() -> None:
    from filelock import FileLock

    from pytest_veris.judge.run import Command, Limits, Runner

    if sys.platform != "win32":
        os.nice(19)
    cache, runner = Cache(Path.cwd().parent, Path.cwd()), Runner()
    with FileLock(Path.cwd().parent / "precompiling.lock", timeout=0):
        for key, (prelude, argv, search) in json.loads(sys.argv[1]).items():
            if not cache.find(key):
                with cache.draft() as draft:
                    shutil.copyfile(SUPPORT / prelude, draft / prelude)
                    start_ns, limits = draft.stat().st_mtime_ns, Limits(wall=600, output=1 << 30)
                    variables = {name: os.pathsep.join(entries) for name, entries in search.items()}
                    if not runner.run(Command(argv=argv, folder=draft, limits=limits, environment=variables)).succeeded:
                        cache.write(key, b"")  # so that it is not tried after every run
                    elif _record(draft, search, start_ns):
                        cache.publish(draft, key)
    runner.close()


def _record(draft: Path, search: dict[str, list[str]], start_ns: int) -> bool:
    """Note what it was made from. Returns whether that is known."""
    listing = Reads()
    listing.add_rules(os.fsdecode((draft / RULES).read_bytes()) if (draft / RULES).exists() else "", draft)
    folders = [SHARED_HEADERS, *(entry for entries in search.values() for entry in entries)] if listing.read else []
    dependencies = Dependencies.of(SUPPORT, filter(os.path.isabs, listing.read), folders)
    (draft / DEPENDENCIES).write_bytes(dependencies.dumps())
    (draft / STATE).write_text(dependencies.digest(SUPPORT))
    return listing.is_complete and not dependencies.changed_between(start_ns, time.time_ns())
