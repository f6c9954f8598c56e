"""From how a testing tool ended to a verdict. AC needs a sign that the same tool does not give for a wrong solution."""

import re
from collections.abc import Callable

from msgspec import Struct

from pytest_veris.results.case import Decision, Verdict

from .check.tool_words import COMPLAINT, ToolWords
from .run import Run

EXIT_CODE = "0"
TRACEBACK = b"Traceback (most recent call last):"
BY_WORDS = "If it prints some words only for a right solution, pass --veris-tool-accepts='WORDS'."
BY_CODE = "It fails for nonsense. If it does so for every wrong solution, pass --veris-tool-accepts=0.\n"


class ToolEnding(Struct, frozen=True):
    run: Run
    words: ToolWords
    text: str
    """The end of all that it printed."""

    @property
    def has_failed(self) -> bool:
        return bool(self.run.status) or TRACEBACK in self.run.stderr

    def says(self, wanted: str) -> bool:
        if wanted == EXIT_CODE:
            return not self.has_failed
        lines = (line for line in self.text.splitlines() if re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", line))
        return any(COMPLAINT.search(wanted) or not COMPLAINT.search(line) for line in lines)


def tool_verdict(
    ending: ToolEnding, for_nonsense: Callable[[], ToolEnding], accepts: str | None, is_over: bool
) -> Decision:
    """IE where two readings fit. `is_over` says that the solution ended by itself, with exit code 0."""
    words = ending.words
    if ending.has_failed:
        last_error = ending.run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Decision(Verdict.WA, last_error or words.complaint or words.last or "the tool rejects it")
    if complaint := (words if not accepts or accepts == EXIT_CODE else words.after(accepts)).complaint:
        return Decision(Verdict.WA, complaint)
    if accepts and not ending.says(accepts):
        return Decision(Verdict.WA, words.last or f"the tool did not say {accepts!r}")
    wrong = for_nonsense()
    if accepts:
        if wrong.says(accepts):
            sign = "exits with 0" if accepts == EXIT_CODE else f"says {accepts!r}"
            message = f"the tool {sign} for a solution that prints nonsense too"
            return Decision(Verdict.IE, message, "Change --veris-tool-accepts.")
    elif doubt := _doubt(words, wrong, is_over):
        cure = BY_CODE * wrong.has_failed + BY_WORDS
        return Decision(Verdict.IE, f"cannot tell whether the tool accepts the solution: {doubt}", cure)
    return Decision(Verdict.AC, words.last)


def _doubt(words: ToolWords, wrong: ToolEnding, is_over: bool) -> str:
    if not wrong.has_failed and (wrong.words.accepts or wrong.words.lines == words.lines):
        return "it ends in the same way for a solution that prints nonsense"
    if words.accepts:
        return ""
    if words.lines:
        return f"it exits with 0, and its last words are {words.last!r}"
    return "" if is_over else "it ended the solution, and did not say why"
