"""The stress test of one solution from start to end: search, save, shrink, save."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..judge.checkers import NoChecker
from ..judge.errors import JudgeError
from ..judge.results import CaseResult, Verdict
from ..suites.suite import Context
from .minimising import Minimiser
from .record import Record
from .saving import save
from .search import Search
from .trials import Trial, Trials

SEARCH_SECONDS, SHRINK_SECONDS, FIRST_SEED = 10.0, 20.0, 1


class Campaign(Struct, frozen=True):
    context: Context
    trials: Trials
    data: Path

    def run(self) -> tuple[Record, list[CaseResult]]:
        """Also the failures, the smallest first."""
        settings, helpers = self.context.settings, self.trials.helpers
        first_seed = FIRST_SEED if settings.seed is None else settings.seed
        search, started = Search(self.trials, first_seed), time.monotonic()
        found = search.first_failure(settings.stress or SEARCH_SECONDS, self._progress)
        record = Record(
            first_seed=first_seed,
            tried=search.tried,
            seconds=time.monotonic() - started,
            validated=helpers.validator is not None,
        )
        failures = []
        if found:
            record.seed, trial = found
            record.generator_call = self.trials.generator_call(record.seed)
            failures = self._follow_up(self._vetted(trial), search, record)
            record.verdict = failures[0].verdict
        different, compared = search.variety
        if different == 1 < compared:
            record.notes.append("The generator always prints the same input. Seed it with its first argument.")
        elif different < compared / 10:
            record.notes.append(f"The generator printed only {different} different inputs for {compared:,} seeds.")
        return record, failures

    def _vetted(self, trial: Trial) -> Trial:
        """A failure on an input that is not valid is the generator's."""
        try:
            if trial.result.verdict is not Verdict.IE:
                self.trials.validate(trial.input)
        except JudgeError as error:
            return Trial.spoilt(trial.input, error)
        return trial

    def _follow_up(self, original: Trial, search: Search, record: Record) -> list[CaseResult]:
        stem = f"seed-{record.seed}"
        if original.result.verdict is Verdict.IE:
            return [replace(original.result, name=stem)]
        # Saved at once, so that Ctrl-C during the shrinking loses nothing.
        failures = [self._keep(original, f"{stem}-original", record)]
        record.original, record.original_tokens = self._label(failures[0]), len(original.input.split())
        problem = self.trials.judge.problem
        if original.answer is None and isinstance(problem.checker, NoChecker) and not problem.interactor:
            record.notes.append("With no reference there is no answer to save. Judge it with --veris-checker=none.")
        seconds = self.context.settings.shrink
        if seconds := SHRINK_SECONDS if seconds is None else seconds:
            deadline = time.monotonic() + seconds
            search.gather_samples(seconds / 5)
            minimiser = Minimiser(self.trials, original, search.samples, self._progress)
            shrunk, small = minimiser.minimise(deadline - time.monotonic())
            record.shrinking = shrunk.ending if small else "unsteady"
            if small and small is not original:
                failures.insert(0, self._keep(small, stem, record))
                record.shrunk, record.shrunk_tokens = self._label(failures[0]), len(small.input.split())
        return failures

    def _keep(self, trial: Trial, stem: str, record: Record) -> CaseResult:
        try:
            case = save(trial, self.data, stem)
        except OSError as error:
            record.notes.append(f"The failing input cannot be saved in {self.data}: {error.strerror}.")
            return replace(trial.result, name=stem, evidence=replace(trial.result.evidence, input_path=""))
        paths = {"input_path": str(case.input), "answer_path": str(case.answer or "")}
        return replace(trial.result, name=case.name, evidence=replace(trial.result.evidence, **paths))

    def _label(self, result: CaseResult) -> str:
        return result.evidence.input_path and self.context.label(Path(result.evidence.input_path))

    def _progress(self, text: str) -> None:
        self.context.console.progress(f"{self.context.label(self.trials.solution.source.path)}: {text}")
