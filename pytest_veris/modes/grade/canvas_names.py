"""The names in Canvas's "Download Submissions" zip: NAME_[LATE_]USER_FILE_SHOWN."""

import re
import statistics
from pathlib import Path
from typing import NamedTuple

IDS = re.compile(r"(?=_([0-9]+)_([0-9]+)_(.+))", re.DOTALL)
TEXT_OR_LINK = re.compile(r"(.*)_([0-9]+)_(text|link)\.html")
ANONYMOUS = re.compile(r"(LATE_)?(anon_[0-9A-Za-z]{5})_([0-9]+)_(.+)", re.DOTALL)
LATE = "_LATE"


class CanvasName(NamedTuple):
    name: str
    late: bool
    user: str
    file: int | None
    """None for a text entry or a link, and then `shown` says which."""
    shown: str


def read_names(entries: list[Path]) -> dict[Path, CanvasName]:
    """Empty unless this is Canvas's zip: most names fit, and unlike in `a_2026_10_hw.c` most ids have one name."""
    readings = {entry: found for entry in filter(Path.is_file, entries) if (found := _readings(entry.name))}
    certain = [each[0].file for each in readings.values() if len(each) == 1 and each[0].file]
    typical = statistics.median_low(certain) if certain else None
    names = {entry: _likeliest(each, typical) for entry, each in readings.items()}
    owners = {(each.user, each.name) for each in names.values()}
    return names if 2 * len(names) > len(entries) and 2 * len(dict(owners)) > len(owners) else {}


def _readings(text: str) -> list[CanvasName]:
    """A group's name can end in a number, and a file's name can start with one."""
    if found := ANONYMOUS.fullmatch(text):
        return [CanvasName(found[2], bool(found[1]), found[2], int(found[3]), found[4])]
    if found := TEXT_OR_LINK.fullmatch(text):
        return [CanvasName(found[1].removesuffix(LATE), found[1].endswith(LATE), found[2], None, found[3])]
    readings = []
    for ids in IDS.finditer(text):
        name = text[: ids.start()]
        reading = CanvasName(name.removesuffix(LATE), name.endswith(LATE), ids[1], int(ids[2]), ids[3])
        if reading.late:
            return [reading]
        readings.append(reading)
    return readings


def _likeliest(readings: list[CanvasName], typical: int | None) -> CanvasName:
    """The files of one assignment have ids that lie close together, and a group's number is short."""
    if typical:
        return min(readings, key=lambda each: abs((each.file or 0) - typical))
    return next((each for each in readings if len(each.user) > 2), readings[0])
