"""What the formats share whose settings lie in one file beside the data."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from pytest_veris.errors import SetupError, unreadable
from pytest_veris.files.cache import digest
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.judge.check import TokenChecker
from pytest_veris.problem.cases import Case, Group
from pytest_veris.problem.model import Problem
from pytest_veris.text import some

from . import folder
from .listing import USUAL_FOLDERS
from .request import NoCasesError, Request

T = TypeVar("T")
Seconds = Annotated[float, Meta(gt=0, le=100_000)]
Mebibytes = Annotated[float, Meta(gt=0, le=1 << 24)]
Figure = Annotated[float, Meta(ge=0, le=1e15)]
FileName = Annotated[str, Meta(pattern=r"^(?!\.\.?$)[^/\\\0]*$")]
DATA_FOLDERS = ("data", "tests", "testdata")
CURES = {
    "checker": "Name a checker or an interactor of your own: --veris-checker, --veris-interactor.",
    "time": "Give one limit with --veris-time-limit.",
    "memory": "Give one limit with --veris-memory-limit.",
}


class DataManifest(Struct):
    request: Request
    path: Path
    notes: list[str] = []

    @property
    def folder(self) -> Path:
        return self.path.parent

    def error(self, text: object) -> SetupError:
        return SetupError(f"{self.request.label(self.path)}: {text}")

    def unsupported(self, what: str) -> SetupError:
        return self.error(f"veris cannot honour {what}.")

    def refuse(self, what: str, setting: str) -> None:
        """Stop, unless an option replaces that setting."""
        if setting not in self.request.overridden:
            raise self.error(f"veris cannot honour {what}.\n{CURES[setting]}")

    def only(self, values: Sequence[T], setting: str) -> T:
        """The one value that all cases have."""
        if any(value != values[0] for value in values):
            self.refuse(f"a {setting if setting == 'checker' else f'{setting} limit'} that differs by case", setting)
        return values[0]

    def load(self, schema: type[T]) -> T:
        if self.path.suffix in (".json", ".prob"):
            try:
                return self.convert(msgspec.json.decode(text_of(self.path)), schema)
            except (msgspec.DecodeError, RecursionError) as error:
                raise self.error(error) from None
        from .kattis.files import Files  # it imports YAML

        files = Files(self.folder)
        content = files.parse(self.path, text_of(self.path).encode())
        self.notes += files.warnings
        return self.convert(content, schema)

    def convert(self, content: object, schema: type[T]) -> T:
        try:
            return msgspec.convert(content, schema, strict=False)
        except msgspec.ValidationError as error:
            raise self.error(error) from None

    def file(self, name: str, *other_folders: Path) -> Path:
        """A file that it names."""
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise self.error(f"{name} lies outside its folder.")
        for place in (self.folder, *other_folders):
            if os.path.isfile(place / name):
                return place / name
        raise self.error(f"it lists {name}, which is not there.")

    def written(self, tests: Sequence[tuple[str, str, str | None]]) -> list[Case]:
        """Cases from the texts that it holds: a name, an input, and an answer or None."""

        def write(draft: Path) -> None:
            for number, (_, given, answer) in enumerate(tests, 1):
                (draft / f"{number}.in").write_bytes(given.encode(errors="replace"))
                (draft / f"{number}.ans").write_bytes((answer or "").encode(errors="replace"))

        entry = self.request.cache.folder(digest("written", tests), write)
        return [
            Case(name=name, input=entry / f"{number}.in", answer=None if answer is None else entry / f"{number}.ans")
            for number, (name, _, answer) in enumerate(tests, 1)
        ]

    def empty(self) -> Path:
        """The input of a case that names none."""
        return self.written([("", "", None)])[0].input

    def problem(self, listed: Callable[[], Group] | None = None, **settings: Any) -> Problem:
        """With the cases that it lists, or else with the folder's. Those that the user's patterns find win."""
        request = self.request
        if request.patterns or not listed:
            found = folder.read(request)
            return replace(found, format=self.path.name, notes=[*found.notes, *self.notes], **settings)
        whole = _with_distinct_names(listed())
        cases = list(whole.cases())
        is_part = self.folder in request.path.parents and request.path.is_dir()

        def chosen(case: Case) -> Case | None:
            is_inside = not is_part or case.input.is_relative_to(request.path)
            return case if is_inside and request.selects(case.name) else None

        if not (data := whole.mapped(chosen)).children:
            names = f"Its cases have names such as {some([case.name for case in cases], 3)}." * bool(cases)
            raise NoCasesError(f"No cases found in {request.label(self.path)}. {names}".strip())
        if unlisted := self._unlisted(cases):
            self.notes.append(f"Not judged, since {self.path.name} does not list them: {some(unlisted)}.")
        is_scored = any(case.points for case in cases) and len(list(data.cases())) == len(cases)
        found = Problem(root=self.folder, comparison=TokenChecker(), format=self.path.name, notes=self.notes)
        return replace(found, data=data, scoring=is_scored, **settings)

    def _unlisted(self, cases: list[Case]) -> list[str]:
        """The files that lie beside the inputs, and are named like them."""
        used = {path for case in cases for path in (case.input, case.answer)}
        kinds = {(case.input.parent, case.input.suffix) for case in cases if not case.recipe and case.input.suffix}
        found = (path for place, suffix in kinds for path in place.iterdir() if path.suffix == suffix)
        return sorted(path.name for path in found if path not in used and not path.name.startswith("."))


def find(request: Request, names: Sequence[str], sign: str = "") -> DataManifest | None:
    """The file that goes with the data. Other programs use the same names, so its text has to match `sign`."""
    root = request.root
    above = (each.parent for each in takewhile(lambda each: each.name in USUAL_FOLDERS, (root, *root.parents)))
    is_own = request.was_named or any(solution.parent == root for solution in request.solutions)
    places = [root, *above, *(root / name for name in DATA_FOLDERS if is_own)]
    paths = [os.path.join(place, name) for place in places for name in names]
    if request.was_named:
        below = [path for path in request.listing.files if path.endswith(tuple(names))]
        paths += [os.path.join(root, path) for path in below if len(below) == 1 and os.path.basename(path) in names]
    for path in map(Path, filter(os.path.isfile, paths)):
        if re.search(sign, text_of(path), re.MULTILINE):
            return DataManifest(request, path)
    return None


def text_of(path: Path) -> str:
    try:
        return cleaned_text(path)
    except OSError as error:
        raise unreadable(error) from error


def worth(cases: Iterable[Case], points: float) -> tuple[Case, ...]:
    return tuple(replace(case, points=points, checker_scores="share") for case in cases)


def subtask(name: str, cases: Sequence[Case], aggregation: str = "min", requires: Iterable[str] = ()) -> Group:
    points = [case.points for case in cases]
    best = sum(points) if aggregation == "sum" else max(points, default=0)
    return Group(
        name=name,
        children=tuple(cases),
        aggregation=aggregation,
        bounds=(0, best),
        enforces_bounds=False,
        requires=tuple(requires),
    )


def summed(children: Sequence[Case | Group]) -> Group:
    best = sum(child.points if isinstance(child, Case) else child.bounds[1] for child in children)
    return Group(children=tuple(children), bounds=(0, best), enforces_bounds=False)


def _with_distinct_names(data: Group) -> Group:
    """One input may serve several subtasks."""
    uses, taken = Counter[str](), {case.name for case in data.cases()}

    def renamed(case: Case) -> Case:
        uses[case.name] += 1
        name = case.name
        while uses[case.name] > 1 and name in taken:
            name = f"{name}-{uses[case.name]}"
        taken.add(name)
        return replace(case, name=name)

    return data.mapped(renamed)
