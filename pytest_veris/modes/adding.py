"""Adding a case to a solution's data, under a name like those of its other cases."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.saving import save
from pytest_veris.formats.reading import read_problem
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem

from .entrants import problem_to_extend
from .mode import Context
from .overrides import request_for

LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)


def add_case(context: Context, problem: Problem, given: bytes, answer: bytes | None) -> Case:
    """Overwrites nothing, and leaves nothing behind that the solution would not be judged on."""
    if problem.whole or problem.root.is_relative_to(context.environment.cache.root):
        raise SetupError("Cases are added to a plain folder, and this data is a package or a zip.")
    for case in problem.cases:
        if case.input.stat().st_size == len(given) and case.input.read_bytes() == given:
            raise SetupError(f"Case {case.name} has this input already.")
    path, answer_path = next(pair for pair in _places(context, problem) if not any(map(_is_taken, pair)))
    files = {path: given} | ({} if answer is None else {answer_path: answer})
    for each, content in files.items():
        each.parent.mkdir(parents=True, exist_ok=True)
        with each.open("xb") as file:
            file.write(content)
    try:
        if added := next((case for case in read_problem(request_for(context)).cases if case.input == path), None):
            return added
        raise SetupError(f"{context.label(path)} would not be a case: the problem's settings say which ones it has.")
    except SetupError:
        for each in files:
            each.unlink()
        raise


def accept_output(context: Context, case: Case, output: bytes) -> tuple[Path, Path | None]:
    """Make it the case's answer. Returns that file, and the one in which another answer was put aside."""
    target, aside = case.answer or case.answer_target, None
    if not target or target.is_relative_to(context.environment.cache.root):
        raise SetupError(f"The answer of case {case.name} is no file of its own, so it cannot be written.")
    if target.exists() and target.read_bytes() == output:
        return target, None
    if _is_taken(target):
        names = (target.with_name(f".{target.name}.{number}.bak") for number in count(1))
        aside = target.rename(next(path for path in names if not _is_taken(path)))
    save(target, output)
    return target, aside


def _places(context: Context, problem: Problem) -> Iterator[tuple[Path, Path]]:
    """For an input and its answer: those of the last numbered case, counted on."""
    cache = context.environment.cache.root
    own = [x for x in problem.cases if not x.input.is_relative_to(cache) and "stress" not in x.name.split("/")]
    for case in reversed(own):
        pair = (case.input, case.answer or case.answer_target or case.input.with_suffix(".ans"))
        first, second = (LAST_NUMBER.fullmatch(path.name) for path in pair)
        if first and second:
            for number in count(int(first[2]) + 1):
                names = [f"{found[1]}{number:0{len(found[2])}}{found[3]}" for found in (first, second)]
                yield pair[0].with_name(names[0]), pair[1].with_name(names[1])
    folder = problem_to_extend(context, "")[1]
    for number in count(1):
        if own and (answer := own[-1].answer):  # `a.in` is followed by `a-2.in`
            yield _numbered(own[-1].input, number + 1), _numbered(answer, number + 1)
        else:
            yield folder / f"{number}.in", folder / f"{number}.ans"


def _numbered(path: Path, number: int) -> Path:
    stem, dot, rest = path.name.partition(".")
    return path.with_name(f"{stem}-{number}{dot}{rest}")


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()
