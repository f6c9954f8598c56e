"""A problem as Competitive Companion sends it, and the folder that is made of it."""

import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from math import ceil
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

# One plain name: it can neither leave a case's working folder nor start another line in pytest.ini.
_FileName = Annotated[str, Meta(pattern=r"\A\w[\w.+-]*\Z", max_length=100)]
_Limit = Annotated[float, Meta(ge=0)] | None
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_LONGEST_NAME = 60


class Sample(Struct, frozen=True):
    input: str
    output: str


class Stream(Struct, frozen=True, rename="camel"):
    type: str = "standard"
    file_name: _FileName | None = None


class CompanionProblem(Struct, frozen=True, rename="camel"):
    name: str
    tests: Annotated[list[Sample], Meta(max_length=1000)]
    group: str = ""
    url: str = ""
    interactive: bool | None = False
    time_limit: _Limit = None
    """Milliseconds."""
    memory_limit: _Limit = None
    """Megabytes."""
    input: Stream = Stream()
    output: Stream = Stream()

    @property
    def caveats(self) -> list[str]:
        texts = {
            "It is interactive: its samples are dialogues. Set veris_tool or veris_interactor.": self.interactive,
            "Its input file has no fixed name, so it is set up for the standard streams.": self.input.type == "regex",
        }
        return [text for text, applies in texts.items() if applies]


def save(problem: CompanionProblem, target: Path) -> tuple[Path, int]:
    """Write whichever of the problem's files are missing. Returns its folder and the number of files written."""
    folder = _folder(problem, target)
    folder.mkdir(parents=True, exist_ok=True)
    bundles = [{folder / "pytest.ini": _settings(problem)}]
    for number, sample in enumerate(problem.tests, 1):
        bundles.append({folder / f"sample-{number}.in": sample.input, folder / f"sample-{number}.ans": sample.output})
    written = 0
    for bundle in bundles:
        # An answer is never put beside an input that the user may have changed.
        if not any(path.exists() for path in bundle):
            for path, text in bundle.items():
                with suppress(FileExistsError), path.open("xb") as file:
                    file.write(text.encode())
                    written += 1
    return folder, written


def _folder(problem: CompanionProblem, target: Path) -> Path:
    """The first of `group/name`, `group/name-2`, ... that holds no other problem."""
    judge, _, contest = problem.group.partition(" - ")
    group = next(_numbered(target, _slug(contest if contest.startswith(judge) else problem.group) or "problems"))
    heading = _heading(problem).encode()
    return next(
        folder
        for folder in _numbered(group, _slug(problem.name) or "problem")
        if not (ini := folder / "pytest.ini").exists()
        or heading in ini.read_bytes().removeprefix(BOM_UTF8).splitlines()
    )


def _numbered(parent: Path, name: str) -> Iterator[Path]:
    """Places for a folder. A link will not do, as it may lead anywhere."""
    for number in count(1):
        path = parent / (name if number == 1 else f"{name}-{number}")
        if not path.is_symlink() and (path.is_dir() or not path.exists()):
            yield path


def _slug(title: str) -> str:
    """Letters and digits of any script, joined by hyphens."""
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in title.lower())
    slug = "-".join(kept.split())[:_LONGEST_NAME].rstrip("-")
    return f"{slug}-1" if _WINDOWS_DEVICE.fullmatch(slug) else slug


def _heading(problem: CompanionProblem) -> str:
    """The line by which a folder is known to be this problem's."""
    text = "".join(char if char.isprintable() else " " for char in f"# {problem.name} {problem.url}")
    return " ".join(text.split())


def _settings(problem: CompanionProblem) -> str:
    has_names = problem.input.type != "regex"
    settings = {
        "veris_time_limit": problem.time_limit and f"{problem.time_limit / 1000:g}",
        "veris_memory_limit": problem.memory_limit and ceil(problem.memory_limit),
        "veris_input_file": problem.input.type == "file" and problem.input.file_name,
        "veris_output_file": has_names and problem.output.type == "file" and problem.output.file_name,
    }
    comments = [_heading(problem), *(f"# {caveat}" for caveat in problem.caveats)]
    return "\n".join([*comments, "[pytest]", *(f"{key} = {value}" for key, value in settings.items() if value), ""])
