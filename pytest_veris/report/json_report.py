"""The JSON report."""

from typing import Any

from ..judge.results import CaseResult, RunResult, SolutionResult

FORMAT = 1


def json_report(run: RunResult) -> dict[str, Any]:
    return {"format": FORMAT, "solutions": [_solution(solution) for solution in run.solutions], "notes": run.notes}


def _solution(solution: SolutionResult) -> dict[str, Any]:
    build, slowest = solution.build, solution.slowest
    return {
        "path": solution.path,
        "language": solution.language or None,
        "verdict": solution.verdict,
        "complete": solution.complete,
        "earlier_source": solution.is_for_earlier_source,
        "score": solution.score,
        "expected": solution.expected,
        "time_limit": solution.time_limit,
        "total_time": round(solution.total_time, 6),
        "worst_time": round(slowest.time, 6) if slowest else 0.0,
        "build": build and {"ok": build.ok, "cached": build.cached, "output": build.output, "hint": build.hint},
        "cases": [_case(case) for case in solution.cases],
    }


def _case(case: CaseResult) -> dict[str, Any]:
    return {
        "name": case.name,
        "verdict": case.verdict,
        "time": round(case.time, 6),
        "memory": case.memory,
        "message": case.message,
        "hint": case.hint,
        "score": case.score,
        "cached": case.cached,
    }
