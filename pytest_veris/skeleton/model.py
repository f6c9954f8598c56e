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
    exit_code: int | None = None
    ignore_case: bool = False
    ignore_whitespace: bool = False
    hidden: bool = False
    instructor_files: tuple[str, ...] = ()
    """The skeleton's, and then the test's own."""
    cases: str | None = None
    checker: str | None = None
    protocol: str | None = None
    abs_epsilon: float | None = None
    rel_epsilon: float | None = None
    junit_xml: str | None = None
    unit_tests: tuple[tuple[str, Decimal], ...] = ()
    """The names that count, and their weights."""

    @property
    def compares_output(self) -> bool:
        return any(key is not None for key in (self.numeric_match, self.output_regex, self.output_match))


class Skeleton(msgspec.Struct, frozen=True):
    path: Path
    descriptor: str
    tests: tuple[SkeletonTest, ...]
    disarm: bool = False
    required_files: tuple[str, ...] = ()

    @property
    def full_marks(self) -> Decimal:
        """The best total without typed scores."""
        return sum((max(check.point_val, Decimal(0)) for check in self.tests), Decimal(0))
