"""Finding packages on disk."""

from pathlib import Path

from pytest_veris.errors import SetupError, unreadable
from pytest_veris.files.cache import Cache
from pytest_veris.files.suffixes import ZIPS

from .listing import NEVER_DATA, SKIP_MARKERS, entries
from .registry import PACKAGE_FORMATS

MANIFESTS = tuple(each.MANIFEST for each in PACKAGE_FORMATS)
MAX_FOLDERS = 100_000


def enclosing_package(path: Path) -> Path | None:
    """The package that `path` is, or among whose cases it lies. Other judges' folders have a problem.yaml too."""
    if path.is_file():
        return path if _is_zipped_package(path) else None
    roots = (path, *(folder.parent for folder in (path, *path.parents) if folder.name in ("data", "tests")))
    return next(filter(_is_package, roots), None)


def own_package(solution: Path) -> Path | None:
    """The package in whose top folder the solution lies, or among whose submissions."""
    owners = (folder.parent for folder in solution.parents if folder.name in ("submissions", "solutions", "sol"))
    return next(filter(_is_package, (solution.parent, *owners)), None)


def find_packages(path: Path, cache: Cache | None) -> dict[Path, Path]:
    """The packages at any depth below `path`: where the user sees each, and the folder that it is in.

    Without a cache it is a first look, at whether a folder is meant as packages: only a manifest counts, and no zip.
    """
    markers = (*MANIFESTS, "data/secret") if cache else MANIFESTS
    found: dict[Path, Path] = {}
    pending, seen = [path], set()
    while pending:
        if not (each := pending.pop()).is_dir():
            if cache and each.is_file() and _is_zipped_package(each, must_open=each == path):
                found |= _unzipped(each, cache)
        elif (real := each.resolve()) not in seen:
            seen.add(real)
            if len(seen) > MAX_FOLDERS:
                raise SetupError(f"{path} holds more than {MAX_FOLDERS:,} folders. Name the contest's own folder.")
            try:
                if any((each / name).exists() for name in markers):
                    found[each] = each
                elif each == path or not (each.name in NEVER_DATA or any((each / x).exists() for x in SKIP_MARKERS)):
                    pending += reversed(entries(each))
            except OSError as error:
                raise unreadable(error) from error
    return found


def _is_package(root: Path) -> bool:
    return any(each.detect(root) for each in PACKAGE_FORMATS)


def _unzipped(archive: Path, cache: Cache) -> dict[Path, Path]:
    from pytest_veris.files.archive import unpacked

    top = unpacked(archive, cache)
    roots = find_packages(top, cache)
    return {archive / seen.relative_to(top) if len(roots) > 1 else archive: root for seen, root in roots.items()}


def _is_zipped_package(path: Path, must_open: bool = False) -> bool:
    """With `must_open`, a damaged zip counts, so that unpacking it says what is wrong."""
    if path.suffix.lower() not in ZIPS:
        return False
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.replace("\\", "/") for name in archive.namelist()]
    except (zipfile.BadZipFile, OSError):
        return must_open
    manifests = {name.rpartition("/")[2] for name in names}.intersection(MANIFESTS)
    return bool(manifests - {"problem.yaml"} or (manifests and any("data/s" in name for name in names)))
