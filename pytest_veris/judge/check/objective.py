"""Scores that are any number, as optimisation problems have."""

import re

from pytest_veris.results.case import Decision, Verdict

SCORE_LINE = re.compile(r"^\s*Score\s*=\s*(-?\d+(?:\.\d+)?)\s*$", re.MULTILINE)


def printed_score(printed: str) -> Decision | None:
    """As AtCoder's tools give it: `Score = 123`, which is 0 for an output that is not valid."""
    if not (found := SCORE_LINE.findall(printed)):
        return None
    if not (score := float(found[-1])):
        return Decision(Verdict.WA, SCORE_LINE.sub("", printed).strip()[-500:] or "its score is 0")
    return Decision(Verdict.AC, score=score)
