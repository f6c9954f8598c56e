"""DMOJ's `init.yml`, which lists its own cases."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.problem.model import Problem
from pytest_veris.text import some

from . import folder
from .folder.pairing import Pairs
from .request import Request

MAX_CASES = 100_000


def detect(request: Request) -> bool:
    return not request.patterns and len(_manifests(request)) == 1


def read(request: Request) -> Problem:
    [name] = _manifests(request)
    archive, listed = _load(request.root / name)
    root = (request.root / name).parent
    if archive and (root / archive).is_file():
        request = replace(request, path=root / archive, was_named=True)
        root = request.root
    present = {os.path.relpath(request.root / path, root).replace(os.sep, "/") for path in request.listing.files}
    if missing := {*listed, *filter(None, listed.values())} - present:
        raise SetupError(f"{name} lists files that are not there: {some(sorted(missing))}.")
    return folder.problem_of(request, root, Pairs(listed)) if listed else folder.read(request)


def _manifests(request: Request) -> list[str]:
    return [path for path in request.listing.files if path.rpartition("/")[2] == "init.yml"]


def _load(manifest: Path) -> tuple[str | None, dict[str, str | None]]:
    """The name of the zip that holds the files, if there is one, and each listed input's answer."""
    import yaml

    try:
        top = yaml.safe_load(cleaned_text(manifest))
        if not isinstance(top, dict):
            return None, {}
        listed = _listed([top.get("pretest_test_cases"), top.get("test_cases")], top, iter(range(MAX_CASES)))
        return str(top["archive"]) if top.get("archive") else None, dict(listed)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SetupError(f"Cannot read {manifest}: {error}") from error


def _listed(node: Any, inherited: dict[str, Any], budget: Iterator[int]) -> Iterator[tuple[str, str | None]]:
    if next(budget, None) is None:
        raise ValueError(f"it lists more than {MAX_CASES:,} cases")
    if isinstance(node, list):
        for child in node:
            yield from _listed(child, inherited, budget)
    elif isinstance(node, dict):
        keys = inherited | node
        if "batched" in node:
            yield from _listed(node["batched"], keys, budget)
        elif keys.get("in") is not None:
            yield str(keys["in"]), None if keys.get("out") is None else str(keys["out"])
