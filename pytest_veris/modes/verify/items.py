"""The items that verify one package, and what each finds."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.jury.sources import UNCLEAR
from pytest_veris.modes.mode import Context
from pytest_veris.problem import timing
from pytest_veris.problem.cases import ROOT, Code
from pytest_veris.problem.model import Problem, Submission, ValidatorTest
from pytest_veris.results.case import Verdict
from pytest_veris.results.run import ItemResult

from .audits import Audit, Audits
from .submissions import Submissions

CONFIGURATION, CHECKER, TIME_LIMIT = "configuration", "checker", "time-limit"


class Verification:
    """It is for one thread at a time."""

    def __init__(self, problem: Problem, context: Context, skipped: Collection[str]) -> None:
        self.problem, self._loaded = problem, LoadedProblem(problem, context.environment)
        self._strict, self._skipped = context.settings.strict, skipped
        self._audits = Audits(self._loaded)
        self._warnings = list(problem.warnings)
        self.validators = {code: name for code in problem.validators if (name := self._language(code, False))}
        self.languages = {each: name for each in problem.submissions if (name := self._language(each.source, True))}
        runnable = [each for each, language in self.languages.items() if language not in skipped]
        self._submissions = Submissions(self._loaded, runnable, context.is_worker)
        self._wanted: list[Submission] = []

    def items(self) -> Iterator[tuple[str, Callable[[], ItemResult]]]:
        yield CONFIGURATION, self._configuration
        for code in self.validators:
            yield _item_of(code), partial(self._inputs, code)
        for test in self.problem.validator_tests:
            yield test.case.name, partial(self._validator_test, test)
        yield CHECKER, lambda: self._result(self._audits.checker())
        for submission in self.languages:
            yield submission.name, partial(self._submission, submission)
        yield TIME_LIMIT, self._time_limit

    def begin(self, selected: Collection[str]) -> None:
        """Queue the builds that these items need, and let their submissions run ahead."""
        bounding = self._submissions.bounding("lower", "upper") if TIME_LIMIT in selected else []
        self._wanted = [each for each in self._submissions.all if each.name in selected or each in bounding]
        for code in self._loaded.deciders:
            self._loaded.build(code)
        for code, language in self.validators.items():
            if _item_of(code) in selected and language not in self._skipped:
                self._loaded.build(code)
        for submission in self._wanted:
            self._loaded.build(submission.source, is_submission=True)

    def _language(self, code: Code, is_submission: bool) -> str | None:
        if not (name := self._loaded.sources.language_name(code, is_submission)):
            path = code.path.relative_to(self.problem.root).as_posix()
            self._warnings.append(f"{path}: is in no known language, so it is not run")
        return name

    def _result(self, audit: Audit) -> ItemResult:
        """An item fails by its errors and, under --veris-strict, by its warnings."""
        errors, warnings = (audit.errors + audit.warnings, []) if self._strict else (audit.errors, audit.warnings)
        result = replace(ItemResult.of_text("failed" if errors else "passed", "\n".join(errors)), warnings=warnings)
        return replace(result, cases=[audit.case], shown=0) if audit.case else result

    def _cannot_run(self, code: Code, language: str, is_submission: bool) -> ItemResult | None:
        if language in self._skipped:
            return ItemResult.of_text("skipped", f"{language} is left out")
        if isinstance(error := self._loaded.build(code, is_submission).exception(), SetupError) and language != UNCLEAR:
            raise SetupError(f"{error}\nTo verify the rest without it, add --veris-skip-language={language}.")
        return None

    def _configuration(self) -> ItemResult:
        problem = self.problem
        errors = [*problem.errors, *filter(None, [timing.off_grid(problem.timing)])]
        if not any(each.kind in ("accepted", "main") for each in self.languages):
            errors.append("there is no accepted submission in a known language")
        if problem.validators and not self.validators:
            errors.append("no input validator is in a known language")
        return self._result(Audit(errors, self._warnings))

    def _inputs(self, validator: Code) -> ItemResult:
        excuse = self._cannot_run(validator, self.validators[validator], is_submission=False)
        return excuse or self._result(self._audits.inputs(validator))

    def _validator_test(self, test: ValidatorTest) -> ItemResult:
        validators = [code for code, language in self.validators.items() if language not in self._skipped]
        if self.validators and not validators and not test.output:
            return ItemResult.of_text("skipped", "every input validator is left out")
        return self._result(self._audits.validator_test(test, validators))

    def _submission(self, submission: Submission) -> ItemResult:
        self._submissions.start(self._wanted)
        if excuse := self._cannot_run(submission.source, self.languages[submission], is_submission=True):
            return excuse
        name, judged = submission.name, self._submissions.assessment(submission)
        if not judged.build.ok:
            return ItemResult.of_failed_build(name, judged.build)
        result = self._result(
            Audit([f"{name} {x.text}" for x in judged.violations], [f"{name} {x}" for x in judged.warnings])
        )
        telling = next((violation.case for violation in judged.violations if violation.case), None)
        if not judged.is_expected and not judged.violations:
            telling = next((case.name for case in judged.results.values() if case.verdict is Verdict.IE), None)
            result = ItemResult.of_text(
                "error", f"IE: {f'the judging of {telling} failed' if telling else judged.groups[ROOT].note}"
            )
        return replace(
            result,
            solution=name,
            build=judged.build,
            cases=list(judged.results.values()),
            shown=list(judged.results).index(telling) if telling else None,
            groups=judged.groups,
            time_limit=self._submissions.limit(),
        )

    def _time_limit(self) -> ItemResult:
        submissions, rules, audit = self._submissions, self.problem.timing, Audit()
        submissions.start(self._wanted)
        limit, judged = submissions.limit(), list(submissions.outcomes(submissions.bounding("lower", "upper")))
        if limit.origin == "assumed":
            audit.errors.append("no time limit is given, and no submission that bounds it from below was run")
        # As in problemtools, the margins of a limit from the command line, and the legacy upper one, are advice.
        is_advice = limit.origin == "overridden"
        tight = timing.too_tight(limit.seconds, timing.slowest_in_time(rules, judged))
        if tight and limit.origin != "derived":
            (audit.warnings if is_advice else audit.errors).append(tight)
        if loose := timing.too_loose(limit.seconds, timing.fastest_too_slow(rules, judged)):
            (audit.warnings if is_advice or self.problem.overall_only else audit.errors).append(loose)
        return replace(self._result(audit), time_limit=limit)


def _item_of(validator: Code) -> str:
    return f"validator/{validator.path.name}"
