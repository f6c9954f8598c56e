"""A plain folder or zip of inputs and answers, whatever its layout."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.formats.request import NoCasesError, Request
from pytest_veris.judge.check import TokenChecker
from pytest_veris.problem.cases import Case, Group, natural_key
from pytest_veris.problem.model import Problem
from pytest_veris.text import some

from .pairing import Pairs, pair_by_markers, pair_by_patterns

NAMES_SHOWN = 5


def detect(request: Request) -> bool:
    return True


def read(request: Request, others: Sequence[Case] = ()) -> Problem:
    """`others` are cases that another format has found here."""
    files = request.listing.files
    pairs = pair_by_patterns(files, *request.patterns) if request.patterns else pair_by_markers(request.root, files)
    return problem_of(request, request.root, pairs, others)


def problem_of(request: Request, root: Path, pairs: Pairs, others: Sequence[Case] = ()) -> Problem:
    """The paths in `pairs` are relative to `root`. Raises NoCasesError if no case is left."""
    names = _names(pairs.answers)
    cases = [case for case in others if request.selects(case.name)]
    paired_folders = {os.path.dirname(path) for path, answer in pairs.answers.items() if answer}
    unanswered = []
    for path, answer in pairs.answers.items():
        if not request.selects(os.path.splitext(path)[0], names[path]):
            continue
        if answer:
            cases.append(Case(name=names[path], input=root / path, answer=root / answer))
        elif not request.needs_answers:
            target = root / pairs.wanted[path] if path in pairs.wanted else None
            cases.append(Case(name=names[path], input=root / path, answer_target=target))
        elif os.path.dirname(path) in paired_folders or (request.was_named and ("/" not in path or not paired_folders)):
            unanswered.append(path)
    if not cases:
        raise NoCasesError(_why_none(request, [*(case.name for case in others), *names.values()], unanswered))
    if request.regex is None:
        _refuse_mixed_problems(request, cases)
    notes = [*request.listing.notes[:NAMES_SHOWN], *pairs.notes[:NAMES_SHOWN]]
    if unanswered:
        notes.append(f"Not judged, for want of an answer: {_some(unanswered)}.")
    if orphans := [path for path in pairs.orphans if request.selects(os.path.splitext(path)[0])]:
        notes.append(f"Not judged, for want of an input: {_some(orphans)}.")
    data = Group(children=tuple(sorted(cases, key=lambda case: natural_key(case.name))))
    return Problem(root=root, comparison=TokenChecker(), data=data, notes=notes)


def _names(inputs: Collection[str]) -> dict[str, str]:
    short = {path: os.path.splitext(path)[0] for path in inputs}
    uses = Counter([*short.values(), *(path for path, name in short.items() if name != path)])
    return {path: name if uses[name] == 1 else path for path, name in short.items()}


def _refuse_mixed_problems(request: Request, cases: list[Case]) -> None:
    folders = {solution.parent for solution in request.solutions}
    sources = [*request.listing.files, *(name for folder in folders for name in os.listdir(folder))]
    splits = (os.path.splitext(source.lower()) for source in sources)
    stems = {os.path.basename(stem) for stem, extension in splits if extension in request.source_extensions}
    own = {solution.stem.lower() for solution in request.solutions}
    owners = {_owner(case.name.rpartition("/")[2].lower(), stems) for case in cases} - {None}
    if owners & own and owners - own:
        regex = f"(?i)({'|'.join(map(re.escape, sorted(own)))})([^a-z].*)?"
        raise SetupError(
            f"{request.path} holds the data of several problems: {_some([*map(str, owners)])}.\n"
            f"Choose this problem with --veris-data-regex='{regex}', or take them all with '.*'."
        )


def _owner(name: str, stems: set[str]) -> str | None:
    """The source that a case is named after, as `banana-2` is after `banana`."""
    ends = [len(name), *(found.start() for found in re.finditer(r"[^a-z0-9]|(?<=[a-z])[0-9]", name))]
    return max((name[:end] for end in ends if name[:end] in stems), key=len, default=None)


def _why_none(request: Request, names: list[str], unanswered: list[str]) -> str:
    start = f"No cases found in {request.path}."
    if unanswered:
        cure = "Make them with --veris-write-answers, or judge without them: --veris-checker=none."
        return f"{start}\nThese inputs have no answers: {_some(unanswered)}.\n{cure}"
    if names and request.regex:
        return f"{start}\n--veris-data-regex={request.regex} has to match one of these in full: {_some(names)}."
    files = request.listing.files
    seen = f"It holds {_some(files)}." if files else "It holds no files, or a .nodata file."
    cure = "Name a folder of pairs such as 1.in and 1.ans with --veris-data, or describe the names with "
    return f"{start} {seen}\n{cure}--veris-input-pattern and --veris-answer-pattern."


def _some(names: list[str]) -> str:
    return some(sorted(names, key=natural_key), NAMES_SHOWN)
