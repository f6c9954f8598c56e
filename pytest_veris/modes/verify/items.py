"""The items that verify one package, and what each finds."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.judge.build import Program
from pytest_veris.judge.jury.generation import TOOL_LIMITS
from pytest_veris.judge.jury.loaded import LoadedProblem, Once
from pytest_veris.judge.jury.sources import UNCLEAR
from pytest_veris.modes.mode import Context
from pytest_veris.problem import timing
from pytest_veris.problem.cases import ROOT, Code
from pytest_veris.problem.model import Problem, Submission, ValidatorTest
from pytest_veris.results.case import Verdict
from pytest_veris.results.package import Findings
from pytest_veris.results.run import ItemResult

from .audits import validators
from .audits.checker import CheckerAudit
from .audits.data import data, only_samples_catch
from .audits.sweep import Audit, Pending
from .stopping import Extent
from .submissions import Submissions

CONFIGURATION, TIME_LIMIT = "configuration", "time-limit"


class Verification:
    """It is for one thread at a time."""

    def __init__(self, problem: Problem, context: Context, skipped: Collection[str]) -> None:
        self.problem, self._loaded = problem, LoadedProblem(problem, context.environment)
        self._strict, self._skipped = context.settings.strict, skipped
        self._warnings = list(problem.warnings)
        codes = (*problem.validators, *problem.answer_validators)
        self.validators = {code: name for code in codes if (name := self._language(code, False))}
        self.languages = {each: name for each in problem.submissions if (name := self._language(each.source, True))}
        runnable = [each for each, language in self.languages.items() if language not in skipped]
        is_final = self._strict or os.environ.get("CI")
        extent: Extent = "all" if context.settings.all_cases else "exact" if is_final else "quick"
        self._submissions = Submissions(self._loaded, runnable, context.is_worker, extent)
        self._audits = {name: (needed, Once(queue)) for name, needed, queue in self._list_audits()}
        self._bounding = self._submissions.bounding("lower", "upper")
        self._wanted: list[Submission] = []

    def items(self) -> Iterator[tuple[str, Callable[[], ItemResult]]]:
        yield CONFIGURATION, self._configuration
        for name in self._audits:
            yield name, partial(self._audit, name)
        for test in self.problem.validator_tests:
            yield test.case.name, partial(self._validator_test, test)
        for submission in self.languages:
            yield submission.name, partial(self._submission, submission)
        yield TIME_LIMIT, self._time_limit

    def select(self, selected: Collection[str]) -> None:
        """A run that leaves out nothing but submissions means them not to run, not even for the limit's margins."""
        if all(name in selected for name in (CONFIGURATION, *self._audits)):
            self._bounding = [each for each in self._bounding if each.name in selected]

    def begin(self, selected: Collection[str]) -> None:
        """Queue the builds that these items need, and then their runs."""
        bounding = self._bounding if TIME_LIMIT in selected else []
        self._wanted = [each for each in self._submissions.all if each.name in selected or each in bounding]
        audits = [audit for name, audit in self._audits.items() if name in selected]
        for code in (*self._loaded.deciders, *self._runnable([code for needed, _ in audits for code in needed])):
            self._loaded.build(code)
        for submission in self._wanted:
            self._loaded.build(submission.source, is_submission=True)
        starts: list[Callable[[], object]] = [queue for needed, queue in audits if self._runnable(needed) == needed]
        for start in starts + [partial(self._submissions.start, self._wanted)] * bool(self._wanted):
            with suppress(SetupError, JudgeError, OSError):  # its item reports that
                start()

    def _list_audits(self) -> Iterator[tuple[str, list[Code], Callable[[], Pending]]]:
        """Each one's item, the validators that it needs, and what queues it."""
        loaded, problem = self._loaded, self.problem
        yield "data", [], partial(data, loaded)
        for prefix, noun, codes in (
            ("", "inputs", problem.validators),
            ("answer-", "answers", problem.answer_validators),
        ):
            known = [code for code in codes if code in self.validators]
            for code in known:
                yield f"{prefix}validator/{code.path.name}", [code], partial(validators.real_files, loaded, code)
            if known:
                yield f"damaged-{noun}", known, partial(validators.damaged_files, loaded, known)
        yield "checker", [], partial(CheckerAudit, loaded)

    def _runnable(self, codes: Iterable[Code]) -> list[Code]:
        return [code for code in codes if code in self.validators and self.validators[code] not in self._skipped]

    def _language(self, code: Code, is_submission: bool) -> str | None:
        if not (name := self._loaded.sources.language_name(code, is_submission)):
            path = code.path.relative_to(self.problem.root).as_posix()
            self._warnings.append(f"{path}: is in no known language, so it is not run")
        return name

    def _result(self, audit: Audit) -> ItemResult:
        """An item fails by its errors and, under --veris-strict, by its warnings."""
        errors, warnings = (audit.errors + audit.warnings, []) if self._strict else (audit.errors, audit.warnings)
        result = ItemResult.of_text("failed" if errors else "passed", "\n".join(errors))
        result = replace(result, warnings=warnings, findings=audit.findings)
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
        if problem.validators and not any(code in self.validators for code in problem.validators):
            errors.append("no input validator is in a known language")
        return self._result(Audit(errors, [*self._warnings, *filter(None, [timing.at_odds(problem.timing)])]))

    def _audit(self, name: str) -> ItemResult:
        needed, queue = self._audits[name]
        for code in needed:
            building = self._loaded.build(code) if self._runnable([code]) else None
            is_built = building and not building.exception() and building.result().build.ok
            if name.startswith("damaged-") and not is_built:
                return ItemResult.of_text("skipped", f"{code.path.name} is not run, and it may be the one that rejects")
            if excuse := self._cannot_run(code, self.validators[code], is_submission=False):
                return excuse
        return self._result(queue()())

    def _validator_test(self, test: ValidatorTest) -> ItemResult:
        codes, answer_codes = map(self._runnable, (self.problem.validators, self.problem.answer_validators))
        if any(code in self.validators for code in self.problem.validators) and not codes and not test.output:
            return ItemResult.of_text("skipped", "every input validator is left out")
        return self._result(validators.claim(self._loaded, self._loaded.ready(test), codes, answer_codes))

    def _submission(self, submission: Submission) -> ItemResult:
        self._submissions.start(self._wanted)
        if excuse := self._cannot_run(submission.source, self.languages[submission], is_submission=True):
            return excuse
        name, judged = submission.name, self._submissions.assessment(submission)
        if not judged.build.ok:
            hint = f"{judged.build.hint}\nIf it needs compiler flags, add --veris-flags-for={name}:FLAGS.".strip()
            takes_flags = "{flags}" in self._submissions.program(submission).language.compile
            return ItemResult.of_failed_build(name, replace(judged.build, hint=hint) if takes_flags else judged.build)
        weak = judged.is_expected and only_samples_catch(self.problem, submission, judged.results)
        warnings = [f"{name} {text}" for text in (*judged.warnings, weak) if text]
        result = self._result(Audit([f"{name} {x.text}" for x in judged.violations], warnings))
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
            findings=_findings(self._submissions.program(submission)),
        )

    def _time_limit(self) -> ItemResult:
        submissions, rules, audit = self._submissions, self.problem.timing, Audit()
        submissions.start(self._wanted)
        limit, judged = submissions.limit(), submissions.timed(submissions.outcomes(self._bounding))
        if limit.origin == "assumed":
            audit.errors.append("no time limit is given, and no accepted submission was run to derive one")
        # As in problemtools, the margins of a limit from outside the format, and the legacy upper one, are advice.
        is_advice = limit.origin in ("overridden", "contest")
        tight = timing.too_tight(limit.seconds, timing.slowest_in_time(rules, judged))
        if tight and limit.origin != "derived":
            (audit.warnings if is_advice else audit.errors).append(tight)
        if loose := timing.too_loose(limit.seconds, timing.fastest_too_slow(rules, judged)):
            (audit.warnings if is_advice or self.problem.overall_only else audit.errors).append(loose)
        result = replace(self._result(audit), time_limit=limit)
        if result.outcome == "passed" and self._bounding != submissions.bounding("lower", "upper"):
            return replace(result, outcome="skipped", message="the limit depends on submissions that are left out")
        return result


def _findings(program: Program) -> Findings:
    """Juries run Python with PyPy or CPython, which differ too much in speed to leave it unsaid."""
    language = program.language
    is_python = any(extension.startswith(".py") for extension in language.extensions)
    interpreter = Path(shutil.which(tool := program.argv(TOOL_LIMITS)[0]) or tool).resolve().name if is_python else ""
    return Findings(interpreter=interpreter, time_factor=language.time_factor)
