"""The one comparison that decides a test."""

from collections.abc import Callable

from ..judge.results import CaseResult
from . import numeric
from .skeleton import Check


def as_text(output: bytes) -> str:
    return _with_plain_newlines(output.decode(errors="replace"))


def output_of(case: CaseResult) -> str:
    """As much as was kept."""
    output = case.evidence.output
    return as_text(output.data) + ("" if output.is_whole else "\n[...]") if output else ""


def compares_output(check: Check) -> bool:
    """Where this is false, the exit code decides."""
    return any(key is not None for key in (check.numeric_match, check.output_regex, check.output_match))


def mismatch(check: Check, output: str, search: Callable[[str, str], bool]) -> str | None:
    """Why the output fails the test, or None if it passes."""
    if check.numeric_match is not None:
        left = numeric.missing(check.numeric_match, output)
        hit, verb, subject = not left, "hold", ", ".join(map(str, left or check.numeric_match))
    elif check.output_regex is not None:
        hit, verb, subject = search(check.output_regex, output), "match", f"/{check.output_regex}/"
    else:
        wanted = _with_plain_newlines(check.output_match or "")
        hit, verb = (output == wanted, "be exactly") if check.exact_match else (wanted in output, "hold")
        subject = repr(wanted)
    if hit != check.negate_match:
        return None
    subject = subject if len(subject) <= 200 else f"{subject[:200]}..."
    return f"the output should {'not ' * check.negate_match}{verb} {subject}"


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
