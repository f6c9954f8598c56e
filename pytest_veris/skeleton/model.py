"""What a skeleton says, once it is loaded. Fields carry the names of the file's keys."""

from decimal import Decimal
from pathlib import Path

import msgspec

from .numeric import Span


class Notice(msgspec.Struct, frozen=True):
    """A message for a student."""

    subject: str
    body: str


class SkeletonTest(msgspec.Struct, frozen=True):
    """One test of a skeleton."""

    name: str
    command: str
    args: tuple[str, ...] = ()
    input: str = ""
    timeout: Decimal | None = None
    point_val: Decimal = Decimal(0)
    target_file: str | None = None
    single_file: bool = False
    ask_for_target: bool = False
    include_filetype: bool = True
    print_file: bool = False
    print_output: bool = False
    output_match: str | None = None
    exact_match: bool = False
    output_regex: str | None = None
    numeric_match: tuple[Span, ...] | None = None
    negate_match: bool = False
    fail_notif: Notice | None = None
    fail_comment: str | None = None
    test_must_pass: bool = False
    prompt_for_score: bool = False


class Skeleton(msgspec.Struct, frozen=True):
    path: Path
    descriptor: str
    tests: tuple[SkeletonTest, ...]
    disarm: bool = False

    @property
    def full_marks(self) -> Decimal:
        """The best total without typed scores."""
        return sum((max(check.point_val, Decimal(0)) for check in self.tests), Decimal(0))
