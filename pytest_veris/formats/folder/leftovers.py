"""What pairing has left over: unchecked inputs, data that cannot be paired, and files that are no data."""

import os
import re
from collections import defaultdict

from .markers import INPUT, STRONG_ANSWER, Reading, is_never_data, read_folder, read_name
from .names import is_data_folder, is_scratch, subject, words
from .pairs import PATTERNS, Pairs

COPY = re.compile(r" \(\d+\)| - Copy| copy")
SURE_MARKERS = ("in", "inp", "ans", "out", "std")
"""As extensions. Unlike `.dat` and `.a`, they mean little else."""


def sort_leftovers(pairs: Pairs, files: list[str], was_named: bool) -> None:
    """Leaves in `pairs.answers` the inputs that are cases, and fills `pairs.unpaired`."""
    paired = {path for pair in pairs.answers.items() if pair[1] for path in pair if path}
    lone = [path for path, answer in pairs.answers.items() if not answer]
    if len(paired) < len(files):
        _find_unmarked_pairs(pairs, files, paired)
    if not lone and not pairs.orphans:
        return
    folders = set(map(os.path.dirname, paired))
    shapes = {_shape(path, each) for path in paired for each in read_name(os.path.basename(path))}

    def is_data(path: str) -> bool:
        folder, name = os.path.split(path)
        if not (readings := read_name(name)):
            return any(read_folder(each) and is_data_folder(each) for each in folder.split("/")) or folder in folders
        stem, marker = name.partition(".")[0], readings[0].marker.lower()
        is_extension = marker not in words(stem) or name.lower().endswith(f".{marker}")
        is_marked = marker in SURE_MARKERS if is_extension else not subject(stem)
        is_marked |= not paired and readings[0].role == INPUT
        is_placed = folder in folders or not folder or any(map(is_data_folder, folder.split("/")))
        is_likely = is_placed or bool(re.search("[0-9]", path)) or (was_named and not paired) or marker == "ans"
        return is_likely and (is_marked or _shape(path, readings[0]) in shapes or stem.isdigit())

    for path in lone:
        if not is_data(path):
            del pairs.answers[path]
    _find_unmarked_answers(pairs, files, paired)
    inputs = {answer: path for path, answer in pairs.answers.items()}
    for path in filter(is_data, pairs.orphans):
        folder, name = os.path.split(path)
        if COPY.search(name) and (original := inputs.get(COPY.sub("", path))):
            pairs.remarks[original] = f"Ignored {path}, which is named as a copy."
        elif not _is_own_output(path, shapes, is_beside_source=not folder and not was_named):
            pairs.unpaired[path] = "has no input"


def _shape(path: str, reading: Reading) -> tuple[str, bool]:
    return reading.marker.lower(), os.path.splitext(path)[1].lower() == ".txt"


def _is_own_output(path: str, shapes: set[tuple[str, bool]], is_beside_source: bool) -> bool:
    """`./a.out > my.out` leaves a file that is named like an answer."""
    name = os.path.basename(path)
    if not (readings := read_name(name)) or readings[0].role == STRONG_ANSWER:
        return False
    stem = name.partition(".")[0]
    if is_scratch(stem) or words(stem)[:1] in (("my",), ("tmp",), ("temp",), ("log",), ("nohup",), ("debug",)):
        folder = os.path.basename(os.path.dirname(path))
        return bool(subject(folder)) or not re.search("[0-9]", folder)  # but `3/output.txt` is a case's
    return is_beside_source and _shape(path, readings[0]) not in shapes and not re.search("[0-9]", stem)


def _find_unmarked_pairs(pairs: Pairs, files: list[str], paired: set[str]) -> None:
    """`tests/entrada4.txt` and `tests/saida4.txt` are a case, though no marker says which is which."""
    stems = {os.path.splitext(path)[0] for path in (*paired, *pairs.answers)}
    numbered = defaultdict(list)
    for path in files:
        folder, _, name = path.rpartition("/")
        is_spare = name.lower().endswith(".txt") and path[:-4] not in stems and not read_name(name)
        if is_spare and is_data_folder(folder.rpartition("/")[2]) and (numbers := re.findall("[0-9]+", name)):
            numbered[folder, *numbers].append(path)
    for paths in numbered.values():
        if len(paths) == 2:
            pairs.unpaired |= dict.fromkeys(paths, f"looks like half of a case (say which with {PATTERNS})")


def _find_unmarked_answers(pairs: Pairs, files: list[str], paired: set[str]) -> None:
    """`1.rez` beside a lone `1.in` is most likely its answer, so that input must not pass for unchecked."""
    lone = {os.path.splitext(path)[0]: path for path, answer in pairs.answers.items() if not answer}
    why = f"may be the answer to the input beside it (say so with {PATTERNS})"
    for path in files if lone else ():
        stem, extension = os.path.splitext(path)
        if extension and stem in lone and not is_never_data(path) and not read_name(os.path.basename(path)):
            pairs.suspects |= {} if path in paired or path in pairs.answers else {lone[stem]: (path, why)}
