"""Running a skeleton's tests on one submission."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge import excerpts
from pytest_veris.judge.check.showing import shown_parts
from pytest_veris.judge.environment import Environment
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.skeleton.model import SkeletonTest

from . import decisions
from .materials import Materials
from .needs import FileNeeds
from .never_ran import Inquest
from .starter import Launch, Starter, UnstartedError
from .submissions import StudentWork
from .unit_tests import NoReportError, clear_reports, read_unit_tests
from .working_copy import WorkingCopy

# None of these runs a student's code, so what they do to the files is what the teacher wants.
TEACHERS_TOOLS = {
    *("sed", "tr", "iconv", "dos2unix", "patch", "cp", "mv", "rm", "ln", "mkdir", "touch", "chmod"),
    *("cat", "echo", "printf", "cd", "test", "true", "tar", "unzip", "gcc", "g++", "cc", "clang", "clang++", "javac"),
}


class CommandResult(Struct, frozen=True):
    """The result of a test."""

    case: CaseResult
    absent: str = ""
    """A program that was not there, which need not be the student's fault."""
    said: str = ""
    """Both ends of what the command printed, until it is known whether the work ran."""
    parts: tuple[CaseResult, ...] = ()
    share: Decimal = Decimal(0)
    """Of the test's points, if it failed in part."""


class CommandRunner:
    """Safe to share between threads."""

    def __init__(self, environment: Environment, starter: Starter, needs: FileNeeds, materials: Materials) -> None:
        self._environment, self._starter, self._needs, self._materials = environment, starter, needs, materials

    def run_tests(
        self, work: StudentWork, checks: Sequence[SkeletonTest], targets: Mapping[str, str | None]
    ) -> list[CommandResult]:
        """The results, up to the test that stops the rest. A test that is not in `targets` waits for a person."""
        results: list[CommandResult] = []
        guarded = {*self._needs.wanted, *targets.values()}
        with self._environment.scratch.folder() as home:
            try:
                copy = WorkingCopy(home, work.files, lambda name: name in guarded or self._needs.is_code(name))
                for index, check in enumerate(checks):
                    if check.name not in targets:
                        raise JudgeError("needs a person to choose the file; grade on a terminal")
                    if not check.hidden:
                        copy.end_hidden()
                    elif not all(later.hidden for later in checks[index:]):
                        copy.begin_hidden()
                    is_clean = all(each.case.verdict is Verdict.AC for each in results)
                    results.append(self._run_test(work, check, targets[check.name], copy, is_clean))
                    if check.test_must_pass and results[-1].case.verdict is not Verdict.AC:
                        break
            except (JudgeError, OSError) as error:
                failed = CaseResult(name=checks[len(results)].name, verdict=Verdict.IE, message=str(error))
                results.append(CommandResult(failed))
        return results

    def _run_test(
        self, work: StudentWork, check: SkeletonTest, target: str | None, copy: WorkingCopy, is_clean: bool
    ) -> CommandResult:
        """With `is_clean` no earlier test failed, so a failed build cannot be why a program does not start."""
        copy.prepare(self._materials.files[check.name])
        inquest = Inquest(self._needs, work, check, target, copy.folder)
        try:
            run = self._run_cases if check.cases else self._run_unit_tests if check.junit_xml else self._run_once
            result = run(check, target, copy)
        except UnstartedError as error:
            verdict = Verdict.IE if is_clean and not error.absent else Verdict.RE
            result = CommandResult(CaseResult(name=check.name, verdict=verdict, message=str(error)), error.absent)
        if TEACHERS_TOOLS.issuperset(self._needs.called[check.name]):
            copy.accept_changes()
        case, has_passed = result.case, result.case.verdict is Verdict.AC
        if reason := inquest.reason(result.said, has_passed):
            case = replace(case, verdict=Verdict.IE, message=reason)
        elif has_passed and check.negate_match and (missed := inquest.missed(result.said, True)):
            case = replace(case, verdict=Verdict.WA, message=f"{missed[0]} was not made")
        return replace(result, case=case, said="")

    def _result(self, check: SkeletonTest, launch: Launch, case: CaseResult, copy: WorkingCopy) -> CommandResult:
        said = decisions.both_ends(launch.run.stderr if check.cases else launch.printed)
        return CommandResult(case, self._starter.not_found(check, launch.run.status, said, copy), said)

    def _run_once(self, check: SkeletonTest, target: str | None, copy: WorkingCopy) -> CommandResult:
        launch = self._starter.launch(check, target, copy)
        decision = decisions.by_limits(launch) or decisions.by_output(check, launch, self._needs)
        return self._result(check, launch, decisions.record(check, launch, decision, copy.home), copy)

    def _run_unit_tests(self, check: SkeletonTest, target: str | None, copy: WorkingCopy) -> CommandResult:
        clear_reports(check.junit_xml or "", copy)
        launch, parts = self._starter.launch(check, target, copy), []
        if not (decision := decisions.by_limits(launch)):
            try:
                parts, decision = read_unit_tests(check, copy, launch.run.status), decisions.PASSED
            except NoReportError as error:
                decision = decisions.crashed(str(error))
        result = self._result(check, launch, decisions.record(check, launch, decision, copy.home), copy)
        return _with_parts(result, parts, "unit tests") if parts else result

    def _run_cases(self, check: SkeletonTest, target: str | None, copy: WorkingCopy) -> CommandResult:
        results = [self._run_case(check, target, copy, case) for case in self._materials.cases[check.name].cases]
        shown = next((each for each in results if each.case.verdict is not Verdict.AC), results[0])
        whole = replace(shown.case, name=check.name, time=sum(each.case.time for each in results))
        return _with_parts(replace(shown, case=whole), [(each.case, Decimal(1)) for each in results], "cases")

    def _run_case(self, check: SkeletonTest, target: str | None, copy: WorkingCopy, case: Case) -> CommandResult:
        """The checker runs outside the sandbox, so the answer never enters it."""
        judge = self._materials.cases[check.name].judge
        copy.prepare({})
        with ExitStack() as stack:
            case = judge.cleaned(case, stack)
            launch = self._starter.launch(check, target, copy, case.input)
            output = stack.enter_context(self._environment.scratch.file(launch.printed))
            decision = (
                decisions.by_limits(launch)
                or decisions.by_status(check, launch.run)
                or judge.checker.check(case, output)
            )
            result = decisions.record(check, launch, decision, copy.home)
            answer, got = shown_parts(case, output, decision)
            stderr = decisions.both_ends(launch.run.stderr).encode()
            evidence = replace(
                result.evidence, input=excerpts.start_of(case.input), answer=answer, output=got, stderr=stderr
            )
        return self._result(check, launch, replace(result, name=case.name, evidence=evidence), copy)


def _with_parts(result: CommandResult, parts: list[tuple[CaseResult, Decimal]], noun: str) -> CommandResult:
    failed = [part for part, _ in parts if part.verdict is not Verdict.AC]
    share = sum(weight for part, weight in parts if part.verdict is Verdict.AC) / sum((w for _, w in parts), Decimal(0))
    case = result.case
    if failed:
        counts = f"{len(parts) - len(failed)} of {len(parts)} {noun} passed"
        case = replace(case, verdict=failed[0].verdict, message=f"{counts}; {failed[0].name}: {failed[0].message}")
    return replace(result, case=case, parts=tuple(failed), share=share)
