"""A built solution, for users' own tests."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from .build import Program
from .cases import Case
from .checkers import NoChecker
from .judging import Judge
from .results import Verdict


class Execution(Struct, frozen=True, kw_only=True):
    """The record of one run."""

    verdict: Verdict
    message: str
    output: bytes
    stderr: str
    """Its start and its end, if it was long."""
    time: float
    """CPU seconds."""
    memory: int
    """Peak resident bytes."""

    @property
    def stdout(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def ok(self) -> bool:
        return self.verdict is Verdict.AC


class Solution:
    """Each run is a fresh process, under the limits that the options set."""

    def __init__(self, judge: Judge, program: Program) -> None:
        self.path = program.source.path
        self.language = program.language.name
        self._judge = judge
        self._program = program

    def __repr__(self) -> str:
        return f"<Solution {self.path.name}>"

    def run(self, input: str | bytes = "", *, answer: str | bytes | None = None, args: Sequence[str] = ()) -> Execution:
        """Run it on `input`. With an `answer` the checker in use judges the output; without, a clean run is AC."""
        judge, workshop = self._judge, self._judge.workshop
        if answer is None and judge.problem.checker.needs_answer:
            judge = Judge(workshop, replace(judge.problem, checker=NoChecker()))
        with workshop.scratch.folder() as folder:
            for name, content in (("in", input), ("ans", answer or ""), ("out", "")):
                (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            case = Case(name="input", input=folder / "in", answer=folder / "ans", args=tuple(args))
            attempt = partial(judge.judge, self._program, case, folder / "out")
            result = judge.confirm(attempt(), False, attempt)
            output = (folder / "out").read_bytes() if (folder / "out").exists() else b""
        return Execution(
            verdict=result.verdict,
            message=result.message,
            output=output,
            stderr=result.evidence.stderr.decode(errors="replace"),
            time=result.time,
            memory=result.memory,
        )
