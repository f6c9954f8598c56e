"""`numeric_match`: finding a list of numbers in an output, by exact decimal value."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

import msgspec

NUMBER = re.compile(r"(?:(?<![0-9])-)?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
GROUPED = re.compile(r"(?:(?<![0-9])-)?(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})++(?:\.[0-9]+)?(?!,?[0-9])")
# Beyond any entry that a skeleton may hold, and within what Decimal can.
EXPONENT_CAP = Decimal(10**15)


class Span(msgspec.Struct, frozen=True):
    """One entry of the list, ends included. `exact` tells `5` from `[5, 5]`."""

    low: Decimal
    high: Decimal
    exact: bool = False

    def __str__(self) -> str:
        return str(self.low) if self.low == self.high else f"{self.low} to {self.high}"


def missing(wanted: Sequence[Span], output: str) -> list[Span]:
    """The entries left over when as many as possible get a number of their own."""
    tokens = Counter(NUMBER.findall(output))
    tokens.update(token.replace(",", "") for token in (GROUPED.findall(output) if "," in output else ()))
    left = _unmatched(wanted, tokens)
    if left and (split := _split_exponents(wanted, tokens)) != tokens:
        return min(left, _unmatched(wanted, split), key=len)
    return left


def _unmatched(wanted: Sequence[Span], tokens: Counter[str]) -> list[Span]:
    """On intervals, giving the earliest end the smallest number that fits it is a maximum bipartite matching."""
    numbers = sorted(value for token, count in tokens.items() for value in [_value(token)] * min(count, len(wanted)))
    left = []
    for span in sorted(wanted, key=lambda span: span.high):
        index = bisect_left(numbers, span.low)
        if index < len(numbers) and numbers[index] <= span.high:
            del numbers[index]
        else:
            left.append(span)
    return left


def _split_exponents(wanted: Sequence[Span], tokens: Counter[str]) -> Counter[str]:
    """Read `9.5e-07` as 9.5 and -7, once for each time that the list spells it as those two entries."""
    pairs = Counter((first.low, second.low) for first, second in pairwise(wanted) if first.exact and second.exact)
    split = tokens.copy()
    for token, count in tokens.items():
        mantissa, _, exponent = token.lower().partition("e")
        if exponent and (times := min(count, pairs[pair := (Decimal(mantissa), Decimal(exponent))])):
            pairs[pair] -= times
            split[token] -= times
            split.update([mantissa, exponent] * times)
    return split


def _value(token: str) -> Decimal:
    mantissa, _, exponent = token.lower().partition("e")
    if len(exponent) > 15:
        token = f"{mantissa}e{max(-EXPONENT_CAP, min(EXPONENT_CAP, Decimal(exponent)))}"
    return Decimal(token)
