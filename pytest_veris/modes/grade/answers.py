"""The memory of what the grader said about a submission. It is a person's work, so it is kept out of any cache."""

from decimal import Decimal
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError, too_new
from pytest_veris.files.directories import state_home
from pytest_veris.files.saving import drafted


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
            raise too_new(path)
        return answers

    def save(self, key: str) -> None:
        _path(key).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with drafted(_path(key)) as draft:
            draft.write_bytes(msgspec.json.encode(self))


def _path(key: str) -> Path:
    return state_home() / "answers" / f"{key}.json"
