"""What a verdict rests on, and what it does not."""

from collections.abc import Iterator

from pytest_veris.report.style import Style
from pytest_veris.report.summary import grounds
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import RunResult
from pytest_veris.text import quoted, some

from .failure import explain_case


def grounds_lines(run: RunResult, style: Style, with_commands: bool) -> Iterator[str]:
    """For a run that had no grids to say them."""
    for each in run.solutions:
        if each.data and each.build:
            yield from ["", style.dim(style.join(quoted(each.path), *grounds(each)))]
            yield from (style.dim(quoted(command)) for command in each.build.commands if with_commands)


def unchecked_lines(run: RunResult, style: Style, most_in_full: int) -> Iterator[str]:
    """Only the user can tell whether these outputs are right."""
    found = [(each.path, case) for each in run.solutions for case in each.cases if case.verdict is Verdict.UNCHECKED]
    for path, case in found[:most_in_full]:
        yield from ["", style.bold(quoted(f"{path}::{case.name}")), *explain_case(case, style)]
    if names := [*dict.fromkeys(f"{path}::" * run.is_contest + case.name for path, case in found)]:
        cure = "`veris show CASE output` prints an output, and --veris-write-answers keeps it as the answer."
        yield from ["", style.paint(f"note: These cases have no answer: {quoted(some(names))}. {cure}", "33")]
