"""The one comparison that decides a test."""

import unicodedata
from itertools import zip_longest

import regex

from pytest_veris.errors import JudgeError

from . import numeric
from .model import SkeletonTest

REGEX_SECONDS = 5
LONGEST_QUOTE = 200


def as_text(output: bytes) -> str:
    return plain_text(output.decode(errors="replace"))


def plain_text(text: str) -> str:
    """With LF for every line end, and in Unicode's composed form."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def mismatch(check: SkeletonTest, output: str) -> str | None:
    """Why the output fails the test, or None if it passes."""
    remark = ""
    if check.numeric_match is not None:
        left = numeric.missing(check.numeric_match, output)
        hit, verb, subject = not left, "hold", ", ".join(map(str, left or check.numeric_match))
    elif check.output_regex is not None:
        hit, verb, subject = _is_found(check, check.output_regex, output), "match", f"/{check.output_regex}/"
    else:
        text = plain_text(check.output_match or "")
        wanted, got = _forgiven(check, text), _forgiven(check, output)
        hit, verb = (got == wanted, "be exactly") if check.exact_match else (wanted in got, "hold")
        subject = repr(text)
        if check.exact_match and not hit and not check.negate_match and len(subject) > 40 and "\n" in wanted.strip():
            return _first_wrong_line(wanted, got)
        if check.exact_match and not hit and got.split() == wanted.split():
            remark = f", but is {_short(repr(output))}: only the whitespace differs"
    if hit != check.negate_match:
        return None
    return f"the output should {'not ' * check.negate_match}{verb} {_short(subject)}{remark}"


def _first_wrong_line(wanted: str, got: str) -> str:
    """Two long quotations would be cut before they differ."""
    pairs = enumerate(zip_longest(wanted.splitlines(True), got.splitlines(True)), 1)
    number, (one, other) = next(each for each in pairs if each[1][0] != each[1][1])
    should = f"should be exactly {_short(repr(one))}" if one else "should not be there"
    remark = ": only the whitespace differs" * (got.split() == wanted.split())
    return f"line {number} of the output {should}, but is {_short(repr(other)) if other else 'missing'}{remark}"


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def _forgiven(check: SkeletonTest, text: str) -> str:
    return _spaced(check, text.casefold() if check.ignore_case else text)


def _spaced(check: SkeletonTest, text: str) -> str:
    return " ".join(text.split()) if check.ignore_whitespace else text


def _is_found(check: SkeletonTest, pattern: str, output: str) -> bool:
    """Unlike `re`, this library can be stopped, so no student's output stalls the class."""
    pattern, flags = unicodedata.normalize("NFC", pattern), regex.IGNORECASE * check.ignore_case
    try:
        return bool(regex.search(pattern, _spaced(check, output), flags, timeout=REGEX_SECONDS))
    except TimeoutError:
        raise JudgeError(
            f"output_regex gave no answer on this output within {REGEX_SECONDS:g} s; simplify it"
        ) from None
