"""Writing a package's generated data and missing answers into it."""

import os
import shutil
from pathlib import Path

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import file_digest
from pytest_veris.files.saving import drafted
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.jury.recipes import Made
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem
from pytest_veris.results.case import Verdict

LEDGER = ".veris-generated"
"""The digest of each file that veris wrote. A file that still has it was not made by hand."""


class Writer:
    def __init__(self, problem: Problem, environment: Environment) -> None:
        self._problem, self._loaded, self._root = problem, LoadedProblem(problem, environment), problem.root
        self._ledger = self._read_ledger()
        self._wanted: set[str] = set()
        self.written: list[str] = []
        self.removed: list[str] = []
        self.errors: list[str] = []

    def write(self) -> None:
        problem, scratch = self._problem, self._loaded.environment.scratch
        judged = [case for case in problem.cases if case.recipe or not case.answer]
        cases = [*judged, *(test.case for test in problem.validator_tests if test.case.recipe), *problem.spare_cases]
        generated = self._loaded.generate(cases, compares=False)
        self.errors += generated.errors
        # Of the spare cases, only those that were made by hand are meant to be valid.
        unchecked = {test.case.name for test in problem.validator_tests if test.valid_input is False}
        unchecked |= {case.name for case in problem.spare_cases if generated.made[case.name].get(".in") != case.input}
        invalid = self._invalid([case for case in generated.cases if case.name not in unchecked])
        try:
            for case in cases:
                if case.name not in invalid:
                    self._write_case(case, generated.made.get(case.name, {}))
            for target, text in problem.derived_files.items():
                with scratch.file(text.encode()) as source:
                    self._put(source, target)
        finally:
            self._keep_ledger()

    def remove_leftovers(self) -> None:
        """Files that veris wrote, and that the package no longer declares. If it declares none, they are its data."""
        is_generated = any(case.recipe for case in self._problem.cases)
        for name in sorted(self._ledger.keys() - self._wanted):
            if is_generated and self._is_ours(path := self._root / name):
                path.unlink()
                self.removed.append(name)
            del self._ledger[name]
        self._keep_ledger()

    def _invalid(self, cases: list[Case]) -> set[str]:
        loaded, invalid = self._loaded, set()
        codes = [code for code in self._problem.validators if cases and loaded.sources.language_name(code)]
        for validator in map(loaded.validator, codes):
            for result in loaded.environment.scheduler.map(validator.validate, map(validator.given, cases)):
                if result.verdict is not Verdict.AC:
                    invalid.add(result.name)
                    self.errors.append(f"{result.name} is not written, as its input is invalid: {result.message}")
        return invalid

    def _write_case(self, case: Case, made: Made) -> None:
        # The answer to an input that was made by hand becomes the user's own, like that input.
        is_declared = made.get(".in") != case.input
        for kind, source in made.items():
            target = (case.answer or case.answer_target) if kind == ".ans" else None
            target = case.input if kind == ".in" else target or case.input.with_suffix(kind)
            if source != target and not self._put(source, target, is_declared) and kind == ".in":
                return  # its other files would not fit the input that stays

    def _put(self, source: Path, target: Path, is_declared: bool = True) -> bool:
        name, digest = target.relative_to(self._root).as_posix(), file_digest(source)
        self._wanted.add(name)
        if target.is_file() and file_digest(target) == digest:
            return True
        if os.path.lexists(target) and not self._is_ours(target):
            why = "it was edited after veris wrote it" if name in self._ledger else "veris did not write it"
            self.errors.append(f"{name} differs from what is generated, and {why}. Delete it first.")
            return False
        with drafted(target) as draft:
            shutil.copyfile(source, draft)
        self.written.append(name)
        if is_declared:
            self._ledger[name] = digest
        return True

    def _is_ours(self, path: Path) -> bool:
        is_inside = path.is_file() and path.resolve().is_relative_to(self._root.resolve())
        return is_inside and self._ledger.get(path.relative_to(self._root).as_posix()) == file_digest(path)

    def _read_ledger(self) -> dict[str, str]:
        file = self._root / LEDGER
        try:
            return msgspec.json.decode(file.read_bytes(), type=dict[str, str]) if file.exists() else {}
        except msgspec.DecodeError as error:
            raise SetupError(f"{file} is damaged: {error}. Delete it.") from None

    def _keep_ledger(self) -> None:
        if self._ledger != self._read_ledger():
            text = msgspec.json.format(msgspec.json.encode(self._ledger, order="sorted"))
            (self._root / LEDGER).write_bytes(text + b"\n")
