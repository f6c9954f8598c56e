"""The JSON report."""

from typing import Any

import msgspec

from pytest_veris.problem.cases import ROOT
from pytest_veris.results.case import CaseResult
from pytest_veris.results.package import PackageResult
from pytest_veris.results.run import RunResult
from pytest_veris.results.solution import SolutionResult

from .holes import holes_json
from .objective import scores_json

FORMAT = 1


def json_report(run: RunResult) -> dict[str, Any]:
    solutions, packages = list(map(_solution, run.solutions)), list(map(_package, run.packages))
    packages += [
        _package(PackageResult(path=each.path, format=each.format, is_scored=False, outline=[])) | holes_json(each)
        for each in run.holes
    ]
    gradebook = {"gradebook": msgspec.to_builtins(run.graded.book)} if run.graded else {}
    return {
        "format": FORMAT,
        "solutions": solutions,
        "notes": run.notes,
        "left_out": run.left_out,
        "packages": packages,
        **({"objectives": list(map(scores_json, run.scores))} if run.scores else {}),
        **gradebook,
    }


def _package(package: PackageResult) -> dict[str, Any]:
    lower, upper = package.slowest_accepted, package.fastest_too_slow
    return {
        "path": package.path,
        "format": package.format,
        "time_limit": package.time_limit and package.time_limit.seconds,
        "slowest_accepted": lower and round(lower.case.time_taken, 6),
        "fastest_too_slow": upper and round(upper.case.time_taken, 6),
        "warnings": package.warnings,
        "interpreters": package.interpreters,
        "bounds": msgspec.to_builtins(package.variables),
        "holes": [],
        "disagreements": [],
        "mutation": None,
    }


def _solution(solution: SolutionResult) -> dict[str, Any]:
    build = solution.build
    return {
        "path": solution.path,
        "name": solution.name or None,
        "language": solution.language or None,
        "data": solution.data or None,
        "settings": solution.settings,
        "errors": solution.errors,
        "verdict": solution.verdict,
        "complete": solution.complete,
        "earlier_source": solution.is_for_earlier_source,
        "score": solution.score,
        "expected": solution.expected,
        "time_limit": solution.time_limit,
        "total_time": round(solution.total_time, 6),
        "worst_time": round(max((case.time for case in solution.cases), default=0.0), 6),
        "build": build and {"ok": build.ok, "cached": build.cached, "output": build.output, "hint": build.hint},
        "cases": [_case(case) for case in solution.cases],
        "groups": [
            {"name": name, "verdict": x.verdict, "score": x.score}
            for name, x in solution.groups.items()
            if name != ROOT
        ],
        "stress": msgspec.to_builtins(solution.stress),
    }


def _case(case: CaseResult) -> dict[str, Any]:
    return {
        "name": case.name,
        "verdict": case.verdict,
        "time": round(case.time, 6),
        "time_taken": round(case.time_taken, 6),
        "memory": case.memory,
        "message": case.message,
        "hint": case.hint,
        "score": case.score,
        "cached": case.cached,
        **({"clues": msgspec.to_builtins(case.clues)} if case.clues else {}),
    }
