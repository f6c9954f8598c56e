"""Reading a file's role from its path.

A marker is a word such as `in` or `ans`. An input and its answer have the same path but for their markers. A marker
stands, in order of authority, in the extension (`1.in`, `x.in.1a`, `x.i01`, `1.in.txt`), in the name of a file whose
extension says nothing (`input0.txt`, `I.1`), or in a folder's name (`in/x`).
"""

import functools
import re
from typing import NamedTuple

INPUT, STRONG_ANSWER, WEAK_ANSWER = range(3)
"""A weak answer's name is also what a solution's own output would be called."""
ROLES = {
    **dict.fromkeys(("in", "inp", "input", "inputs", "stdin", "i", "dat", "data"), INPUT),
    **dict.fromkeys(("ans", "answer", "answers", "a", "ok", "sol", "expected", "exp", "correct", "std"), STRONG_ANSWER),
    **dict.fromkeys(("out", "output", "outputs", "stdout", "ou", "o", "oup", "res", "result"), WEAK_ANSWER),
}
ONLY_AS_EXTENSION = {"dat", "data", "i", "a", "o", "ou", "ok", "sol", "exp", "res", "std"}
BLANK = "\0"

IN_EXTENSION = re.compile(r"(.*)\.([a-z]+)((?:\.?[0-9][^.]*)?)(?:\.txt)?", re.IGNORECASE | re.DOTALL)
SAYS_NOTHING = re.compile(r"([^.]*(?:\.[0-9][^.]*)*)|(.*)\.txt", re.IGNORECASE | re.DOTALL)
LETTER_AND_NUMBER = re.compile(r"([ioa])(\.[0-9]+)", re.IGNORECASE)
WORD = re.compile(r"(?i:(?:expected|correct)[ _-]?(?:outputs?|out)(?![a-z]))|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
NEVER_DATA = re.compile(
    r"(^|/)readme[^/]*$|\.(md|pdf|html?|tex|png|jpe?g|gif|svg|desc|hint|interaction|ya?ml|json|toml|ini|cfg|xml|log|err"
    r"|bak|orig|swp|exe|class|jar|pyc|so|dll|pdb|obj|bat|sh|h|hpp|c|cc|cpp|cxx|py|java|kt|rs|go|js|ts|cs|hs|pas|rb)$",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    role: int
    key: str
    """The name with its marker blanked."""
    marker: str


def read_name(name: str) -> list[Reading]:
    """Every way to read a file's name. None means that it has no marker."""
    if found := IN_EXTENSION.fullmatch(name):
        stem, marker, number = found.groups()
        if (role := ROLES.get(marker.lower())) is not None and (number or marker.lower() not in "io"):
            return [Reading(role, f"{stem}.{BLANK}{number}", marker)]
    if found := LETTER_AND_NUMBER.fullmatch(name):
        return [Reading(ROLES[found[1].lower()], BLANK + found[2], found[1])]
    stem = plain_stem(name)
    return [] if stem is None else _read_words(stem)


def is_never_data(path: str) -> bool:
    return bool(NEVER_DATA.search(path))


def plain_stem(name: str) -> str | None:
    """The name less any `.txt`, if it has no extension that says what the file is."""
    found = SAYS_NOTHING.fullmatch(name)
    return (found[1] if found[2] is None else found[2]) if found else None


@functools.lru_cache(maxsize=1024)
def read_folder(folder: str) -> Reading | None:
    """The last marker in a folder's path."""
    return next(iter(_read_words(folder)), None)


def _read_words(text: str) -> list[Reading]:
    readings = []
    for word in WORD.finditer(text):
        marker = word[0].lower()
        role = STRONG_ANSWER if marker.startswith(("expected", "correct")) and "out" in marker else ROLES.get(marker)
        if role is not None and marker not in ONLY_AS_EXTENSION:
            readings.append(Reading(role, text[: word.start()] + BLANK + text[word.end() :], word[0]))
    return readings[::-1]
