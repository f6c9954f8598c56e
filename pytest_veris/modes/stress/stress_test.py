"""The stress test of one solution from start to end: search, save, shrink, save."""

import re
import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.check import NoChecker
from pytest_veris.modes.mode import Context
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.stress import StressResult
from pytest_veris.text import plural

from .minimising import LEAST_PATIENCE, Minimiser
from .saving import save
from .search import SAMPLE_BYTES, SAMPLES, SeedSearch
from .subject import FOLDER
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
            worst_time=search.slowest[0],
            slowest_seed=search.slowest[1],
            worst_memory=search.most_memory,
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
        elif search.shortcuts.unsteady:
            call = self.trials.at(seed := search.shortcuts.unsteady[0]).generator_call(seed)
            record.notes.append(f"It failed once on `{call}`, and then passed. Does its output depend on chance?")
        different, compared = search.variety
        if different == 1 < compared:
            record.notes.append("The generator always prints the same input. Seed it with its first argument.")
        elif different < compared / 10:
            record.notes.append(f"The generator printed only {different} different inputs for {compared:,} seeds.")
        return record, failures

    def shrink_case(self, case: Case, others: list[Case]) -> tuple[StressResult, list[CaseResult]]:
        """As `run`, from a case of the data. The other cases show what the format is."""
        started, text = time.monotonic(), b"".join(cleaned(case.input))
        record = StressResult(first_seed=0, tried=1, seconds=0, case=case.name, validated=bool(self.trials.validators))
        original = self._vetted(self._trial_of(case, text))
        record.verdict, failures = original.result.verdict, [replace(original.result, name=case.name)]
        if record.verdict not in (Verdict.AC, Verdict.IE):
            record.original, record.original_tokens = self.context.label(case.input), len(text.split())
            small = sorted((each.input for each in others), key=lambda path: path.stat().st_size)[:SAMPLES]
            samples = [b"".join(cleaned(path)) for path in small if path.stat().st_size < SAMPLE_BYTES / SAMPLES]
            stem = re.sub(r"\W", "-", case.name.removeprefix(f"{FOLDER}/")) + "-small"
            failures[:0] = self._shrunk(original, samples, time.monotonic() + self._shrink_seconds, stem, record)
        record.seconds = time.monotonic() - started
        return record, failures * (record.verdict is not Verdict.AC)

    def _trial_of(self, case: Case, text: bytes) -> Trial:
        """Its own answer decides, since the reference may be too slow for it."""
        evaluator = self.trials.evaluator
        if not case.answer:
            return self.trials.run(text)
        result = evaluator.run(evaluator.judge, case)
        quick = self.trials.hurried(evaluator.judge.time, LEAST_PATIENCE)
        if result.verdict is Verdict.WA and self.trials.reference and quick.run(text).result.verdict is Verdict.AC:
            return Trial.spoilt(text, f"the reference agrees with the solution, and not with {case.answer.name}")
        if contradiction := self.trials.contradiction([case], LEAST_PATIENCE):
            return Trial.spoilt(text, contradiction)
        return Trial(text, result)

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
        deadline = time.monotonic() + self._shrink_seconds
        search.gather_samples(self._shrink_seconds / 5, self.trials)
        return [*self._shrunk(original, search.samples, deadline, stem, record), *failures]

    @property
    def _shrink_seconds(self) -> float:
        seconds = self.context.settings.shrink
        return SHRINK_SECONDS if seconds is None else seconds

    def _shrunk(
        self, original: Trial, samples: list[bytes], deadline: float, stem: str, record: StressResult
    ) -> list[CaseResult]:
        """The smaller failure, if there is one."""
        if not self._shrink_seconds:
            return []
        shrunk, small = Minimiser(self.trials, original, samples, self._progress).minimise(deadline - time.monotonic())
        record.shrinking = shrunk.ending if small else "unsteady"
        if not small or small is original:
            return []
        kept = self._keep(small, stem, record)
        record.shrunk, record.shrunk_tokens = self._label(kept), len(small.input.split())
        return [kept]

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
