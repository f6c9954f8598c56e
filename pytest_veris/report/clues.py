"""The clues to a failure, in words."""

from collections.abc import Iterator

from pytest_veris.results.clues import Clues, FailingTest, Profile
from pytest_veris.text import seconds

LINES_SHOWN = 8


def clue_lines(clues: Clues | None) -> Iterator[str]:
    if clues and clues.test:
        yield from _test_lines(clues.test)
    if clues and clues.profile:
        yield from _profile_lines(clues.profile)


def _test_lines(test: FailingTest) -> Iterator[str]:
    yield f"Test {test.number:,} of {test.count:,} is the first to fail. It starts at line {test.line:,}. Alone, it is:"
    for title, text in (("input", test.input), ("expected", test.expected), ("output", test.output)):
        lines = text.splitlines()
        for number, line in enumerate(lines[:LINES_SHOWN] + ["..."] * (len(lines) > LINES_SHOWN)):
            yield f"  {'' if number else title:8}  {line[:100]}{'...' * (len(line) > 100)}"
    if not test.fails_alone:
        yield "Alone it passes, so look for something that the tests before it leave behind."


def _profile_lines(profile: Profile) -> Iterator[str]:
    ending = "is too slow as well" if profile.is_too_slow else f"ends after {seconds(profile.time)}"
    yield f"Without the debug checks it {ending}." + " Its time goes to:" * bool(profile.lines)
    for line in profile.lines:
        yield f"  {line.share:4.0%}  {line.file}, line {line.number}: {line.text}"
