"""Keeping a failing input as an ordinary case."""

from itertools import count
from pathlib import Path

from pytest_veris.problem.cases import Case

from .subject import FOLDER
from .trials import Trial


def save(trial: Trial, folder: Path, stem: str) -> Case:
    """Overwrites nothing. A case that is there already, under any name, is not saved twice."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(folder.glob("*.in")):
        if _holds(path, trial.input) and (trial.answer is None or _holds(path.with_suffix(".ans"), trial.answer)):
            return _case(path)
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    path = next(folder / f"{name}.in" for name in names if not any(folder.glob(f"{name}.*")))
    for suffix, content in (".in", trial.input), (".ans", trial.answer):
        if content is not None:
            with path.with_suffix(suffix).open("xb") as file:
                file.write(content)
    return _case(path)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def _case(path: Path) -> Case:
    answer = path.with_suffix(".ans")
    return Case(name=f"{FOLDER}/{path.stem}", input=path, answer=answer if answer.exists() else None)
