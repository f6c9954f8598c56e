"""Validators: do they accept the data, reject damaged copies of it, and see their bounds reached?"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import digest
from pytest_veris.judge.jury import bounds
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.jury.validation import Validator
from pytest_veris.judge.result_cache import ResultCache
from pytest_veris.problem.cases import Case, Code
from pytest_veris.problem.model import ValidatorTest
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.package import Findings
from pytest_veris.text import plural, some

from . import damage
from .checker import check
from .sweep import Audit, Pending, Sweep, having, rejected

CHANGES = (damage.EMPTIED, *damage.LOST, *damage.MISSPELT, *damage.RESPACED)


def real_files(loaded: LoadedProblem, code: Code) -> Pending:
    validator = _validator(loaded, code)
    flag = None if validator.reads_answers else bounds.flag_for(validator.program)
    cases = [validator.given(case) for case in loaded.cases() if _file(validator, case)]
    sweep = Sweep(loaded.environment, _cache(loaded, "real files", [validator]), kept=[Verdict.AC])
    for case in cases:
        sweep.queue(case, partial(validator.survey, flag=flag) if flag else validator.validate)

    def finish() -> Audit:
        audit, results = Audit(), sweep.results()
        audit.fail(f"{code.path.name} rejects {plural(len(rejected(results)), _noun(validator))}", rejected(results))
        if flag and not audit.errors:
            outputs = zip(cases, (result.evidence.output for result in results), strict=True)
            found = bounds.variables(flag, ((case.args, output.data) for case, output in outputs if output))
            audit.findings = Findings(variables=found)
            if missed := [f"{each.name} ({' and '.join(each.missed)})" for each in found if each.missed]:
                audit.warnings.append(f"no case reaches these bounds of {code.path.name}: {some(missed)}")
        return audit

    return finish


def damaged_files(loaded: LoadedProblem, codes: list[Code]) -> Pending:
    """A change counts only if it gets through on every case that is tried, since on one it may be valid by chance."""
    validators = [_validator(loaded, code) for code in codes]
    first, cache = validators[0], _cache(loaded, "damaged files", validators)
    probes = damage.probes(loaded.cases(), lambda case: path.stat().st_size if (path := _file(first, case)) else 0)
    tried = digest([(case.name, cache.key(each.given(case))) for case in probes for each in validators])
    sweep = Sweep(loaded.environment, cache)
    for change in CHANGES if probes else ():
        sweep.queue(probes[0], partial(_try, validators, probes, change), change.name + tried)

    def finish() -> Audit:
        through = [result.message for result in having(Verdict.AC, sweep.results())]
        headline = f"the {_noun(first)} validators accept {plural(len(through), f'damaged {_noun(first)}')}"
        return Audit(warnings=["\n".join([headline, *through])] if through else [])

    return finish


def claim(loaded: LoadedProblem, test: ValidatorTest, codes: list[Code], answer_codes: list[Code]) -> Audit:
    """Whether a case is as valid or invalid as the package says."""
    audit, each = Audit(), loaded.environment.scheduler.map
    case = replace(test.case, submitted=loaded.main_files)

    def validated(by: list[Code]) -> list[CaseResult]:
        return each(lambda one: one.validate(one.given(test.case)), [_validator(loaded, code) for code in by])

    if test.valid_input is False and not codes:
        raise SetupError("There is no input validator to reject this input.")
    if test.valid_input:
        audit.fail("a valid input is rejected", rejected(validated(codes))[:1])
    elif test.valid_input is False and not having(Verdict.WA, validated(codes)):
        audit.errors.append("no input validator rejects this input")
    if test.invalid_answer:
        checked = each(partial(check, loaded.judge(), case), [case.answer])
        if not having(Verdict.WA, validated(answer_codes) + checked):
            audit.errors.append("neither an answer validator nor the checker rejects this answer")
    if test.output:
        [result] = each(partial(check, loaded.judge(), case), [test.output])
        if result.verdict is not test.verdict:
            audit.fail(f"the checker has to give {test.verdict}, but gave {result.verdict}", [result])
    return audit


def _try(validators: list[Validator], probes: list[Case], change: damage.Alteration, _: Case) -> CaseResult:
    """AC if the change gets through, with the first copy that did."""
    first, through = validators[0], []
    # A problem that cleans its files would undo this change.
    is_cleaned = first.judge.problem.cleans_answers if first.reads_answers else first.judge.problem.cleans_inputs
    for case in () if is_cleaned and b"\r" in change.replacement else probes:
        with ExitStack() as stack:
            path = _file(first, first.judge.cleaned(case, stack))
            assert path
            if (copy := change.apply(original := path.read_bytes())) is None:
                continue
            path = stack.enter_context(first.judge.environment.scratch.file(copy))
            changed = replace(case, answer=path) if first.reads_answers else replace(case, input=path)
            with first.judge.environment.runner.forking():
                is_rejected = _rejects(validators, changed)
            # What gets through is reported, so fresh interpreters have to agree.
            if is_rejected or _rejects([x for x in validators if x.program.language.name == "python"], changed):
                return CaseResult(name="", verdict=Verdict.WA)
        through.append(f"{case.name} with {change.name}: {damage.shown(original, copy)}")
    return CaseResult(name="", verdict=Verdict.AC if through else Verdict.WA, message=next(iter(through), ""))


def _rejects(validators: list[Validator], case: Case) -> bool:
    return any(each.validate(each.given(case)).verdict is not Verdict.AC for each in validators)


def _validator(loaded: LoadedProblem, code: Code) -> Validator:
    return replace(loaded.validator(code), reads_answers=code in loaded.problem.answer_validators)


def _cache(loaded: LoadedProblem, work: str, validators: list[Validator]) -> ResultCache:
    programs = [(each.reads_answers, each.program.build.fingerprint) for each in validators]
    return ResultCache(loaded.environment, loaded.problem.root, work, programs)


def _file(validator: Validator, case: Case) -> Path | None:
    return case.answer if validator.reads_answers else case.input


def _noun(validator: Validator) -> str:
    return "answer" if validator.reads_answers else "input"
