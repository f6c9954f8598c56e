"""The comparisons that other judges build in, where they differ from veris's own."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict
from pytest_veris.text import plural

from .base import ACCEPTED
from .lines import DiffChecker
from .streams import are_identical
from .tokens import TokenChecker


class LineByLineChecker(Struct, frozen=True):
    """The tokens have to match, and to be spread over the lines alike."""

    tokens: TokenChecker = TokenChecker()
    skips_blank_lines: bool = False
    """Those at the end never count."""

    needs_answer: ClassVar = True

    def check(self, case: Case, output: Path) -> Decision:
        assert case.answer
        if are_identical(case.answer, output):
            return ACCEPTED
        if (decision := self.tokens.check(case, output)).verdict is not Verdict.AC:
            return decision
        for (_, wanted), (line, got) in zip_longest(self._counts(case.answer), self._counts(output), fillvalue=(0, 0)):
            if wanted != got:
                return Decision(Verdict.WA, f"line {line}: expected {plural(wanted, 'token')}, got {got:,}")
        return ACCEPTED

    def _counts(self, path: Path) -> Iterator[tuple[int, int]]:
        with open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                if (count := len(line.split())) or not self.skips_blank_lines:
                    yield number, count


class ExactChecker(Struct, frozen=True):
    ends_answer: bool = False
    """An answer that lacks its final newline is given one."""

    needs_answer: ClassVar = True

    def check(self, case: Case, output: Path) -> Decision:
        assert case.answer
        if (decision := DiffChecker().check(case, output)).verdict is not Verdict.AC:
            return decision
        wanted = case.answer.read_bytes()
        wanted += b"\n" if self.ends_answer and wanted[-1:] not in b"\n" else b""
        if output.read_bytes() == wanted:
            return ACCEPTED
        return Decision(Verdict.WA, "the line ends or the final newline differ, and every byte counts")


class AnyOrderChecker(Struct, frozen=True):
    unit: str
    """One of `UNITS`."""

    needs_answer: ClassVar = True

    def check(self, case: Case, output: Path) -> Decision:
        assert case.answer
        wanted, got = (UNITS[self.unit](path.read_bytes()) for path in (case.answer, output))
        if wanted == got:
            return ACCEPTED
        missing, extra = (wanted - got).total(), (got - wanted).total()
        return Decision(Verdict.WA, f"in any order, {plural(missing, self.unit)} missing and {extra:,} extra")


UNITS: dict[str, Callable[[bytes], Counter[object]]] = {
    "line": lambda data: Counter(b" ".join(line.split()) for line in data.splitlines() if line),
    "token": lambda data: Counter(data.split()),
    "character": lambda data: Counter(b"".join(data.lower().split())),
}
