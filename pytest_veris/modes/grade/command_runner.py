"""Running a skeleton's tests on one submission."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, StartError
from pytest_veris.judge.diagnostics import signal_name
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Command, Limits, Run
from pytest_veris.judge.verdicts import acquit_if_machine_failed, limit_verdict
from pytest_veris.results.case import CaseResult, Evidence, Excerpt, Verdict
from pytest_veris.skeleton import words
from pytest_veris.skeleton.matching import as_text, compares_output, mismatch
from pytest_veris.skeleton.model import SkeletonTest

from .programs import Programs
from .submissions import StudentWork

DEFAULT_TIMEOUT = 60
FILE_BYTES, FOLDER_BYTES, STACK_BYTES = 64 * MIB, 1024 * MIB, 8 * MIB
KEPT_BYTES, PRINTED_BYTES = 4000, 64_000
# What a shell or a version manager's shim says of a program.
NOT_FOUND = re.compile(r": ([\w.+-]{1,80}): (?:command )?not found")


class CommandResult(Struct, frozen=True):
    """The result of a test. `absent` names a program that was not there, which need not be the student's fault."""

    case: CaseResult
    absent: str = ""


class CommandRunner:
    """Safe to share between threads."""

    def __init__(self, environment: Environment, programs: Programs, limits: Limits) -> None:
        self._environment, self._programs = environment, programs
        self._limits = replace(limits, stack=STACK_BYTES, disk=FOLDER_BYTES, counts_threads=False)

    def run_tests(
        self, submission: StudentWork, checks: Sequence[SkeletonTest], targets: Mapping[str, str | None]
    ) -> list[CommandResult]:
        """The results, up to the test that stops the rest. A test that is not in `targets` waits for a person."""
        results: list[CommandResult] = []
        with self._environment.scratch.folder() as home:
            for check in checks:
                try:
                    if not results:
                        submission.copy_to(home / "work")
                    if check.name not in targets:
                        raise JudgeError("needs a person to choose the file; grade on a terminal")
                    results.append(self._run_test(check, targets[check.name], home))
                except (JudgeError, OSError) as error:
                    results.append(CommandResult(CaseResult(name=check.name, verdict=Verdict.IE, message=str(error))))
                verdict = results[-1].case.verdict
                if verdict is Verdict.IE or (check.test_must_pass and verdict is not Verdict.AC):
                    break
        return results

    def _run_test(self, check: SkeletonTest, target: str | None, home: Path) -> CommandResult:
        programs, template = self._programs, self._programs.templates[check.name]
        name, *args = words.fill(template, target, include_filetype=check.include_filetype)
        if not (program := programs.locate(check.name, name, home / "work")):
            program, args = programs.locate(check.name, check.command, home / "work"), list(check.args)
        if not program:
            absent = "" if programs.is_students_own(check.name) else name
            return CommandResult(_unstarted(check, f"there is no program {name}"), absent)
        limits = replace(self._limits, time=float(check.timeout or DEFAULT_TIMEOUT))
        try:
            run, printed = self._run([program, *args], check.input, limits, home)
        except StartError as error:
            if os.path.isabs(name) or name in programs.installed:
                raise
            return CommandResult(_unstarted(check, str(error)))
        if self._environment.sandbox and run.status in (126, 127) and printed.startswith(b"prlimit: failed to execute"):
            return CommandResult(_unstarted(check, as_text(printed[:200])), name if name in programs.installed else "")
        if self._environment.sandbox and run.status == 1 and printed.startswith(b"bwrap: "):
            raise JudgeError(f"the sandbox failed: {as_text(printed[:200])}")
        output = as_text(printed)
        overrun = limit_verdict(run, limits)
        verdict, message = (overrun.verdict, overrun.message) if overrun else self._decide(check, run, output)
        if verdict is not Verdict.AC:
            acquit_if_machine_failed(run, limits, home)
        evidence = _evidence(check, printed, run.printed)
        case = CaseResult(
            name=check.name, verdict=verdict, message=message, time=run.cpu, memory=run.memory, evidence=evidence
        )
        return CommandResult(case, self._not_found(template, run, output[:KEPT_BYTES], home))

    def _run(self, argv: list[str], text: str, limits: Limits, home: Path) -> tuple[Run, bytes]:
        # Each run has its own input file: a program can open its standard input again, for writing.
        folder, stdin, stdout = home / "work", home / "input" if text else None, home / "output"
        if stdin:
            stdin.unlink(missing_ok=True)
            stdin.write_bytes(text.encode())
            stdin.chmod(0o644)  # under root, the sandbox's user is not its owner
        roomy = replace(limits, output=max(limits.output, FILE_BYTES))  # a file may be larger than the output
        command = Command(argv=argv, folder=folder, limits=roomy, stdin=stdin, stdout=stdout, merge_stderr=True)
        run = self._environment.runner.run(self._environment.confine(command))
        with open(stdout, "rb") as file:
            printed = file.read(min(run.printed, limits.output))
        stdout.unlink()  # ext4 flushes a file that is truncated and written again
        return run, printed

    def _decide(self, check: SkeletonTest, run: Run, output: str) -> tuple[Verdict, str]:
        ending = signal_name(-run.status) or f"exit code {run.status}"
        if not compares_output(check):
            return (Verdict.RE, ending) if run.status else (Verdict.AC, "")
        if reason := mismatch(check, output):
            return Verdict.WA, f"{reason} ({ending})" if run.status else reason
        return Verdict.AC, ""

    def _not_found(self, template: list[str], run: Run, output: str, home: Path) -> str:
        """A program that a shim, or the test's own script, did not find. A student may print the same words."""
        named: set[str] = set(NOT_FOUND.findall(output))
        if run.status == 127 and template[0] in named:
            return template[0]
        for name in named.intersection(words.called_by_script(template) if named else ()):
            probe = [template[0], "-c", 'command -v "$0"', name]
            if self._run(probe, "", self._limits, home)[0].status:
                return name
        return ""


def _unstarted(check: SkeletonTest, reason: str) -> CaseResult:
    return CaseResult(name=check.name, verdict=Verdict.RE, message=f"cannot start: {reason.strip()}")


def _evidence(check: SkeletonTest, printed: bytes, size: int) -> Evidence:
    def excerpt(text: str) -> Excerpt:
        return Excerpt(text.encode()[:KEPT_BYTES], len(text.encode()))

    is_exact = check.exact_match and not check.negate_match and not check.numeric_match and check.output_regex is None
    return Evidence(
        input=excerpt(check.input) if check.input else None,
        output=Excerpt(printed[: PRINTED_BYTES if check.print_output else KEPT_BYTES], size),
        answer=excerpt(check.output_match) if is_exact and check.output_match is not None else None,
    )
