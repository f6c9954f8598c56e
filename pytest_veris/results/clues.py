"""What further runs found out about a failing case."""

from msgspec import Struct


class HotLine(Struct, frozen=True):
    file: str
    number: int
    share: float
    text: str


class Profile(Struct, frozen=True):
    """Of a run without the debug build's checks."""

    time: float
    is_too_slow: bool
    lines: list[HotLine]


class FailingTest(Struct, frozen=True):
    """The first to fail, of the tests in one input."""

    number: int
    count: int
    line: int
    """Where it starts in the input."""
    input: str
    """The start of an input that holds it alone."""
    expected: str
    output: str
    fails_alone: bool


class Clues(Struct, frozen=True):
    test: FailingTest | None = None
    profile: Profile | None = None
