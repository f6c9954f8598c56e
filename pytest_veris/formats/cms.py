"""A CMS task in the Italian format: `task.yaml`, with `gen/GEN`, `check/` and `sol/`."""

import re
from itertools import count, takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.check.styles import LineByLineChecker
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import Case, Code, Group
from pytest_veris.problem.model import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT, Problem, Timing

from .listing import entries
from .manifest import DataManifest, Figure, FileName, Mebibytes, Seconds, find, subtask, summed, text_of, worth
from .request import Request

SIGN = r"^\W*(?:n_input|nome_breve|infile|output_only|token_mode|public_testcases)\W*:"
LIMIT = r"^\W*(?:time_limit|timeout|memory_limit|memlimit)\W*:"
HEADERS = (".h", ".hpp")
Count = Annotated[int, Meta(ge=0)]
Members = Count | str | list[str]
"""How many cases come next, a regex over their numbers, or those numbers."""


class _Subtask(Struct):
    max_score: Figure
    testcases: Members


class _Task(Struct):
    time_limit: Seconds | None = None
    timeout: Seconds | None = None
    memory_limit: Mebibytes | None = None
    memlimit: Mebibytes | None = None
    infile: FileName = "input.txt"
    outfile: FileName = "output.txt"
    n_input: Count | None = None
    total_value: Figure = 100
    score_type: str | None = None
    score_type_parameters: Any = None
    num_processes: int = 1
    user_io: Literal["std_io", "fifo_io"] | None = None
    output_only: str = "false"
    output_only_testcases: str = ""


def detect(request: Request) -> bool:
    return _find(request) is not None


def read(request: Request) -> Problem:
    manifest = _find(request)
    assert manifest
    task = manifest.load(_Task)
    if task.output_only.lower() not in ("false", "no", "off", "0") or task.output_only_testcases:
        raise manifest.unsupported("an output-only task")
    manager, checker = (_program(manifest, *names) for names in (["manager"], ["checker", "correttore"]))
    graders = _graders(manifest, "stub" if manager else "grader")
    settings: dict[str, Any] = {"comparison": LineByLineChecker()}
    if manager:
        if task.num_processes != 1:
            raise manifest.unsupported(f"num_processes: {task.num_processes}")
        opens_fifos = task.user_io == "fifo_io" if task.user_io else bool(graders)
        interactor = Code(manager, protocol="cms-fifo" if opens_fifos else "cms")
        settings = {"comparison": NoChecker(), "interactor": interactor}
    else:
        settings |= {"input_file": task.infile or None, "output_file": task.outfile or None}
        settings |= {"checkers": (Code(checker, protocol="cms"),) if checker else ()}
    return manifest.problem(
        lambda: _data(manifest, task, has_shares=bool(manager or checker)),
        timing=Timing(task.time_limit or task.timeout or DEFAULT_TIME_LIMIT),
        memory_limit=int((task.memory_limit or task.memlimit or 0) * MIB) or DEFAULT_MEMORY_LIMIT,
        includes={"default": graders},
        advises=False,
        **settings,
    )


def _find(request: Request) -> DataManifest | None:
    """Limits alone do not show that the file is CMS's."""
    found = find(request, ["task.yaml"], f"{SIGN}|{LIMIT}")
    is_cms = found and ((found.folder / "input").is_dir() or re.search(SIGN, text_of(found.path), re.MULTILINE))
    return found if is_cms else None


def _graders(manifest: DataManifest, stem: str) -> tuple[Path, ...]:
    """The one in the solution's language, and the headers. Nothing, if the task has no graders."""
    sources = entries(manifest.folder / "sol")
    if not (
        graders := {path.suffix: path for path in sources if path.stem == stem and path.suffix not in ("", *HEADERS)}
    ):
        return ()
    suffixes = {".cpp" if path.suffix in (".cc", ".cxx") else path.suffix for path in manifest.request.solutions}
    if lacking := suffixes - graders.keys():
        raise manifest.error(f"the solution is built with a {stem}, and there is no sol/{stem}{min(lacking)}.")
    return (*(graders[suffix] for suffix in sorted(suffixes)), *(path for path in sources if path.suffix in HEADERS))


def _program(manifest: DataManifest, *names: str) -> Path | None:
    """Its source if that is there, since the binary beside it may be stale, or for another machine."""
    found = [path for place in ("check", "cor") for path in entries(manifest.folder / place) if path.stem in names]
    known = manifest.request.source_extensions
    sources = [path for path in found if path.suffix in known and path.suffix != ".exe"]
    if len(sources) > 1:
        manifest.refuse(f"both {sources[0].name} and {sources[1].name}", "checker")
    programs = sources or [path for path in found if path.suffix not in HEADERS]
    return programs[0] if programs else None


def _data(manifest: DataManifest, task: _Task, has_shares: bool) -> Group:
    is_stated = None not in (task.score_type, task.score_type_parameters, task.n_input)
    subtasks, listed = ([], 0) if is_stated else _read_gen(manifest)
    if listed and task.n_input not in (None, listed):
        raise manifest.error(f"n_input is {task.n_input}, but gen/GEN has {listed} cases.")
    present = takewhile(Path.is_file, (manifest.folder / f"input/input{number}.txt" for number in count()))
    cases = {f"{n:03}": _case(manifest, n) for n in range(listed or task.n_input or len(list(present)))}
    each = task.total_value / max(len(cases), 1)
    if is_stated and task.score_type == "Sum":
        each = manifest.convert(task.score_type_parameters, Figure)
    elif is_stated and (task.score_type == "GroupMin" or (task.score_type == "GroupMul" and not has_shares)):
        rows = manifest.convert(task.score_type_parameters, list[list[Any] | dict[str, Any]])
        keys = _Subtask.__struct_fields__
        named = [dict(zip(keys, row, strict=False)) if isinstance(row, list) else row for row in rows]
        subtasks = manifest.convert(named, list[_Subtask])
    elif is_stated:
        raise manifest.unsupported(f"the score type {task.score_type}")
    return _grouped(manifest, subtasks, cases) if subtasks else summed(worth(cases.values(), each))


def _case(manifest: DataManifest, number: int) -> Case:
    name, answer = f"input/input{number}", manifest.folder / f"output/output{number}.txt"
    given = manifest.file(f"{name}.txt")
    return Case(name=name, input=given, answer=answer if answer.is_file() else None, answer_target=answer)


def _read_gen(manifest: DataManifest) -> tuple[list[_Subtask], int]:
    """Its subtasks, and its number of cases. A line is a case, unless it is blank or a comment other than COPY."""
    gen, starts, total = manifest.folder / "gen/GEN", [], 0
    for line in text_of(gen).split("\n") if gen.is_file() else ():
        arguments, _, comment = map(str.strip, line.partition("#"))
        if comment.startswith("ST:"):
            starts.append((DataManifest(manifest.request, gen).convert(comment[3:].strip(), Figure), total))
        total += bool(arguments) or comment.startswith("COPY:")
    if starts and starts[0][1]:
        raise manifest.error("gen/GEN has cases before its first subtask.")
    ends = [start for _, start in starts[1:]] + [total]
    return [_Subtask(points, end - start) for (points, start), end in zip(starts, ends, strict=False)], total


def _grouped(manifest: DataManifest, subtasks: list[_Subtask], cases: dict[str, Case]) -> Group:
    groups, numbers, start, unused = [], list(cases), 0, dict(cases)
    for place, each in enumerate(subtasks, 1):
        members = each.testcases
        if isinstance(members, str) and re.fullmatch("0|[1-9][0-9]{0,8}", members):  # scalars arrive as typed
            members = int(members)
        if isinstance(members, int):
            start += members
            members = numbers[start - members : start]
        elif isinstance(members, str):
            try:
                members = list(filter(re.compile(members).match, numbers))
            except re.error as error:
                raise manifest.error(f"subtask {place}: {error}") from None
        if start > len(cases) or not set(members) <= cases.keys():
            raise manifest.error(f"subtask {place} has cases that the task lacks.")
        groups.append(subtask(f"subtask {place}", worth(map(cases.__getitem__, members), each.max_score)))
        for number in members:
            unused.pop(number, None)
    return summed([*groups, *worth(unused.values(), 0)])
