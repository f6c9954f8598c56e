"""The files that a program needs, so that a sandbox can show them and not their neighbours."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = ("lib", "lib32", "lib64", "libexec", "include")
INSTALLATION = (
    *(*LIBRARIES, "bin", "share", "conf", "release", "*-linux-*", "pyvenv.cfg"),
    *("shims", "version", "versions", "installs", "plugins", "*env.d"),
)
"""What a toolchain or a version manager needs of its folder. The rest may be private, as Cargo's credentials are."""


def needs(name: str) -> Iterator[Path]:
    """What a program needs: its installation, and those of the links and the interpreter that it leads to."""
    pending, seen = [name], set()
    while pending:
        if not (found := shutil.which(pending.pop())) or not os.path.isabs(found) or found in seen:
            continue
        seen.add(found)
        program = Path(found)
        yield from _installation(program)
        if program.is_symlink():
            pending += [os.path.normpath(program.parent / program.readlink()), os.path.realpath(program)]
        elif os.access(program, os.R_OK):
            with program.open("rb") as file:
                first_line = file.readline(256)
            pending += os.fsdecode(first_line[2:]).split()[:2] if first_line.startswith(b"#!") else []


def _installation(program: Path) -> Iterator[Path]:
    in_bin = program.parent.name in ("bin", "shims")
    root = program.parent.parent if in_bin else program.parent
    personal = root == Path.home() / ".local" or Path.home().is_relative_to(root)
    parts = INSTALLATION if in_bin and not personal else LIBRARIES
    yield program
    yield from (path for pattern in parts for path in root.glob(pattern))
    if (root / "pkg/tool").is_dir() or (root / "Cellar").is_dir():  # Go and Homebrew use all of their folders.
        yield root
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    if program.with_name("rustup").exists() and rustup.exists():
        yield rustup
