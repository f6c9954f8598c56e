"""Grading a class: one job for each student and test."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..judge.cache import digest
from ..judge.errors import JudgeError, SetupError
from ..judge.results import Build, Finding, SolutionResult, Verdict
from ..report.style import Style
from ..suites.suite import Context, Ending, Job, Suite, award, backstop
from . import exports, views
from .assignment import Assignment
from .examiner import DEFAULT_TIMEOUT, Mark
from .grades import Grade, Gradebook
from .programs import lack
from .sitting import Sitting


class Extra(msgspec.Struct, frozen=True):
    """What a finding carries besides its case, under xdist from another process."""

    points: Decimal = Decimal(0)
    fault: str = ""
    display: str = ""


class ClassSuite(Suite):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._assignment = assignment = Assignment(context)
        self._skeleton, tests = assignment.skeleton, assignment.skeleton.tests
        self._sittings = {each.student.id: Sitting(context, assignment, each) for each in assignment.submissions}
        self._index = {check.name: index for index, check in enumerate(tests)}
        self._counts: dict[str, int] = {}
        self._points: dict[str, dict[str, Decimal]] = defaultdict(dict)
        self._faults: dict[str, None] = {}
        self._is_ever_present: dict[int, bool] = {}
        patience = backstop(sum(float(each.timeout or DEFAULT_TIMEOUT) for each in tests))
        for student, sitting in self._sittings.items():
            self.run.solutions.append(SolutionResult(path=student, case_names=list(self._index)))
            for index, check in enumerate(tests):
                work, timeout = functools.partial(self._finish, sitting, index), patience * (not check.prompt_for_score)
                self.jobs.append(Job(group=student, name=check.name, work=work, timeout=timeout))

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        for job in jobs:
            self._counts[job.group] = max(self._counts.get(job.group, 0), self._index[job.name] + 1)
        for student, count in self._counts.items():
            if ahead and not self._sittings[student].submission.withheld:
                self._sittings[student].begin(count)

    def absorb(self, job: Job, finding: Finding) -> None:
        super().absorb(job, finding)
        extra = msgspec.convert(finding.extra, Extra) if finding.extra else Extra()
        self._points[job.group][job.name] = extra.points
        if extra.fault:
            self._faults[extra.fault] = None
        if extra.display:
            self.context.console.say(extra.display)

    def conclude(self, ending: Ending) -> None:
        skeleton = self._skeleton
        grades = tuple(self._grade(solution, ending) for solution in self.run.solutions)
        faults, origin = tuple(self._faults), self._assignment.origin
        self._book = Gradebook(skeleton.descriptor, str(skeleton.path), skeleton.disarm, grades, faults, origin)
        self.run.notes += views.notes(skeleton, self.run.solutions)
        if path := self.settings.csv:
            self._export(path, exports.gradebook_csv(self._book), all(each.complete for each in self.run.solutions))
        if path := self.settings.gradescope:
            results = exports.gradescope_results(skeleton, self.run.solutions[0], grades[0])
            self._export(path, results, grades[0].total is not None)

    def summary(self, style: Style) -> Iterable[str]:
        return views.table(self._skeleton, self._book, self.run.solutions, style)

    def html(self) -> Iterable[str]:
        from .page import section

        return [section(self._skeleton, self._book, self.run.solutions)]

    def json(self, report: dict[str, Any]) -> None:
        for solution, grade in zip(report["solutions"], self._book.grades, strict=True):
            solution["name"] = grade.student.name
        report["gradebook"] = msgspec.to_builtins(self._book)

    def close(self) -> None:
        self._assignment.examiner.close()

    def _finish(self, sitting: Sitting, index: int) -> Finding:
        try:
            return self._finding(sitting, index)
        except (SetupError, OSError) as error:  # the grader's answers, or a file to print
            raise JudgeError(str(error)) from error

    def _finding(self, sitting: Sitting, index: int) -> Finding:
        check, student = self._skeleton.tests[index], sitting.student.id
        if not (mark := sitting.mark(index, self._counts.get(student, index + 1))):
            return Finding(outcome="skipped", message="an earlier test stopped this student's tests")
        case, points, fault = mark.case, Decimal(0), ""
        if mark.absent and self._machine_lacks(mark, index):
            fault = lack(check.name, mark.absent)
            case = replace(case, verdict=Verdict.IE, message=fault)
        if (display := sitting.display(check, case)) and not self.context.is_worker:
            self.context.console.say(display)
        if case.verdict is Verdict.AC:
            if (typed := sitting.typed_score(check) if check.prompt_for_score else Decimal(0)) is None:
                case = replace(case, verdict=Verdict.IE, message="needs a person to type a score; grade on a terminal")
            else:
                points = check.point_val + typed
        case = replace(case, score=None if case.verdict is Verdict.IE else float(points))
        extra = Extra(points, fault, display if self.context.is_worker else "")
        return replace(Finding.of_case(student, case), extra=msgspec.to_builtins(extra))

    def _machine_lacks(self, mark: Mark, index: int) -> bool:
        """A bare name may be what `make` builds. If no student at all has it, it is not."""
        if mark.absent != self._assignment.programs.templates[mark.case.name][0]:
            return True
        if index not in self._is_ever_present:
            marks = (sitting.mark(index, index + 1) for sitting in self._sittings.values())
            ran = (each for each in marks if each and each.case.verdict is not Verdict.IE)
            self._is_ever_present[index] = any(not each.absent for each in ran)
        return not self._is_ever_present[index]

    def _grade(self, solution: SolutionResult, ending: Ending) -> Grade:
        sitting, points = self._sittings[solution.path], self._points[solution.path]
        errors = [case.message for case in solution.cases if case.verdict is Verdict.IE]
        is_partial = ending.is_filtered or ending.was_interrupted or len(points) < len(self._index)
        withheld = "a program is missing" if self._faults else next(iter(errors), "partial run" * is_partial)
        total = None if withheld else sum(points.values(), Decimal(0))
        solution.score = None if total is None else float(total)
        solution.build = Build(ok=True, fingerprint=digest(self._skeleton.tests, sitting.submission.digest()))
        key = f"{solution.path} of {self.settings.submissions} by {self._skeleton.path}"
        award(solution, key, replace(ending, is_filtered=is_partial))
        solution.build = None
        if total is None:
            return Grade(sitting.student, None, withheld)
        tests = self._skeleton.tests
        failed = [tests[self._index[case.name]] for case in solution.cases if case.verdict is not Verdict.AC]
        comment = "\n".join(filter(None, (check.fail_comment for check in failed))).strip()
        notices = {check.name: check.fail_notif for check in failed if check.fail_notif}
        return Grade(sitting.student, total, comment=comment, notices=notices)

    def _export(self, path: Path, data: bytes, is_whole: bool) -> None:
        if not is_whole or self._faults:
            self.run.notes.append(f"{self.context.label(path)} was not written: this run does not settle the grades.")
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
