"""A case's evidence as HTML. It is written by hand, since a template takes five times as long for each case.

Everything here yields fragments that make sense only when joined. A file's lines are a fragment of their own, so that
a page can hold them once, however many solutions met that file.
"""

import re
from collections.abc import Callable, Iterator
from html import escape

from pytest_veris.report.clues import clue_lines
from pytest_veris.report.diff import GUESSED, Row, absence, likeness, look_alike, near_difference, side_by_side
from pytest_veris.report.lines import Line, Piece, extent, goes_on, lines_of, transcript_lines
from pytest_veris.results.case import CaseResult, Excerpt, Verdict
from pytest_veris.text import plural, prose, quoted, size

Way = Callable[[str], str]
"""From the name of a part to HTML that says how to get all of it."""
PLAIN_LINES = re.compile(rb"[ -~\n]*")
ROWS_OF_WHOLE, ROWS_OF_LARGE = 600, 24


def text(content: str) -> str:
    return escape(quoted(content))


def paragraph(kind: str, content: str) -> str:
    return f'<p class="{kind}">{escape(prose(content))}</p>' if content else ""


def block(content: str | bytes) -> str:
    return f'<pre tabindex="0">{escape(prose(content))}</pre>' if content else ""


def case_fragments(case: CaseResult, way: Way, output_title: str = "Output") -> Iterator[str]:
    evidence, is_failure = case.evidence, case.verdict.is_failure
    answer, output = evidence.answer, evidence.output
    yield paragraph("message", case.message) + paragraph("hint", case.hint) + block("\n".join(clue_lines(case.clues)))
    yield '<div class="panels">'
    if evidence.input:
        yield from _panel("Input", evidence.input, lambda: way("input"))
    if evidence.transcript:
        yield _dialogue(case)
    elif answer and output and look_alike(answer, output):
        yield from _panel(output_title, output, lambda: way("output"), likeness(answer, output))
        answer = output = None
    elif answer and output and is_failure and (output.size or case.verdict is Verdict.WA):
        yield from _difference(answer, output, way, output_title)
        answer = output = None
    if answer and not evidence.transcript:
        yield from _panel("Expected output", answer, lambda: way("expected"))
    if output:
        yield from _panel(output_title, output, lambda: way("output"))
    yield "</div>"
    if evidence.stderr.strip():
        rest = f"<footer>Its middle is left out. {way('stderr')}</footer>" if evidence.stderr_path else ""
        yield f"<figure><figcaption>Error stream</figcaption>{block(evidence.stderr)}{rest}</figure>"


def _panel(title: str, excerpt: Excerpt, way: Callable[[], str], remark: str = "") -> Iterator[str]:
    if PLAIN_LINES.fullmatch(excerpt.data) and not excerpt.marks and not excerpt.offset:
        lines = escape(excerpt.data.decode(), quote=False).splitlines()
        ending = "…" * (goes_on(excerpt) and not excerpt.data.endswith(b"\n"))
    else:
        lines, ending = [*map(_line, lines_of(excerpt))], ""
    yield f"<figure><figcaption>{title} <small>{_extent(excerpt, excerpt.line, len(lines))}</small></figcaption>"
    yield f'<ol tabindex="0" start="{excerpt.line}">{"<li>".join(["", *lines])}{ending}</ol>'
    note = remark if excerpt.is_whole else f"{remark} {size(excerpt.size - len(excerpt.data))} are left out. {way()}"
    yield f"<footer>{note}</footer></figure>" if note else "</figure>"


def _extent(excerpt: Excerpt, first: int, count: int, is_all: bool = True) -> str:
    if excerpt.is_whole and is_all:
        return size(excerpt.size) if excerpt.size else "empty"
    return extent(excerpt, first, first + count - 1)


def _difference(answer: Excerpt, output: Excerpt, way: Way, output_title: str) -> Iterator[str]:
    most = ROWS_OF_WHOLE if answer.is_whole and output.is_whole else ROWS_OF_LARGE
    rows = near_difference(side_by_side(answer, output), most)
    titles, notes = [], [GUESSED] * output.is_guess
    for side, (title, part, excerpt) in enumerate(
        (("Expected output", "expected", answer), (output_title, "output", output))
    ):
        numbers = [line.number for row in rows if (line := row[side])] or [excerpt.line]
        is_all = excerpt.is_whole and len(numbers) >= len(lines_of(excerpt))
        titles.append(f"<span>{title} <small>{_extent(excerpt, numbers[0], len(numbers), is_all)}</small></span>")
        notes += [] if is_all else [f"The rest of the {'answer' if side == 0 else 'output'} is left out. {way(part)}"]
    yield f'<figure class="diff"><figcaption>{"".join(titles)}</figcaption><div tabindex="0"><table>'
    yield "".join(f"<tr>{_side(row, 0)}{_side(row, 1)}" for row in rows)
    yield f"</table></div>{''.join(f'<footer>{note}</footer>' for note in notes)}</figure>"


def _side(row: Row, side: int) -> str:
    if line := row[side]:
        return f"<th>{line.number}<td>{_line(line)}"
    return f'<th><td class="absent">{absence(side)}' if row.differs else "<th><td>"


def _line(line: Line) -> str:
    if line.is_marked_empty:
        return "<mark><em>empty line</em></mark>"
    return "…" * line.is_cut_before + "".join(map(_piece, line.pieces)) + "…" * line.is_cut_after


def _piece(piece: Piece) -> str:
    if piece == Piece(r"\n", True, True):
        return "<mark><em>end of line</em></mark>"
    if piece.is_marked and piece.text.isspace():
        return f"<mark><em>{plural(len(piece.text), 'space')}</em></mark>"
    inner = f"<u>{piece.text}</u>" if piece.is_escape else escape(piece.text, quote=False)
    return f"<mark>{inner}</mark>" if piece.is_marked else inner


def _dialogue(case: CaseResult) -> str:
    """A failure is at the end, so that is where it opens."""
    lines = "".join(f'<li class="{who}">{escape(said)}' for who, said in transcript_lines(case.evidence.transcript))
    kind = "dialogue from-end" if case.verdict.is_failure else "dialogue"
    return f'<figure class="{kind}"><figcaption>Dialogue</figcaption><div tabindex="0"><ul>{lines}</ul></div></figure>'
