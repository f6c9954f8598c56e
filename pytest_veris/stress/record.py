"""What a stress test of one solution came to, as a record and in words."""

from collections.abc import Iterator

from msgspec import Struct

from ..judge.results import Verdict
from ..report.style import plural
from .shrink.shrinker import MOST_VALUES

NOT_SHRUNK = {
    "off": "Not shrunk.",
    "smallest": "No smaller input fails in the same way.",
    "out of time": "Time ran out before a smaller input failed; --veris-shrink=SECONDS gives more.",
    "too large": f"Not shrunk: it has over {MOST_VALUES:,} numbers and characters. Generate smaller inputs.",
    "not understood": "Not shrunk: its format is not evident. With --veris-validator=PATH, any input can be shrunk.",
    "unsteady": "Not shrunk: a smaller input failed once, but not twice. Look for a variable that is never set.",
}


class Record(Struct, kw_only=True):
    verdict: Verdict = Verdict.AC
    first_seed: int
    tried: int
    seconds: float
    seed: int | None = None
    """The one that failed."""
    generator_call: str = ""
    original: str = ""
    shrunk: str = ""
    """The saved inputs' paths."""
    original_tokens: int = 0
    shrunk_tokens: int = 0
    shrinking: str = "off"
    """How it ended: a key of NOT_SHRUNK."""
    validated: bool = False
    notes: list[str] = []

    def facts(self) -> list[str]:
        if self.seed is not None:
            return [f"seed {self.seed} ({self.generator_call})", f"{plural(self.tried, 'input')} tried"]
        seeds = f"seeds {self.first_seed} to {self.first_seed + self.tried - 1}"
        return [f"no failure in {plural(self.tried, 'input')}", seeds, f"{self.tried / self.seconds:,.0f} a second"]

    def story(self) -> Iterator[str]:
        if self.shrunk:
            yield f"Shrunk to {plural(self.shrunk_tokens, 'token')}: {self.shrunk}"
        if self.original:
            yield f"The original, {plural(self.original_tokens, 'token')}: {self.original}"
        if self.original and not self.shrunk:
            yield NOT_SHRUNK[self.shrinking]
        if self.shrunk and self.shrinking == "out of time":
            yield "Time ran out; with more --veris-shrink=SECONDS it may get smaller."
        if self.shrunk and not self.validated:
            yield "The shrunk input's validity is unchecked; --veris-validator=PATH would check it."
