"""A plain folder or zip of inputs and answers, whatever its layout."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.formats.request import NoCasesError, Request, UnclearDataError
from pytest_veris.judge.check import TokenChecker
from pytest_veris.problem.cases import Case, Group, natural_key
from pytest_veris.problem.model import Problem

from .leftovers import sort_leftovers
from .markers import INPUT, WEAK_ANSWER, read_folder, read_name
from .names import is_scratch
from .ownership import own_paths
from .pairing import pair_by_markers
from .pairs import NAMES_SHOWN, PATTERNS, Pairs, listed
from .patterns import pair_by_patterns
from .unpacking import Unpacked


def detect(request: Request) -> bool:
    return True


def read(request: Request, others: Sequence[Case] = ()) -> Problem:
    """The solution's own cases. `others` are cases that another format has found here."""
    if answer_folders := _answer_folders(request):
        request = replace(request, path=request.path.parent, only=(request.path.name, *answer_folders))
    pairs = pairs_in(request)
    own, notes = own_paths(request, pairs)
    own = [path for path in own if not (others and is_scratch(path))]
    if not own and not others and (pairs.answers or pairs.unpaired):
        name, place = request.solutions[0].name, request.label(request.path)
        raise NoCasesError(
            f"No cases found for {name}: those in {place} are other problems' ({listed([*pairs.answers])}).\n"
            "To judge it on them, choose with --veris-data-regex; '.*' takes them all."
        )
    problem = problem_of(request, request.root, pairs.narrowed(own), others)
    return replace(problem, notes=[*problem.notes, *notes], is_part_of_folder=len(own) < len(pairs.answers))


def pairs_in(request: Request) -> Pairs:
    """Of every problem in the folder."""

    def pair() -> Pairs:
        found = Unpacked(request, request.listing.files)
        if request.patterns:
            pairs = pair_by_patterns(found.files, *request.patterns)
        else:
            pairs = pair_by_markers(request.root, found.files, found.places)
            sort_leftovers(pairs, found.files, request.was_named)
        pairs.places = found.places
        pairs.unpaired |= {path: f"cannot be opened ({fault.rstrip('.')})" for path, fault in found.faults.items()}
        broken = (path for path in request.listing.broken if read_name(os.path.basename(path)) or "." not in path)
        pairs.unpaired |= dict.fromkeys(broken, "is a broken link")
        return pairs

    return request.once("pairs", pair)


def problem_of(request: Request, root: Path, pairs: Pairs, others: Sequence[Case] = ()) -> Problem:
    """The paths in `pairs` are relative to `root`. Raises NoCasesError if no case is left."""
    names = _names(pairs.answers)
    cases = [case for case in others if request.selects(case.name)]
    unpaired = {path: why for path, why in pairs.unpaired.items() if request.selects(os.path.splitext(path)[0])}
    for path, answer in pairs.answers.items():
        if not request.selects(os.path.splitext(path)[0], names[path]):
            continue
        if request.needs_answers and path in pairs.suspects:
            suspect, why = pairs.suspects[path]
            unpaired[suspect] = why
        target = root / pairs.wanted[path] if path in pairs.wanted and path not in pairs.places else None
        answered = pairs.places.get(answer, root / answer) if answer else None
        given = pairs.places.get(path, root / path)
        cases.append(Case(name=names[path], input=given, answer=answered, answer_target=target))
    errors = [*pairs.errors, *_errors(unpaired)]
    if errors and not cases:
        raise UnclearDataError(" ".join([f"No case can be judged: in {request.label(request.path)},", *errors]))
    if not cases:
        raise NoCasesError(_why_none(request, [*(case.name for case in others), *names.values()]))
    notes = [*request.listing.notes[:NAMES_SHOWN], *[*pairs.notes, *_remarks(request, pairs)][:NAMES_SHOWN]]
    data = Group(children=tuple(sorted(cases, key=lambda case: natural_key(case.name))))
    return Problem(root=root, comparison=TokenChecker(), data=data, notes=notes, errors=errors)


def _answer_folders(request: Request) -> list[str]:
    """`out`, where the user has named the `in` beside it."""
    marked = read_folder(request.path.name)
    if not (request.was_named and marked and marked.role == INPUT and request.path.is_dir()):
        return []
    others = {name: read_folder(name) for name in os.listdir(request.path.parent)}
    twins = [name for name, other in others.items() if other and other.role != INPUT and other.key == marked.key]
    return [name for name in twins if (request.path.parent / name).is_dir()]


def _names(inputs: Collection[str]) -> dict[str, str]:
    short = {path: os.path.splitext(path)[0] for path in inputs}
    uses = Counter([*short.values(), *(path for path, name in short.items() if name != path)])
    return {path: name if uses[name] == 1 else path for path, name in short.items()}


def _errors(unpaired: dict[str, str]) -> Iterator[str]:
    paths: dict[str, list[str]] = {}
    for path, why in unpaired.items():
        paths.setdefault(why, []).append(path)
    for why, same in paths.items():
        yield f"{'Each of ' * (len(same) > 1)}{listed(same, 50)} {why}."


def _remarks(request: Request, pairs: Pairs) -> Iterator[str]:
    yield from pairs.remarks.values()
    if overruled := sorted(pairs.overruled.values()):
        more = f" and {len(overruled) - 1} more like it" if len(overruled) > 1 else ""
        yield f"Ignored {overruled[0]}{more}: a name such as .ans is preferred to one such as .out."
    is_alone = len(pairs.answers) == 1 and not (request.was_named or request.contest)
    for path, answer in pairs.answers.items():
        is_by_hand = answer and "/" not in answer and (is_alone or is_scratch(answer))
        if answer and is_by_hand and any(each.role == WEAK_ANSWER for each in read_name(answer)):
            yield f"{answer} is taken for the answer to {path}. If the solution wrote it, it proves nothing."


def _why_none(request: Request, names: list[str]) -> str:
    start = f"No cases found in {request.path}."
    if names and request.regex:
        return f"{start}\n--veris-data-regex={request.regex} has to match one of these in full: {listed(names)}."
    files = request.listing.files
    seen = f"It holds {listed(files)}." if files else "It holds no files, or a .nodata file."
    cure = "Name a folder of pairs such as 1.in and 1.ans with --veris-data, or describe the names with"
    return f"{start} {seen}\n{cure} {PATTERNS}."
