"""The one way to name a case, for `--veris-case` and `veris show`."""

from collections.abc import Sequence


def case_called(wanted: str, names: Sequence[str]) -> str | None:
    """By its name, by the end of its name if only one ends so, or by its number in the grid."""
    if wanted in names:
        return wanted
    if len(ending := [name for name in names if name.endswith(f"/{wanted}")]) == 1:
        return ending[0]
    number = wanted.removeprefix("@")
    return names[int(number) - 1] if number.isdecimal() and len(number) < 10 and 0 < int(number) <= len(names) else None
