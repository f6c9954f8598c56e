"""Pairing inputs with answers by their markers."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_veris.judge.build.languages import PROGRAM_MAGIC

from .markers import (
    BLANK,
    INPUT,
    STRONG_ANSWER,
    WEAK_ANSWER,
    Reading,
    is_never_data,
    plain_stem,
    read_folder,
    read_name,
)
from .names import Name, subject
from .pairs import Pairs as Pairs

TEMPLATE = re.compile(r"(.*/)?(makefile|manifest|requirements[^/]*|configure|[^/]*\.(h|c|py|pc|cmake|txt))\.in", re.I)
ANSWER_MARKERS = {"in": "out", "input": "output", "inputs": "outputs", "i": "o", "inp": "out", "stdin": "stdout"}
ANSWER_OR_OUTPUT = (
    "may be an answer or an old output, since the answers beside it are named differently. "
    "If it is an answer, rename it to match them. If not, delete it"
)


class _Answer(NamedTuple):
    path: str
    role: int


def pair_by_markers(root: Path, files: list[str], places: Mapping[str, Path] = {}) -> Pairs:
    return _Pairing(root, files, places).pairs


class _Pairing:
    def __init__(self, root: Path, files: list[str], places: Mapping[str, Path]) -> None:
        self.pairs = Pairs()
        self._root, self._places = root, places
        self._answers: dict[str, list[_Answer]] = defaultdict(list)
        twins, inputs = _twins(files), {}
        for path in files:
            roles = [twins[path]] if path in twins else list(dict.fromkeys(_keys(path)))
            for role, key in roles:
                if role != INPUT:
                    self._answers[key.lower()].append(_Answer(path, role))
            if keys := [key for role, key in roles if role == INPUT]:
                inputs[path] = keys
        chosen = {path: self._choose(path, keys) for path, keys in inputs.items()}
        self._pair_by_number(chosen, inputs)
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
                self.pairs.overruled[path] = other.path
            elif not filecmp.cmp(self._place(best.path), self._place(other.path), shallow=False):
                cure = "remove one, or choose with --veris-input-pattern and --veris-answer-pattern"
                self.pairs.unpaired[path] = f"has two answers that differ, {best.path} and {other.path}: {cure}"
        return best

    def _place(self, path: str) -> Path:
        return self._places.get(path) or self._root / path

    def _is_program(self, path: str) -> bool:
        """`g++ sol.cpp -o sol.out` is common too."""
        if not path.lower().endswith(".out") or _name(path)[0].isdigit():
            return False
        try:
            with open(self._place(path), "rb") as file:
                return file.read(4) in PROGRAM_MAGIC
        except OSError:
            return False

    def _pair_by_number(self, chosen: dict[str, _Answer | None], inputs: dict[str, list[str]]) -> None:
        """`1.in` with `01.ans`, where neither has a partner and no third file could be meant."""
        lone: dict[str, list[str]] = defaultdict(list)
        for path in (path for path, answer in chosen.items() if not answer and _is_marked_input(path)):
            for key in {_unpadded(key) for key in inputs[path]}:
                lone[key].append(path)
        spare: dict[str, set[_Answer]] = defaultdict(set)
        for answer, key in self._orphans(chosen) if lone else ():
            spare[_unpadded(key)].add(answer)
        for key, (path, *rivals) in lone.items():
            if not rivals and len(spare[key]) == 1 and (answer := spare[key].pop()).path != path:
                chosen[path] = answer
                self.pairs.remarks[path] = f"{answer.path} is taken for the answer to {path}."

    def _settle(self, chosen: dict[str, _Answer | None]) -> None:
        pairs = self.pairs
        strong: dict[tuple[str, ...], set[Name]] = defaultdict(set)
        if {answer.role for answer in chosen.values() if answer} == {STRONG_ANSWER, WEAK_ANSWER}:
            for path, answer in chosen.items():
                if answer and answer.role == STRONG_ANSWER:
                    strong[_family(path, answer.path)].add(_subject(answer.path))
        taken = {answer.path for answer in chosen.values() if answer}
        examples = {}
        for path, answer in chosen.items():
            if path in pairs.unpaired:
                continue
            if answer and answer.role == WEAK_ANSWER and _may_be_one_problem(path, answer.path, strong):
                pairs.suspects[path] = (answer.path, ANSWER_OR_OUTPUT)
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
        orphans = dict.fromkeys(answer.path for answer, _ in self._orphans(chosen))
        pairs.orphans = [path for path in orphans if path not in pairs.answers]

    def _orphans(self, chosen: dict[str, _Answer | None]) -> Iterator[tuple[_Answer, str]]:
        taken = {answer.path for answer in chosen.values() if answer}
        used = {x.path for found in self._answers.values() if any(x.path in taken for x in found) for x in found}
        for key, found in self._answers.items():
            yield from ((x, key) for x in found if x.path not in used and not self._is_program(x.path))


def _subject(path: str) -> Name:
    return subject(_name(path).partition(".")[0])


def _family(path: str, answer: str) -> tuple[str, ...]:
    """`in1.txt` and `1.in` come from different hands, which need not call their answers alike."""
    reading = _input_reading(path)
    return _folder(answer), reading.marker.lower() if reading else "", str(path.lower().endswith(".txt"))


def _may_be_one_problem(path: str, answer: str, subjects: dict[tuple[str, ...], set[Name]]) -> bool:
    """In a flat folder, `a1.ans` says nothing about `b1.out`."""
    beside = subjects.get(_family(path, answer), set())
    return bool(beside) and (not _subject(answer) or not beside.isdisjoint([(), _subject(answer)]))


def _unpadded(key: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", key.lower())


def _twins(files: list[str]) -> dict[str, tuple[int, str]]:
    """Files of one name in `in/` and `out/`. Their folders alone give their roles, whatever the name says."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for path in files:
        if (marked := read_folder(_folder(path))) and not is_never_data(path):
            found[f"{marked.key}/{_name(path)}"][path] = marked.role
    paired = {key: roles for key, roles in found.items() if len({role == INPUT for role in roles.values()}) > 1}
    return {
        path: (role, key)
        for key, roles in paired.items()
        for path, role in roles.items()
        if not path.lower().endswith((".out", ".ans"))
    }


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
    elif marked_folder and not readings and not is_never_data(path):
        yield marked_folder.role, f"{marked_folder.key}/{name}"
    if stem is not None and not readings:
        yield INPUT, f"{folder}/{stem}.{BLANK}"
    # The answer may simply add an extension, as `1.txt.a` and `1.in.ans` do.
    if (readings and readings[0].role == INPUT) or (stem is not None and not readings):
        yield INPUT, f"{folder}/{name}.{BLANK}"


def _input_reading(path: str) -> Reading | None:
    return next((reading for reading in read_name(_name(path)) if reading.role == INPUT), None)


def _is_marked_input(path: str) -> bool:
    folder = read_folder(_folder(path))
    return bool(_input_reading(path) or (folder and folder.role == INPUT and not is_never_data(path)))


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
