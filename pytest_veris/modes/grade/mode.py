"""Grading a class: one job for each student and test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from pytest_veris.files.cache import digest
from pytest_veris.modes.mode import Context, Ending, Job, Mode, award, backstop
from pytest_veris.results.case import Verdict
from pytest_veris.results.gradebook import ClassResult, Earned, Grade, Gradebook, Mark
from pytest_veris.results.run import ItemResult
from pytest_veris.results.solution import SolutionResult

from .classroom import Classroom
from .command_runner import CommandResult
from .programs import lack
from .starter import DEFAULT_TIMEOUT
from .student_run import StudentRun

FEWEST_TO_SUSPECT = 3
A_PERSONS_TIME = 86400


class GradeMode(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._classroom = classroom = Classroom(context)
        self._skeleton, tests = classroom.skeleton, classroom.skeleton.tests
        self._runs = {each.student.id: StudentRun(context, classroom, each) for each in classroom.submissions}
        self._index = {check.name: index for index, check in enumerate(tests)}
        self._counts: dict[str, int] = {}
        self._marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        self._faults: dict[str, None] = {}
        self._is_ever_present: dict[int, bool] = {}
        self.run.notes += classroom.notes
        runs = {name: len(folder.cases) for name, folder in classroom.materials.cases.items()}
        patience = backstop(sum(float(each.timeout or DEFAULT_TIMEOUT) * runs.get(each.name, 1) for each in tests))
        # An item goes by the student's name too, so that -k finds it.
        self._ids = {run.student.label: student for student, run in self._runs.items()}
        for student, run in self._runs.items():
            self.add(SolutionResult(path=student, name=run.student.name, case_names=list(self._index)))
            for index, check in enumerate(tests):
                timeout = patience + A_PERSONS_TIME * (check.prompt_for_score or check.ask_for_target)
                self.jobs.append(
                    Job(
                        group=run.student.label,
                        name=check.name,
                        work=partial(self._finish, run, index),
                        timeout=timeout,
                    )
                )

    def start(self, jobs: Sequence[Job], ahead: bool) -> None:
        for job in jobs:
            student = self._ids[job.group]
            self._counts[student] = max(self._counts.get(student, 0), self._index[job.name] + 1)
        for student, count in self._counts.items():
            if ahead and not self._runs[student].submission.withheld:
                self._runs[student].begin(count)

    def record(self, job: Job, result: ItemResult) -> None:
        student = self._ids[job.group]
        super().record(replace(job, group=student), result)
        mark = result.mark or Mark()
        self._marks[student][job.name] = mark
        if mark.fault:
            self._faults[mark.fault] = None
        if mark.display:
            self.context.console.say(mark.display)

    def conclude(self, ending: Ending) -> None:
        skeleton, solutions = self._skeleton, self.run.solutions
        grades, faults = tuple(self._grade(solution, ending) for solution in solutions), tuple(self._faults)
        origin, doubts = self._classroom.origin, tuple(self._doubts())
        book = Gradebook(
            skeleton.descriptor,
            str(skeleton.path),
            skeleton.disarm,
            grades,
            faults,
            origin,
            skeleton.full_marks,
            doubts,
        )
        self.run.graded = ClassResult(skeleton, book, self.solutions, dict(self._marks))
        self.run.notes += [f"{doubt} Look at its output before you upload." for doubt in doubts]

    def _doubts(self) -> Iterator[str]:
        """A test that everybody fails is more often wrong than hard."""
        solutions = self.run.solutions
        for check in self._skeleton.tests if all(solution.complete for solution in solutions) else ():
            verdicts = [each.results[check.name].verdict for each in solutions if check.name in each.results]
            ran = [verdict for verdict in verdicts if verdict is not Verdict.IE]
            matters = check.point_val > 0 or check.test_must_pass
            if matters and len(ran) >= FEWEST_TO_SUSPECT and Verdict.AC not in ran:
                yield f'No student passed "{check.name}".'

    def _finish(self, run: StudentRun, index: int) -> ItemResult:
        check, student = self._skeleton.tests[index], run.student.id
        if not (result := run.result(index, max(self._counts.get(student, 0), index + 1))):
            return ItemResult.of_text("skipped", "an earlier test stopped this student's tests")
        case, points, fault = result.case, Decimal(0), ""
        if result.absent and self._machine_lacks(result, index):
            fault = lack(check.name, result.absent)
            case = replace(case, verdict=Verdict.IE, message=fault)
        if (display := run.display(check, case)) and not self.context.is_worker:
            self.context.console.say(display)
        if case.verdict is Verdict.AC:
            if (typed := run.typed_score(check) if check.prompt_for_score else Decimal(0)) is None:
                case = replace(case, verdict=Verdict.IE, message="needs a person to type a score; grade on a terminal")
            else:
                points = check.point_val + typed
        elif result.share and case.verdict is not Verdict.IE:
            points = round(check.point_val * result.share, 2)
        case = replace(case, score=None if case.verdict is Verdict.IE else float(points))
        mark = Mark(points, fault, display * self.context.is_worker, result.parts)
        return replace(ItemResult.of_case(student, case), mark=mark)

    def _machine_lacks(self, result: CommandResult, index: int) -> bool:
        """A bare name may be what `make` builds. If no student at all has it, it is not."""
        if result.absent != self._classroom.programs.templates[result.case.name][0]:
            return True
        if index not in self._is_ever_present:
            results = (run.result(index, index + 1) for run in self._runs.values())
            ran = (each for each in results if each and each.case.verdict is not Verdict.IE)
            self._is_ever_present[index] = any(not each.absent for each in ran)
        return not self._is_ever_present[index]

    def _grade(self, solution: SolutionResult, ending: Ending) -> Grade:
        run, marks, tests = self._runs[solution.path], self._marks[solution.path], self._skeleton.tests
        errors = [case.message.partition("\n")[0] for case in solution.cases if case.verdict is Verdict.IE]
        is_partial = ending.is_filtered or ending.was_interrupted or len(marks) < len(self._index)
        withheld = "a program is missing" if self._faults else next(iter(errors), "partial run" * is_partial)
        total = None if withheld else sum((mark.points for mark in marks.values()), Decimal(0))
        solution.score = None if total is None else float(total)
        key = f"{solution.path} of {self.settings.submissions or self.settings.solution} by {self._skeleton.path}"
        fingerprint = "" if run.submission.withheld else digest(tests, run.submission.digest())
        award(solution, key, replace(ending, is_filtered=is_partial), fingerprint)
        if total is None:
            return Grade(run.student, None, withheld, repairs=run.submission.repairs)
        told = [check for case in solution.failures if not (check := tests[self._index[case.name]]).hidden]
        comment = "\n".join(filter(None, (check.fail_comment for check in told))).strip()
        notices = {check.name: check.fail_notif for check in told if check.fail_notif}
        passed = {case.name for case in solution.cases if case.verdict is Verdict.AC}
        earned = {each.name: Earned(marks[each.name].points, each.point_val, each.name in passed) for each in tests}
        return Grade(run.student, total, "", comment, notices, earned, repairs=run.submission.repairs)
