"""The one comparison that decides a test."""

import regex

from pytest_veris.errors import JudgeError

from . import numeric
from .model import SkeletonTest

REGEX_SECONDS = 5


def as_text(output: bytes) -> str:
    return _with_plain_newlines(output.decode(errors="replace"))


def compares_output(check: SkeletonTest) -> bool:
    """Where this is false, the exit code decides."""
    return any(key is not None for key in (check.numeric_match, check.output_regex, check.output_match))


def mismatch(check: SkeletonTest, output: str) -> str | None:
    """Why the output fails the test, or None if it passes."""
    if check.numeric_match is not None:
        left = numeric.missing(check.numeric_match, output)
        hit, verb, subject = not left, "hold", ", ".join(map(str, left or check.numeric_match))
    elif check.output_regex is not None:
        hit, verb, subject = _is_found(check.output_regex, output), "match", f"/{check.output_regex}/"
    else:
        wanted = _with_plain_newlines(check.output_match or "")
        hit, verb = (output == wanted, "be exactly") if check.exact_match else (wanted in output, "hold")
        subject = repr(wanted)
    if hit != check.negate_match:
        return None
    subject = subject if len(subject) <= 200 else f"{subject[:200]}..."
    return f"the output should {'not ' * check.negate_match}{verb} {subject}"


def _is_found(pattern: str, output: str) -> bool:
    """Unlike `re`, this library can be stopped, so no student's output stalls the class."""
    try:
        return bool(regex.search(pattern, output, timeout=REGEX_SECONDS))
    except TimeoutError:
        raise JudgeError(
            f"output_regex gave no answer on this output within {REGEX_SECONDS:g} s; simplify it"
        ) from None


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
