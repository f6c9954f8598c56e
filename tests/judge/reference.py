"""The checkers as the reference manual words them, with no thought for speed. Each returns the first difference."""

import math
import re
from itertools import zip_longest


def first_difference(expected, actual, same):
    for place, (one, other) in enumerate(zip_longest(expected, actual), 1):
        if one is None or other is None or not same(one, other):
            return place
    return None


def number(token):
    if not re.fullmatch(rb"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", token):
        return None
    return float(token) if math.isfinite(float(token)) else None


def token(answer, output, ignore_case=False):
    if ignore_case:
        answer, output = answer.lower(), output.lower()
    return first_difference(answer.split(), output.split(), bytes.__eq__)


def epsilon(answer, output, ignore_case=False, absolute=1e-6, relative=1e-6):
    def same(one, other):
        expected, actual = number(one), number(other)
        if expected is None:
            return one.lower() == other.lower() if ignore_case else one == other
        if actual is None:
            return False
        return abs(expected - actual) <= absolute or (expected != 0 and abs((expected - actual) / expected) <= relative)

    return first_difference(answer.split(), output.split(), same)


def diff(answer, output, ignore_trailing_whitespace=False, ignore_trailing_blank_lines=False):
    def lines(data):
        found = data.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n")
        while ignore_trailing_blank_lines and found and not found[-1].strip():
            found.pop()
        return [line.rstrip() if ignore_trailing_whitespace else line for line in found] or [b""]

    return first_difference(lines(answer), lines(output), bytes.__eq__)
