"""One item's result, explained as text."""

import os
from collections.abc import Iterator

from pytest_veris.report.clues import clue_lines
from pytest_veris.report.lines import Line, Piece, lines_of, side_by_side, transcript_lines
from pytest_veris.report.style import LOOKS, Style, pad, width_of
from pytest_veris.results.case import CaseResult, Evidence, Excerpt, Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.text import quoted, seconds, size, visible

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
    lines += _ends(visible(result.details).splitlines(), DETAIL_LINES, style, head=DETAIL_LINES - 5)
    return lines + explain_case(case, style) if case else lines


def explain_case(case: CaseResult, style: Style) -> list[str]:
    first, *rest = visible(case.message).splitlines() or [LOOKS[case.verdict].title]
    figures = style.dim(f"({seconds(case.time)}, {size(case.memory)})") if case.memory else ""
    lines = [f"{style.badge(case.verdict)}  {style.bold(style.clip(first, 4 * style.width))}  {figures}".rstrip()]
    lines += _ends([style.clip(line, style.width) for line in rest], STDERR_LINES, style)
    lines += [style.paint(line, "33") for line in visible(case.hint).splitlines()]
    lines += [style.paint(style.clip(quoted(line), style.width), "33") for line in clue_lines(case.clues)]
    for section in _sections(case.evidence, case.verdict, style):
        lines += ["", *section]
    return lines


def diff_lines(answer: Excerpt, output: Excerpt, style: Style, answer_path: str = "") -> list[str]:
    rows = side_by_side(answer, output)[:DIFF_ROWS]
    digits = max((len(str(line.number)) for row in rows for line in row if line), default=1)
    width = min(WIDEST_COLUMN, style.width // 2 - 1)
    titles = [
        _title("expected", style.clip(quoted(os.path.basename(answer_path)), max(12, width - 10)), style),
        _title("output", "" if output.size else "empty", style),
    ]
    if style.width < NARROWEST_PAIR:
        lines = []
        for side, verdict in enumerate((Verdict.AC, Verdict.WA)):
            lines += [
                titles[side],
                *(text for row in rows for text in _render(row[side], digits, style.width, verdict, style)),
            ]
        return lines
    lines = [pad(titles[0], width + 2) + titles[1]]
    for one, other in rows:
        left, right = _render(one, digits, width, Verdict.AC, style), _render(other, digits, width, Verdict.WA, style)
        for row in range(max(len(left), len(right))):
            lines.append((pad("".join(left[row : row + 1]), width + 2) + "".join(right[row : row + 1])).rstrip())
    return lines


def _sections(evidence: Evidence, verdict: Verdict, style: Style) -> Iterator[list[str]]:
    if evidence.input:
        yield _start("input", evidence.input, style)
    if evidence.transcript:
        yield _transcript(evidence.transcript, style)
    elif evidence.answer and evidence.output and (evidence.output.marks or verdict is Verdict.WA):
        yield diff_lines(evidence.answer, evidence.output, style, evidence.answer_path)
    elif evidence.output and (evidence.output.size or verdict is Verdict.WA):
        yield _start("output", evidence.output, style)
    if evidence.stderr.strip():
        lines = [
            f"  {style.clip(line, style.width - 2)}"
            for line in visible(evidence.stderr.expandtabs(4).strip()).splitlines()
        ]
        yield [_title("stderr", "", style), *_ends(lines, STDERR_LINES, style)]


def _title(name: str, note: str, style: Style) -> str:
    return style.bold(name) + (style.dim(f"  {note}") if note else "")


def _start(name: str, excerpt: Excerpt, style: Style) -> list[str]:
    lines = lines_of(excerpt)
    is_all = excerpt.is_whole and len(lines) <= INPUT_LINES
    note = "empty" if not excerpt.size else "" if is_all else f"the start of {size(excerpt.size)}"
    rendered = [text for line in lines[:INPUT_LINES] for text in _render(line, 1, style.width, Verdict.WA, style)]
    return [_title(name, note, style), *rendered]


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


def _render(line: Line | None, digits: int, width: int, verdict: Verdict, style: Style) -> list[str]:
    """The line, and without colour a second one that points at its marks."""
    if line is None:
        return []
    gutter = f"  {line.number:>{digits}} {style.symbol('│', '|')} "
    pieces = _fit(line, width - len(gutter), style)
    text = "".join(style.fill(piece.text, verdict) if piece.is_marked else piece.text for piece in pieces)
    pointers = "".join(("^" if piece.is_marked else " ") * width_of(piece.text) for piece in pieces).rstrip()
    return [style.dim(gutter) + text, *([" " * len(gutter) + pointers] if pointers and not style.has_colour else [])]


def _fit(line: Line, width: int, style: Style) -> list[Piece]:
    """The part of the line that fits, with its first mark in view."""
    dots = style.symbol("…", "...")
    pieces = [Piece(" ", True) if piece == ("", True) else piece for piece in line.pieces]
    lead = pieces[0].text
    if line.is_marked and width_of("".join(piece.text for piece in pieces)) > width and len(lead) > width // 3:
        pieces[0] = Piece(dots + lead[-(width // 3) :])
    elif line.is_cut_before:
        pieces[0] = Piece(dots + lead)
    fitted: list[Piece] = []
    for piece in [*pieces, Piece(dots * line.is_cut_after)]:
        if width_of(piece.text) > width:
            return [*fitted, Piece(style.clip(piece.text, width) if width >= len(dots) else "", piece.is_marked)]
        fitted.append(piece)
        width -= width_of(piece.text)
    return fitted
