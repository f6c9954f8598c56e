"""Hydro's `config.yaml`."""

import os
import re
from collections import defaultdict
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_veris.judge.check import DiffChecker, EpsilonChecker, NoChecker, TokenChecker
from pytest_veris.judge.check.styles import LineByLineChecker
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import Case, Code, Group
from pytest_veris.problem.model import Checker, Problem, Timing

from . import folder
from .manifest import DataManifest, Figure, FileName, Mebibytes, Seconds, find, subtask, summed, worth
from .request import Request

NAMES = ("config.yaml", "config.yml")
FOREIGN_KEY = r"^(?!(?:type|time|memory|filename|langs|detail|score|checker|validator|cases|\w+_rate|\w+_files)\b)\w+:"
SIGN = (
    r"""^[{"']*(?:(?:subtasks|checker_type|interactor)["']? *:|time["']? *:\W*[\d.]+m?s\b|cases:\s*-[^:]*put:)"""
    rf"|\A(?![\s\S]*{FOREIGN_KEY})[\s\S]*^(?:time|memory|filename) *:"
)
SECONDS_IN = {"": 1e-3, "s": 1, "m": 1e-3, "ms": 1e-3, "u": 1e-6, "us": 1e-6}
MIB_IN = {"": 1, "k": 1 / 1024, "kb": 1 / 1024, "m": 1, "mb": 1, "g": 1024, "gb": 1024}
BUILT_IN: dict[str, Checker] = {
    "default": DiffChecker(ignore_trailing_whitespace=True, ignore_trailing_blank_lines=True),
    "strict": DiffChecker(),
}
# Hydro carries testlib's own checkers, which are named without an extension.
STOCK: dict[str, Checker] = {
    **dict.fromkeys(("wcmp", "ncmp"), TokenChecker()),
    **dict.fromkeys(("yesno", "nyesno"), TokenChecker(ignore_case=True)),
    **{f"rcmp{digits}": EpsilonChecker(absolute=10**-digits, relative=10**-digits) for digits in (4, 6, 9)},
    "lcmp": LineByLineChecker(),
}
PROTOCOLS = {"testlib": "hydro-testlib", "kattis": "kattis"}


class _Limited(Struct, kw_only=True):
    time: str = ""
    memory: str = ""
    score: Figure = 0


class _HydroCase(_Limited):
    input: str = ""
    output: str = ""


class _HydroSubtask(_Limited):
    id: int | None = None
    type: Literal["min", "max", "sum"] | None = None
    needs: list[int] = field(name="if", default_factory=list)
    cases: list[_HydroCase] = []


class _HydroProgram(Struct):
    file: str


class _Config(_Limited):
    type: str = "default"
    filename: FileName = ""
    checker_type: str = "default"
    checker: str | _HydroProgram = ""
    interactor: str | _HydroProgram = ""
    cases: list[_HydroCase] = []
    subtasks: list[_HydroSubtask] = []
    user_extra_files: list[str] = []
    judge_extra_files: list[str] = []
    multi_pass: int = 0
    time_limit_rate: dict[str, float] = {}
    memory_limit_rate: dict[str, float] = {}


def detect(request: Request) -> bool:
    return find(request, NAMES, SIGN) is not None


def read(request: Request) -> Problem:
    manifest = find(request, NAMES, SIGN)
    assert manifest
    config = manifest.load(_Config)
    if config.type not in ("default", "interactive"):
        raise manifest.unsupported(f"`type: {config.type}`")
    if config.multi_pass > 1:
        raise manifest.unsupported("multi_pass")
    if others := [name for name in config.user_extra_files if not name.endswith((".h", ".hpp"))]:
        raise manifest.unsupported(f"{others[0]} among the user_extra_files. Only headers are taken")
    subtasks = [_HydroSubtask(type="sum", cases=config.cases)] if config.cases else config.subtasks
    return manifest.problem(
        (lambda: _data(manifest, subtasks)) if subtasks else None,
        timing=Timing(manifest.convert(_limit(manifest, config, subtasks, "time", "1s", SECONDS_IN), Seconds)),
        memory_limit=int(
            manifest.convert(_limit(manifest, config, subtasks, "memory", "256m", MIB_IN), Mebibytes) * MIB
        ),
        input_file=f"{config.filename}.in" if config.filename else None,
        output_file=f"{config.filename}.out" if config.filename else None,
        includes={"default": tuple(map(manifest.file, config.user_extra_files))},
        **_deciders(manifest, config),
    )


def _limit(
    manifest: DataManifest,
    config: _Config,
    subtasks: list[_HydroSubtask],
    key: str,
    usual: str,
    units: dict[str, float],
) -> float:
    def figure(*levels: _Limited) -> float:
        text = next(filter(None, (getattr(level, key) for level in levels)), usual)
        found = re.fullmatch(r"([0-9]+(?:\.[0-9]*)?) ?([a-z]*)", text.lower())
        if not found or found[2] not in units:
            raise manifest.error(f"{key} has to be like {usual}, not {text!r}.")
        return float(found[1]) * units[found[2]]

    if set(getattr(config, f"{key}_limit_rate").values()) - {1}:
        manifest.refuse(f"{key}_limit_rate", key)
    figures = [figure(case, each, config) for each in subtasks for case in each.cases or [_HydroCase()]]
    return manifest.only([round(each, 9) for each in figures or [figure(config)]], key)


def _deciders(manifest: DataManifest, config: _Config) -> dict[str, Any]:
    if "checker" in manifest.request.overridden:
        return {}
    is_interactive = config.type == "interactive"
    if not is_interactive and config.checker_type in BUILT_IN:
        if config.checker:  # Hydro would not call it
            manifest.refuse("a checker without its checker_type", "checker")
        return {"comparison": BUILT_IN[config.checker_type]}
    program = config.interactor if is_interactive else config.checker
    name, kind = program if isinstance(program, str) else program.file, config.checker_type
    if name in STOCK:
        return {"comparison": STOCK[name]}
    if not is_interactive and kind not in PROTOCOLS:
        manifest.refuse(f"`checker_type: {kind}`", "checker")
    if not name:
        raise manifest.error(f"it names no {'interactor' if is_interactive else 'checker'}.")
    beside = tuple(map(manifest.file, config.judge_extra_files))
    code = Code(manifest.file(name), beside=beside, protocol=PROTOCOLS["testlib" if is_interactive else kind])
    return {"comparison": NoChecker(), **({"interactor": code} if is_interactive else {"checkers": (code,)})}


def _data(manifest: DataManifest, subtasks: list[_HydroSubtask]) -> Group:
    by_id = {each.id or place: each for place, each in enumerate(subtasks, 1)}
    if len(by_id) < len(subtasks):
        raise manifest.error("two subtasks have the same id.")
    cases = {key: [_case(manifest, case) for case in each.cases] for key, each in by_id.items()}
    if not any(cases.values()):
        cases, kind = _by_names(manifest)
        by_id = {key: by_id.get(key, _HydroSubtask()) for key in cases}
        by_id = {key: each if each.id else replace(each, type=each.type or kind) for key, each in by_id.items()}
    groups, keys = [], sorted(by_id)
    for key, score in zip(keys, _shared(100, [by_id[key].score for key in keys]), strict=True):
        each = by_id[key]
        if any(needed >= key for needed in each.needs):
            raise manifest.error(f"subtask {key} depends on one that does not come before it.")
        stated = [case.score for case in each.cases] or [0] * len(cases[key])
        points = _shared(score, stated) if each.type == "sum" else [own or score for own in stated]
        scored = [worth([case], own)[0] for case, own in zip(cases[key], points, strict=True)]
        groups.append(subtask(f"subtask {key}", scored, each.type or "min", (f"subtask {n}" for n in each.needs)))
    return summed(groups)


def _case(manifest: DataManifest, case: _HydroCase) -> Case:
    given, answer = (
        manifest.file(name) if name not in ("", os.devnull) else None for name in (case.input, case.output)
    )
    name = os.path.splitext(case.input)[0] if given else "empty"
    return Case(name=name, input=given or manifest.empty(), answer=answer)


def _by_names(manifest: DataManifest) -> tuple[dict[int, list[Case]], Literal["min", "sum"]]:
    """Where no case is listed, a name such as `a2-1.in` tells the subtask. Also, how such subtasks are scored."""
    found = folder.read(replace(manifest.request, path=manifest.folder, was_named=True, regex=".*"))
    if found.errors:
        raise manifest.error(found.errors[0])
    cases = defaultdict(list)
    for case in found.cases:
        numbered = re.search(r"([0-9]{1,9})[-_][0-9]+$", case.name)
        cases[int(numbered[1]) if numbered else None].append(case)
    kind: Literal["min", "sum"] = "sum" if cases.keys() == {None} else "min"
    if loose := cases.pop(None, None):
        cases[1] += loose
    return {key: members for key, members in cases.items() if key is not None}, kind


def _shared(total: float, stated: list[float]) -> list[float]:
    """Those that state no score share what is left, in whole points. The last ones get the odd points."""
    count = stated.count(0)
    each, odd = divmod(max(total - sum(stated), 0), count or 1)
    shares = (each + (place >= count - odd) for place in range(count))
    return [score or next(shares) for score in stated]
