"""The files of a submission, as a Kattis output validator finds them in its working folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from .build import Source


def submitted_files(source: Source) -> dict[str, Path]:
    """By name. A folder of the user's own may hold anything, so of that only the sources count."""
    top = source.path
    if not top.is_dir():
        return {top.name: top, **source.included}
    files = (path for path in top.rglob("[!.]*") if source.stands_alone or source.language.owns(path))
    return {**{path.relative_to(top).as_posix(): path for path in files if path.is_file()}, **source.included}


def copy_into(folder: Path, files: Mapping[str, Path]) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
