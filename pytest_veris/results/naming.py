"""The one way to name a case, for the grid, `--veris-case` and the commands."""

import re
from collections.abc import Sequence

NUMBERED = r"(?s)(.*?)([0-9]{1,9})([^0-9]*)"


def case_called(wanted: str, names: Sequence[str]) -> str | None:
    """By its name, by the end of its name if only one ends so, by its label in the grid, or by `@` and its place."""
    if wanted in names:
        return wanted
    if len(ending := [name for name in names if name.endswith(f"/{wanted}")]) == 1:
        return ending[0]
    places = [f"@{place}" for place in range(1, len(names) + 1)]
    return dict(zip([*places, *labels(names)], [*names, *names], strict=True)).get(wanted)


def labels(names: Sequence[str]) -> list[str]:
    """A short one for each case, which cannot be taken for another case's name.

    Cases 1, 3 and 4 keep their numbers. Others get their places, with `@` if a name such as `secret/2` is not second.
    """
    parts = [found.groups() for name in names if (found := re.fullmatch(NUMBERED, name))]
    numbers = [str(int(number)) for _, number, _ in parts]
    if len({(start, end) for start, _, end in parts}) == 1 and len({*numbers}) == len(names):
        return numbers
    ends = (name.rpartition("/")[2] for name in names)
    is_mistakable = any(end.isdecimal() and end.lstrip("0") != str(place) for place, end in enumerate(ends, 1))
    return [f"{'@' * is_mistakable}{place}" for place in range(1, len(names) + 1)]
