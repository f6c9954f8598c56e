"""Reads data/ into groups and cases, by the rules of testdata.yaml or of test_group.yaml."""

import math
import os
from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.listing import IGNORED, entries
from pytest_veris.problem.cases import EVERY_VALIDATOR, ROOT, Case, CheckerScores, Group, Words
from pytest_veris.problem.model import ValidatorTest
from pytest_veris.problem.scoring import AGGREGATIONS, VERDICT_MODES
from pytest_veris.results.case import Verdict

from .files import Files
from .schema import Arguments, LegacyGroup, ModernCase, ModernGroup, NamedFlags

S = TypeVar("S", bound=Struct)
JUDGED = ("sample", "secret")
VALIDATOR_TESTS = ("invalid_input", "invalid_output", "valid_output")


class Data(Struct, kw_only=True):
    """What both kinds of data folder share."""

    files: Files
    scoring: bool
    constants: dict[str, str] = {}

    def name(self, path: Path) -> str:
        return path.relative_to(self.files.root / "data").as_posix()

    def settings(self, path: Path, schema: type[S], inherited: dict[str, Any]) -> S:
        return self.files.convert(path, inherited | self.files.load(path, self.constants), schema)

    def top_folders(self) -> list[Path]:
        found = entries(self.files.root / "data")
        for path in found:
            if path.suffix == ".in" or (path.is_dir() and path.name not in JUDGED + VALIDATOR_TESTS):
                self.files.warn(path, "is not judged; cases belong in data/sample or data/secret")
        return [path for path in found if path.name in JUDGED]

    def listing(self, folder: Path, answered: bool = True) -> tuple[list[str], dict[str, os.DirEntry[str]]]:
        """A folder's inputs and subfolders, and all that it holds. Half a case is reported and left out."""
        held = {entry.name: entry for entry in (os.scandir(folder) if folder.is_dir() else ())}
        kept = []
        for name in sorted(name for name in held if not name.startswith(IGNORED)):
            stem, _, extension = name.rpartition(".")
            if held[name].is_dir():
                if folder.resolve().is_relative_to((folder / name).resolve()):
                    self.files.error(folder / name, "links to a folder that holds it")
                elif extension != "files":
                    kept.append(name)
            elif extension == "ans" and f"{stem}.in" not in held:
                self.files.error(folder / name, "this answer has no input")
            elif extension in ("IN", "In", "iN"):
                self.files.error(folder / name, "is not judged; an input's name ends in .in, in lower case")
            elif extension != "in" or not stem:
                continue
            elif not held[name].is_file():
                self.files.error(folder / name, "is a broken link")
            elif answered and not (f"{stem}.ans" in held and held[f"{stem}.ans"].is_file()):
                self.files.error(folder / name, "this input has no answer")
            else:
                kept.append(name)
        return kept, held

    def cases_in(self, folder: Path, held: Container[str]) -> Callable[..., Case]:
        """Makes the folder's cases, from the names of their inputs."""
        prefix = self.name(folder)

        def test(name: str, **settings: Any) -> Case:
            stem = name.removesuffix(".in")
            answer = folder / f"{stem}.ans"
            shown = answer if prefix.startswith("sample") and f"{stem}.ans.statement" not in held else None
            shown = folder / f"{stem}.out" if f"{stem}.out" in held else shown
            return Case(name=f"{prefix}/{stem}", input=folder / name, answer=answer, shown_output=shown, **settings)

        return test


class LegacyData(Data, kw_only=True):
    """Every folder is a group, and inherits each key from the nearest testdata.yaml that sets it."""

    checker_flags: Words
    checker_scores: CheckerScores

    def read(self) -> Group:
        return self._group(self.files.root / "data", LegacyGroup())

    def _group(self, folder: Path, parent: LegacyGroup) -> Group:
        file = folder / "testdata.yaml"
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
        names, held = self.listing(folder)
        test = partial(
            self.cases_in(folder, held),
            checker_args=(*self.checker_flags, *outputs.flags.split()),
            validator_args={inputs.name: tuple(inputs.flags.split())},
            points=own.accept_score,
            checker_scores=self.checker_scores,
        )
        for name in names:
            yield self._group(folder / name, own) if held[name].is_dir() else test(name)


class ModernData(Data, kw_only=True):
    """Only sample, secret and the folders of secret that hold a test_group.yaml are groups."""

    _top: Arguments = Arguments()

    def read(self) -> Group:
        self._top = self._settings(self.files.root / "data", self._top)  # BAPCtools puts arguments there
        groups = tuple(self._group(folder, self._top) for folder in self.top_folders())
        best = sum(group.bounds[1] for group in groups)
        root = Group(name=ROOT, children=groups, bounds=(0, best))
        self._check_dependencies(root)
        return root

    def validator_tests(self) -> Iterator[ValidatorTest]:
        for kind in VALIDATOR_TESTS:
            folder = self.files.root / "data" / kind
            for test in self._cases(folder, self._settings(folder, self._top), answered=kind != "invalid_input"):
                output = test.input.with_suffix(".out")
                if kind == "invalid_input":
                    yield ValidatorTest(replace(test, answer=None), valid_input=False)
                elif output.is_file():
                    yield ValidatorTest(test, True, output, Verdict.AC if kind == "valid_output" else Verdict.WA)
                else:
                    self.files.error(test.input, f"has no {output.name}")

    def _settings(self, folder: Path, parent: Arguments) -> ModernGroup:
        if (folder / "testdata.yaml").exists():
            self.files.warn(folder / "testdata.yaml", "is ignored; this version calls it test_group.yaml")
        return self.settings(folder / "test_group.yaml", ModernGroup, _arguments(parent))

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
        groups = [path.parent for path in sorted(secret.glob("[!.-]*/test_group.yaml"))]
        if groups and (loose := [x for x in entries(secret) if x not in groups and (x.is_dir() or x.suffix == ".in")]):
            report = self.files.error if self.scoring else self.files.warn
            report(loose[0], "lies beside groups, so it has to be in a folder with a test_group.yaml")
            return []
        return groups

    def _cases(self, folder: Path, settings: Arguments, answered: bool = True) -> Iterator[Case]:
        names, held = self.listing(folder, answered)
        test = self.cases_in(folder, held)
        for stem, name in sorted((name.removesuffix(".in"), name) for name in names):
            if held[name].is_dir():
                if (folder / name / "test_group.yaml").exists() and self.name(folder).startswith(JUDGED):
                    self.files.warn(folder / name, "cannot be a group here; only its arguments apply")
                yield from self._cases(folder / name, self._settings(folder / name, settings), answered)
                continue
            own = settings
            if f"{stem}.yaml" in held:
                own = self.settings(folder / f"{stem}.yaml", ModernCase, _arguments(settings))
            given = own.input_validator_args
            yield test(
                name,
                args=own.args,
                checker_args=own.output_validator_args,
                validator_args=given if isinstance(given, dict) else {EVERY_VALIDATOR: given},
                checker_scores="ignored",
                files=folder / f"{stem}.files" if f"{stem}.files" in held else None,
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
