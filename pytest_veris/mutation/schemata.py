"""A source's changes, and one program with all of them, in which an environment variable switches any of them on.

Such a schema can also sweep: it reads several inputs, and for each it forks once unchanged and once for each trial.
That costs a small part of starting a program. It prints each fork's status, time, size of output, and output.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePath

from msgspec import Struct

from .mistakes import Mutation

SWITCH = "VERIS_MUTANTS"
"""The numbers of the changes that are on, each followed by a space."""
SWEEP, HEAD = "VERIS_SWEEP", struct.Struct("qqq")
HERE = Path(__file__).parent
GRAMMARS = {".py": "python", ".py2": "python", ".py3": "python", ".c": "c", ".java": "java"}
GRAMMARS |= dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "cpp")

JAVA = b"""
class Veris_ {
    static final boolean[] on = new boolean[%d];
    static {
        for (java.lang.String number : java.lang.System.getenv("VERIS_MUTANTS").split(" "))
            if (!number.isEmpty()) on[java.lang.Integer.parseInt(number)] = true;
    }
}
"""
# A precompiled header serves only if it comes first.
TUNING = re.compile(rb"(?m)^[ \t]*#\s*pragma GCC (?:optimize|target).*")
OPENING = re.compile(rb"(?:\s|//.*\n|/\*(?s:.*?)\*/)*+#\s*include\s*<.*>|")
ALTERNATIVE = re.compile(rb"/\*veris (\d+)\*/.*?/\*veris\*/", re.DOTALL)


class Fork(Struct, frozen=True):
    status: int
    """As `wait` gives it."""
    seconds: float
    output: bytes


def changes_of(source: bytes, grammar: str, beside: bytes = b"") -> list[Mutation]:
    """`beside` is the rest of the program. Raises SyntaxError, or ImportError without the extra."""
    if grammar == "python":
        from .python import python_changes

        found = python_changes(source, beside)
    else:
        from .curly import curly_changes

        found = curly_changes(source, grammar, beside)
    distinct = {(each.start, each.end, each.text): each for each in found if each.text != source[each.start : each.end]}
    return list(distinct.values())


def switched_on(numbers: Collection[int]) -> dict[str, str]:
    return {SWITCH: "".join(f"{number} " for number in numbers) or "0 "}


def sweep_of(trials: Sequence[Collection[int]], sizes: Sequence[int], seconds: float, slack: float) -> dict[str, str]:
    """The unchanged program gets `seconds` of CPU for an input, and a trial twice what that took, and `slack`."""
    numbers = round(slack * 1e6), round(seconds * 1e6), *sizes
    return {SWITCH: "".join(f"{switched_on(x)[SWITCH]}," for x in [(), *trials]), SWEEP: " ".join(map(str, numbers))}


def swept(printed: bytes) -> Iterator[Fork]:
    """As far as it got. No trial follows an unchanged run that failed."""
    at = 0
    while at + HEAD.size <= len(printed):
        status, micros, size = HEAD.unpack_from(printed, at)
        if not 0 <= size <= len(printed) - (at := at + HEAD.size):
            return
        yield Fork(status, micros / 1e6, printed[at : (at := at + size)])


def schema(source: bytes, grammar: str, changes: Mapping[int, Mutation]) -> bytes:
    """Changes are numbered from 1, and none is fixed."""
    if grammar == "python":
        table = {0: (0, 0, b"")} | {n: (x.start, x.end, x.text) for n, x in changes.items()}
        return (HERE / "sweep.py.txt").read_bytes() + b"veris_run(%a, %a)\n" % (source, table)
    size = max(changes, default=0) + 1
    if grammar == "java":
        return _woven(source, changes, b"Veris_.on") + JAVA % size
    woven = TUNING.sub(b"", _woven(source, changes, b"veris_on"))
    opening = OPENING.match(woven)
    assert opening
    switches = b"\nstatic char veris_on[%d];\n%s" % (size, (HERE / "sweep.h").read_bytes())
    return b"".join([opening[0], switches, woven[opening.end() :]])


def blamed(text: bytes, name: str, complaints: str) -> set[int]:
    """The changes on the lines of a schema that a compiler names, or else the nearest to each line."""
    named = {int(line) for line in re.findall(rf"\w{re.escape(PurePath(name).suffix)}:(\d+):", complaints)}
    spans, line, at = {}, 1, 0
    for found in ALTERNATIVE.finditer(text):
        line, at = line + text.count(b"\n", at, found.start()), found.start()
        spans[int(found[1])] = range(line, line + found[0].count(b"\n") + 1)
    on_them = {number for number, span in spans.items() if not named.isdisjoint(span)}
    return on_them or {number for number, span in spans.items() if named & {span.start - 1, span.stop}}


def _woven(source: bytes, changes: Mapping[int, Mutation], switches: bytes) -> bytes:
    sites = defaultdict(list)
    for number, change in changes.items():
        sites[change.start, -change.end, change.form == "expression"].append(number)
    inserts = []
    for order, ((start, end, is_expression), numbers) in enumerate(sorted(sites.items())):
        shape = b"%s[%d] ? \n%s\n : " if is_expression else b"if (%s[%d]) {\n%s\n} else "
        texts = (
            b"(%s)" % (changes[n].in_schema or changes[n].text) if is_expression else changes[n].text for n in numbers
        )
        marked = (b"/*veris %d*/%s/*veris*/" % each for each in zip(numbers, texts, strict=True))
        choices = b"".join(shape % (switches, *each) for each in zip(numbers, marked, strict=True))
        opening, closing = (b"(%s(" % choices, b"))") if is_expression else (b"{%s{" % choices, b"}}")
        inserts += [(start, 1, order, opening), (-end, 0, -order, closing)]
    pieces, at = [], 0
    for place, *_, text in sorted(inserts):
        pieces += [source[at:place], text]
        at = place
    return b"".join([*pieces, source[at:]])
