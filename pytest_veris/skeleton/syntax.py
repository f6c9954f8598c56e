"""From a skeleton's bytes to plain values, with errors that name the cause."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path

from .values import Numeral

SUFFIXES = (".json", ".toml")
MAX_BYTES = 16 << 20
CURLY = "\u2018\u2019\u201c\u201d\u201e"
STRAIGHTEN = 'a curly quote, as word processors type; use a straight "'


class JsonObject(dict[str, object]):
    """Remembers repeated keys, so that they can be reported with their place."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]


def parse(path: Path) -> object:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError("a skeleton's name must end in .json or .toml")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"a skeleton may have {MAX_BYTES >> 20} MiB at most")
    data = path.read_bytes()
    source = data.decode(json.detect_encoding(data))
    try:
        if path.suffix.lower() == ".toml":
            return tomllib.loads(source, parse_float=Numeral)
        return json.loads(source, object_pairs_hook=JsonObject, parse_float=Numeral, parse_int=Numeral)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} column {error.colno}: {_json_cause(error)}") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line ([0-9]+)", str(error))  # it has no attribute for the place before Python 3.14
        line = source.split("\n")[int(place[1]) - 1] if place else ""
        raise ValueError(f"{error}{f'. The line has {STRAIGHTEN}' * bool({*CURLY} & {*line})}") from None


def _json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos], error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if rest.startswith("```"):
        return "a Markdown fence is not JSON; remove the lines with ```"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments; remove this one, or write the skeleton as .toml"
    if rest.startswith(tuple(CURLY)) or (rest.startswith(("\r", "\n")) and {*CURLY} & {*before.rpartition("\n")[2]}):
        return STRAIGHTEN
    # Python 3.13 points at the comma, and earlier versions at the bracket.
    if re.match(r",\s*[]}]", "," * before.rstrip().endswith(",") + rest):
        return "JSON allows no comma after the last item; remove it"
    if rest.startswith("\\"):
        return "JSON needs a backslash written twice, as in \\\\d"
    if rest.startswith("'"):
        return 'JSON needs text in double quotes: "'
    return STRAIGHTEN if {*CURLY} & {*before.rpartition("\n")[2]} else error.msg
