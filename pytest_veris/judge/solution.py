"""A built solution, for users' own tests."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Verdict

from .check import NoChecker
from .evaluator import Evaluator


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

    def __init__(self, evaluator: Evaluator) -> None:
        program = evaluator.building.result()
        self.path = program.source.path
        self.language = program.language.name
        self._evaluator = evaluator

    def __repr__(self) -> str:
        return f"<Solution {self.path.name}>"

    def run(self, input: str | bytes = "", *, answer: str | bytes | None = None, args: Sequence[str] = ()) -> Execution:
        """Run it on `input`. With an `answer` the checker in use judges the output; without, a clean run is AC."""
        evaluator, judge = self._evaluator, self._evaluator.judge
        if answer is None and judge.checker.needs_answer:
            evaluator = Evaluator(replace(judge, checker=NoChecker()), evaluator.building)
        with judge.environment.scratch.folder() as folder:
            for name, content in (("in", input), ("ans", answer or ""), ("out", "")):
                (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            case = Case(name="input", input=folder / "in", answer=folder / "ans", args=tuple(args))
            result = evaluator.confirmed(
                evaluator.run(evaluator.judge, case, folder / "out"), case, False, folder / "out"
            )
            output = (folder / "out").read_bytes() if (folder / "out").exists() else b""
        return Execution(
            verdict=result.verdict,
            message=result.message,
            output=output,
            stderr=result.evidence.stderr.decode(errors="replace"),
            time=result.time,
            memory=result.memory,
        )
