"""The stress test of one solution from start to end: search, save, shrink, save."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.judge.check import NoChecker
from pytest_veris.modes.mode import Context
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.stress import StressResult
from pytest_veris.text import plural

from .minimising import Minimiser
from .saving import save
from .search import SeedSearch
from .trials import Trial, Trials

SEARCH_SECONDS, SHRINK_SECONDS, FIRST_SEED = 10.0, 20.0, 1


class StressTest(Struct, frozen=True):
    context: Context
    trials: Trials
    solution: str
    folder: Path

    def run(self) -> tuple[StressResult, list[CaseResult]]:
        """Also the failures, the smallest first."""
        settings = self.context.settings
        first_seed = FIRST_SEED if settings.seed is None else settings.seed
        search, started = SeedSearch(self.trials, first_seed, skips_invalid=not settings.generator), time.monotonic()
        found = search.first_failure(settings.stress or SEARCH_SECONDS, self._progress)
        record = StressResult(
            first_seed=first_seed,
            tried=search.tried,
            seconds=time.monotonic() - started,
            validated=bool(self.trials.validators),
        )
        failures = []
        if search.invalid:
            seed = min(search.invalid)
            call, count = self.trials.at(seed).generator_call(seed), plural(len(search.invalid), "failure")
            record.notes.append(f"Left out {count} on inputs that the validators reject, such as that of `{call}`.")
            if len(search.invalid) == search.tried:
                found = seed, self.trials.at(seed).run(seed)
        if found:
            record.seed, trial = found
            test = replace(self, trials=self.trials.at(record.seed))
            record.generator_call = test.trials.generator_call(record.seed)
            failures = test._follow_up(test._vetted(trial), search, record)
            record.verdict = failures[0].verdict
        different, compared = search.variety
        if different == 1 < compared:
            record.notes.append("The generator always prints the same input. Seed it with its first argument.")
        elif different < compared / 10:
            record.notes.append(f"The generator printed only {different} different inputs for {compared:,} seeds.")
        return record, failures

    def _vetted(self, trial: Trial) -> Trial:
        """A failure on an input that is not valid is the generator's."""
        rejection = trial.result.verdict is not Verdict.IE and self.trials.rejection(trial.input)
        return Trial.spoilt(trial.input, rejection) if rejection else trial

    def _follow_up(self, original: Trial, search: SeedSearch, record: StressResult) -> list[CaseResult]:
        stem = f"seed-{record.seed}"
        if original.result.verdict is Verdict.IE:
            return [replace(original.result, name=stem)]
        # Saved at once, so that Ctrl-C during the shrinking loses nothing.
        failures = [self._keep(original, f"{stem}-original", record)]
        record.original, record.original_tokens = self._label(failures[0]), len(original.input.split())
        judge = self.trials.evaluator.judge
        if original.answer is None and isinstance(judge.checker, NoChecker) and not judge.interactor:
            record.notes.append("With no reference there is no answer to save. Judge it with --veris-checker=none.")
        seconds = self.context.settings.shrink
        if seconds := SHRINK_SECONDS if seconds is None else seconds:
            deadline = time.monotonic() + seconds
            search.gather_samples(seconds / 5, self.trials)
            minimiser = Minimiser(self.trials, original, search.samples, self._progress)
            shrunk, small = minimiser.minimise(deadline - time.monotonic())
            record.shrinking = shrunk.ending if small else "unsteady"
            if small and small is not original:
                failures.insert(0, self._keep(small, stem, record))
                record.shrunk, record.shrunk_tokens = self._label(failures[0]), len(small.input.split())
        return failures

    def _keep(self, trial: Trial, stem: str, record: StressResult) -> CaseResult:
        try:
            case = save(trial, self.folder, stem)
        except OSError as error:
            record.notes.append(f"The failing input cannot be saved in {self.folder}: {error.strerror}.")
            return replace(trial.result, name=stem, evidence=replace(trial.result.evidence, input_path=""))
        paths = {"input_path": str(case.input), "answer_path": str(case.answer or "")}
        return replace(trial.result, name=case.name, evidence=replace(trial.result.evidence, **paths))

    def _label(self, result: CaseResult) -> str:
        return result.evidence.input_path and self.context.label(Path(result.evidence.input_path))

    def _progress(self, text: str) -> None:
        self.context.console.progress(f"{self.solution}: {text}")
