"""Plain data, with DOMjudge's settings beside it."""

from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem, Timing

from .domjudge import INI, TIME_FILE, settings, time_limit
from .manifest import find
from .request import Request


def detect(request: Request) -> bool:
    return find(request, (INI, TIME_FILE)) is not None


def read(request: Request) -> Problem:
    manifest = find(request, (INI, TIME_FILE))
    assert manifest
    stated = settings(manifest.folder)
    for key, stock in (("special_compare", "compare"), ("special_run", "run")):
        if stated.get(key, stock) != stock:
            manifest.refuse(f"{key} = {stated[key]}, which is a program on the server", "checker")
    return manifest.problem(timing=Timing(time_limit(manifest.folder) or DEFAULT_TIME_LIMIT))
