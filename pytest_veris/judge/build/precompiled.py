"""A precompiled `bits/stdc++.h`: four fifths of the time to build a typical C++ solution.

Making it takes longer than a whole run, so nobody waits for it: a detached process makes it after the run.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from ..cache import Cache, digest
from ..languages import fill
from .program import SUPPORT, Source
from .staging import Staged
from .toolchain import Toolchain

HEADER = "prelude.h"
# Only comments may come first. A macro or a pragma there could change what the header means, and a backslash or a
# trigraph could hide the include in a comment.
OPENS_WITH_HEADER = re.compile(
    rb"(?:\s|//(?:(?!\?\?/)[^\n\r\\])*+\n|/\*[^\\]*?\*/)*+"
    rb"#[ \t]*include[ \t]*(?:<bits/stdc\+\+\.h>|\"bits/stdc\+\+\.h\")"
)
# Any other flag might bring in a file that can change, or another header of the same name.
HARMLESS_FLAG = re.compile(r"-(?:[DUOgm]|W(?![pal],)|f(?!plugin|profile|module)|std=|l|pipe$|static$|pedantic|w$)")
UNUSABLE = re.compile(r"\.gch|PCH|precompiled|internal compiler error")


class Precompiled:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._wanted: dict[str, list[str]] = {}

    def flags_for(self, source: Source, staged: Staged, toolchain: Toolchain, flags: list[str]) -> list[str]:
        """The flags that use the header, if it is ready and cannot change what the source means."""
        template = source.language.precompile
        if not (
            template
            and all(OPENS_WITH_HEADER.match(staged.files[name]) for name in staged.sources)
            and all(map(HARMLESS_FLAG.match, flags))
            and not (staged.origin / "bits").exists()
            and not any(name.startswith("bits/") for name in staged.files)
        ):
            return []
        values = {"tool": toolchain.tool, "support": str(SUPPORT), "binary": f"{HEADER}.gch", "sources": HEADER}
        argv = fill(template, {**values, "flags": [flag for flag in flags if not flag.startswith("-l")]})
        key = digest("header", toolchain, argv)
        if entry := self._cache.find(key):
            return ["-include", str(entry / HEADER)]
        self._wanted[key] = argv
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


def make_in_background() -> None:
    import os

    from filelock import FileLock

    from ..process import Command, Limits, Runner

    if sys.platform != "win32":
        os.nice(19)
    cache, runner = Cache(Path.cwd().parent, Path.cwd()), Runner()
    with FileLock(Path.cwd().parent / "precompiling.lock", timeout=0):
        for key, argv in json.loads(sys.argv[1]).items():
            if not cache.find(key):
                with cache.draft() as draft:
                    (draft / HEADER).write_text("#include <bits/stdc++.h>\n")
                    run = runner.run(Command(argv=argv, folder=draft, limits=Limits(wall=600, output=1 << 30)))
                    if run.succeeded:
                        cache.publish(draft, key)
    runner.close()
