"""What a submission's own source says of it: DOMjudge's @EXPECTED_RESULTS@, and testdata_tools' @EXPECTED_GRADES@."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.problem.cases import Group, natural_key
from pytest_veris.problem.model import ANY, Expectation, Problem, Submission, Verdicts
from pytest_veris.results.case import Verdict
from pytest_veris.text import some

from .files import Files

# The format has four verdicts: too much memory counts as a crash, and too much output as a wrong answer.
VERDICTS = {
    "AC": {Verdict.AC},
    "WA": {Verdict.WA, Verdict.OLE},
    "TLE": {Verdict.TLE},
    "RTE": {Verdict.RE, Verdict.MLE},
}
TAGGED = VERDICTS | {
    **dict.fromkeys(("CORRECT", "ACCEPTED"), VERDICTS["AC"]),
    **dict.fromkeys(("WRONG-ANSWER", "NO-OUTPUT"), VERDICTS["WA"]),
    **dict.fromkeys(("TIMELIMIT", "TIME-LIMIT-EXCEEDED"), VERDICTS["TLE"]),
    **dict.fromkeys(("RUN-ERROR", "RUN-TIME-ERROR", "MEMORY-LIMIT", "MLE"), VERDICTS["RTE"]),
    "COMPILER-ERROR": {Verdict.CE},
    "OUTPUT-LIMIT": {Verdict.OLE},
}


def verdicts(names: Iterable[str] | None) -> Verdicts:
    return ANY if names is None else frozenset(verdict for name in names for verdict in TAGGED[name])


def expected_results(files: Files, program: Path, usual: Verdicts | None) -> Verdicts | None:
    """A tag may add to the verdicts that its folder stands for. One that has none of them is a leftover."""
    if not (words := _tag(files, program, "@EXPECTED_RESULTS@")):
        return None
    if usual and not usual & verdicts(words):
        files.warn(program, f"@EXPECTED_RESULTS@ says {', '.join(words)}, unlike its folder; the folder counts")
        return None
    return verdicts(words)


def may_not_compile(program: Path) -> bool:
    return "COMPILER-ERROR" in _tag(Files(program.parent), program, "@EXPECTED_RESULTS@")


def with_expected_grades(files: Files, package: Problem) -> Iterator[Submission]:
    """The tag has one verdict for each group of data/secret."""
    inside = [child for group in package.data.groups() if group.name == "secret" for child in group.children]
    groups = sorted((child.name for child in inside if isinstance(child, Group)), key=natural_key)
    for submission in package.submissions:
        words = _tag(files, submission.source.path, "@EXPECTED_GRADES@")
        if words and len(words) == len(groups):
            rule = Expectation(groups=tuple(zip(groups, (verdicts([word]) for word in words), strict=True)))
            yield replace(submission, expectations=(*submission.expectations, rule))
            continue
        if words:
            text = f"@EXPECTED_GRADES@ has {len(words)} verdicts, but data/secret has {len(groups)} groups"
            files.error(submission.source.path, text)
        yield submission


def note_expected_scores(files: Files, package: Problem) -> None:
    """DOMjudge adds up scores by other rules than the format's, so the tag cannot be held against ours."""
    tagged = [x.name for x in package.submissions if any(b"@EXPECTED_SCORE@" in text for text in _texts(x.source.path))]
    if tagged:
        files.warn(files.root / "submissions", f"@EXPECTED_SCORE@ is not checked, in {some(tagged, 3)}")


def _texts(program: Path) -> Iterator[bytes]:
    paths = sorted(program.rglob("[!.]*")) if program.is_dir() else [program]
    return (path.read_bytes() for path in paths if path.is_file())


def _tag(files: Files, program: Path, tag: str) -> list[str]:
    """Its verdicts end at the first word that is none, since a remark may follow."""
    for text in _texts(program):
        if found := re.search(rf"{tag}:?([\w, \t-]*)".encode(), text, re.IGNORECASE):
            words = found[1].decode().upper().replace("_", "-").replace(",", " ").split()
            known = list(takewhile(TAGGED.__contains__, words))
            if not known or len(known) <= found[1].strip(b", ").count(b","):
                files.error(program, f"{tag} has the unknown verdict {''.join(words[len(known) :][:1]) or 'nothing'}")
            return known
    return []
