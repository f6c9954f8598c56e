"""The cases of an `init.yml`. A case inherits every key from its batch, and a batch from the top."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_veris.formats.listing import Listing
from pytest_veris.formats.manifest import DataManifest, Figure, FileName, subtask, summed, worth
from pytest_veris.problem.cases import Case, Group, Recipe
from pytest_veris.problem.model import Problem

from .programs import DmojProgram, code_of, deciders, grader

MAX_CASES = 100_000
NUMBERS = r".*?(?:(?:^|\W)(?P<batch>\d+)[^\d\s]+)?(?P<case>\d+)[^\d\s]*$"
UNSUPPORTED = ("output_only", "communication")
Keys = dict[str, Any]


class _Formats(Struct):
    input_format: str = rf"(?=.*?\.in|in){NUMBERS}"
    output_format: str = rf"(?=.*?\.out|out){NUMBERS}"
    case_points: list[Figure] | None = None


class _Init(Struct):
    archive: str = ""
    test_cases: list[Keys] | _Formats = field(default_factory=_Formats)
    pretest_test_cases: list[Keys] = []
    output_limit_length: int | None = None
    symlinks: dict[FileName, str] = {}
    binary_data: str = "false"
    unbuffered: str = "false"


class _Batch(Struct):
    batched: list[Keys]
    dependencies: list[int] = []


class _DmojCase(Struct):
    given: str = field(name="in", default="")
    out: str = ""
    points: Figure = 1
    generator: str | list[str] | DmojProgram = ""
    generator_args: list[str] = []
    generator_in: str = ""


def read_init(manifest: DataManifest) -> Problem:
    top = manifest.load(Keys)
    init = manifest.convert(top, _Init)
    if key := next((key for key in top if key in UNSUPPORTED or key.endswith("+")), None):
        raise manifest.unsupported(key)
    links = {target: name for name, target in init.symlinks.items()}
    if others := links.keys() - {"/dev/stdin", "/dev/stdout"}:
        raise manifest.unsupported(f"the link to {min(others)}")
    if _is_on(init.unbuffered):
        manifest.notes.append("DMOJ would turn off the solution's buffering. Here it has to flush.")
    cases = _Cases(manifest, top, init)
    data = None if manifest.request.patterns else cases.data()
    checker = manifest.only(cases.checkers or [top.get("checker")], "checker")
    settings = deciders(manifest, top | {"checker": checker}, is_binary=_is_on(init.binary_data))
    if data and (keywords := settings.pop("keywords", None)) is not None:
        data = _with_keywords(data, keywords)
    return manifest.problem(
        (lambda: data) if data and data.children else None,
        output_limit=init.output_limit_length,
        input_file=links.get("/dev/stdin"),
        output_file=links.get("/dev/stdout"),
        allows_streams=bool(links),
        cleans_inputs=not _is_on(init.binary_data),
        cleans_answers=not _is_on(init.binary_data),
        **settings,
        **grader(manifest, top),
    )


class _Cases:
    def __init__(self, manifest: DataManifest, top: Keys, init: _Init) -> None:
        self._manifest, self._top, self._init = manifest, top, init
        self._archive: list[Path] = []
        self._batches = 0
        self.checkers: list[object] = []
        """Each case's."""

    def data(self) -> Group:
        manifest, init = self._manifest, self._init
        if init.archive and os.path.isfile(manifest.folder / init.archive):  # else it may have been unpacked
            from pytest_veris.files.archive import unpacked

            self._archive = [unpacked(manifest.file(init.archive), manifest.request.cache)]
        listed = init.test_cases if isinstance(init.test_cases, list) else self._matched(init.test_cases)
        pretests = [self._child(keys, {"points": 0}) for keys in init.pretest_test_cases]
        return summed([*pretests, *(self._child(keys, {}) for keys in listed)])

    def _child(self, own: Keys, forced: Keys) -> Case | Group:
        keys = self._top | own
        if "batched" not in own:
            return self._case(keys | forced)
        batch = self._manifest.convert(own, _Batch)
        self._batches += 1
        if not all(1 <= number < self._batches for number in batch.dependencies):
            raise self._manifest.error(f"batch {self._batches} depends on one that does not come before it.")
        if any("batched" in each for each in batch.batched):
            raise self._manifest.error("batches do not nest.")
        cases = [self._case(keys | each | forced) for each in batch.batched]
        return subtask(f"batch {self._batches}", cases, requires=(f"batch {number}" for number in batch.dependencies))

    def _case(self, keys: Keys) -> Case:
        manifest, own = self._manifest, self._manifest.convert(keys, _DmojCase)
        self.checkers.append(keys.get("checker"))
        if len(self.checkers) > MAX_CASES:
            raise manifest.error(f"it lists more than {MAX_CASES:,} cases.")
        name, answer = os.path.splitext(own.given)[0] or str(len(self.checkers)), self._file(own.out)
        if own.given and (own.generator_args or own.generator_in):
            raise manifest.error(f"case {name} has both an input and a generator's arguments.")
        if not own.generator and (own.generator_args or own.generator_in):
            raise manifest.error(f"case {name} has a generator's arguments, but there is no generator.")
        given, recipe = self._file(own.given), None
        if own.generator and not (given and answer):
            stated = own.generator if isinstance(own.generator, DmojProgram) else DmojProgram(source=own.generator)
            recipe = Recipe(
                code_of(manifest, stated),
                tuple(own.generator_args or stated.args),
                stdin=self._file(own.generator_in),
                answers_on_stderr=not answer,
                given=((".in", given),) if given else (),
            )
        given = given or (manifest.folder / f"{name}.generated" if recipe else manifest.empty())
        return worth([Case(name=name, input=given, answer=answer, recipe=recipe)], own.points)[0]

    def _file(self, name: str) -> Path | None:
        return self._manifest.file(name, *self._archive) if name else None

    def _matched(self, formats: _Formats) -> list[Keys]:
        """Where no case is listed, the names in the archive give the batches and the cases."""
        batches: dict[tuple[bool, int | str], dict[int | str, Keys]] = defaultdict(lambda: defaultdict(dict))
        files = Listing(self._archive[0] if self._archive else self._manifest.folder, True).files
        try:
            for key, pattern in (("in", formats.input_format), ("out", formats.output_format)):
                for found in filter(None, map(re.compile(pattern, re.IGNORECASE).match, files)):
                    batch, case = found.groupdict().get("batch"), _position(found["case"])
                    members = batches[batch is not None, case if batch is None else _position(batch)]
                    if members[case].setdefault(key, found.string) != found.string:
                        raise ValueError(f"{members[case][key]} and {found.string} have the same number")
        except (re.error, IndexError, ValueError, TypeError) as error:
            raise self._manifest.error(f"cannot number the cases: {error}.") from None
        listed = []
        for is_batch, position in sorted(batches, key=lambda pair: (isinstance(pair[1], int), pair[1])):
            cases = [keys for _, keys in sorted(batches[is_batch, position].items(), key=lambda x: f"{x[0]:>20}")]
            listed.append({"batched": cases} if is_batch else cases[0])
        if formats.case_points is None:
            return listed
        if len(formats.case_points) < len(listed):
            raise self._manifest.error(f"case_points has fewer entries than the {len(listed)} cases and batches.")
        return [keys | {"points": points} for keys, points in zip(listed, formats.case_points, strict=False)]


def _position(text: str) -> int | str:
    return int(text) if re.fullmatch("[0-9]+", text) else text


def _is_on(text: str) -> bool:
    return text.lower() in ("true", "yes", "on", "1")


def _with_keywords(data: Group, keywords: Keys) -> Group:
    """What DMOJ tells a Python checker of each case."""
    batches = {id(case): number for number, group in enumerate(data.groups()) for case in group.children}
    positions = {id(case): position for position, case in enumerate(data.cases())}

    def told(case: Case) -> Case:
        own = {"point_value": case.points or 1, "case_position": positions[id(case)], "batch": batches[id(case)]}
        return replace(case, checker_args=(json.dumps(own | keywords, default=str),))

    return data.mapped(told)
