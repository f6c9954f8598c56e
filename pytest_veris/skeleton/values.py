"""The kinds of value in a skeleton. Each reader returns the checked value, or raises ValueError with the reason."""

import decimal
import re
from decimal import Decimal
from pathlib import PurePosixPath

from . import words
from .numeric import Span

MAX_DIGITS = 5000
EXACT = decimal.Context(prec=2 * MAX_DIGITS + 2)
DECIMAL = r"\s*([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*"


class Numeral:
    """A number as the file spells it: `1.50` is not a float, and in `args` it keeps its last 0."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    if re.search("[\ud800-\udfff]", value):
        raise ValueError("holds half of a surrogate pair")
    return value


def line(value: object) -> str:
    if not text(value).strip():
        raise ValueError("must not be blank")
    return word(value)


def word(value: object) -> str:
    spelling = _spelling(value) or text(value)
    if "\0" in spelling:
        raise ValueError("must not hold a NUL character")
    return spelling


def command(value: object) -> str:
    words.split(line(value))
    return line(value)


def arguments(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) or _spelling(item) for item in value):
        raise ValueError("must be a list of strings and numbers")
    return tuple(map(word, value))


def number(value: object) -> Decimal:
    spelling = (_spelling(value) or "").replace("_", "")
    if not re.fullmatch(DECIMAL, spelling):
        raise ValueError("must be a number")
    mantissa, _, exponent = spelling.lower().partition("e")
    if Decimal(exponent or 0).copy_abs() > MAX_DIGITS - len(mantissa):
        raise ValueError(f"has more than {MAX_DIGITS} digits")
    return Decimal(spelling)


def points(value: object) -> Decimal:
    """Bounded so that Decimal's 28 digits hold any total exactly."""
    amount = number(value)
    if abs(amount) >= 10**6 or amount != round(amount, 18):
        raise ValueError("must be below a million, with 18 decimals at most")
    return amount


def seconds(value: object) -> Decimal:
    if not 0 < number(value) <= 86400:
        raise ValueError("must be more than 0 seconds, and a day at most")
    return number(value)


def exit_code(value: object) -> int:
    if number(value) not in range(256):
        raise ValueError("must be a whole number from 0 to 255")
    return int(number(value))


def tolerance(value: object) -> float:
    if not 0 <= number(value) <= 10**300:
        raise ValueError("must be 0 or more")
    return float(number(value))


def protocol(value: object) -> str:
    if value not in ("kattis", "testlib", "cms"):
        raise ValueError("must be kattis, testlib or cms")
    return text(value)


def names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError("must be a list of names")
    return tuple(map(line, value))


def inner_path(value: object) -> str:
    path = PurePosixPath(line(value))
    if path.is_absolute() or ".." in path.parts or not path.parts or any("**" in x != "**" for x in path.parts):
        raise ValueError("must name a file inside the student's folder")
    return str(path)


def pattern(value: object) -> str:
    if "\b" in text(value):
        raise ValueError("holds a backspace, which is what \\b means between double quotes; write \\\\b")
    try:
        return re.compile(text(value)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def spans(value: object) -> tuple[Span, ...]:
    if not isinstance(value, list) or not value:
        raise ValueError("must be a list with at least one entry")
    read = []
    for position, entry in enumerate(value, 1):
        try:
            read.append(_span(entry))
        except ValueError as error:
            raise ValueError(f"entry {position} {error}") from None
    return tuple(read)


def _span(entry: object) -> Span:
    if isinstance(entry, str) and (match := re.fullmatch(f"{DECIMAL},{DECIMAL}", entry)):
        centre, tolerance = (number(Numeral(part)) for part in match.groups())
        if tolerance < 0:
            raise ValueError("has a negative tolerance")
        return Span(EXACT.subtract(centre, tolerance), EXACT.add(centre, tolerance))
    if isinstance(entry, list) and len(entry) == 2 and all(map(_spelling, entry)):
        low, high = map(number, entry)
        if low > high:
            raise ValueError("is a reversed range: put the lower end first")
        return Span(low, high)
    if _spelling(entry):
        return Span(number(entry), number(entry), exact=True)
    raise ValueError('must be a number, a range such as [4, 4.5], or a centre and a tolerance such as "20, 0.01"')


def _spelling(value: object) -> str | None:
    # tomllib has a hook for floats only.
    return value.spelling if isinstance(value, Numeral) else str(value) if type(value) is int else None
