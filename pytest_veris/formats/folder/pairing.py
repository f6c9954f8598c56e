"""Pairing inputs with answers, by their markers or by the user's patterns."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from pytest_veris.errors import SetupError
from pytest_veris.judge.build.languages import PROGRAM_MAGIC

from .markers import BLANK, INPUT, STRONG_ANSWER, WEAK_ANSWER, Reading, plain_stem, read_folder, read_name

TEMPLATE = re.compile(r"(.*/)?(makefile|manifest|requirements[^/]*|configure|[^/]*\.(h|c|py|pc|cmake|txt))\.in", re.I)
ANSWER_MARKERS = {"in": "out", "input": "output", "inputs": "outputs", "i": "o", "inp": "out"}


class Pairs(Struct):
    answers: dict[str, str | None] = {}
    """Each input's answer."""
    wanted: dict[str, str] = {}
    """For an input without an answer, the name that the answer would have."""
    orphans: list[str] = []
    notes: list[str] = []


class _Answer(NamedTuple):
    path: str
    role: int


def pair_by_patterns(files: list[str], input_pattern: str, answer_pattern: str) -> Pairs:
    """Each `*` stands for the same text in both patterns, which match the end of a path."""
    parts = answer_pattern.split("*")
    if input_pattern.count("*") < len(parts) - 1 or input_pattern == answer_pattern:
        raise SetupError("The answer pattern has to differ from the input pattern, and have no more `*` than it.")
    regex = re.compile("(.*/)?" + "([^/]*)".join(map(re.escape, input_pattern.split("*"))), re.DOTALL)
    wanted = {}
    for found in filter(None, map(regex.fullmatch, files)):
        wanted[found[0]] = "".join(text + part for text, part in zip(found.groups(""), parts, strict=False))
    present, answers = set(files), set(wanted.values())
    pairs = Pairs(
        {path: answer if answer in present else None for path, answer in wanted.items() if path not in answers}
    )
    pairs.wanted = {path: wanted[path] for path, answer in pairs.answers.items() if not answer}
    return pairs


def pair_by_markers(root: Path, files: list[str]) -> Pairs:
    return _Pairing(root, files).pairs


class _Pairing:
    def __init__(self, root: Path, files: list[str]) -> None:
        self.pairs = Pairs()
        self._root = root
        self._answers: dict[str, list[_Answer]] = defaultdict(list)
        self._overruled: list[str] = []
        inputs = {}
        for path in files:
            roles = dict.fromkeys(_keys(path))
            for role, key in roles:
                if role != INPUT:
                    self._answers[key.lower()].append(_Answer(path, role))
            if keys := [key for role, key in roles if role == INPUT]:
                inputs[path] = keys
        chosen = {path: self._choose(path, keys) for path, keys in inputs.items()}
        self._settle(chosen)

    def _choose(self, path: str, keys: list[str]) -> _Answer | None:
        for key in keys:
            found = [answer for answer in self._answers.get(key.lower(), ()) if answer.path != path]
            if len(found) > 1:
                found = [answer for answer in found if (answer.role, key) in _keys(answer.path)] or found
            if found := [answer for answer in found if not self._is_program(answer.path)]:
                return found[0] if len(found) == 1 else self._strongest(path, found)
        return None

    def _strongest(self, path: str, found: list[_Answer]) -> _Answer:
        best, *others = sorted(found, key=lambda answer: (answer.role, answer.path))
        for other in others:
            if other.role != best.role:
                self._overruled.append(other.path)
            elif not filecmp.cmp(self._root / best.path, self._root / other.path, shallow=False):
                raise SetupError(
                    f"{path} has two answers that differ: {best.path} and {other.path}.\n"
                    "Remove one, or choose with --veris-input-pattern and --veris-answer-pattern."
                )
        return best

    def _is_program(self, path: str) -> bool:
        if _name(path).lower() != "a.out":
            return False
        with open(self._root / path, "rb") as file:
            return file.read(4) in PROGRAM_MAGIC

    def _settle(self, chosen: dict[str, _Answer | None]) -> None:
        pairs = self.pairs
        strong_folders = {_folder(answer.path) for answer in chosen.values() if answer and answer.role == STRONG_ANSWER}
        taken = {answer.path for answer in chosen.values() if answer}
        examples = {}
        for path, answer in chosen.items():
            if answer and answer.role == WEAK_ANSWER and _folder(answer.path) in strong_folders:
                pairs.notes.append(
                    f"{answer.path} is not named like the answers beside it, so it is taken for an old output."
                )
                pairs.answers[path] = None
            elif answer:
                pairs.answers[path] = examples[_folder(path)] = answer.path
            elif path not in taken and _is_marked_input(path) and not TEMPLATE.fullmatch(path):
                pairs.answers[path] = None
        pairs.wanted = {
            path: _answer_name(path, examples.get(_folder(path)))
            for path, answer in pairs.answers.items()
            if not answer
        }
        self._find_orphans(taken)
        if self._overruled:
            more = f" and {len(self._overruled) - 1} more like it" if len(self._overruled) > 1 else ""
            pairs.notes.append(f"Ignored {min(self._overruled)}{more}: a file with a stronger name is the answer.")

    def _find_orphans(self, taken: set[str]) -> None:
        folders = {_folder(path) for path in taken}
        for found in self._answers.values():
            if not any(answer.path in taken for answer in found):
                self.pairs.orphans += [
                    path
                    for path, _ in found
                    if _folder(path) in folders and path not in taken and path not in self.pairs.answers
                ]
        self.pairs.orphans = [path for path in dict.fromkeys(self.pairs.orphans) if not self._is_program(path)]


def _keys(path: str) -> Iterator[tuple[int, str]]:
    """The roles that a file can have, each with a key that its partner shares. The likeliest come first."""
    folder, _, name = path.rpartition("/")
    marked_folder = read_folder(folder)
    readings = read_name(name)
    for role, key, _ in readings:
        yield role, f"{folder}/{key}"
        if marked_folder and (marked_folder.role == INPUT) == (role == INPUT):
            yield role, f"{marked_folder.key}/{key}"
    stem = plain_stem(name)
    if stem is not None and marked_folder:
        yield marked_folder.role, f"{marked_folder.key}/{stem}.{BLANK}"
    if stem is not None and not readings:
        yield INPUT, f"{folder}/{stem}.{BLANK}"
    # The answer may simply add an extension, as `1.txt.a` and `1.in.ans` do.
    if (readings and readings[0].role == INPUT) or (stem is not None and not readings):
        yield INPUT, f"{folder}/{name}.{BLANK}"


def _input_reading(path: str) -> Reading | None:
    return next((reading for reading in read_name(_name(path)) if reading.role == INPUT), None)


def _is_marked_input(path: str) -> bool:
    folder = read_folder(_folder(path))
    return bool(
        _input_reading(path) or (folder and folder.role == INPUT and not _name(path).lower().startswith("readme"))
    )


def _answer_name(path: str, example: str | None) -> str:
    """The input's path with answer markers: those of an answer beside it, if there is one."""
    folder, name = _folder(path), _name(path)
    if reading := _input_reading(path):
        markers = [each.marker for each in read_name(_name(example or "")) if each.role != INPUT]
        usual = "ans" if reading.key.endswith(f".{BLANK}") else ANSWER_MARKERS.get(reading.marker.lower(), "ans")
        usual = usual.upper() if reading.marker.isupper() else usual
        name = (
            reading.key.replace(BLANK, markers[0] if markers else usual)
            + name[len(reading.key) + len(reading.marker) - 1 :]
        )
    marked = read_folder(folder)
    if example is not None:
        folder = _folder(example)
    elif marked and marked.role == INPUT:
        folder = marked.key.replace(BLANK, ANSWER_MARKERS.get(marked.marker.lower(), "out"))
    return f"{folder}/{name}" if folder else name


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _name(path: str) -> str:
    return path.rpartition("/")[2]
