"""What the names of sources, folders and cases say about the problem that they belong to."""

import functools
import re

Name = tuple[str, ...]
"""Lower-case words and numbers."""

WORD = re.compile(r"[0-9]+|[A-Z]+(?![a-z])|[A-Z]?[^\W0-9A-Z_]+")
# These say which attempt a source is, or what a folder keeps, and not which problem it is.
ATTEMPT_WORDS = frozenset(
    """sol soln sols solution solutions solve solver main code codes src source sources bin program prog answer
    submission submissions submit attempt brute bruteforce force bf naive slow fast faster opt optimal optimized alt
    ac accepted wa tle mle rte wrong right correct good bad ref reference std model jury official my mine old new
    final fixed copy backup tmp temp cpp py python pypy java kotlin rust js javascript haskell pascal""".split()  # noqa: SIM905
)
# These say what kind of case it is.
CASE_WORDS = frozenset(
    """data test tests testcase testcases testdata case cases sample samples example examples secret hidden public
    private system pretest pretests stress seed original in inp input inputs out output outputs ans answer answers
    expected io txt custom manual hand extra group subtask judge official big small large tiny huge medium min max
    rand random edge corner""".split()  # noqa: SIM905
)
TITLES = ("problem", "problems", "prob", "task", "tasks")
HELPER_WORDS = frozenset(
    """gen generator generators generate check checker chk validator validators validate verifier interactor grader
    graders manager stub template templates conftest setup init testing stress make build run runner script scripts
    tool tools util utils visualizer testgen gentest maketest compile""".split()  # noqa: SIM905
)


@functools.lru_cache(maxsize=1 << 16)
def words(text: str) -> Name:
    found = tuple(word.lower() for word in WORD.findall(text))
    return found[1:] if found and found[0] in TITLES else found


def key(name: Name) -> str:
    """The same for `TwoSum`, `two_sum` and `twosum`."""
    return "".join(f"{word.lstrip('0')}." if word.isdigit() else word for word in name)


def problem_name(stem: str) -> Name:
    """Of a source or its folder: `a` for `a_slow`, and nothing for `brute2`."""
    kept = tuple(word for word in words(stem) if word not in ATTEMPT_WORDS)
    return () if kept != words(stem) and all(len(word) < 3 and word.isdigit() for word in kept) else kept


def subject(label: str) -> Name:
    """Of a case or its folder: `banana` for `sample-banana-2`, and nothing for `big3`."""
    kept = [word for word in words(label) if word not in CASE_WORDS]
    while kept and kept[-1].isdigit():
        kept.pop()
    return tuple(kept)


def is_data_folder(name: str) -> bool:
    return bool(words(name)) and not subject(name) and not words(name)[0].isdigit()


def is_helper(stem: str) -> bool:
    """A generator, a checker or the like, or a folder of them."""
    name = [word for word in words(stem) if not word.isdigit()]
    return bool(name) and not HELPER_WORDS.isdisjoint((name[0], name[-1]))


def is_scratch(path: str) -> bool:
    """`input.txt` and `out.txt` are what people redirect to by hand, whatever the problem."""
    return bool(re.fullmatch(r"(in|out)(put)?(\.txt)?|std(in|out)(\.txt)?", path, re.IGNORECASE))
