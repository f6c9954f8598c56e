"""Reads data/ into groups and cases, by the rules of testdata.yaml or of test_group.yaml."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.listing import entries
from pytest_veris.problem.cases import EVERY_VALIDATOR, ROOT, Case, CheckerScores, Group, Words
from pytest_veris.problem.model import ValidatorTest
from pytest_veris.problem.scoring import AGGREGATIONS, VERDICT_MODES
from pytest_veris.results.case import Verdict

from .files import Files
from .folders import JUDGED, DataFolders
from .generators import UNJUDGED
from .schema import Arguments, ArgumentsByName, LegacyGroup, ModernCase, ModernGroup, NamedFlags

S = TypeVar("S", bound=Struct)
VALIDATOR_TESTS = ("invalid_input", "invalid_answer", "invalid_output", "valid_output")
TEST_FOLDERS = {name: kind for kind in VALIDATOR_TESTS for name in (kind, f"{kind}s")} | {"bad": "invalid_input"}
"""Older versions of BAPCtools have them in the plural. The oldest has invalid inputs and answers in `bad`."""


class Data(Struct, kw_only=True):
    """What both kinds of data folder share."""

    files: Files
    scoring: bool
    folders: DataFolders
    constants: dict[str, str] = {}

    def name(self, path: Path) -> str:
        return self.folders.name(path)

    def settings(self, path: Path, schema: type[S], inherited: dict[str, Any]) -> S:
        return self.files.convert(path, inherited | self.files.load(path, self.constants), schema)

    def top_folders(self) -> list[Path]:
        top = self.files.root / "data"
        found = sorted({*entries(top), *(top / name for name in self.folders.plan.children.get(top, ()))})
        for path in found:
            if path.suffix == ".in" or (path.is_dir() and path.name not in (*JUDGED, *TEST_FOLDERS, *UNJUDGED)):
                self.files.warn(path, "is not judged; cases belong in data/sample or data/secret")
        return [path for path in found if path.name in JUDGED]


class LegacyData(Data, kw_only=True):
    """Every folder is a group, and inherits each key from the nearest testdata.yaml that sets it."""

    checker_flags: Words
    checker_scores: CheckerScores

    def read(self) -> Group:
        return self._group(self.files.root / "data", LegacyGroup())

    def _group(self, folder: Path, parent: LegacyGroup) -> Group:
        file = folder / "testdata.yaml"
        if self.files.has(folder / "test_group.yaml"):
            self.files.warn(folder / "test_group.yaml", "is ignored; this version calls it testdata.yaml")
        own, is_root = self.settings(file, LegacyGroup, asdict(parent)), folder == self.files.root / "data"
        children = (self._group(path, own) for path in self.top_folders()) if is_root else self._children(folder, own)
        flags = own.grader_flags.split()
        return Group(
            name=self.name(folder),
            children=tuple(children),
            aggregation=next((flag for flag in reversed(flags) if flag in AGGREGATIONS), "sum"),
            verdict_mode=next((flag for flag in reversed(flags) if flag in VERDICT_MODES), "worst_error"),
            accept_if_any="accept_if_any_accepted" in flags,
            stop_at_reject=own.on_reject == "break",
            ignore_sample=is_root and "ignore_sample" in flags,
            reject_score=own.reject_score,
            bounds=self._bounds(file, own.range),
            grader_args=tuple(flags) if own.grading == "custom" else None,
        )

    def _bounds(self, file: Path, text: str) -> tuple[float, float]:
        try:
            low, high = map(float, text.split())
        except ValueError:
            raise SetupError(f"{self.files.name(file)}: range must be two numbers, such as `0 100`.") from None
        return low, high

    def _children(self, folder: Path, own: LegacyGroup) -> Iterator[Case | Group]:
        inputs, outputs = (
            flags if isinstance(flags, NamedFlags) else NamedFlags(EVERY_VALIDATOR, flags)
            for flags in (own.input_validator_flags, own.output_validator_flags)
        )
        listed = self.folders.listing(folder)
        test = partial(
            listed.case,
            checker_args=(*self.checker_flags, *outputs.flags.split(), *_words(own.output_validator_args)),
            validator_args=_by_validator(own.input_validator_args or {inputs.name: inputs.flags}),
            points=own.accept_score,
            checker_scores=self.checker_scores,
        )
        for name in listed.names:
            yield self._group(folder / name, own) if name in listed.subfolders else test(name)


class ModernData(Data, kw_only=True):
    """Only sample, secret and the folders of secret that hold a test_group.yaml are groups."""

    reads_testdata: bool = False
    """The drafts call test_group.yaml testdata.yaml."""
    top: Arguments = Arguments()

    def read(self) -> Group:
        self.top = self._settings(self.files.root / "data", self.top)  # BAPCtools puts arguments there
        groups = tuple(self._group(folder, self.top) for folder in self.top_folders())
        best = sum(group.bounds[1] for group in groups)
        root = Group(name=ROOT, children=groups, bounds=(0, best))
        self._check_dependencies(root)
        return root

    def validator_tests(self) -> Iterator[ValidatorTest]:
        for name, kind in TEST_FOLDERS.items():
            folder = self.files.root / "data" / name
            for test in self._cases(folder, self._settings(folder, self.top), answered=kind != "invalid_input"):
                output = test.input.with_suffix(".out")
                if kind == "invalid_answer" or (name == "bad" and test.answer):
                    yield ValidatorTest(test, valid_input=True, invalid_answer=True)
                elif kind == "invalid_input":
                    yield ValidatorTest(replace(test, answer=None), valid_input=False)
                elif test.shown_output or (test.recipe and test.recipe.generator):
                    yield ValidatorTest(test, True, output, Verdict.AC if kind == "valid_output" else Verdict.WA)
                else:
                    self.files.error(test.input, f"has no {output.name}")

    def _file(self, folder: Path) -> Path:
        older, newer = folder / "testdata.yaml", folder / "test_group.yaml"
        if self.files.has(older):
            if self.reads_testdata and not self.files.has(newer):
                return older
            self.files.warn(older, "is ignored; this version calls it test_group.yaml")
        return newer

    def _settings(self, folder: Path, parent: Arguments) -> ModernGroup:
        return self.settings(self._file(folder), ModernGroup, _arguments(parent))

    def _group(self, folder: Path, parent: Arguments) -> Group:
        name, own = self.name(folder), self._settings(folder, parent)
        groups = self._subgroups(folder) if name == "secret" else []
        children: list[Case | Group] = [*(self._group(x, own) for x in groups)] or [*self._cases(folder, own)]
        if not self.scoring or name == "sample":
            if own.max_score or own.score_aggregation or own.require_pass:
                self.files.warn(folder / "test_group.yaml", "sets how to score cases that earn no score")
            return Group(name=name, children=tuple(children), bounds=(0, 0))
        aggregation = own.score_aggregation or ("sum" if name == "secret" else "pass-fail")
        best = float((own.max_score or ("100" if name == "secret" else "inf")).replace("unbounded", "inf"))
        if aggregation == "pass-fail" and best == math.inf:
            raise SetupError(f"data/{name} is scored all or nothing, so its test_group.yaml needs a max_score.")
        if best < math.inf and any(isinstance(child, Group) and child.bounds[1] == math.inf for child in children):
            self.files.error(folder, "has a max_score, so each of its groups needs one too")
        points = best / max(len(children), 1) if aggregation == "sum" else best
        scores = "forbidden" if aggregation == "pass-fail" else "capped"
        scored = (x if isinstance(x, Group) else replace(x, points=points, checker_scores=scores) for x in children)
        return Group(
            name=name,
            children=tuple(scored),
            aggregation=aggregation,
            bounds=(0, best),
            requires=(own.require_pass,) if isinstance(own.require_pass, str) else own.require_pass,
        )

    def _subgroups(self, secret: Path) -> list[Path]:
        """Groups beside loose cases are read as plain folders, so that every case is still judged."""
        held = [secret / name for name in self.folders.listing(secret).names]
        groups = [path for path in held if path.suffix != ".in" and self.files.has(path / "test_group.yaml")]
        if groups and (loose := [path for path in held if path not in groups]):
            report = self.files.error if self.scoring else self.files.warn
            report(loose[0], "lies beside groups, so it has to be in a folder with a test_group.yaml")
            return []
        return groups

    def _cases(self, folder: Path, settings: Arguments, answered: bool = True) -> Iterator[Case]:
        listed = self.folders.listing(folder, answered)
        for stem, name in sorted((name.removesuffix(".in"), name) for name in listed.names):
            if name in listed.subfolders:
                if self.files.has(folder / name / "test_group.yaml") and self.name(folder).startswith(JUDGED):
                    self.files.warn(folder / name, "cannot be a group here; only its arguments apply")
                yield from self._cases(folder / name, self._settings(folder / name, settings), answered)
                continue
            own = settings
            if f"{stem}.yaml" in listed.held:
                own = self.settings(folder / f"{stem}.yaml", ModernCase, _arguments(settings))
            yield listed.case(
                name,
                args=own.args,
                checker_args=_words(own.output_validator_args),
                validator_args=_by_validator(own.input_validator_args),
                answer_validator_args=_by_validator(own.answer_validator_args),
                checker_scores="ignored",
                files=folder / f"{stem}.files" if f"{stem}.files" in listed.held else None,
            )

    def _check_dependencies(self, root: Group) -> None:
        names = {group.name for group in root.groups()} - {ROOT, "secret"} | {"sample"}
        for group in root.groups():
            for name in group.requires:
                if name not in names or name >= group.name:
                    raise SetupError(
                        f"data/{group.name}/test_group.yaml: require_pass names {name}, which is no earlier group.\n"
                        "Write `sample`, or a group's path such as `secret/group1`."
                    )


def _arguments(settings: Arguments) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in Arguments.__struct_fields__}


def _words(given: str | Words) -> Words:
    return tuple(given.split()) if isinstance(given, str) else given


def _by_validator(given: ArgumentsByName) -> dict[str, Words]:
    by_name = given if isinstance(given, dict) else {EVERY_VALIDATOR: given}
    return {name: _words(each) for name, each in by_name.items()}
