"""The last run that was started from a folder, kept in the cache for `veris show` and `veris watch`."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.files.cache import digest
from pytest_veris.files.directories import cache_home
from pytest_veris.files.saving import drafted
from pytest_veris.files.scratch import remove
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.results.case import CaseResult
from pytest_veris.results.run import RunResult

RECORD = "run"
FOLDERS_KEPT = 8


def load(folder: Path) -> RunResult | None:
    try:
        return unpack((_place(folder) / RECORD).read_bytes(), RunResult)
    except (OSError, ValueError):
        return None


def save(run: RunResult, folder: Path, scratch: Path) -> None:
    """Long outputs are moved out of `scratch`. After a partial run, the other cases' earlier results are kept."""
    place = _place(folder)
    with suppress(OSError):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_partial = not all(solution.complete for solution in run.solutions)
        earlier = {each.path: each.results for each in ((is_partial and load(folder)) or RunResult()).solutions}
        solutions = []
        for solution in run.solutions:
            results = {name: _moved(case, scratch, place) for name, case in solution.results.items()}
            solutions.append(
                replace(solution, results=results if solution.complete else earlier.get(solution.path, {}) | results)
            )
        with drafted(place / RECORD) as draft:
            draft.write_bytes(pack(RunResult(solutions=solutions, inputs=run.inputs)))
        evidence = (case.evidence for solution in solutions for case in solution.results.values())
        wanted = {path for each in evidence for path in (each.output_path, each.stderr_path)}
        stale = [path for path in place.iterdir() if path.name != RECORD and str(path) not in wanted]
        for path in stale + sorted(place.parent.iterdir(), key=os.path.getmtime)[:-FOLDERS_KEPT]:
            remove(path)


def _place(folder: Path) -> Path:
    return cache_home() / "runs-1" / digest(folder.resolve())


def _moved(case: CaseResult, scratch: Path, place: Path) -> CaseResult:
    def move(path: str) -> str:
        if not path.startswith(str(scratch)):
            return path
        try:
            return str(shutil.move(path, place / f"{scratch.name}-{os.path.basename(path)}"))
        except OSError:
            return ""

    evidence = case.evidence
    if not evidence.output_path and not evidence.stderr_path:
        return case
    return replace(
        case, evidence=replace(evidence, output_path=move(evidence.output_path), stderr_path=move(evidence.stderr_path))
    )
