"""`veris show`: a case of the last run, in full."""

import argparse
import codecs
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import read_chunks
from pytest_veris.report import last_run
from pytest_veris.report.lines import kept_part, transcript_lines
from pytest_veris.report.style import Style
from pytest_veris.report.terminal.failure import diff_lines, explain_case
from pytest_veris.results.case import CaseResult, Excerpt, Verdict
from pytest_veris.results.naming import case_called
from pytest_veris.results.run import RunResult
from pytest_veris.text import visible

from .parser import Parser

EXAMPLES = """\
  veris show                       the first case that failed
  veris show 3 diff                where the output of case 3 differs
  veris show 3 input > in.txt      its whole input"""
PARTS = ("input", "output", "expected", "stderr", "diff")


def main(argv: list[str]) -> int:
    parser = Parser(prog="veris show", description="Print a case of the last run from this folder.", epilog=EXAMPLES)
    parser.add_argument("case", nargs="?", help="a name, a label in the grid, or SOLUTION::NAME")
    parser.add_argument("part", nargs="?", choices=PARTS, help="print this part in full (default: an overview)")
    for part in PARTS:
        parser.add_argument(f"--{part}", dest="flagged", action="store_const", const=part, help=argparse.SUPPRESS)
    arguments = parser.read(argv)
    if not (run := last_run.load(Path.cwd())):
        raise SetupError("Nothing has been judged from this folder yet.")
    show(find_case(run, arguments.case), arguments.part or arguments.flagged)
    return 0


def find_case(run: RunResult, wanted: str | None) -> CaseResult:
    """With several solutions, the first that failed the case."""
    found: list[CaseResult] = []
    for solution in run.solutions:
        name = case_called((wanted or "").removeprefix(f"{solution.path}::"), solution.case_names)
        found += [case for case in solution.cases if wanted is None or case.name == name]
    if not found:
        names = [case.name for solution in run.solutions for case in solution.cases][:3]
        raise SetupError(
            f"The last run has no case {wanted or 'at all'}." + f" Try {', '.join(names)} or @1." * bool(names)
        )
    return min(found, key=lambda case: (not case.verdict.is_failure, case.verdict is Verdict.AC))


def show(case: CaseResult, part: str | None) -> None:
    evidence, style = case.evidence, terminal_style()
    if part is None:
        _write(_as_chunks(explain_case(case, style)), is_safe=True)
    elif part == "diff":
        if not evidence.answer or not evidence.output:
            raise SetupError(f"Case {case.name} has no answer to compare with.")
        _write(
            _as_chunks(
                [
                    visible(case.message or "No difference."),
                    *diff_lines(evidence.answer, evidence.output, style, evidence.answer_path),
                ]
            ),
            is_safe=True,
        )
    elif part == "output" and evidence.transcript:
        _write(_as_chunks(f"{speaker}: {text}" for speaker, text in transcript_lines(evidence.transcript)))
    else:
        _write(_whole(*kept_part(evidence, part), part, case))


def _whole(path: str, excerpt: Excerpt | None, part: str, case: CaseResult) -> Iterable[bytes]:
    if path and os.path.isfile(path):
        return read_chunks(Path(path))
    if excerpt and excerpt.is_whole:
        return [excerpt.data]
    cure = f" Rerun it alone, with --veris-case={case.name}." if excerpt else ""
    raise SetupError(
        f"The {part} of case {case.name} was not kept.{cure}" if excerpt else f"Case {case.name} has no {part}."
    )


def _as_chunks(lines: Iterable[str]) -> Iterable[bytes]:
    return (f"{line}\n".encode(sys.stdout.encoding, "backslashreplace") for line in lines)


def _write(chunks: Iterable[bytes], is_safe: bool = False) -> None:
    """Byte for byte into a file or a pipe, but a terminal is sent nothing that it would obey."""
    if sys.stdout.isatty() and not is_safe:
        texts = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
        chunks = (visible(text).encode(sys.stdout.encoding, "backslashreplace") for text in texts)
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def terminal_style() -> Style:
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return Style(shutil.get_terminal_size().columns, has_colour, sys.stdout.encoding.lower().startswith("utf"))
