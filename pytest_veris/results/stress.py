"""What a stress test of one solution came to."""

from typing import Literal

from msgspec import Struct

from .case import Verdict


class StressResult(Struct, kw_only=True):
    verdict: Verdict = Verdict.AC
    first_seed: int
    tried: int
    seconds: float
    seed: int | None = None
    """The one that failed."""
    generator_call: str = ""
    case: str = ""
    """The one that was shrunk, if there was no search."""
    slowest_seed: int | None = None
    worst_time: float = 0.0
    worst_memory: int = 0
    """Of the inputs that passed."""
    original: str = ""
    shrunk: str = ""
    """The saved inputs' paths."""
    original_tokens: int = 0
    shrunk_tokens: int = 0
    shrinking: Literal["off", "smallest", "out of time", "too large", "not understood", "unsteady"] = "off"
    """How it ended."""
    validated: bool = False
    notes: list[str] = []
