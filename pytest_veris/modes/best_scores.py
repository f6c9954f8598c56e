"""Solutions' scores beside the best so far, which are kept for each input and checker."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from pytest_veris.files.cache import digest
from pytest_veris.files.directories import state_home
from pytest_veris.files.saving import drafted
from pytest_veris.judge.check.needs import needed_files
from pytest_veris.results.case import Verdict
from pytest_veris.results.objective import ScoredCase, Scores
from pytest_veris.text import some

from .solution_run import SolutionRun


def compare(runs: Sequence[SolutionRun], notes: list[str]) -> list[Scores]:
    """One table for each problem."""
    problems: dict[object, list[SolutionRun]] = {}
    for run in runs:
        problems.setdefault((run.loaded, run.assignment.context.settings.objective), []).append(run)
    return [_scores(same, notes) for same in problems.values() if any(run.result.results for run in same)]


def _scores(runs: list[SolutionRun], notes: list[str]) -> Scores:
    first = runs[0]
    content, problem = first.loaded.environment.content, first.loaded.problem
    minimize = first.assignment.context.settings.objective == "min"
    cases, keys = [], []
    for case in first.cases:
        results = [run.result.results.get(case.name) for run in runs]
        if any(results):
            scores = [each.score if each and each.verdict is Verdict.AC else None for each in results]
            cases.append(ScoredCase(case.name, scores, [each.verdict if each else None for each in results]))
            keys.append(digest(content(case.input), case.checker_args))
    # Another checker may count in another way, so it starts afresh.
    codes = [code for code in (*first.loaded.deciders, problem.tool) if code]
    judges, folder = [content(code.path) for code in codes], state_home() / "best-scores-1"
    needed = {path for code in codes for path in needed_files(first.loaded.tool(code))}
    needed |= {Path(word) for word in first.cases[0].checker_args if os.path.isabs(word) and os.path.isfile(word)}
    needed -= {run.source.path for run in runs}
    by_source = folder / f"{digest(judges, minimize)}.json"
    path = folder / f"{digest(judges, minimize, sorted(map(content, needed)))}.json" if needed else by_source
    table = Scores(minimize, [run.result.path for run in runs], cases)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if needed:
                _take_over(by_source, path, needed, notes)
            _update(path, table, keys)
    except (OSError, msgspec.DecodeError) as error:
        notes.append(f"The best scores cannot be kept in {path}: {error}")
    return table


def _take_over(old: Path, path: Path, needed: set[Path], notes: list[str]) -> None:
    """Scores that were stored by the checker's source alone count once, if nothing that it needs is newer."""
    if not old.exists() or path.exists() or (mark := old.with_suffix(".taken")).exists():
        return
    if newer := [each.name for each in sorted(needed) if each.stat().st_mtime_ns > old.stat().st_mtime_ns]:
        notes.append(f"The best scores start afresh, since {some(newer)} changed. The old ones are in {old}.")
    else:
        shutil.copyfile(old, path)
    mark.touch()


def _update(path: Path, table: Scores, keys: list[str]) -> None:
    kept = msgspec.json.decode(path.read_bytes(), type=dict[str, float]) if path.exists() else {}
    for key, case in zip(keys, table.cases, strict=True):
        case.earlier_best = kept.get(key)
    for key, case in zip(keys, table.cases, strict=True):
        if (best := table.best_of([*case.scores, kept.get(key)])) is not None:
            kept[key] = best
    with drafted(path) as draft:
        draft.write_text(json.dumps(kept))
