"""What the items of one package found, gathered for the terminal, the page and the JSON report."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..judge.results import CaseResult, Finding, SolutionResult, Verdict, final_verdict
from ..report.style import plural, seconds
from . import timing
from .model import ROOT, Group, Submission, Test
from .scoring import Grades, points, shown_groups
from .verification import Extra, Verification


class Row(Struct):
    submission: Submission
    record: SolutionResult
    grades: Grades = {}

    @property
    def remembered(self) -> str:
        count, total = sum(case.cached for case in self.record.cases), len(self.record.results)
        return "" if not count else "remembered" if count == total else f"{count} remembered"

    @property
    def worst(self) -> str:
        times = [timing.time_taken(case) for case in self.record.cases]
        return seconds(max(times)) if times else ""

    def results_in(self, group: Group) -> list[CaseResult | None]:
        return [self.record.results.get(child.name) for child in group.children if isinstance(child, Test)]


class Overview:
    def __init__(self, name: str, verification: Verification, label: Callable[[Path], str]) -> None:
        self.name, self.package = name, verification.package
        self.groups = shown_groups(self.package)
        self.slips: list[str] = []
        self.has_findings = False
        self._limit: float | None = None
        self._origin = ""
        self._names = [test.name for test in verification.bench.tests]
        self._rows = {
            each.name: Row(
                each, SolutionResult(path=label(each.source.path), language=language, case_names=self._names)
            )
            for each, language in verification.submissions.items()
        }

    def path_of(self, submission: str) -> str:
        return self._rows[submission].record.path

    def absorb(self, item: str, finding: Finding, extra: Extra) -> None:
        self.has_findings = True
        self.slips += extra.slips
        self._limit, self._origin = extra.limit or self._limit, extra.origin or self._origin
        if item in self._rows and finding.outcome != "skipped":
            row = self._rows[item]
            record, row.grades, final = row.record, extra.grades, extra.grades.get(ROOT)
            record.build, record.results = finding.build, {case.name: case for case in finding.cases}
            record.verdict = final.verdict if final else Verdict.CE if finding.build else Verdict.IE
            record.score = points(self.package, final) if final and self.package.scoring else None
            record.complete, record.expected, record.time_limit = True, finding.outcome == "passed", extra.limit

    def rows(self) -> list[Row]:
        """The submissions that were judged."""
        return [row for row in self._rows.values() if row.record.complete]

    def facts(self) -> list[str]:
        limit = [f"time limit {self._limit:g} s ({self._origin})"] if self._limit else []
        return [self.package.format, plural(len(self._names), "case"), *limit]

    def cell(self, row: Row, group: Group) -> tuple[Verdict, str] | None:
        """A group's verdict, with its score or with the number of cases that had that verdict."""
        verdicts = [case.verdict for case in row.results_in(group) if case]
        if self.package.scoring:
            grade = row.grades.get(group.name)
            return (grade.verdict, f"{grade.score:g}") if grade else None
        return (verdict := final_verdict(verdicts), str(verdicts.count(verdict))) if verdicts else None

    def margins(self) -> Iterator[tuple[str, str, str, str]]:
        """On each side of the limit: what it is, the time, the margin, and whose time it is."""
        lower, upper = self._bounds()
        rules, limit = self.package.timing, self._limit
        if lower and limit:
            yield (
                "slowest accepted",
                lower.took,
                _margin(limit / max(lower.time, 0.001), "under", rules.below),
                lower.run,
            )
        if upper and limit:
            yield "fastest too slow", upper.took, _margin(upper.time / limit, "over", rules.above), upper.run

    def catches(self) -> Iterator[tuple[str, list[str]]]:
        """Each submission that some case rejects, with those cases."""
        for row in self.rows():
            if names := [case.name for case in row.record.cases if case.verdict not in (Verdict.AC, Verdict.IE)]:
                yield row.submission.name, names

    def json(self) -> dict[str, Any]:
        lower, upper = (bound and round(bound.time, 6) for bound in self._bounds())
        return {
            "path": self.name,
            "format": self.package.format,
            "time_limit": self._limit,
            "slowest_accepted": lower,
            "fastest_too_slow": upper,
            "warnings": self.slips,
        }

    def _bounds(self) -> tuple[timing.Bound | None, timing.Bound | None]:
        judged = [(row.submission, row.record.results) for row in self.rows()]
        return timing.slowest_in_time(judged), timing.fastest_too_slow(judged)


def _margin(ratio: float, side: str, needed: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f}x {side} the limit" + (f", needs {needed:g}x" if needed > 1 else "")
