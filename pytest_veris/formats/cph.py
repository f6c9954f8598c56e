"""The `.prob` files of the cph editor extension. The folder's own cases count too."""

import os
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.judge.run import MIB
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem, Timing

from . import folder
from .manifest import DataManifest, Figure
from .request import Request


class _CphTest(Struct):
    input: str | None = None
    output: str | None = None


class _CphProblem(Struct, rename="camel"):
    tests: list[_CphTest]
    time_limit: Figure | None = None
    memory_limit: Figure | None = None
    interactive: bool | None = None
    custom_checker_path: str | None = None


def detect(request: Request) -> bool:
    return bool(_files(request))


def read(request: Request) -> Problem:
    manifest = DataManifest(request, max(_files(request), key=os.path.getmtime))
    stored = manifest.load(_CphProblem)
    if stored.interactive or stored.custom_checker_path:
        manifest.refuse("an interactive problem" if stored.interactive else "customCheckerPath", "checker")
    # cph shows an empty box where nothing is expected yet, and starts a new case with two.
    tests = [
        (f".cph/{number}", test.input or "", test.output if (test.output or "").strip() else None)
        for number, test in enumerate(stored.tests, 1)
        if test.input or test.output
    ]
    problem = folder.read(request, manifest.written(tests))
    return replace(
        problem,
        format="cph",
        timing=Timing((stored.time_limit or 0) / 1000 or DEFAULT_TIME_LIMIT),
        memory_limit=int((stored.memory_limit or 0) * MIB) or problem.memory_limit,
    )


def without_source(top: Path, files: list[str]) -> list[Path]:
    """cph leaves its file behind when a source is moved or renamed."""
    folders = {top / each for each in {"", *map(os.path.dirname, files)}}
    stored = sorted(path for each in folders for path in (each / ".cph").glob("*.prob"))
    return [path for path in stored if not (path.parents[1] / path.name.lstrip(".").rpartition("_")[0]).is_file()]


def _files(request: Request) -> list[Path]:
    """They go by the source's name and a hash of its path, which changes when the folder moves."""
    names = "|".join(re.escape(solution.name) for solution in request.solutions)
    place = request.root if request.root.name == ".cph" else request.root / ".cph"
    return [path for path in place.glob("*.prob") if re.fullmatch(rf"\.?(?:{names})_[0-9a-f]+\.prob", path.name)]
