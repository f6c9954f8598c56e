"""execnet runs this file's text on a worker's machine, before pytest starts there. It imports nothing of veris."""

import hashlib
import importlib.metadata
import os
import sys
from pathlib import Path
from typing import Any


def version() -> str:
    return next((each.version for each in importlib.metadata.distributions(name="pytest-veris")), "")


def survey(folder: str, names: list[str]) -> dict[str, str]:
    """The digest of each of these files, and of each file in these folders, by its path from `folder`."""
    digests = {}
    for top in (Path(folder, name) for name in names):
        paths = [top]
        for place, folders, files in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            paths += [Path(place, name) for name in files if not name.startswith(".")]
        for path in paths:
            if path.is_file() and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    digests[os.path.relpath(path, folder)] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def start_in(folder: str, args: list[str]) -> None:
    """xdist puts a worker's folder on Python's path, where a solution's `queue.py` must not be. So move only then."""
    import _pytest.config

    prepare, python_path = _pytest.config._prepareconfig, os.environ.get("PYTHONPATH")

    def prepare_there(_: object, *others: Any) -> object:
        _pytest.config._prepareconfig = prepare
        os.environ.pop("PYTHONPATH", None)
        os.environ.update({"PYTHONPATH": python_path} if python_path else {})
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir(folder)
        return prepare(args, *others)

    _pytest.config._prepareconfig = prepare_there  # type: ignore[assignment]


if __name__ == "__channelexec__":
    controller = globals()["channel"]
    folder, names, args, options = controller.receive()
    folder = folder if os.path.isdir(folder) else os.getcwd()
    controller.send((version(), folder, survey(folder, names)))
    os.environ["PYTEST_ADDOPTS"] = options
    start_in(folder, args)
