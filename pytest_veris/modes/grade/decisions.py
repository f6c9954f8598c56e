"""From one run of a skeleton's command to its verdict, and to the evidence for it."""

import os
from pathlib import Path

from pytest_veris.judge.diagnostics import signal_name
from pytest_veris.judge.excerpts import at_difference
from pytest_veris.judge.run import Run
from pytest_veris.judge.verdicts import acquit_if_machine_failed, limit_verdict
from pytest_veris.results.case import CaseResult, Decision, Evidence, Excerpt, Verdict
from pytest_veris.skeleton import words
from pytest_veris.skeleton.error_reports import own_output
from pytest_veris.skeleton.matching import as_text, mismatch, plain_text
from pytest_veris.skeleton.model import SkeletonTest
from pytest_veris.text import character_start

from .needs import FileNeeds
from .starter import Launch

KEPT_BYTES, PRINTED_BYTES = 4000, 64_000
PASSED = Decision(Verdict.AC)


def crashed(message: str) -> Decision:
    return Decision(Verdict.RE, message)


def by_limits(launch: Launch) -> Decision | None:
    return limit_verdict(launch.run, launch.limits)


def by_status(check: SkeletonTest, run: Run) -> Decision | None:
    if run.status == (check.exit_code or 0):
        return None
    return crashed(_ending(run) + f"; it should be {check.exit_code}" * (check.exit_code is not None))


def by_output(check: SkeletonTest, launch: Launch, needs: FileNeeds) -> Decision:
    run, output = launch.run, as_text(launch.printed)
    if (check.exit_code is not None or not check.compares_output) and (decision := by_status(check, run)):
        return decision
    if not check.compares_output:
        return PASSED
    reason = mismatch(check, output)
    if not reason and not check.negate_match:
        is_script = os.path.basename(needs.mentioned[check.name][0]) in words.SHELLS  # a pipe hides the exit code
        own = own_output(output, needs.called[check.name], bool(run.status) or is_script)
        if own != output and (reason := mismatch(check, own)):
            reason += "; an error report does not count"
    return Decision(Verdict.WA, f"{reason} ({_ending(run)})" if run.status else reason) if reason else PASSED


def record(check: SkeletonTest, launch: Launch, decision: Decision, home: Path) -> CaseResult:
    run = launch.run
    if decision.verdict is not Verdict.AC:
        acquit_if_machine_failed(run, launch.limits, home)
    message = decision.message or "the checker rejects the output" * (decision.verdict is not Verdict.AC)
    evidence = _evidence(check, launch.printed, decision.verdict)
    return CaseResult(
        name=check.name,
        verdict=decision.verdict,
        message=message,
        time=run.cpu,
        elapsed=run.elapsed,
        memory=run.memory,
        evidence=evidence,
    )


def both_ends(output: bytes) -> str:
    half = KEPT_BYTES // 2
    return as_text(output if len(output) <= KEPT_BYTES else output[:half] + b"\n[...]\n" + output[-half:])


def _ending(run: Run) -> str:
    return signal_name(-run.status) or f"exit code {run.status}"


def _evidence(check: SkeletonTest, printed: bytes, verdict: Verdict) -> Evidence:
    given = _excerpt(check.input.encode()) if check.input else None
    is_exact = check.exact_match and not check.negate_match and not check.numeric_match and check.output_regex is None
    kept = PRINTED_BYTES if check.print_output else KEPT_BYTES
    if not is_exact or check.output_match is None:
        return Evidence(input=given, output=_excerpt(printed, kept))
    wanted, needs_start = plain_text(check.output_match).encode(), check.print_output and len(printed) > kept
    if verdict is not Verdict.WA or check.ignore_case or check.ignore_whitespace or needs_start:
        return Evidence(input=given, output=_excerpt(printed, kept), answer=_excerpt(wanted))
    answer, output = at_difference(wanted, as_text(printed).encode(), kept)
    return Evidence(input=given, output=output, answer=answer)


def _excerpt(data: bytes, kept: int = KEPT_BYTES) -> Excerpt:
    return Excerpt(data[: character_start(data, kept)], len(data))
