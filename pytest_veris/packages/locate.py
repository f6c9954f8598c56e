"""Finding packages on disk. Every judging imports this, so it stays light."""

from pathlib import Path

from ..judge.cache import Cache

MARKERS = ("problem.yaml", "problem.xml")
ARCHIVES = (".zip", ".kpp")
IGNORED = (".", "-", "__pycache__", "__MACOSX")
"""How the names start that are no part of a package."""
DEEPEST = 3


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order. A missing folder holds nothing."""
    found = folder.iterdir() if folder.is_dir() else []
    return sorted(
        (path for path in found if not path.name.startswith(IGNORED) and path.suffix != ".disabled"),
        key=lambda path: path.name,
    )


def enclosing_package(path: Path) -> Path | None:
    """The package that `path` is, or among whose cases it lies. Other judges' folders have a problem.yaml too."""
    if path.is_file():
        return path if _is_zipped_package(path) else None
    for root in (path, *(folder.parent for folder in (path, *path.parents) if folder.name in ("data", "tests"))):
        has_cases = (root / "data/secret").is_dir() or (root / "data/sample").is_dir()
        is_kattis = has_cases and (root / "problem.yaml").is_file()
        if is_kattis or ((root / "problem.xml").is_file() and (root / "files").is_dir()):
            return root
    return None


def find_packages(path: Path, cache: Cache) -> dict[Path, Path]:
    """The packages that lie nearest below `path`: where the user sees each, and the folder that it is in."""
    level = [path]
    for _ in range(DEEPEST + 1):
        found: dict[Path, Path] = {}
        for each in level:
            if any((each / name).exists() for name in (*MARKERS, "data/secret")):
                found[each] = each
            elif each.is_file() and _is_zipped_package(each, must_open=each == path):
                found |= _unzipped(each, cache)
        if found:
            return found
        level = [child for each in level for child in entries(each)]
    return {}


def _unzipped(archive: Path, cache: Cache) -> dict[Path, Path]:
    from ..judge.archive import unpacked

    top = unpacked(archive, cache)
    roots = find_packages(top, cache)
    return {archive / seen.relative_to(top) if len(roots) > 1 else archive: root for seen, root in roots.items()}


def _is_zipped_package(path: Path, must_open: bool = False) -> bool:
    """With `must_open`, a damaged zip counts, so that unpacking it says what is wrong."""
    if path.suffix.lower() not in ARCHIVES:
        return False
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.replace("\\", "/") for name in archive.namelist()]
    except (zipfile.BadZipFile, OSError):
        return must_open
    is_kattis = any(name.endswith("problem.yaml") for name in names) and any("data/s" in name for name in names)
    return is_kattis or any(name.endswith("problem.xml") for name in names)
