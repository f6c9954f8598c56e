"""Adding the cases that a search found to the problem. It is all of them, or none."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem
from pytest_veris.results.case import Verdict

from .jury import Jury, Probe
from .originals import Original

LAST_NUMBER = re.compile(r"\d+(?=\D*$)")


def close_holes(
    probes: list[Probe], jury: Jury, trusted: list[Original], read: Callable[[], Problem]
) -> tuple[list[Path], list[str]]:
    """Returns the inputs that it wrote, and the problem's new warnings.

    Whether the format takes plain files is seen by reading the problem again.
    """
    before, content = read(), jury.environment.content
    listed = {case.name: case for case in before.cases}
    present = {content(case.input) for case in jury.cases}
    written = {}
    with ExitStack() as undo:
        for probe in probes:
            with jury.as_case(probe) as case:
                if content(case.input) in present:
                    continue
            given, answer = _free_paths(listed[probe.like.name])
            for path, data in (given, probe.text), (answer, probe.answer):
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.write(data)
            written[given] = probe
        after = read()
        added = {case.input: case for case in after.cases if case.input in written and case.answer}
        if len(added) < len(written) or len(after.errors) > len(before.errors):
            raise _by_hand("it lists its cases in a file of its own")
        if before.scoring and _sums(after) != _sums(before):
            raise _by_hand("a further case would change its scores")
        for path, probe in written.items():
            _confirm(replace(probe, like=added[path]), jury, trusted)
        undo.pop_all()
    return list(written), [warning for warning in after.warnings if warning not in before.warnings]


def _sums(problem: Problem) -> list[float]:
    """What the cases are worth in each group that adds their points up."""
    groups = (group for group in problem.data.groups() if group.aggregation == "sum")
    return [round(sum(each.points for each in group.children if isinstance(each, Case)), 6) for group in groups]


def _confirm(probe: Probe, jury: Jury, trusted: list[Original]) -> None:
    """The problem may have changed since the search."""
    if not jury.is_valid(probe):
        raise SetupError("Nothing was added: the validators no longer accept one of the inputs. Search again.")
    for original in trusted:
        if (verdict := jury.tried(original.program, probe).verdict) is not Verdict.AC and original.is_accepted():
            raise SetupError(
                f"Nothing was added: {original.name} now gets {verdict} on one of the cases. Search again."
            )


def _free_paths(like: Case) -> tuple[Path, Path]:
    """`hole-1.in`, or the next number where the names differ in more than their extensions."""
    given, answer = like.input, like.answer or like.answer_target or like.input.with_suffix(".ans")
    if not given.parent.is_dir() or not answer.parent.is_dir():
        raise _by_hand("its data is not on disk")
    is_numbered = given.stem != answer.stem or given.name.isdigit()
    if is_numbered and not (LAST_NUMBER.search(given.name) and LAST_NUMBER.search(answer.name)):
        raise _by_hand("its files' names have no evident pattern")

    def named(path: Path, number: int) -> Path:
        if is_numbered:
            return path.with_name(LAST_NUMBER.sub(lambda old: str(int(old[0]) + number).zfill(len(old[0])), path.name))
        return path.with_stem(f"hole-{number}")

    pairs = ((named(given, number), named(answer, number)) for number in count(1))
    # A stray file of the same stem could be taken for its answer.
    stems = {each.stem for path in (given, answer) for each in path.parent.iterdir()}
    return next(pair for pair in pairs if stems.isdisjoint(each.stem for each in pair))


def _by_hand(reason: str) -> SetupError:
    return SetupError(f"Nothing was added, as {reason}. Add the saved inputs by hand.")
