"""Results that are remembered between runs, by the content of all that they depend on."""

import functools
from importlib.metadata import version

from msgspec.structs import replace

from pytest_veris.files.cache import digest
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult

from .environment import Environment

GROUP_SETTINGS = ("testdata.yaml", "test_group.yaml")
"""What they say is in the case already, and they would keep a case that two groups share from running once."""

Results = dict[str, CaseResult]
"""By the key of the case."""


class ResultCache:
    """One program's results on one problem."""

    def __init__(self, environment: Environment, *depends_on: object) -> None:
        self._environment, self._key = environment, digest("results", _version(), depends_on)
        self._stored = None if environment.is_rejudging else environment.cache.read(self._key)

    def key(self, case: Case) -> str:
        """Identical cases have the same key."""
        contents = [path and self._environment.content(path) for path in (case.input, case.answer, case.files)]
        return digest(contents, case.args, case.checker_args, self._beside(case))

    def _beside(self, case: Case) -> list[tuple[str, str]]:
        """The other files that a checker can read, such as 1.hint."""
        own = [path for path in (case.input, case.answer) if path]
        others = {each for path in own for each in self._environment.copies.beside(path)} - {*own}
        return [
            (each.name.removeprefix(case.input.stem), self._environment.content(each))
            for each in sorted(others)
            if each.name not in GROUP_SETTINGS
        ]

    def recall(self) -> Results:
        try:
            return unpack(self._stored, Results) if self._stored else {}
        except ValueError:
            return {}

    def keep(self, results: Results) -> None:
        """Forget all others, so that a result which a rejudging overturned cannot come back."""
        if not self._stored or results != self.recall():
            self._environment.cache.write(self._key, pack({key: _lasting(each) for key, each in results.items()}))


def renamed(result: CaseResult, case: Case) -> CaseResult:
    """The result of an identical case, as this one's."""
    evidence = replace(result.evidence, input_path=str(case.input), answer_path=str(case.answer or ""))
    return replace(result, name=case.name, evidence=evidence)


def _lasting(result: CaseResult) -> CaseResult:
    return replace(result, cached=True, evidence=replace(result.evidence, output_path="", stderr_path=""))


@functools.cache
def _version() -> str:
    return version("pytest-veris")
