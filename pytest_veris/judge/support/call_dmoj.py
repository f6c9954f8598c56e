"""Calls a checker that was written for DMOJ, and answers as a CMS checker: call_dmoj.py SOURCE IN ANS OUT KEYWORDS."""

import json
import os
import runpy
import sys
import types
from pathlib import Path


class CheckerResult:
    def __init__(self, passed: bool, points: float, feedback: str = "", extended_feedback: str = "") -> None:
        self.passed, self.points, self.feedback = passed, points, feedback or extended_feedback or ""


# The parts of DMOJ that checkers import.
MODULES: dict[str, dict[str, object]] = {
    "dmoj": {},
    "dmoj.result": {"CheckerResult": CheckerResult},
    "dmoj.utils": {},
    "dmoj.utils.unicode": {
        "utf8text": lambda text, errors="strict": text.decode(errors=errors) if isinstance(text, bytes) else text,
        "utf8bytes": lambda text: text.encode() if isinstance(text, str) else text,
    },
}


def main(source: str, *arguments: str) -> None:
    for name, contents in MODULES.items():
        vars(sys.modules.setdefault(name, types.ModuleType(name))).update(contents)
    sys.path[0] = os.path.dirname(source)
    given, answer, output = (Path(path).read_bytes() for path in arguments[:3])
    keywords = json.loads(arguments[3])
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    try:
        result = runpy.run_path(source)["check"](output, answer, judge_input=given, **keywords)
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    if isinstance(result, CheckerResult):
        share = result.points / keywords["point_value"]
        print(share if result.passed or share < 1 else 0)
        print(" ".join(str(result.feedback).splitlines()), file=sys.stderr)
    else:
        print(int(bool(result)))


main(*sys.argv[1:])
