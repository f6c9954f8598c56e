"""Solutions' scores beside the best so far, which are kept for each input and checker."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from pytest_veris.files.cache import digest
from pytest_veris.files.directories import state_home
from pytest_veris.results.case import Verdict
from pytest_veris.results.objective import ScoredCase, Scores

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
    judges = [content(code.path) for code in (*first.loaded.deciders, problem.tool) if code]
    path = state_home() / "best-scores-1" / f"{digest(judges, minimize)}.json"
    table = Scores(minimize, [run.result.path for run in runs], cases)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            _update(path, table, keys)
    except (OSError, msgspec.DecodeError) as error:
        notes.append(f"The best scores cannot be kept in {path}: {error}")
    return table


def _update(path: Path, table: Scores, keys: list[str]) -> None:
    kept = msgspec.json.decode(path.read_bytes(), type=dict[str, float]) if path.exists() else {}
    for key, case in zip(keys, table.cases, strict=True):
        case.earlier_best = kept.get(key)
    for key, case in zip(keys, table.cases, strict=True):
        if (best := table.best_of([*case.scores, kept.get(key)])) is not None:
            kept[key] = best
    path.with_suffix(".new").write_text(json.dumps(kept))
    path.with_suffix(".new").replace(path)
