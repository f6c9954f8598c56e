"""From a path to a list of named, ordered cases."""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from ..cache import Cache
from ..errors import SetupError
from .case import Case, DataSet, natural_key
from .listing import Listing
from .manifests import DMOJ_MANIFEST, read_cph, read_dmoj
from .pairing import Pairs, pair_by_markers, pair_by_patterns

NAMES_SHOWN = 5


class NoCasesError(SetupError):
    pass


class Search(Struct, frozen=True, kw_only=True):
    path: Path
    was_named: bool = True
    """The user named it; it is not just the solution's folder."""
    regex: str | None = None
    patterns: tuple[str, str] | None = None
    needs_answers: bool = True
    solutions: list[Path] = []
    source_extensions: Collection[str] = ()


def discover(search: Search, cache: Cache) -> DataSet:
    """Raises NoCasesError, a kind of SetupError, if there are none."""
    root = _folder_of(search.path, cache)
    listing = Listing(root, search.was_named)
    root, pairs = _pair(root, listing.files, search, cache)
    data = read_cph(root, search.solutions, cache) or DataSet(cases=[])
    names = _names(pairs.answers)
    everything = [*(case.name for case in data.cases), *names.values()]
    data.cases = [case for case in data.cases if is_selected(case.name, search.regex)]
    selected = [path for path in pairs.answers if is_selected(os.path.splitext(path)[0], search.regex, names[path])]
    paired_folders = {os.path.dirname(path) for path, answer in pairs.answers.items() if answer}
    unanswered = []
    for path in selected:
        answer = pairs.answers[path]
        if answer or not search.needs_answers:
            data.cases.append(Case(name=names[path], input=root / path, answer=root / answer if answer else None))
        elif os.path.dirname(path) in paired_folders or (search.was_named and ("/" not in path or not paired_folders)):
            unanswered.append(path)
    data.answers_to_write = {names[path]: root / name for path, name in pairs.wanted.items() if path in names}
    data.cases.sort(key=lambda case: natural_key(case.name))
    if not data.cases:
        raise NoCasesError(_why_none(search, listing.files, everything, unanswered))
    if search.regex is None:
        _refuse_mixed_problems(search, listing.files, data.cases)
    data.notes = [*listing.notes[:NAMES_SHOWN], *pairs.notes[:NAMES_SHOWN]]
    if unanswered:
        data.notes.append(f"Not judged, for want of an answer: {_some(unanswered)}.")
    if orphans := [path for path in pairs.orphans if is_selected(os.path.splitext(path)[0], search.regex)]:
        data.notes.append(f"Not judged, for want of an input: {_some(orphans)}.")
    return data


def _folder_of(path: Path, cache: Cache) -> Path:
    if path.is_dir():
        return path
    if path.suffix.lower() not in (".zip", ".kpp"):
        cure = "To judge one case, name its folder and add --veris-case=NAME."
        raise SetupError(f"{path} is neither a folder nor a zip.\n{cure}")
    from ..archive import unpacked

    return unpacked(path, cache)


def _pair(root: Path, files: list[str], search: Search, cache: Cache) -> tuple[Path, Pairs]:
    if search.patterns:
        return root, pair_by_patterns(files, *search.patterns)
    manifests = [path for path in files if path.endswith(DMOJ_MANIFEST) and os.path.basename(path) == DMOJ_MANIFEST]
    if len(manifests) == 1:
        archive, listed = read_dmoj(root / manifests[0])
        folder = (root / manifests[0]).parent
        if archive and (folder / archive).is_file():
            root = folder = _folder_of(folder / archive, cache)
            files = Listing(root, was_named=True).files
        present = {os.path.relpath(root / path, folder).replace(os.sep, "/") for path in files}
        if missing := {*listed, *listed.values()} - present - {None}:
            raise SetupError(f"{manifests[0]} lists files that are not there: {_some([*map(str, missing)])}.")
        if listed:
            return folder, Pairs(listed)
    return root, pair_by_markers(root, files)


def _names(inputs: Collection[str]) -> dict[str, str]:
    short = {path: os.path.splitext(path)[0] for path in inputs}
    uses = Counter([*short.values(), *(path for path, name in short.items() if name != path)])
    return {path: name if uses[name] == 1 else path for path, name in short.items()}


def is_selected(stem: str, regex: str | None, name: str | None = None) -> bool:
    if regex is None:
        return True
    return bool(re.fullmatch(regex, (name or stem) if "/" in regex else stem.rpartition("/")[2]))


def _refuse_mixed_problems(search: Search, files: list[str], cases: list[Case]) -> None:
    folders = {solution.parent for solution in search.solutions}
    sources = [*files, *(name for folder in folders for name in os.listdir(folder))]
    splits = (os.path.splitext(source.lower()) for source in sources)
    stems = {os.path.basename(stem) for stem, extension in splits if extension in search.source_extensions}
    own = {solution.stem.lower() for solution in search.solutions}
    owners = {_owner(case.name.rpartition("/")[2].lower(), stems) for case in cases} - {None}
    if owners & own and owners - own:
        regex = f"(?i)({'|'.join(map(re.escape, sorted(own)))})([^a-z].*)?"
        raise SetupError(
            f"{search.path} holds the data of several problems: {_some([*map(str, owners)])}.\n"
            f"Choose this problem with --veris-data-regex='{regex}', or take them all with '.*'."
        )


def _owner(name: str, stems: set[str]) -> str | None:
    """The source that a case is named after, as `banana-2` is after `banana`."""
    ends = [len(name), *(found.start() for found in re.finditer(r"[^a-z0-9]|(?<=[a-z])[0-9]", name))]
    return max((name[:end] for end in ends if name[:end] in stems), key=len, default=None)


def _why_none(search: Search, files: list[str], names: list[str], unanswered: list[str]) -> str:
    start = f"No cases found in {search.path}."
    if unanswered:
        cure = "Make them with --veris-write-answers, or judge without them: --veris-checker=none."
        return f"{start}\nThese inputs have no answers: {_some(unanswered)}.\n{cure}"
    if names and search.regex:
        return f"{start}\n--veris-data-regex={search.regex} has to match one of these in full: {_some(names)}."
    seen = f"It holds {_some(files)}." if files else "It holds no files, or a .nodata file."
    cure = "Name a folder of pairs such as 1.in and 1.ans with --veris-data, or describe the names with "
    return f"{start} {seen}\n{cure}--veris-input-pattern and --veris-answer-pattern."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(sorted(names, key=natural_key)[:NAMES_SHOWN]) + more
