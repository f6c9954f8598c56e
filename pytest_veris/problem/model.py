"""The one model into which every format is read, a plain folder included."""

from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from pytest_veris.results.case import Decision, Verdict

from .cases import Case, Code, Group, Words
from .globs import matches

Verdicts = frozenset[Verdict]
ANY: Verdicts = frozenset({Verdict.AC, Verdict.WA, Verdict.TLE, Verdict.RE, Verdict.MLE, Verdict.OLE})
DEFAULT_TIME_LIMIT = 5
DEFAULT_MEMORY_LIMIT = 2048 << 20


class Checker(Protocol):
    @property
    def needs_answer(self) -> bool: ...

    def check(self, case: Case, output: Path) -> Decision: ...


class Expectation(Struct, frozen=True, kw_only=True):
    """What a submission must do on the cases that `cases` matches; None is all of them."""

    cases: str | None = None
    permitted: Verdicts = ANY
    required: Verdicts = ANY
    score: tuple[float, float] | None = None
    message: str = ""
    bound: Literal["lower", "upper"] | None = None
    """Which side of the time limit its time fixes."""

    groups: tuple[tuple[str, Verdicts], ...] = ()
    """The verdicts that these groups may have."""

    points_reject: bool = False
    """Points from the checker are no plain acceptance, so they stand for a required WA."""

    def covers(self, name: str) -> bool:
        return self.cases is None or matches(self.cases, name)


class Submission(Struct, frozen=True):
    """A solution and what is demanded of it. `kind` is its folder or tag."""

    name: str
    source: Code
    kind: str = ""
    expectations: tuple[Expectation, ...] = ()
    hint: str = ""
    """What may explain a wrong answer that is not expected."""


class ValidatorTest(Struct, frozen=True):
    """A test of the package's own validators: is this input valid, and does this output get this verdict?"""

    case: Case
    valid_input: bool | None = None
    output: Path | None = None
    verdict: Verdict = Verdict.AC
    invalid_answer: bool = False
    """An answer validator, or the checker, has to reject the case's answer."""


class Timing(Struct, frozen=True):
    """The time limit, if it is given, and the margins that it must keep to the submissions on both sides."""

    given: float | None = None
    below: float = 1
    above: float = 1
    resolution: float = 1
    contest: float | None = None
    """The limit that a contest used, where that is known apart."""
    override: float | None = None
    """The user's."""


class Problem(Struct, frozen=True, kw_only=True):
    """Sizes are bytes and times are seconds. A format's rules are fields here, so that nobody asks which it was."""

    root: Path
    comparison: Checker
    """It decides where there is no checker program."""
    format: str = "folder"
    """For display."""
    data: Group = Group()
    timing: Timing = Timing(DEFAULT_TIME_LIMIT)
    memory_limit: int = DEFAULT_MEMORY_LIMIT
    output_limit: int | None = None
    """None stands for 64 MiB, or twice the answer if that is more."""
    counts_stderr: bool = False
    """Standard error counts towards the output limit."""
    input_file: str | None = None
    output_file: str | None = None
    allows_streams: bool = False
    """A program may use the standard streams in place of those two."""
    cleans_inputs: bool = True
    cleans_answers: bool = True

    checkers: tuple[Code, ...] = ()
    """With a testlib interactor, they judge the file that it writes. With a Kattis one they are not asked."""
    interactor: Code | None = None
    tool: Code | None = None
    """A contest's testing tool, which starts the solution and gives the verdict."""
    passes: int = 1
    """At most this many for a Kattis validator, which asks for each; exactly this many for a testlib interactor."""
    shows_submission: bool = False
    """The checker or the interactor gets the solution's files."""
    advises: bool = True
    """A wrong answer says which option would accept it. That is no help where the checker is not the user's choice."""
    validators: tuple[Code, ...] = ()
    answer_validators: tuple[Code, ...] = ()
    answerer: Code | None = None
    """The main solution. It makes the answers that the data lacks, unless a case has a recipe."""
    seeded: tuple[Case, ...] = ()
    """A case for each call of a generator that takes a seed. `SEED` stands for it within its recipe's arguments."""
    spare_cases: tuple[Case, ...] = ()
    """They are not judged, but `veris generate` writes what they lack."""
    derived_files: dict[Path, str] = {}
    """Settings and headers that the package's manifest dictates, whether they are on disk or not."""
    answers_are_outputs: bool = False
    """Otherwise an answer may be just a hint for the checker."""
    flags: dict[str, Words] = {}
    includes: dict[str, tuple[Path, ...]] = {}
    """Both by language. These files are built with every solution."""
    headers: dict[str, str] = {}
    """Texts by name, which the jury's programs include as if they lay in the package's top folder."""
    constants: dict[str, str] = {}
    dialects: dict[str, str] = {}
    """The language that the jury runs its programs in, in place of another: `pypy` for `python`."""

    scoring: bool = False
    minimize: bool = False
    grader: Code | None = None
    submissions: tuple[Submission, ...] = ()
    overall_only: bool = False
    """As in problemtools, expectations look at the overall verdict alone."""
    validator_tests: tuple[ValidatorTest, ...] = ()

    errors: list[str] = []
    warnings: list[str] = []
    """Both say what is wrong with a package, or with the data."""
    notes: list[str] = []
    """What somebody who judges a solution on it should know."""
    is_part_of_folder: bool = False
    """Other problems' cases lie beside these."""
    whole: "Problem | None" = None
    """The package from which these cases were chosen."""

    @property
    def cases(self) -> list[Case]:
        return list(self.data.cases())
