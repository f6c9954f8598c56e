"""The `metadata.json` that atcoder-tools writes beside its samples."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_veris.judge.check import EpsilonChecker, TokenChecker
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Problem, Timing

from .manifest import DataManifest, Figure, find
from .request import Request

USUAL_PATTERNS = ("in_*.txt", "out_*.txt")


class _AtCoderJudge(Struct):
    judge_type: str = "normal"
    error_type: Literal["absolute", "relative", "absolute_or_relative"] = "absolute_or_relative"
    diff: Figure = 0


class _AtCoderProblem(Struct):
    sample_in_pattern: str
    sample_out_pattern: str
    judge: _AtCoderJudge = field(default_factory=_AtCoderJudge)
    timeout_ms: Figure | None = None


def detect(request: Request) -> bool:
    return _find(request) is not None


def read(request: Request) -> Problem:
    manifest = _find(request)
    assert manifest
    stated = manifest.load(_AtCoderProblem)
    judge, comparison = stated.judge, TokenChecker()
    if judge.judge_type == "decimal":
        absolute, relative = (judge.diff * (kind in judge.error_type) for kind in ("absolute", "relative"))
        comparison = EpsilonChecker(absolute=absolute, relative=relative)
    elif judge.judge_type != "normal":
        manifest.refuse(f"the judge type {judge.judge_type}", "checker")
    if (patterns := (stated.sample_in_pattern, stated.sample_out_pattern)) != USUAL_PATTERNS:
        manifest.request = replace(request, patterns=request.patterns or patterns)
    return manifest.problem(comparison=comparison, timing=Timing((stated.timeout_ms or 0) / 1000 or DEFAULT_TIME_LIMIT))


def _find(request: Request) -> DataManifest | None:
    return find(request, ["metadata.json"], '"sample_in_pattern"')
