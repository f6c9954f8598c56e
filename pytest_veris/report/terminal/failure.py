"""One item's result, explained as text."""

import os
import shlex
import textwrap
from collections.abc import Callable, Iterator
from itertools import zip_longest

from pytest_veris.report.clues import clue_lines
from pytest_veris.report.diff import GUESSED, Row, absence, likeness, look_alike, near_difference, side_by_side
from pytest_veris.report.lines import Line, Piece, extent, is_kept, lines_of, transcript_lines
from pytest_veris.report.style import LOOKS, Style, pad, width_of
from pytest_veris.results.case import CaseResult, Excerpt, Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.text import prose, quoted, seconds, size, visible

WHOLE_LINES = 40
"""What is no longer is shown whole."""
INPUT_LINES = 8
DIFF_ROWS = 12
STDERR_LINES = 16
TRANSCRIPT_LINES = 16
DETAIL_LINES = 60
NARROWEST_PAIR = 64
WIDEST_COLUMN = 60


def explain(result: ItemResult, style: Style) -> list[str]:
    case = result.case
    lines = [style.bold(visible(result.message))] if result.message else []
    lines += _ends(prose(result.details).splitlines(), DETAIL_LINES, style, head=DETAIL_LINES - 5)
    return lines + explain_case(case, style, result.solution or None) if case else lines


def explain_case(case: CaseResult, style: Style, solution: str | None = "") -> list[str]:
    """`solution` is None for a case that `veris show` does not know."""
    first, *rest = prose(case.message).splitlines() or [LOOKS[case.verdict].title]
    figures = style.dim(f"({seconds(case.time_taken)}, {size(case.memory)})") if case.memory else ""
    lines = [f"{style.badge(case.verdict)}  {style.bold(style.clip(first, 4 * style.width))}  {figures}".rstrip()]
    lines += _ends([style.clip(line, style.width) for line in rest], STDERR_LINES, style)
    lines += [style.paint(line, "33") for line in prose(case.hint).splitlines()]
    lines += [style.paint(style.clip(quoted(line), style.width), "33") for line in clue_lines(case.clues)]
    for section in _sections(case, solution, style):
        lines += ["", *section]
    return lines


def diff_lines(answer: Excerpt, output: Excerpt, style: Style, answer_path: str = "") -> list[str]:
    every = side_by_side(answer, output)
    rows = every if answer.is_whole and len(every) <= WHOLE_LINES else near_difference(every, DIFF_ROWS)
    digits = max((len(str(line.number)) for row in rows for line in row if line), default=1)
    is_narrow = style.width < NARROWEST_PAIR
    width = style.width if is_narrow else min(WIDEST_COLUMN, style.width // 2 - 1)
    numbers = [row.output.number for row in rows if row.output] or [output.line]
    is_all = output.is_whole and len(rows) == len(every)
    titles = [
        _title("expected", style.clip(quoted(os.path.basename(answer_path)), max(12, width - 10)), style),
        _title("output", "empty" * (not output.size) if is_all else extent(output, numbers[0], numbers[-1]), style),
    ]
    cells = [[[title] for title in titles], *([_cell(row, x, digits, width, style) for x in (0, 1)] for row in rows)]
    if is_narrow:
        return [text for side in (0, 1) for pair in cells for text in pair[side]]
    pairs = (pair for left, right in cells for pair in zip_longest(left, right, fillvalue=""))
    return [(pad(left, width + 2) + right).rstrip() for left, right in pairs]


def _sections(case: CaseResult, solution: str | None, style: Style) -> Iterator[list[str]]:
    evidence, answer, output = case.evidence, case.evidence.answer, case.evidence.output

    def way(part: str) -> list[str]:
        name = shlex.quote(quoted(f"{solution}::" * bool(solution) + case.name))
        return [style.dim(f"  For all of it: veris show {name} {part}")] * (
            solution is not None and is_kept(evidence, part)
        )

    if evidence.input:
        yield _start("input", evidence.input, way, style)
    if evidence.transcript:
        yield _transcript(evidence.transcript, style)
    elif answer and output and case.verdict is Verdict.WA and look_alike(answer, output):
        yield [style.dim(likeness(answer, output)), *_start("output", output, way, style)]
    elif answer and output and (output.marks or case.verdict is Verdict.WA):
        lines = diff_lines(answer, output, style, evidence.answer_path)
        is_clipped = any(style.symbol("…", "...") in line for line in lines[1:])
        is_long = is_clipped or not output.is_whole or output.data.count(b"\n") > WHOLE_LINES
        yield lines + [style.dim(f"  {GUESSED}")] * output.is_guess + way("output") * is_long
    elif output and (output.size or case.verdict is Verdict.WA):
        yield _start("output", output, way, style)
    if evidence.stderr.strip():
        lines = [f"  {style.clip(line, style.width - 2)}" for line in prose(evidence.stderr).strip().splitlines()]
        yield [
            _title("stderr", "", style),
            *_ends(lines, STDERR_LINES, style),
            *way("stderr") * (len(lines) > STDERR_LINES),
        ]


def _title(name: str, note: str, style: Style) -> str:
    return style.bold(name) + (style.dim(f"  {note}") if note else "")


def _start(part: str, excerpt: Excerpt, way: Callable[[str], list[str]], style: Style) -> list[str]:
    lines = lines_of(excerpt)
    digits = len(str(len(lines)))
    rows = [row for line in lines for row in _wrapped(line, digits, style)] if excerpt.is_whole else []
    if excerpt.is_whole and len(rows) <= WHOLE_LINES:
        return [_title(part, "" if excerpt.size else "empty", style), *rows]
    lines = lines[:INPUT_LINES]
    rows = [text for line in lines for text in _render(line, 1, style.width, Verdict.WA, style)]
    return [_title(part, extent(excerpt, excerpt.line, excerpt.line + len(lines) - 1), style), *rows, *way(part)]


def _wrapped(line: Line, digits: int, style: Style) -> list[str]:
    width = max(10, style.width - digits - 5)
    if width_of(text := quoted(line.data)) <= width:
        return _render(line, digits, style.width, Verdict.WA, style)
    parts = textwrap.wrap(text, width, break_on_hyphens=False)
    return [_gutter("" if row else line.number, digits, style) + part for row, part in enumerate(parts)]


def _gutter(number: int | str, digits: int, style: Style) -> str:
    return style.dim(f"  {number:>{digits}} {style.symbol('│', '|')} ")


def _transcript(transcript: tuple[tuple[str, bytes], ...], style: Style) -> list[str]:
    marks = {
        "solution": style.paint("  solution > ", "36"),
        "interactor": style.paint("interactor < ", "35"),
        "gap": "  ",
    }
    lines = [marks[speaker] + style.clip(text, style.width - 13) for speaker, text in transcript_lines(transcript)]
    return [_title("dialogue", "", style), *_ends(lines, TRANSCRIPT_LINES, style, head=4)]


def _ends(lines: list[str], most: int, style: Style, head: int | None = None) -> list[str]:
    if len(lines) <= most:
        return lines
    head = most // 2 if head is None else head
    return [*lines[:head], style.dim(f"  {style.symbol('⋮', '...')}"), *lines[head - most :]]


def _cell(row: Row, side: int, digits: int, width: int, style: Style) -> list[str]:
    verdict = (Verdict.AC, Verdict.WA)[side]
    if line := row[side]:
        return _render(line, digits, width, verdict, style)
    return [_gutter("", digits, style) + style.tint(f"({absence(side)})", verdict)] * row.differs


def _render(line: Line, digits: int, width: int, verdict: Verdict, style: Style) -> list[str]:
    """The line, and without colour a second one that points at its marks."""
    gutter = _gutter(line.number, digits, style)
    pieces = _fit(line, width - width_of(gutter), style)
    inked = [(style.paint(piece.text, "4") if piece.is_escape else piece.text, piece.is_marked) for piece in pieces]
    text = "".join(style.fill(text, verdict) if is_marked else text for text, is_marked in inked)
    pointers = "".join(("^" if piece.is_marked else " ") * width_of(piece.text) for piece in pieces).rstrip()
    return [gutter + text, *([" " * len(gutter) + pointers] if pointers and not style.has_colour else [])]


def _fit(line: Line, width: int, style: Style) -> list[Piece]:
    """The part of the line that fits, with its first mark in view."""
    dots = style.symbol("…", "...")
    pieces = [piece if piece.text else Piece(" ", True) for piece in line.pieces]
    pieces = [Piece("(empty line)", True)] if line.is_marked_empty else pieces
    first = next((place for place, piece in enumerate(pieces) if piece.is_marked), 0)
    lead = "".join(piece.text for piece in pieces[:first])
    if width_of("".join(piece.text for piece in pieces)) > width and len(lead) > width // 3:
        pieces[:first] = [Piece(dots + lead[-(width // 3) :])]
    elif line.is_cut_before:
        pieces.insert(0, Piece(dots))
    fitted: list[Piece] = []
    for piece in [*pieces, Piece(dots * line.is_cut_after)]:
        if width_of(piece.text) > width:
            return [*fitted, piece._replace(text=style.clip(piece.text, width) if width >= len(dots) else "")]
        fitted.append(piece)
        width -= width_of(piece.text)
    return fitted
