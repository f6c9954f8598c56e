"""The bounds that validators report: asking for them, and adding up what the cases reach."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_veris.judge.build import Program
from pytest_veris.problem.cases import Words
from pytest_veris.results.package import Variable

TESTLIB_HITS = re.compile(r'^"(.*)":(.*)$', re.MULTILINE)
TESTLIB_BOUNDS = re.compile(r'^constant-bounds "(.*)": (\S+) (\S+)$', re.MULTILINE)


def flag_for(program: Program) -> str | None:
    """The flag that asks this validator for a report, if its source knows one."""
    for path in filter(Path.is_file, map(Path, program.build.files)):
        source = path.read_bytes()
        if flag := next((flag for flag in READERS if flag.encode() in source), None):
            return flag
    return None


def variables(flag: str, reports: Iterable[tuple[Words, bytes]]) -> list[Variable]:
    """Each report comes with the validator's arguments. A bound that a subtask narrows is not reached there."""
    seen: dict[str, dict[Words, list[Variable]]] = defaultdict(lambda: defaultdict(list))
    for args, report in set(reports):
        for variable in READERS[flag](report.decode(errors="replace")):
            seen[variable.name][args].append(variable)
    return [_merged([*map(_merged, seen[name].values())], only_widest=True) for name in sorted(seen)]


def _merged(parts: list[Variable], only_widest: bool = False) -> Variable:
    def extreme(choose: Callable[[list[float]], float], field: str) -> float | None:
        values = [getattr(each, field) for each in parts]
        return None if None in values else choose(values)

    low, high = extreme(min, "low"), extreme(max, "high")
    return Variable(
        name=parts[0].name,
        low=low,
        high=high,
        smallest=extreme(min, "smallest"),
        largest=extreme(max, "largest"),
        reaches_low=any(each.reaches_low for each in parts if not only_widest or low in (None, each.low)),
        reaches_high=any(each.reaches_high for each in parts if not only_widest or high in (None, each.high)),
    )


def _bapctools(report: str) -> Iterator[Variable]:
    for line in report.splitlines():
        with suppress(ValueError):
            _, name, has_low, has_high, *numbers = line.split()
            smallest, largest, low, high = map(_number, numbers)
            yield Variable(
                name=name,
                low=low,
                high=high,
                smallest=smallest,
                largest=largest,
                reaches_low=has_low == "1",
                reaches_high=has_high == "1",
            )


def _testlib(report: str) -> Iterator[Variable]:
    """It tells no values, and bounds only where they are the same throughout a case."""
    bounds = {name: (_number(low), _number(high)) for name, low, high in TESTLIB_BOUNDS.findall(report)}
    for name, hits in TESTLIB_HITS.findall(report):
        low, high = bounds.get(name, (None, None))
        yield Variable(name=name, low=low, high=high, reaches_low="min-" in hits, reaches_high="max-" in hits)


def _number(text: str) -> float | None:
    for kind in (int, float):
        with suppress(ValueError):
            return value if abs(value := kind(text)) < float("inf") else None
    return None


READERS = {"--constraints_file": _bapctools, "--testOverviewLogFileName": _testlib}
