"""What a compiler can do ahead of time: precompile `bits/stdc++.h`, or archive javac's own classes.

That takes longer than a whole run, so nobody waits for it: a detached process does it after the run.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_veris.files.cache import Cache, digest

from .languages import fill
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
HARMLESS_FLAG = re.compile(r"-(?:[DUOgm]|W(?![pal],)|f(?!plugin|profile|module)|std=|l|pipe$|static$|pedantic|w$)")
UNUSABLE = re.compile(r"\.gch|\.jsa|PCH|precompiled|internal compiler error")


class Precompiled:
    def __init__(self, cache: Cache) -> None:
        self.in_use: list[Path] = []
        self._cache = cache
        self._wanted: dict[str, tuple[str, list[str]]] = {}

    def flags_for(self, source: Source, staged: Staged, toolchain: Toolchain, flags: list[str]) -> list[str]:
        """The flags that use the prelude, if it is ready and cannot change what the source means."""
        language = source.language
        if not language.precompile:
            return []
        is_header = Path(language.prelude).suffix in language.headers
        if is_header and not _may_use_header(staged, flags):
            return []
        shared = [flag for flag in flags if is_header and not flag.startswith("-l")]
        values = {"tool": toolchain.tool, "support": str(SUPPORT), "main": language.prelude}
        argv = fill(language.precompile, {**values, "flags": shared})
        key = digest("prelude", toolchain, argv)
        if not (entry := self._cache.find(key)):
            self._wanted[key] = (language.prelude, argv)
        elif (entry / language.prelude).exists():
            self.in_use += [] if entry in self.in_use else [entry]
            return fill(language.precompiled_flags, {"build": str(entry)})
        return []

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
        and all(map(HARMLESS_FLAG.match, flags))
        and not (staged.origin / "bits").exists()
        and not any(name.startswith("bits/") for name in staged.files)
    )


def make_in_background() -> None:
    import os

    from filelock import FileLock

    from pytest_veris.judge.run import Command, Limits, Runner

    if sys.platform != "win32":
        os.nice(19)
    cache, runner = Cache(Path.cwd().parent, Path.cwd()), Runner()
    with FileLock(Path.cwd().parent / "precompiling.lock", timeout=0):
        for key, (prelude, argv) in json.loads(sys.argv[1]).items():
            if not cache.find(key):
                with cache.draft() as draft:
                    shutil.copyfile(SUPPORT / prelude, draft / prelude)
                    run = runner.run(Command(argv=argv, folder=draft, limits=Limits(wall=600, output=1 << 30)))
                    if run.succeeded:
                        cache.publish(draft, key)
                    else:
                        cache.write(key, b"")  # so that it is not tried after every run
    runner.close()
