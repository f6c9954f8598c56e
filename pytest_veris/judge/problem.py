"""How a problem's cases are judged."""

from msgspec import Struct

from .checkers import Checker, ProgramChecker, TokenChecker
from .process import MIB, Limits

STOP_MARGIN = 1.2
DISK_LIMIT = 1024 * MIB


class Problem(Struct, frozen=True, kw_only=True):
    limits: Limits = Limits(time=5, margin=STOP_MARGIN)
    checker: Checker = TokenChecker()
    """With a testlib interactor, it judges the file that the interactor writes. With a Kattis one it is not asked."""
    interactor: ProgramChecker | None = None
    passes: int = 1
    """At most this many for a Kattis validator, which asks for each; exactly this many for a testlib interactor."""
    input_file: str | None = None
    output_file: str | None = None
    cleans_inputs: bool = True
    cleans_answers: bool = True
    output_grows_with_answer: bool = False
    """The output limit is at least twice the answer's size."""
    advises: bool = True
    """A wrong answer says which option would accept it. That is no help where the checker is not the user's choice."""
