"""Reading tokens as numbers: one at a time, or a block at once."""

import math
import re
from contextlib import suppress

import msgspec

from .streams import WHITESPACE

NUMBER = re.compile(rb"[+-]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
NUMERALS = b"0123456789+-.eE"
TO_JSON = bytes(byte if byte in NUMERALS else b","[0] if byte in WHITESPACE else b"x"[0] for byte in range(256))
JSON_NUMBERS = msgspec.json.Decoder(list[float])


def number(token: bytes) -> float | None:
    return value if NUMBER.fullmatch(token) and math.isfinite(value := float(token)) else None


def doubles(text: bytes) -> list[float] | None:
    """The tokens as numbers; None if any is not one."""
    listed = text.strip().translate(TO_JSON)
    if b"x" in listed:
        return None
    # A JSON parser makes no object of each token, so it is the fastest way, where the numbers are spelled its way.
    with suppress(msgspec.DecodeError):
        return JSON_NUMBERS.decode(b"[%b]" % listed)
    tokens = list(filter(None, listed.split(b",")))
    with suppress(msgspec.DecodeError):
        return JSON_NUMBERS.decode(b"[%b]" % b",".join(tokens))
    with suppress(ValueError):
        values = list(map(float, tokens))  # of the numerals, it takes just what NUMBER does
        return values if all(map(math.isfinite, values)) else None
    return None
