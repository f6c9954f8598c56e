"""The items that verify one package, and what each finds."""

import functools
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from ..judge.errors import SetupError
from ..judge.results import CaseResult, Finding, Verdict
from ..report.style import plural
from ..suites.suite import Context
from . import timing
from .audits import Audits
from .bench import Bench
from .model import ROOT, Claim, Code, Package, Submission
from .scoring import Grades
from .sources import UNCLEAR
from .trials import Trials

CONFIGURATION, CHECKER, TIME_LIMIT = "configuration", "checker", "time-limit"
NAMES_SHOWN = 10


class Extra(Struct):
    """What a finding tells the overview."""

    slips: list[str] = []
    limit: float | None = None
    origin: str = ""
    grades: Grades = {}


class Verification:
    def __init__(self, package: Package, context: Context, skipped: Collection[str]) -> None:
        self.package, self.bench = package, Bench(package, context)
        self._strict, self._skipped, self._runs_ahead = context.settings.strict, skipped, not context.is_worker
        self._audits = Audits(self.bench)
        self._slips = list(package.findings.slips)
        self.validators = {code: name for code in package.validators if (name := self._language(code, False))}
        self.submissions = {each: name for each in package.submissions if (name := self._language(each.source, True))}
        runnable = [each for each, language in self.submissions.items() if language not in skipped]
        self._trials = Trials(self.bench, runnable, context.is_worker)
        self.selected: set[str] = set()

    def items(self) -> Iterator[tuple[str, Callable[[], Finding]]]:
        package = self.package
        yield CONFIGURATION, self._configuration
        for code in self.validators:
            yield _item_of(code), functools.partial(self._inputs, code)
        for claim in package.claims:
            yield claim.test.name, functools.partial(self._claim, claim)
        yield CHECKER, self._checker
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

    def _finding(self, faults: list[str], extra: Extra | None = None, case: CaseResult | None = None) -> Finding:
        """An item fails by its faults and, under --veris-strict, by its slips."""
        extra = extra or Extra()
        if self._strict:
            faults, extra.slips = faults + extra.slips, []
        first, _, rest = "\n".join(faults).partition("\n")
        finding = Finding(
            outcome="failed" if faults else "passed", message=first, details=rest, extra=to_builtins(extra)
        )
        return replace(finding, cases=[case], shown=0) if case and faults else finding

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
        return self._finding(faults, Extra(list(self._slips)))

    def _inputs(self, validator: Code) -> Finding:
        if excuse := self._cannot_run(validator, self.validators[validator], is_submission=False):
            return excuse
        rejected = _without(Verdict.AC, self._audits.inputs(validator))
        faults = [_listed(f"rejects {plural(len(rejected), 'input')}", rejected)] if rejected else []
        return self._finding(faults, case=next(iter(rejected), None))

    def _claim(self, claim: Claim) -> Finding:
        validators = [code for code, language in self.validators.items() if language not in self._skipped]
        if claim.valid_input is not None and (validators or not claim.output):
            result = self._audits.claimed_input(claim, validators)
            if result.verdict is not (Verdict.AC if claim.valid_input else Verdict.WA):
                fault = (
                    "this input has to be valid, but is rejected"
                    if claim.valid_input
                    else "no input validator rejects this input"
                )
                return self._finding([fault], case=result if result.message else None)
        if claim.output:
            result = self._audits.claimed_output(claim)
            if result.verdict is not (Verdict.AC if claim.accepted else Verdict.WA):
                wanted = "accept" if claim.accepted else "reject"
                return self._finding(
                    [f"the checker has to {wanted} this output, but gave {result.verdict}"], case=result
                )
        return self._finding([])

    def _checker(self) -> Finding:
        package, audits = self.package, self._audits
        self.bench.problem()  # it has to compile, even if it cannot be tried
        is_plain = not package.interactor and package.passes == 1
        shown = audits.shown_outputs() if is_plain else []
        answers = audits.answers() if is_plain and package.checkers else []
        junk = audits.junk() if package.checkers and not package.interactor else []
        rejected = _without(Verdict.AC, answers)
        failures = {
            "does not accept what the statement shows": _without(Verdict.AC, shown),
            "does not accept the answer": [x for x in rejected if package.polygon or x.verdict is Verdict.IE],
            "crashes on junk": [result for result in junk if result.verdict is Verdict.IE],
        }
        faults = [_listed(f"the checker {text}", results) for text, results in failures.items() if results]
        # In the Kattis format, answers may be hints for the checker. Then it accepts none of them.
        secret = [result for result in answers if result.name.startswith("secret")]
        is_uneven = 0 < len(_without(Verdict.AC, secret)) < len(secret)
        slips = [_listed("the checker rejects some answers as outputs", rejected)] if is_uneven and not faults else []
        if junk and all(result.verdict is Verdict.AC for result in junk) and is_plain:
            slips.append("the checker accepts every kind of junk")
        return self._finding(faults, Extra(slips), next((x for results in failures.values() for x in results), None))

    def _submission(self, submission: Submission) -> Finding:
        if self._runs_ahead:
            self._trials.start(self._wanted())
        if excuse := self._cannot_run(submission.source, self.submissions[submission], is_submission=True):
            return excuse
        outcome = self._trials.outcome(submission)
        if not outcome.build.ok:
            return Finding.of_failed_build(submission.name, outcome.build)
        limit, cases = self._trials.limit(), list(outcome.results.values())
        extra = Extra(
            [f"{submission.name} {slip}" for slip in outcome.slips], limit.seconds, limit.origin, outcome.grades
        )
        finding = self._finding([f"{submission.name} {breach.text}" for breach in outcome.breaches], extra)
        telling = next((breach.case for breach in outcome.breaches if breach.case), None)
        if not outcome.is_expected and not outcome.breaches:
            broken = next((case for case in cases if case.verdict is Verdict.IE), None)
            first, _, rest = (f"{broken.name}: {broken.message}" if broken else outcome.grades[ROOT].note).partition(
                "\n"
            )
            finding = replace(finding, outcome="error", message=f"IE: {first}", details="" if broken else rest)
            telling = broken.name if broken else None
        shown = list(outcome.results).index(telling) if telling else None
        return replace(finding, solution=submission.name, build=outcome.build, cases=cases, shown=shown)

    def _time_limit(self) -> Finding:
        trials, package = self._trials, self.package
        if self._runs_ahead:
            trials.start(self._wanted())
        limit = trials.limit()
        judged = list(trials.outcomes(trials.bounding("lower", "upper")))
        lower, upper = timing.slowest_in_time(judged), timing.fastest_too_slow(judged)
        extra, faults = Extra([], limit.seconds, limit.origin), []
        if limit.origin == "assumed":
            faults.append("there is no time limit: none is given, and no submission that bounds it from below was run")
        # As in problemtools, a limit from the command line and the legacy margin are advice.
        is_advice = limit.origin == "overridden"
        if limit.origin != "derived" and (tight := timing.too_tight(package.timing, limit.seconds, lower)):
            (extra.slips if is_advice else faults).append(tight)
        if loose := timing.too_loose(package.timing, limit.seconds, upper):
            (extra.slips if is_advice or package.overall_only else faults).append(loose)
        return self._finding(faults, extra)


def _item_of(validator: Code) -> str:
    return f"validator/{validator.path.name}"


def _without(verdict: Verdict, results: list[CaseResult]) -> list[CaseResult]:
    return [result for result in results if result.verdict is not verdict]


def _listed(text: str, results: list[CaseResult]) -> str:
    more = f" and {len(results) - NAMES_SHOWN:,} more" if len(results) > NAMES_SHOWN else ""
    return f"{text}: {', '.join(result.name for result in results[:NAMES_SHOWN])}{more}"
