"""What a testing tool has said. Many exit with 0 whatever they find, so words that are not understood are no yes."""

import re
from collections import deque
from collections.abc import Iterable

from msgspec import Struct

KEPT_LINES, LAST_LINES, LONGEST = 200, 6, 500
ECHO = re.compile(r"(?:read|write|wrote|sent|sending|received):|\[?[<>]\]?(?: |$)", re.IGNORECASE)
ACCEPTANCE = re.compile(
    r"\W*(?:(?:your |the )?(?:solution|answer|submission|program|verdict|result)(?: is| was|:) |all (?:\w+ ){1,2})?"
    r"(?:success|correct(?: answer)?|accepted|passed|ok|ac|congratulations|found a valid \w+)"
    r"(?:$|[.!]|: (?!no\b|false\b)[a-z(])(?!.*\b(?:but|however|not|except|only)\b)",
    re.IGNORECASE,
)
COMPLAINT = re.compile(
    r"(?<!no )(?<!\b0 )(?:error\b|\b(?:wrong|incorrect|invalid|failed|failure|exceeded|too many|rejected|WA)\b)(?!: 0$)"
    r"|(?:\bnot|n't)(?: \w+){0,2} (?:correct|success|accepted|valid\b|right\b)|\bis more than (?:the )?allowed",
    re.IGNORECASE,
)
COUNT = re.compile(
    r"(?:\[\*\] )?(?:\w+ used: (\d+)|"
    r"(?:total )?(?:number of )?(?:queries|guesses|questions|moves): (\d+)|(?:used|guessed) (\d+) \w+)?"
    r"(?:(?:, limit is| of| out of| ?/) ?(\d+))?[., ]*(?:(?:program )?exit code: 0)?",
    re.IGNORECASE,
)


class ToolWords(Struct, frozen=True):
    """A tool's own lines, without its copy of the dialogue and its counts of queries."""

    lines: list[str]

    @classmethod
    def of(cls, printed: Iterable[bytes]) -> "ToolWords":
        lines = (line[:LONGEST].decode(errors="replace").strip() for line in printed)
        return cls([*deque((line for line in lines if not ECHO.match(line) and not _is_count(line)), KEPT_LINES)])

    @property
    def last(self) -> str:
        return next(reversed(self.lines), "")

    @property
    def accepts(self) -> bool:
        """Its last word is a plain yes, and nothing before that says otherwise."""
        return bool(ACCEPTANCE.match(self.last)) and not any(map(COMPLAINT.search, self.lines))

    @property
    def complaint(self) -> str:
        """One near its end, which no yes follows."""
        found = ""
        for line in self.lines[-LAST_LINES:]:
            found = (found or line) if COMPLAINT.search(line) else "" if ACCEPTANCE.match(line) else found
        return found

    def after(self, text: str) -> "ToolWords":
        """The lines that follow the last one with this text, or all if none has it."""
        return ToolWords(self.lines[max((at for at, line in enumerate(self.lines, 1) if text in line), default=0) :])


def _is_count(line: str) -> bool:
    """As `Used 12 queries, limit is 509.` A count past its limit may be the tool's way to say no."""
    found = COUNT.fullmatch(line)
    return found is not None and int(found[1] or found[2] or found[3] or 0) <= float(found[4] or "inf")
