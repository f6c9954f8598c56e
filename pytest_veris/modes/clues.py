"""Looking further into a solution's first failure: which of the t tests it is, and where a slow run's time goes."""

import re
from bisect import bisect_left
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.evaluator import Evaluator
from pytest_veris.judge.verdicts import DEBUG_COST
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.clues import Clues, FailingTest

STARTS_WITH_COUNT = re.compile(rb"([2-9]|[1-9][0-9]{1,5})[ \r]*\n")
LARGEST_SPLIT, LARGEST_SAMPLE, SAMPLES, SHOWN = 200_000, 20_000, 5, 2000
LONGEST_RUN = 0.3
"""Seconds. The search runs the solution a dozen times."""


def with_clues(result: CaseResult, case: Case, evaluator: Evaluator, others: list[Case]) -> CaseResult:
    judge, source = evaluator.judge, evaluator.building.result().source
    with suppress(JudgeError, SetupError, OSError):  # The verdict needs none of this.
        if result.verdict is Verdict.TLE and source.debug:
            from pytest_veris.judge.profiling import profile

            found = profile(judge, source, case)
            is_settled = found and result.hint == DEBUG_COST  # the profile has run it without the debug checks
            return replace(result, clues=Clues(profile=found), hint="" if is_settled else result.hint)
        is_quick = result.verdict in (Verdict.WA, Verdict.RE) and result.elapsed < LONGEST_RUN
        if is_quick and not judge.interactor and judge.problem.passes == 1:
            return replace(result, clues=Clues(test=_failing_test(result.crash, case, evaluator, others)))
    return result


def _failing_test(crash: str, case: Case, evaluator: Evaluator, others: list[Case]) -> FailingTest | None:
    if not case.answer or max(path.stat().st_size for path in (case.input, case.answer)) > LARGEST_SPLIT:
        return None
    text, answer = _text(case.input), _text(case.answer).rstrip().splitlines(keepends=True)
    # Each test has some line of the answer. Only where each has one can any checker be asked about a few tests.
    if not (count := STARTS_WITH_COUNT.match(text)) or int(count[1]) > len(answer):
        return None
    if evaluator.judge.problem.checkers and int(count[1]) != len(answer):
        return None
    from pytest_veris.shrink.splitting import split_tests

    small = [x.input for x in others[: 4 * SAMPLES] if x != case and x.input.stat().st_size < LARGEST_SAMPLE]
    tests = split_tests(text, [*map(_text, small[:SAMPLES])])
    return _Bisection(case, evaluator, tests, answer).first_failure(crash) if tests else None


class _Bisection:
    """The solution is run on the first k tests. What it prints tells how much of the answer is theirs."""

    def __init__(self, case: Case, evaluator: Evaluator, tests: list[bytes], answer: list[bytes]) -> None:
        self._case, self._evaluator, self._tests, self._answer = case, evaluator, tests, answer
        self._scratch = evaluator.judge.environment.scratch
        self._run = cache(self._run_on)

    def first_failure(self, crash: str) -> FailingTest | None:
        """Another kind of crash than the whole input's means that it was cut in the wrong places."""
        count = len(self._tests)
        number = bisect_left(range(1, count + 1), True, key=self._fails) + 1
        if number > count:
            return None
        (before, _), (printed, own_crash), (whole, _) = (self._run(0, end) for end in (number - 1, number, count))
        # Otherwise the parts are no tests, but the items of one: the output for a few is not the start of the whole.
        is_own_output = printed[: len(before)] == before and whole[: len(printed)] == printed
        if own_crash != crash or not (crash or is_own_output):
            return None
        if not crash and count != len(self._answer) and len(printed) < number:
            return None
        alone, crash_alone = self._run(number - 1, number)
        is_one_each = count == len(self._answer)
        expected = self._answer[number - 1 : number] if is_one_each else self._answer[len(before) : len(printed)]
        given = self._input(number - 1, number)
        # Code Jam numbers its answers.
        expected, output = (
            [re.sub(rb"^(Case #?)%d\b" % number, rb"\g<1>1", line) for line in lines]
            for lines in (expected, printed[len(before) :])
        )
        fails_alone = bool(crash_alone) or (bool(expected) and not self._is_accepted(given, alone, expected))
        # Alone it gives a third result, so it is more likely an item that depends on those before it.
        if fails_alone and not crash_alone and alone != output:
            return None
        return FailingTest(
            number=number,
            count=count,
            line=2 + sum(test.count(b"\n") for test in self._tests[: number - 1]),
            input=_shown([given]),
            expected=_shown(expected),
            output=_shown(output),
            fails_alone=fails_alone,
        )

    def _fails(self, count: int) -> bool:
        printed, crash = self._run(0, count)
        lines = count if len(self._tests) == len(self._answer) else max(count, len(printed))
        return bool(crash) or not self._is_accepted(self._input(0, count), printed, self._answer[:lines])

    def _input(self, start: int, end: int) -> bytes:
        return b"".join([b"%d\n" % (end - start), *self._tests[start:end]])

    def _run_on(self, start: int, end: int) -> tuple[list[bytes], str]:
        """Its lines, and the kind of its crash."""
        if start == end:
            return [], ""
        judge = replace(self._evaluator.judge, checker=NoChecker(), time=4 * LONGEST_RUN)
        with self._scratch.file(self._input(start, end)) as given, self._scratch.file() as output:
            result = self._evaluator.run(judge, replace(self._case, input=given), output)
            if result.verdict not in (Verdict.AC, Verdict.RE) or output.stat().st_size > LARGEST_SPLIT:
                raise JudgeError(result.message)
            return [line + b"\n" for line in output.read_bytes().rstrip().splitlines()], result.crash

    def _is_accepted(self, given: bytes, printed: list[bytes], expected: list[bytes]) -> bool:
        file, lines = self._scratch.file, (line.rstrip(b"\n") + b"\n" for line in expected)
        with file(given) as path, file(b"".join(printed)) as output, file(b"".join(lines)) as answer:
            case = replace(self._case, input=path, answer=answer)
            return self._evaluator.judge.checker.check(case, output).verdict is Verdict.AC


def _text(path: Path) -> bytes:
    return b"".join(cleaned(path))


def _shown(lines: list[bytes]) -> str:
    return b"".join(lines)[:SHOWN].decode(errors="replace")
