"""Data that lists its own cases: DMOJ's `init.yml`, and the `.prob` files of the cph editor extension."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ..cache import Cache, digest
from ..cleaning import cleaned_text
from ..errors import SetupError
from .case import Case, DataSet

DMOJ_MANIFEST = "init.yml"
MAX_CASES = 100_000


class _CphTest(msgspec.Struct):
    input: str = ""
    output: str = ""


class _CphProblem(msgspec.Struct, rename="camel"):
    tests: list[_CphTest]
    time_limit: float = 0
    memory_limit: float = 0


def read_cph(root: Path, solutions: list[Path], cache: Cache) -> DataSet | None:
    """Its files go by the source's name and a hash of its path, which changes when the folder moves."""
    names = "|".join(re.escape(solution.name) for solution in solutions)
    folder = root if root.name == ".cph" else root / ".cph"
    files = [path for path in folder.glob("*.prob") if re.fullmatch(rf"\.?(?:{names})_[0-9a-f]+\.prob", path.name)]
    if not files:
        return None
    file = max(files, key=lambda path: path.stat().st_mtime)
    try:
        problem = msgspec.json.decode(cleaned_text(file), type=_CphProblem)
    except msgspec.DecodeError as error:
        raise SetupError(f"Cannot read {file}: {error}") from error
    if not (entry := cache.find(key := digest("cph", problem.tests))):
        with cache.draft() as draft:
            for number, test in enumerate(problem.tests, 1):
                (draft / f"{number}.in").write_bytes(test.input.encode())
                (draft / f"{number}.ans").write_bytes(test.output.encode())
            entry = cache.publish(draft, key)
    numbers = range(1, len(problem.tests) + 1)
    cases = [Case(name=f".cph/{n}", input=entry / f"{n}.in", answer=entry / f"{n}.ans") for n in numbers]
    return DataSet(cases=cases, time_limit=problem.time_limit / 1000 or None, memory_limit=problem.memory_limit or None)


def read_dmoj(manifest: Path) -> tuple[str | None, dict[str, str | None]]:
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
