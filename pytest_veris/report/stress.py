"""A stress test, in words."""

from collections.abc import Iterator

from pytest_veris.results.case import Verdict
from pytest_veris.results.stress import StressResult
from pytest_veris.text import plural, seconds, size

NOT_SHRUNK = {
    "off": "Not shrunk.",
    "smallest": "No smaller input fails in the same way.",
    "out of time": "Time ran out before a smaller input failed; --veris-shrink=SECONDS gives more.",
    "too large": "Not shrunk: it has too many numbers and characters. Generate smaller inputs.",
    "not understood": "Not shrunk: its format is not evident. With --veris-validator=PATH, any input can be shrunk.",
    "unsteady": "Not shrunk: a smaller input failed once, but not twice. Look for a variable that is never set.",
}


def stress_facts(test: StressResult) -> list[str]:
    if test.case:
        return [f"case {test.case}", *(["it passes, so there is nothing to shrink"] * (test.verdict is Verdict.AC))]
    if test.seed is not None:
        return [f"seed {test.seed} ({test.generator_call})", f"{plural(test.tried, 'input')} tried"]
    rate = test.tried / test.seconds
    seeds = f"seeds {test.first_seed} to {test.first_seed + test.tried - 1}"
    return [f"no failure in {plural(test.tried, 'input')}", seeds, f"{rate:,.{int(rate < 10)}f} a second"]


def stress_story(test: StressResult) -> Iterator[str]:
    if test.verdict is Verdict.AC and test.slowest_seed is not None:
        time, memory = seconds(test.worst_time), size(test.worst_memory)
        yield f"Worst time {time} (seed {test.slowest_seed}), worst memory {memory}"
    if test.shrunk:
        yield f"Shrunk to {plural(test.shrunk_tokens, 'token')}: {test.shrunk}"
    if test.original:
        yield f"The original, {plural(test.original_tokens, 'token')}: {test.original}"
    if test.original and not test.shrunk:
        yield NOT_SHRUNK[test.shrinking]
    if test.shrunk and test.shrinking == "out of time":
        yield "Time ran out; with more --veris-shrink=SECONDS it may get smaller."
    if test.shrunk and not test.validated:
        yield "The shrunk input's validity is unchecked; --veris-validator=PATH would check it."
