"""From the facts of a solution's run to a verdict, before any checker is asked."""

import re
import shutil
import signal
import sys
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.results.case import Decision, Verdict

from .build import Program
from .diagnostics import describe_exit, explain_crash
from .run import MIB, Limits, Run

FILE_TOO_LARGE = -getattr(signal, "SIGXFSZ", 1000)
CPU_LIMIT_OF_MACHINE = -getattr(signal, "SIGXCPU", 1000)
DEBUG_COST = "A debug build takes more time and memory. Judge again without --veris-debug."


def limit_verdict(run: Run, limits: Limits) -> Decision | None:
    """The first limit that the run passed, if any."""
    if run.charged(limits) > limits.time or run.stopped_by == "time":
        if run.cpu <= limits.time:
            message = f"idle for {run.idle:.2f} s, past the limit of {limits.time:g} s"
            return Decision(Verdict.TLE, message, "It slept or was blocked, perhaps waiting for input.")
        took = f"stopped after {run.cpu:.2f} s" if run.stopped_by else f"took {run.cpu:.2f} s"
        return Decision(Verdict.TLE, f"{took}; the limit is {limits.time:g} s")
    if run.memory > limits.memory:
        return Decision(Verdict.MLE, f"used {run.memory / MIB:.0f} MiB; the limit is {limits.memory / MIB:g} MiB")
    if run.printed > limits.output:
        included = ", standard error included" if limits.counts_stderr and run.stderr else ""
        return Decision(Verdict.OLE, f"wrote more than {limits.output / MIB:g} MiB{included}")
    if run.stopped_by == "output" or run.status == FILE_TOO_LARGE:
        return Decision(Verdict.OLE, "wrote more to files than is allowed")
    return None


def run_verdict(run: Run, limits: Limits, program: Program) -> Decision | None:
    """Limits come first, then a crash. None means that the run was clean."""
    if decision := limit_verdict(run, limits):
        is_costly = program.source.debug and decision.verdict is not Verdict.OLE
        return replace(decision, hint=decision.hint or DEBUG_COST) if is_costly else decision
    if run.status == 0 or run.stopped_by == "interactor":
        return None
    pattern = program.language.out_of_memory
    if pattern and re.search(pattern, run.stderr.decode(errors="replace"), re.MULTILINE):
        return Decision(
            Verdict.MLE, f"asked for more memory than it could get; the limit is {limits.memory / MIB:g} MiB"
        )
    described = describe_exit(run, program)
    return Decision(Verdict.RE, described, explain_crash(run, program), crash=described.partition(":")[0])


def acquit_if_machine_failed(run: Run, limits: Limits, scratch: Path) -> None:
    """Raises JudgeError where a failure may be the machine's doing and not the solution's."""
    if run.stopped_by == "output":
        return
    if shutil.disk_usage(scratch).free < MIB:
        raise JudgeError(f"the disk that holds {scratch.parent} is full; set TMPDIR to a folder with room")
    if run.status == CPU_LIMIT_OF_MACHINE:
        raise JudgeError("this account's limit on CPU time (ulimit -t) ended the run")
    if sys.platform != "win32":
        import resource

        largest_file = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        if 0 <= largest_file <= max(limits.output, limits.disk) and (
            run.printed >= largest_file or run.status == FILE_TOO_LARGE
        ):
            raise JudgeError("this account's limit on file size (ulimit -f) is below what the program may write")


def stack_note(memory_limit: int) -> str | None:
    """Says so if the stack cannot be given the room that it should have."""
    if sys.platform == "win32":
        return None
    import resource

    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if 0 <= hard < memory_limit:
        return (
            f"This account's hard limit (ulimit -Hs) keeps the stack to {hard / MIB:.0f} MiB, below the memory limit."
        )
    return None
