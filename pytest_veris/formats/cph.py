"""The `.prob` files of the cph editor extension. The folder's own cases count too."""

import os
import re
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import digest
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem, Timing

from . import folder
from .request import Request


class _CphTest(Struct):
    input: str = ""
    output: str = ""


class _CphProblem(Struct, rename="camel"):
    tests: list[_CphTest]
    time_limit: float = 0
    memory_limit: float = 0


def detect(request: Request) -> bool:
    return bool(_files(request))


def read(request: Request) -> Problem:
    file = max(_files(request), key=os.path.getmtime)
    try:
        stored = msgspec.json.decode(cleaned_text(file), type=_CphProblem)
    except msgspec.DecodeError as error:
        raise SetupError(f"Cannot read {file}: {error}") from error

    def write(draft: Path) -> None:
        for number, test in enumerate(stored.tests, 1):
            (draft / f"{number}.in").write_bytes(test.input.encode())
            (draft / f"{number}.ans").write_bytes(test.output.encode())

    entry = request.cache.folder(digest("cph", stored.tests), write)
    numbers = range(1, len(stored.tests) + 1)
    cases = [Case(name=f".cph/{n}", input=entry / f"{n}.in", answer=entry / f"{n}.ans") for n in numbers]
    problem = folder.read(request, cases)
    timing = Timing(stored.time_limit / 1000 or DEFAULT_TIME_LIMIT)
    return replace(problem, timing=timing, memory_limit=int(stored.memory_limit * MIB) or problem.memory_limit)


def _files(request: Request) -> list[Path]:
    """They go by the source's name and a hash of its path, which changes when the folder moves."""
    names = "|".join(re.escape(solution.name) for solution in request.solutions)
    place = request.root if request.root.name == ".cph" else request.root / ".cph"
    return [path for path in place.glob("*.prob") if re.fullmatch(rf"\.?(?:{names})_[0-9a-f]+\.prob", path.name)]
