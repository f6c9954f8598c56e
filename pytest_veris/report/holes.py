"""A search for holes, in words and as JSON."""

from collections.abc import Iterator
from typing import Any

import msgspec

from pytest_veris.results.case import CaseResult, Excerpt, Verdict
from pytest_veris.results.holes import Disagreement, HoleReport, MissingCase
from pytest_veris.text import plural, some

SHOWN_BYTES = 200


def hole_facts(report: HoleReport) -> list[str]:
    counts = report.mutants
    parts = {"caught": counts.caught, "survived unproved": counts.survived, "undecided": counts.undecided}
    tally = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    return [
        f"{plural(counts.proved, 'hole')} proved" if counts.proved else "no hole proved",
        f"{plural(counts.made, 'mutant')}{f' ({tally})' * bool(tally)}",
        f"{plural(report.inputs, 'input')} tried in {report.seconds:.0f} s",
    ]


def case_heading(case: MissingCase) -> str:
    return f"An input beside {case.beside} proves {plural(len(case.holes), 'hole')}: {case.input}"


def disagreement_heading(each: Disagreement) -> str:
    return f"{some(each.solutions)} and {each.answerer} disagree on a valid input: {each.input}"


def outputs(result: CaseResult) -> Iterator[tuple[str, str]]:
    """The start of the input, and both outputs where they differ."""
    evidence = result.evidence
    yield "input", _text(evidence.input)
    yield "answer", _text(evidence.answer)
    yield "output", _text(evidence.output) if result.verdict is Verdict.WA else result.message.partition("\n")[0]


def advice(report: HoleReport) -> Iterator[str]:
    yield from report.left_out
    if report.disagreements:
        yield "Where accepted solutions disagree, one is wrong, or the validators allow more than the statement."
    if report.cases and len(report.trusted) == 1:
        yield f"The answers are those of {report.trusted[0]} alone."
    if report.cases and report.closing_command:
        yield f"To add {plural(len(report.closing), 'case')}, run {report.closing_command}"


def holes_json(report: HoleReport) -> dict[str, Any]:
    holes = [
        {
            "solution": hole.solution,
            "change": hole.change,
            "line": hole.line,
            "mistake": hole.mistake,
            "verdict": hole.result.verdict,
            "mutant": hole.mutant,
            "input": case.input,
            "answer": case.answer,
            "beside": case.beside,
        }
        for case in report.cases
        for hole in case.holes
    ]
    disagreements = [{"solutions": x.solutions, "answerer": x.answerer, "input": x.input} for x in report.disagreements]
    names = ("seed", "seconds", "mutants", "inputs", "trusted", "closing", "left_out")
    search = {name: getattr(report, name) for name in names}
    return {"holes": holes, "disagreements": disagreements, "mutation": msgspec.to_builtins(search)}


def _text(excerpt: Excerpt | None) -> str:
    if not excerpt or not excerpt.size:
        return "(empty)"
    start = max(0, excerpt.marks[0][0] - SHOWN_BYTES // 5) if excerpt.marks else 0
    data = excerpt.data[start : start + SHOWN_BYTES]
    before, after = excerpt.offset + start > 0, excerpt.offset + start + len(data) < excerpt.size
    return "..." * before + data.decode(errors="replace").removesuffix("\n") + "..." * after
