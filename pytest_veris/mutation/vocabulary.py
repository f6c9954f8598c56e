"""Words of a few fixed forms, such as `ADD`, `F#3` or `12:30`. An edit of their characters would only spoil them."""

import re
from bisect import bisect_left
from random import Random

from msgspec import Struct

DIGITS = re.compile(rb"\d+")
MOST_FORMS, USES_OF_A_FORM = 24, 3


class Vocabulary(Struct, frozen=True):
    forms: dict[bytes, list[list[bytes]]]
    """Each word with 0 for its numbers, and the numbers that were seen in each of those places, sorted."""

    @classmethod
    def of(cls, words: list[bytes]) -> "Vocabulary | None":
        """None for free text, and for strings of digits."""
        numbers: dict[bytes, list[list[bytes]]] = {}
        for word in words:
            numbers.setdefault(_form(word), []).append(DIGITS.findall(word))
        is_evident = all(b"0" in form for form in numbers) or len(words) >= USES_OF_A_FORM * len(numbers)
        if not is_evident or len(numbers) > MOST_FORMS or b"0" in numbers:
            return None
        return cls({form: [sorted({*each}) for each in zip(*rows, strict=True)] for form, rows in numbers.items()})

    def has(self, word: bytes) -> bool:
        places = self.forms.get(_form(word))
        return places is not None and all(map(_is_among, DIGITS.findall(word), places))

    def draw(self, random: Random) -> bytes:
        form = random.choice([*self.forms])
        places = iter(self.forms[form])
        return DIGITS.sub(lambda _: random.choice(next(places)), form)


def _is_among(number: bytes, ordered: list[bytes]) -> bool:
    place = bisect_left(ordered, number)
    return ordered[place : place + 1] == [number]


def _form(word: bytes) -> bytes:
    return DIGITS.sub(b"0", word)
