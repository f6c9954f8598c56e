"""Stand-ins for a Cargo package, at the same paths below another top."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_veris.files.saving import save

from .surroundings import walk

MANIFEST, LOCK = "Cargo.toml", "Cargo.lock"


def mirrored(top: Path, path: Path) -> Path:
    return top.joinpath(*path.parts[1:])


def link(top: Path, root: Path) -> bool:
    """A tree of links, so that Cargo writes its lock file there. Windows makes links only in developer mode."""
    try:
        for folder in (*reversed(root.parents), root):
            mirror = mirrored(top, folder)
            if mirror.is_symlink():
                mirror.unlink()
            mirror.mkdir(exist_ok=True)
            with suppress(PermissionError):
                for name in set(os.listdir(folder)) - set(os.listdir(mirror)) - {LOCK}:
                    (mirror / name).symlink_to(folder / name)
    except OSError:
        return False
    if (root / LOCK).exists():
        shutil.copyfile(root / LOCK, mirror / LOCK)
    return True


def copy(top: Path, files: Iterable[Path]) -> None:
    """A tree of just these. One that is already right keeps its date, so Cargo does not build it again."""
    wanted = {mirrored(top, path): path for path in files}
    for path in [path for path in top.rglob("*") if not path.is_dir() and path not in wanted and path.name != LOCK]:
        path.unlink()
    for mirror, path in wanted.items():
        if not mirror.is_file() or mirror.read_bytes() != path.read_bytes():
            save(mirror, path.read_bytes())


def packages_of(files: Iterable[Path]) -> Iterator[Path]:
    """The manifests and sources of the packages and workspaces that these lie in."""
    seen: set[str] = set()
    for folder in sorted({folder for path in files for folder in path.parents}):
        if os.path.isfile(folder / MANIFEST):
            entries = (each for each in walk(str(folder), seen) if each.is_file())
            yield from (Path(each) for each in entries if each.name.endswith((".rs", MANIFEST, LOCK)))
