"""What the teacher brings besides the skeleton: folders of cases, and files to copy in."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.modes.mode import Context
from pytest_veris.problem.cases import Case
from pytest_veris.settings import BUILT_IN_CHECKERS, Settings
from pytest_veris.skeleton.model import Skeleton, SkeletonTest

from .submissions import walk

if TYPE_CHECKING:
    from pytest_veris.judge.judging import Judge

ANSWER_SUFFIXES = (".ans", ".out", ".expected", ".exp", ".ok")


class CaseFolder(NamedTuple):
    cases: list[Case]
    judge: "Judge"


class Materials:
    """All by test. Paths in a skeleton are relative to it."""

    def __init__(self, skeleton: Skeleton, context: Context) -> None:
        self._home, self._context = skeleton.path.parent, context
        self.paths: list[Path] = []
        """All that the skeleton names."""
        self.notes: list[str] = []
        self.files: dict[str, dict[str, Path]] = {}
        self.cases: dict[str, CaseFolder] = {}
        copies: dict[str, dict[str, Path]] = {}
        for check in skeleton.tests:
            try:
                copies |= {name: self._copies(name) for name in check.instructor_files if name not in copies}
                self.files[check.name] = {k: v for name in check.instructor_files for k, v in copies[name].items()}
                if check.cases:
                    self.cases[check.name] = self._case_folder(check, self._existing(check.cases))
            except SetupError as error:
                raise SetupError(f'{skeleton.path}: test "{check.name}": {error}') from None
        self.answers = {case.answer for each in self.cases.values() for case in each.cases if case.answer}
        self.provided = {name: path for each in self.files.values() for name, path in each.items()}

    def _existing(self, name: str) -> Path:
        if not (path := Path(os.path.normpath(self._home / name))).exists():
            raise SetupError(f"there is no {path}")
        self.paths.append(path)
        return path

    def _copies(self, name: str) -> dict[str, Path]:
        """As `cp -r NAME .` would make them."""
        files: dict[str, Path] = {}
        matches = sorted(self._home.glob(name)) if "*" in name and not os.path.isabs(name) else []
        for path in map(self._existing, map(str, matches) if matches else [name]):
            files |= {f"{path.name}/{k}": v for k, v in walk(path).items()} if path.is_dir() else {path.name: path}
        return files

    def _case_folder(self, check: SkeletonTest, folder: Path) -> CaseFolder:
        """Read and checked as `veris SOLUTION FOLDER` would, with the test's keys for options."""
        from pytest_veris.formats.reading import read_problem
        from pytest_veris.judge.jury.loaded import LoadedProblem
        from pytest_veris.modes.overrides import request_for, with_options

        checker = check.checker and (
            check.checker if check.checker in BUILT_IN_CHECKERS else str(self._existing(check.checker))
        )
        forgives = check.ignore_whitespace and checker == "diff"
        settings = Settings(
            data=folder,
            checker=checker,
            protocol=check.protocol,
            ignore_case=check.ignore_case,
            ignore_trailing_whitespace=forgives,
            ignore_trailing_blank_lines=forgives,
            abs_epsilon=check.abs_epsilon,
            rel_epsilon=check.rel_epsilon,
        )
        problem = with_options(read_problem(request_for(replace(self._context, settings=settings))), settings)
        if problem.errors:
            raise SetupError("\n".join(problem.errors))
        if problem.interactor or problem.passes > 1 or problem.input_file or problem.output_file:
            raise SetupError("these cases need more than standard input and output, which a skeleton cannot give")
        loaded = LoadedProblem(problem, self._context.environment)
        cases, judge = loaded.cases(), loaded.judge()
        if judge.checker.needs_answer and (unanswered := [case.name for case in cases if not case.answer]):
            raise SetupError(f"the case {unanswered[0]} has no answer")
        self.notes += problem.notes
        return CaseFolder(cases, judge)


def expected_outputs(paths: Iterable[Path]) -> Iterator[Path]:
    """The files at or under these paths that are named as the answer to an input beside them."""
    for top in paths:
        for path in walk(top).values() if top.is_dir() else [top]:
            if path.suffix in ANSWER_SUFFIXES and path.with_suffix(".in").exists():
                yield path
