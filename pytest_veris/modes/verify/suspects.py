"""The cases on which a submission has broken a rule. No later run spares them, or trusts a lucky pass."""

from contextlib import suppress

from pytest_veris.files.cache import digest
from pytest_veris.files.serialization import pack, unpack
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.problem.expectations import Violation
from pytest_veris.problem.model import Submission
from pytest_veris.results.case import Verdict


class Suspects:
    def __init__(self, loaded: LoadedProblem, submission: Submission, evaluator: Evaluator) -> None:
        self._loaded, self._evaluator, self._cache = loaded, evaluator, loaded.environment.cache
        self._key = digest("suspects", loaded.problem.root, submission.name)
        self.cases: dict[str, tuple[Verdict, str]] = {}
        """Each one's verdict, and all that it depended on."""
        with suppress(ValueError):
            self.cases = unpack(self._cache.read(self._key) or b"", dict[str, tuple[Verdict, str]])

    def update(self, violations: list[Violation], verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
        """Returns the earlier verdicts that this run's differ from, though nothing has changed. A TLE is none."""
        broken = {each.case for each in violations} & verdicts.keys()
        states = self._states({*self.cases, *broken})
        unchanged = {name: old for name, old in self.cases.items() if old[1] == states.get(name)}
        cases = unchanged | {name: (verdicts[name], states[name]) for name in states if name in broken}
        if cases != self.cases:
            self._cache.write(self._key, pack(cases))
        earlier = {name: verdict for name, (verdict, _) in unchanged.items() if verdict is not Verdict.TLE}
        return {name: verdict for name, verdict in earlier.items() if verdicts.get(name, verdict) is not verdict}

    def _states(self, names: set[str | None]) -> dict[str, str]:
        program, limit = self._evaluator.building.result(), self._evaluator.judge.time
        return {
            case.name: digest(program.build.fingerprint, limit, self._loaded.rules(), self._evaluator.key(case))
            for case in self._loaded.cases()
            if case.name in names
        }
