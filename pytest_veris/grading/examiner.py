"""Running a skeleton's tests on one submission."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..judge.causes import signal_name
from ..judge.errors import JudgeError
from ..judge.process import MIB, Command, Limits, Run
from ..judge.results import CaseResult, Evidence, Excerpt, Verdict
from ..judge.ruling import acquit_if_machine_failed
from ..judge.sandbox import Sandbox
from ..judge.workshop import Workshop
from . import words
from .matching import as_text, compares_output, mismatch
from .patterns import Searcher
from .programs import Programs
from .skeleton import Check
from .submissions import Submission

DEFAULT_TIMEOUT = 60
FILE_BYTES, FOLDER_BYTES, STACK_BYTES = 64 * MIB, 1024 * MIB, 8 * MIB
KEPT_BYTES, PRINTED_BYTES = 4000, 64_000
# What a shell or a version manager's shim says of a program.
NOT_FOUND = re.compile(r": ([\w.+-]{1,80}): (?:command )?not found")


class Mark(Struct, frozen=True):
    """The result of a test. `absent` names a program that was not there, which need not be the student's fault."""

    case: CaseResult
    absent: str = ""


class Examiner:
    """Safe to share between threads."""

    def __init__(self, workshop: Workshop, programs: Programs, sandbox: Sandbox | None, limits: Limits) -> None:
        self._workshop, self._programs, self._sandbox = workshop, programs, sandbox
        self._most_printed = limits.output
        self._limits = replace(
            limits, output=max(limits.output, FILE_BYTES), stack=STACK_BYTES, disk=FOLDER_BYTES, counts_threads=False
        )
        self._searcher = Searcher()

    def examine(self, submission: Submission, checks: Sequence[Check], targets: Mapping[str, str | None]) -> list[Mark]:
        """The marks, up to the test that stops the rest. A test that is not in `targets` waits for a person."""
        marks: list[Mark] = []
        with self._workshop.scratch.folder() as desk:
            for check in checks:
                try:
                    if not marks:
                        submission.copy_to(desk / "work")
                    if check.name not in targets:
                        raise JudgeError("needs a person to choose the file; grade on a terminal")
                    marks.append(self._mark(check, targets[check.name], desk))
                except (JudgeError, OSError) as error:
                    marks.append(Mark(CaseResult(name=check.name, verdict=Verdict.IE, message=str(error))))
                verdict = marks[-1].case.verdict
                if verdict is Verdict.IE or (check.test_must_pass and verdict is not Verdict.AC):
                    break
        return marks

    def close(self) -> None:
        self._searcher.close()

    def _mark(self, check: Check, target: str | None, desk: Path) -> Mark:
        programs, template = self._programs, self._programs.templates[check.name]
        name, *args = words.fill(template, target, include_filetype=check.include_filetype)
        if not (program := programs.locate(check.name, name, desk / "work")):
            program, args = programs.locate(check.name, check.command, desk / "work"), list(check.args)
        if not program:
            absent = "" if programs.is_students_own(check.name) else name
            return Mark(_unstarted(check, f"there is no program {name}"), absent)
        limits = replace(self._limits, time=float(check.timeout or DEFAULT_TIMEOUT))
        try:
            run, printed = self._run([program, *args], check.input, limits, desk)
        except JudgeError as error:
            if os.path.isabs(name) or name in programs.installed or not str(error).startswith("cannot run"):
                raise
            return Mark(_unstarted(check, str(error)))
        if self._sandbox and run.status in (126, 127) and printed.startswith(b"prlimit: failed to execute"):
            return Mark(_unstarted(check, as_text(printed[:200])), name if name in programs.installed else "")
        if self._sandbox and run.status == 1 and printed.startswith(b"bwrap: "):
            raise JudgeError(f"the sandbox failed: {as_text(printed[:200])}")
        output = as_text(printed)
        verdict, message = self._overrun(run, limits) or self._decide(check, run, output)
        if verdict is not Verdict.AC:
            acquit_if_machine_failed(run, limits, desk)
        evidence = _evidence(check, printed, run.printed)
        case = CaseResult(
            name=check.name, verdict=verdict, message=message, time=run.cpu, memory=run.memory, evidence=evidence
        )
        return Mark(case, self._not_found(template, run, output[:KEPT_BYTES], desk))

    def _run(self, argv: list[str], text: str, limits: Limits, desk: Path) -> tuple[Run, bytes]:
        # Each run has its own input file: a program can open its standard input again, for writing.
        folder, stdin, stdout = desk / "work", desk / "input" if text else None, desk / "output"
        if stdin:
            stdin.unlink(missing_ok=True)
            stdin.write_bytes(text.encode())
            stdin.chmod(0o644)  # under root, the sandbox's user is not its owner
        command = Command(
            argv=self._sandbox.wrap(argv, folder) if self._sandbox else argv,
            folder=folder,
            limits=limits,
            stdin=stdin,
            stdout=stdout,
            merge_stderr=True,
            is_confined=bool(self._sandbox),
        )
        run = self._workshop.runner.run(command)
        with open(stdout, "rb") as file:
            printed = file.read(min(run.printed, self._most_printed))
        stdout.unlink()  # ext4 flushes a file that is truncated and written again
        return run, printed

    def _overrun(self, run: Run, limits: Limits) -> tuple[Verdict, str] | None:
        if run.stopped_by == "time" or min(run.wall, run.cpu + run.idle) > limits.time:
            return Verdict.TLE, f"ran past {limits.time:g} s"
        if run.memory > limits.memory:
            return Verdict.MLE, f"used more than {limits.memory / MIB:g} MiB"
        if run.printed > self._most_printed:
            return Verdict.OLE, f"printed more than {self._most_printed / MIB:g} MiB"
        return (Verdict.OLE, f"wrote more than {limits.disk // MIB} MiB of files") if run.stopped_by else None

    def _decide(self, check: Check, run: Run, output: str) -> tuple[Verdict, str]:
        ending = signal_name(-run.status) or f"exit code {run.status}"
        if not compares_output(check):
            return (Verdict.RE, ending) if run.status else (Verdict.AC, "")
        if reason := mismatch(check, output, self._searcher.search):
            return Verdict.WA, f"{reason} ({ending})" if run.status else reason
        return Verdict.AC, ""

    def _not_found(self, template: list[str], run: Run, output: str, desk: Path) -> str:
        """A program that a shim, or the test's own script, did not find. A student may print the same words."""
        named: set[str] = set(NOT_FOUND.findall(output))
        if run.status == 127 and template[0] in named:
            return template[0]
        for name in named.intersection(words.called_by_script(template) if named else ()):
            probe = [template[0], "-c", 'command -v "$0"', name]
            if self._run(probe, "", self._limits, desk)[0].status:
                return name
        return ""


def _unstarted(check: Check, reason: str) -> CaseResult:
    return CaseResult(name=check.name, verdict=Verdict.RE, message=f"cannot start: {reason.strip()}")


def _evidence(check: Check, printed: bytes, size: int) -> Evidence:
    def excerpt(text: str) -> Excerpt:
        return Excerpt(text.encode()[:KEPT_BYTES], len(text.encode()))

    is_exact = check.exact_match and not check.negate_match and not check.numeric_match and check.output_regex is None
    return Evidence(
        input=excerpt(check.input) if check.input else None,
        output=Excerpt(printed[: PRINTED_BYTES if check.print_output else KEPT_BYTES], size),
        answer=excerpt(check.output_match) if is_exact and check.output_match is not None else None,
    )
