"""Results that are remembered between runs, by the content of all that they depend on."""

from importlib.metadata import version

from msgspec.structs import replace

from ..judge.cache import digest
from ..judge.cases import Case
from ..judge.plain import pack, unpack
from ..judge.results import CaseResult
from .bench import Bench

Results = dict[str, CaseResult]
"""By the key of the case."""
JUDGE = ("results", 1, version("pytest-veris"))


class Memory:
    """One program's results on one package."""

    def __init__(self, bench: Bench, *depends_on: object) -> None:
        self._cache, self._key = bench.workshop.cache, digest(JUDGE, bench.package.root, depends_on)
        self._stored = self._cache.read(self._key)
        self._is_rejudging = bench.is_rejudging

    def recall(self) -> Results:
        try:
            return unpack(self._stored, Results) if self._stored and not self._is_rejudging else {}
        except ValueError:
            return {}

    def keep(self, results: Results) -> None:
        """Forget all others, so that a result which a rejudging overturned cannot come back."""
        if results.keys() != self.recall().keys() or self._is_rejudging or not all(x.cached for x in results.values()):
            self._cache.write(self._key, pack({key: _lasting(result) for key, result in results.items()}))


def renamed(result: CaseResult, case: Case) -> CaseResult:
    """The result of an identical case, as this one's."""
    evidence = replace(result.evidence, input_path=str(case.input), answer_path=str(case.answer or ""))
    return replace(result, name=case.name, evidence=evidence)


def _lasting(result: CaseResult) -> CaseResult:
    return replace(result, cached=True, evidence=replace(result.evidence, output_path="", stderr_path=""))
