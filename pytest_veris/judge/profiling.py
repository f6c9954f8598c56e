"""Where a slow run's time goes, by samples of a build that is optimised as usual."""

import os
import re
import shutil
import struct
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Verdict
from pytest_veris.results.clues import HotLine, Profile

from .build import Program, Source
from .build.program import BINARY, SUPPORT
from .judging import Judge
from .run import Command

STACK = struct.Struct("32P")
"""As `sample_stacks.c` writes it. The handler and the kernel's return address come first."""
PLACE = re.compile(r"^(?:.*[/\\])?([^/\\\n]+):(\d+)", re.MULTILINE)
LINES_SHOWN, LEAST_SHARE, FEWEST_SAMPLES = 5, 0.03, 5


def profile(judge: Judge, source: Source, case: Case) -> Profile | None:
    """None if the language or the system has no sampler, or that run fails in another way."""
    language, environment = source.language, judge.environment
    is_native = ".h" in language.headers and sys.platform == "linux" and bool(shutil.which("addr2line"))
    if not (is_native or "python_needs" in language.compile) or environment.sandbox:
        return None
    flags = ("-g", "-no-pie", str(SUPPORT / "sample_stacks.c")) * is_native
    program = environment.builder.build(replace(source, debug=False, flags=(*source.flags, *flags)))
    if not program.build.ok:
        return None
    with environment.scratch.file(b"") as samples:
        run = language.run.replace("{main}", "{support}/sample_lines.py {main}")
        variables = {**language.environment, "VERIS_SAMPLES": str(samples).replace("{", "{{").replace("}", "}}")}
        program.language = replace(language, run=run, environment=variables)
        result = judge.judge(program, case)
        taken = samples.read_bytes()
    if result.verdict not in (Verdict.AC, Verdict.WA, Verdict.TLE):
        return None
    files = {Path(path).name: Path(path) for path in reversed(program.build.files) if _is_users(Path(path), source)}
    stacks = _resolved(judge, program, taken) if is_native else os.fsdecode(taken).splitlines()
    own = ([(name, int(line)) for name, line in PLACE.findall(stack) if name in files] for stack in stacks)
    counts = Counter(places[0] for places in own if places)
    lines = [
        HotLine(name, line, count / len(stacks), _text_of(files[name], line))
        for (name, line), count in counts.most_common(LINES_SHOWN)
        if len(stacks) >= FEWEST_SAMPLES and count / len(stacks) >= LEAST_SHARE
    ]
    return Profile(result.time, result.verdict is Verdict.TLE, lines)


def _is_users(path: Path, source: Source) -> bool:
    return path.is_relative_to(source.path.parent) or not path.is_relative_to("/usr")


def _resolved(judge: Judge, program: Program, taken: bytes) -> list[str]:
    """Each stack as lines of `file:line`, the innermost first and with inlined calls."""
    whole = (stack[2:] for stack in STACK.iter_unpack(taken[: len(taken) // STACK.size * STACK.size]))
    # A return address lies just past its call.
    stacks = [[first, *(address - 1 for address in callers if address)] for first, *callers in whole]
    asked, scratch = (
        "".join(f"{address:x}\n" for address in {x for stack in stacks for x in stack}),
        judge.environment.scratch,
    )
    with scratch.file(asked.encode()) as addresses, scratch.file() as printed:
        argv = ["addr2line", "--addresses", "--inlines", "-e", BINARY]
        judge.environment.runner.run(
            Command(argv=argv, folder=Path(program.main).parent, stdin=addresses, stdout=printed)
        )
        parts = re.split(r"(?m)^0x([0-9a-f]+)$", os.fsdecode(printed.read_bytes()))
    places = {int(address, 16): lines for address, lines in zip(parts[1::2], parts[2::2], strict=True)}
    return ["".join(places.get(address, "") for address in stack) for stack in stacks]


def _text_of(path: Path, line: int) -> str:
    return b"".join(path.read_bytes().splitlines()[line - 1 : line]).strip()[:100].decode(errors="replace")
