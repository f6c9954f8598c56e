"""How each protocol calls a checker or an interactor, and what the reply means."""

import math
import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import Decision, Verdict

from .credit import of_share, usual_full
from .objective import printed_score

PRINTED = ".stdout"
MESSAGE_BYTES = 16 * 1024
TESTLIB_POINTS = re.compile(r"^points (?:points_info=)?(\S+)", re.MULTILINE)
TESTLIB_PARTIAL = re.compile(r"^partially correct \((\d+)\)", re.MULTILINE)
COCI_PARTIAL = re.compile(r"^partial (\d+/\d+)$", re.MULTILINE)
CMS_MESSAGES = {
    "translate:success": "output is correct",
    "translate:wrong": "output is not correct",
    "translate:partial": "output is partially correct",
}


class CheckerProtocol(StrEnum):
    KATTIS = "kattis"
    TESTLIB = "testlib"
    CMS = "cms"
    CMS_FIFO = "cms-fifo"
    """A CMS manager whose solution, or its stub, opens the FIFOs itself."""
    SIO2 = "sio2"
    CODE_JAM = "codejam"
    """An interactor that is given no files, and exits with 0 or 1."""
    ATCODER = "atcoder"
    """The `vis` of a heuristic contest, which prints `Score = 123`."""
    FUNCTION = "function"
    """A Python `check(input, output, answer)`. Its caller answers as a CMS checker does."""
    DMOJ = "dmoj"
    DMOJ_TESTLIB = "dmoj-testlib"
    DMOJ_FUNCTION = "dmoj-function"
    HYDRO_TESTLIB = "hydro-testlib"


class Reply(Struct, frozen=True):
    """What a program left behind in the folder where it ran."""

    case: Case
    folder: Path
    status: int
    stderr: str

    @property
    def printed(self) -> str:
        return _read(self.folder / PRINTED)


class Convention(Struct, frozen=True):
    decide: Callable[[Reply], Decision | None]
    """None is no verdict. Points that come without a share are for `credit` to weigh."""
    checker: str | None
    interactor: str | None = None
    """The arguments in each role. None where the protocol has no such role."""
    caller: str = ""
    """The support script through which a Python function is called."""


def _kattis(reply: Reply) -> Decision | None:
    if reply.status not in (42, 43):
        return None
    feedback = reply.case.feedback or reply.folder
    files = (feedback / "score.txt", feedback / "score_multiplier.txt")
    score, multiplier = (_number(_read(file)) if file.is_file() else None for file in files)
    message = _read(feedback / "judgemessage.txt") or _read(feedback / "teammessage.txt") or reply.stderr
    return Decision(Verdict.AC if reply.status == 42 else Verdict.WA, message, score=score, score_multiplier=multiplier)


def _testlib(reply: Reply) -> Decision | None:
    is_scored = reply.case.checker_scores == "objective" and not reply.status
    if is_scored and (scored := printed_score(f"{reply.printed}\n{reply.stderr}")):
        return scored
    if reply.status >= 0 and (partial := TESTLIB_PARTIAL.search(reply.stderr)):
        # Where cases have no points of their own, each is worth 1.
        return Decision(Verdict.WA, reply.stderr, score=int(partial[1]) / (1 if reply.case.points else 100))
    if reply.status == 7 and (points := TESTLIB_POINTS.search(reply.stderr)):
        return Decision(Verdict.AC, reply.stderr, score=_number(points[1]))
    if reply.status == 0 and reply.printed.partition("\n")[0].strip() in ("OK", "WRONG"):
        return _sio2(reply)  # it takes the same arguments, and exits with 0 whatever it thinks
    if reply.status in (0, 1, 2, 4, 8):
        return Decision(Verdict.WA if reply.status else Verdict.AC, reply.stderr)
    return None


def _cms(reply: Reply) -> Decision | None:
    if reply.status:
        return None
    message = reply.stderr.partition("\n")[0].strip()
    if reply.case.checker_scores == "objective" and (score := _number(reply.printed.partition("\n")[0])):
        return Decision(Verdict.AC, message, score=score)
    return of_share(_number(reply.printed.partition("\n")[0]), CMS_MESSAGES.get(message, message))


def _sio2(reply: Reply) -> Decision | None:
    if reply.status not in (0, 1) or not reply.printed:
        return None
    word, message, percent, *_ = map(str.strip, f"{reply.printed}\n\n".split("\n"))
    if word != "OK":
        return Decision(Verdict.WA, message, score=0)
    return of_share(_number(percent or "100") / 100, message)


def _code_jam(reply: Reply) -> Decision | None:
    from .tool_words import COMPLAINT

    if reply.status not in (0, 1) or "JUDGE_ERROR" in reply.stderr:
        return None
    if not reply.status and COMPLAINT.search(last := reply.stderr.rpartition("\n")[2]):
        raise JudgeError(f"the tool exits with 0, which accepts the solution, but its last words are {last!r}")
    return Decision(Verdict.WA if reply.status else Verdict.AC, reply.stderr)


def _atcoder(reply: Reply) -> Decision | None:
    if reply.case.checker_scores != "objective":
        raise JudgeError("an AtCoder checker gives only a score, so it needs --veris-objective=max or min")
    return None if reply.status else printed_score(f"{reply.printed}\n{reply.stderr}")


def _function(reply: Reply) -> Decision | None:
    if reply.case.checker_scores == "objective" and not reply.status:
        verdict = Verdict.WA if reply.printed == "False" else Verdict.AC
        return Decision(
            verdict, reply.stderr, score=None if reply.printed in ("True", "False") else _number(reply.printed)
        )
    decision = _cms(reply)
    is_yes_or_no = reply.printed in ("0", "1")
    return replace(decision, score=None, score_multiplier=None) if decision and is_yes_or_no else decision


def _dmoj(reply: Reply) -> Decision | None:
    """Points are out of the case's own, and COCI's checkers give a fraction."""
    message = reply.printed or reply.stderr
    if reply.status != 7:
        return Decision(Verdict.WA if reply.status else Verdict.AC, message) if reply.status in (0, 1, 2) else None
    if fraction := COCI_PARTIAL.search(reply.stderr):
        share = _number(fraction[1])
    elif points := TESTLIB_POINTS.search(reply.stderr):
        share = _number(points[1]) / (reply.case.points or 1)
    else:
        return None
    return of_share(share, message) if 0 <= share <= 1 else None


def _hydro_testlib(reply: Reply) -> Decision | None:
    if found := TESTLIB_PARTIAL.search(reply.stderr) or TESTLIB_POINTS.search(reply.stderr):
        return of_share((points := _number(found[1])) / usual_full(points), reply.stderr)
    return _testlib(reply)


CONVENTIONS = {
    CheckerProtocol.KATTIS: Convention(_kattis, "input answer feedback", "input answer feedback"),
    CheckerProtocol.TESTLIB: Convention(_testlib, "input output answer", "input output answer"),
    CheckerProtocol.CMS: Convention(_cms, "input answer output", ""),
    CheckerProtocol.CMS_FIFO: Convention(_cms, None, ""),
    CheckerProtocol.SIO2: Convention(_sio2, "input output answer"),
    CheckerProtocol.CODE_JAM: Convention(_code_jam, None, ""),
    CheckerProtocol.ATCODER: Convention(_atcoder, "input output"),
    CheckerProtocol.FUNCTION: Convention(_function, "input answer output", caller="call_check.py"),
    CheckerProtocol.DMOJ: Convention(_dmoj, "input output answer", "input answer"),
    CheckerProtocol.DMOJ_TESTLIB: Convention(_dmoj, "input output answer", "input output answer"),
    CheckerProtocol.DMOJ_FUNCTION: Convention(_function, "input answer output", caller="call_dmoj.py"),
    CheckerProtocol.HYDRO_TESTLIB: Convention(_hydro_testlib, "input output answer", "input output answer"),
}


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    with open(path, "rb") as file:
        return file.read(MESSAGE_BYTES).decode(errors="replace").strip()


def _number(text: str) -> float:
    """A decimal, or a fraction such as 100/3."""
    numerator, _, denominator = text.partition("/")
    try:
        if math.isfinite(value := float(numerator) / float(denominator or 1)):
            return value
    except (ValueError, ZeroDivisionError):
        pass
    raise JudgeError(f"the checker's score is not a number: {text[:40]!r}")
