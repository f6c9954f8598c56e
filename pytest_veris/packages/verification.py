"""The items that verify one package, and what each finds."""

import functools
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from ..judge.errors import SetupError
from ..judge.results import Finding, Verdict
from ..suites.suite import Context
from . import timing
from .audits import Audit, Audits
from .bench import Bench
from .model import ROOT, Claim, Code, Package, Submission
from .scoring import Grades
from .sources import UNCLEAR
from .trials import Limit, Outcome, Trials

CONFIGURATION, CHECKER, TIME_LIMIT = "configuration", "checker", "time-limit"


class Extra(Struct):
    """What a finding tells the overview."""

    slips: list[str] = []
    limit: float | None = None
    origin: str = ""
    grades: Grades = {}


class Verification:
    def __init__(self, package: Package, context: Context, skipped: Collection[str]) -> None:
        self.package, self.bench = package, Bench(package, context)
        self._strict, self._skipped = context.settings.strict, skipped
        self._audits = Audits(self.bench)
        self._slips = list(package.findings.slips)
        self.validators = {code: name for code in package.validators if (name := self._language(code, False))}
        self.submissions = {each: name for each in package.submissions if (name := self._language(each.source, True))}
        runnable = [each for each, language in self.submissions.items() if language not in skipped]
        self._trials = Trials(self.bench, runnable, context.is_worker)
        self.selected: set[str] = set()
        """The items whose work may run ahead. Under xdist there are none."""

    def items(self) -> Iterator[tuple[str, Callable[[], Finding]]]:
        package = self.package
        yield CONFIGURATION, self._configuration
        for code in self.validators:
            yield _item_of(code), functools.partial(self._inputs, code)
        for claim in package.claims:
            yield claim.test.name, functools.partial(self._claim, claim)
        yield CHECKER, lambda: self._finding(self._audits.checker())
        for submission in self.submissions:
            yield submission.name, functools.partial(self._submission, submission)
        yield TIME_LIMIT, self._time_limit

    def begin(self) -> None:
        """Queue the builds that the selected items need."""
        for code in filter(None, (self.package.interactor, *self.package.checkers)):
            self.bench.build(code)
        for code, language in self.validators.items():
            if _item_of(code) in self.selected and language not in self._skipped:
                self.bench.build(code)
        for submission in self._wanted():
            self.bench.build(submission.source, is_submission=True)

    def _language(self, code: Code, is_submission: bool) -> str | None:
        if not (name := self.bench.sources.language_name(code, is_submission)):
            path = code.path.relative_to(self.package.root).as_posix()
            self._slips.append(f"{path}: is in no known language, so it is not run")
        return name

    def _wanted(self) -> list[Submission]:
        bounding = self._trials.bounding("lower", "upper") if TIME_LIMIT in self.selected else []
        return [each for each in self._trials.submissions if each.name in self.selected or each in bounding]

    def _finding(self, audit: Audit, limit: Limit | None = None, grades: Grades | None = None) -> Finding:
        """An item fails by its faults and, under --veris-strict, by its slips."""
        faults, slips = (audit.faults + audit.slips, []) if self._strict else (audit.faults, audit.slips)
        extra = Extra(slips, limit.seconds, limit.origin, grades or {}) if limit else Extra(slips)
        first, _, rest = "\n".join(faults).partition("\n")
        return Finding(
            outcome="failed" if faults else "passed",
            message=first,
            details=rest,
            cases=[audit.case] if audit.case else [],
            shown=0 if audit.case else None,
            extra=to_builtins(extra),
        )

    def _cannot_run(self, code: Code, language: str, is_submission: bool) -> Finding | None:
        if language in self._skipped:
            return Finding(outcome="skipped", message=f"{language} is left out")
        if isinstance(error := self.bench.build(code, is_submission).exception(), SetupError) and language != UNCLEAR:
            raise SetupError(f"{error}\nTo verify the rest without it, add --veris-skip-language={language}.")
        return None

    def _configuration(self) -> Finding:
        package = self.package
        faults = [*package.findings.errors, *filter(None, [timing.off_grid(package.timing)])]
        if self.submissions and not any(each.kind in ("accepted", "main") for each in self.submissions):
            faults.append("no accepted submission is in a known language")
        if package.validators and not self.validators:
            faults.append("no input validator is in a known language")
        return self._finding(Audit(faults, self._slips))

    def _inputs(self, validator: Code) -> Finding:
        excuse = self._cannot_run(validator, self.validators[validator], is_submission=False)
        return excuse or self._finding(self._audits.inputs(validator))

    def _claim(self, claim: Claim) -> Finding:
        validators = [code for code, language in self.validators.items() if language not in self._skipped]
        if self.validators and not validators and not claim.output:
            return Finding(outcome="skipped", message="every input validator is left out")
        return self._finding(self._audits.claim(claim, validators))

    def _submission(self, submission: Submission) -> Finding:
        self._trials.start(self._wanted())
        if excuse := self._cannot_run(submission.source, self.submissions[submission], is_submission=True):
            return excuse
        name, outcome = submission.name, self._trials.outcome(submission)
        if not outcome.build.ok:
            return Finding.of_failed_build(name, outcome.build)
        audit = Audit([f"{name} {each.text}" for each in outcome.breaches], [f"{name} {x}" for x in outcome.slips])
        finding = self._finding(audit, self._trials.limit(), outcome.grades)
        telling = next((breach.case for breach in outcome.breaches if breach.case), None)
        if not outcome.is_expected and not outcome.breaches:
            telling, message = _judge_fault(outcome)
            first, _, rest = message.partition("\n")
            finding = replace(finding, outcome="error", message=f"IE: {first}", details=rest)
        shown = list(outcome.results).index(telling) if telling else None
        return replace(finding, solution=name, build=outcome.build, cases=[*outcome.results.values()], shown=shown)

    def _time_limit(self) -> Finding:
        trials, rules, audit = self._trials, self.package.timing, Audit()
        trials.start(self._wanted())
        limit, judged = trials.limit(), list(trials.outcomes(trials.bounding("lower", "upper")))
        if limit.origin == "assumed":
            audit.faults.append("no time limit is given, and no submission that bounds it from below was run")
        # As in problemtools, the margins of a limit from the command line, and the legacy upper one, are advice.
        is_advice = limit.origin == "overridden"
        tight = timing.too_tight(rules, limit.seconds, timing.slowest_in_time(judged))
        if tight and limit.origin != "derived":
            (audit.slips if is_advice else audit.faults).append(tight)
        if loose := timing.too_loose(rules, limit.seconds, timing.fastest_too_slow(judged)):
            (audit.slips if is_advice or self.package.overall_only else audit.faults).append(loose)
        return self._finding(audit, limit)


def _item_of(validator: Code) -> str:
    return f"validator/{validator.path.name}"


def _judge_fault(outcome: Outcome) -> tuple[str | None, str]:
    """The case that met an IE, unless it was the grading that did, and what to say of it."""
    for case in outcome.results.values():
        if case.verdict is Verdict.IE:
            return case.name, f"the judging of {case.name} failed: {case.message.splitlines()[0]}"
    return None, outcome.grades[ROOT].note
