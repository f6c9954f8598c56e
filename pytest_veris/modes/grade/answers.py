"""The memory of what the grader said about a submission. It is a person's work, so it is kept out of any cache."""

from decimal import Decimal
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.directories import state_home


class Answers(msgspec.Struct):
    """By test. A target is a place in the list of submitted files, whose names need not be text."""

    targets: dict[str, int] = {}
    scores: dict[str, Decimal] = {}
    format: int = 1

    @classmethod
    def load(cls, key: str) -> "Answers":
        path = _path(key)
        try:
            answers = msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()
        except msgspec.DecodeError as error:
            raise SetupError(f"{path} is damaged ({error}). Delete it to be asked again.") from None
        if answers.format != 1:
            raise SetupError(f"{path} was written by a newer pytest-veris. Upgrade to read it.")
        return answers

    def save(self, key: str) -> None:
        draft = _path(key).with_suffix(".draft")
        draft.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft.write_bytes(msgspec.json.encode(self))
        draft.replace(_path(key))


def _path(key: str) -> Path:
    return state_home() / "answers" / f"{key}.json"
