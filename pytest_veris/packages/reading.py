"""Reading a package of any format."""

from pathlib import Path

from ..judge.errors import SetupError
from .model import Package


def read_package(root: Path) -> Package:
    """Raises SetupError if nothing could be judged by it. Lesser faults are in its `findings`."""
    try:
        if (root / "problem.xml").is_file() and not (root / "problem.yaml").is_file():
            from .polygon import read_polygon as read
        else:
            from .kattis.reader import read_kattis as read
        package = read(root)
    except OSError as error:
        raise SetupError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not any(package.data.tests()):
        raise SetupError("\n".join(["The package has no case to judge.", *package.findings.errors[:3]]))
    return package
