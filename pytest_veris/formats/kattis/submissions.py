"""Reads submissions/, and what the folders and submissions.yaml demand of each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pytest_veris.formats.listing import entries
from pytest_veris.problem.cases import Code
from pytest_veris.problem.globs import matches
from pytest_veris.problem.model import ANY, Expectation, Submission, Verdicts
from pytest_veris.results.case import Verdict

from .files import Files
from .schema import Demands, SubmissionEntry

# The format has four verdicts: too much memory counts as a crash, and too much output as a wrong answer.
VERDICTS = {
    "AC": {Verdict.AC},
    "WA": {Verdict.WA, Verdict.OLE},
    "TLE": {Verdict.TLE},
    "RTE": {Verdict.RE, Verdict.MLE},
}
LEGACY_FOLDERS = {
    "accepted": "AC",
    "partially_accepted": "AC",
    "wrong_answer": "WA",
    "time_limit_exceeded": "TLE",
    "run_time_error": "RTE",
}
LEGACY_BOUNDS: dict[str, Literal["lower", "upper"]] = {"accepted": "lower", "time_limit_exceeded": "upper"}
MODERN_FOLDERS: dict[str, dict[str, Any]] = {
    "accepted": {"permitted": ["AC"]},
    "rejected": {"required": ["RTE", "TLE", "WA"]},
    "wrong_answer": {"permitted": ["AC", "WA"], "required": ["WA"]},
    "time_limit_exceeded": {"permitted": ["AC", "TLE"], "required": ["TLE"]},
    "run_time_error": {"permitted": ["AC", "RTE"], "required": ["RTE"]},
    "brute_force": {"permitted": ["AC", "RTE", "TLE"], "required": ["RTE", "TLE"]},
}


def legacy_submissions(files: Files) -> Iterator[Submission]:
    for name, path in _programs(files):
        kind = path.parent.name
        if kind in LEGACY_FOLDERS:
            rule = Expectation(required=_verdicts((LEGACY_FOLDERS[kind],)), bound=LEGACY_BOUNDS.get(kind))
            yield Submission(name, Code(path, stands_alone=True), kind, (rule,))
        else:
            files.warn(path, f"is not judged; the known folders are {', '.join(LEGACY_FOLDERS)}")


def modern_submissions(files: Files, case_names: list[str]) -> Iterator[Submission]:
    file, programs = files.root / "submissions/submissions.yaml", dict(_programs(files))
    given = files.convert(file, files.load(file), dict[str, dict[str, Any]])
    parsed = {
        glob: _parse_entry(files, file, MODERN_FOLDERS.get(glob, {}) | given.get(glob, {}), case_names)
        for glob in MODERN_FOLDERS | given
    }
    for glob in given:
        if glob not in MODERN_FOLDERS and not any(matches(glob, name) for name in programs):
            files.warn(file, f"{glob} matches no submission")
    for name, path in programs.items():
        matching = [entry for glob, entry in parsed.items() if matches(glob, name)]
        if not matching:
            files.warn(path, "nothing is demanded of it; give its folder a rule in submissions.yaml")
        language = next((entry.language for entry, _ in reversed(matching) if entry.language), None)
        start = next((entry.entrypoint for entry, _ in reversed(matching) if entry.entrypoint), None)
        rules = tuple(rule for _, rules in matching for rule in rules)
        yield Submission(name, Code(path, language, start, stands_alone=True), path.parent.name, rules)


def _programs(files: Files) -> Iterator[tuple[str, Path]]:
    for folder in entries(files.root / "submissions"):
        if folder.is_file() and folder.name != "submissions.yaml":
            files.warn(folder, "is not judged; a submission belongs in a folder such as submissions/accepted")
        for path in entries(folder):
            yield f"{folder.name}/{path.name}", path


def _parse_entry(
    files: Files, file: Path, keys: dict[str, Any], case_names: list[str]
) -> tuple[SubmissionEntry, list[Expectation]]:
    narrowed = {
        key: part for key, part in keys.items() if key not in SubmissionEntry.__struct_fields__ and type(part) is dict
    }
    entry = files.convert(file, {key: part for key, part in keys.items() if key not in narrowed}, SubmissionEntry)
    for glob in narrowed:
        if not any(matches(glob, name) for name in case_names):
            files.warn(file, f"{glob} matches no case")
    parts = [(None, entry), *((glob, files.convert(file, part, Demands)) for glob, part in narrowed.items())]
    return entry, [_rule(glob, demands) for glob, demands in parts]


def _rule(cases: str | None, demands: Demands) -> Expectation:
    permitted, required = _verdicts(demands.permitted), _verdicts(demands.required)
    use = demands.use_for_time_limit.lower()
    if use == "lower":
        permitted -= {Verdict.TLE}
    if use == "upper":
        required &= {Verdict.TLE}
    bound: Literal["lower", "upper"] | None = None
    if use != "false":
        bound = "lower" if Verdict.TLE not in permitted else "upper" if required == {Verdict.TLE} else None
    score = (demands.score, demands.score) if isinstance(demands.score, float) else demands.score
    return Expectation(
        cases=cases, permitted=permitted, required=required, score=score, message=demands.message, bound=bound
    )


def _verdicts(names: tuple[str, ...] | None) -> Verdicts:
    return ANY if names is None else frozenset(verdict for name in names for verdict in VERDICTS[name])
