"""Reads submissions/, and what the folders and submissions.yaml demand of each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pytest_veris.problem.cases import Code
from pytest_veris.problem.globs import matches
from pytest_veris.problem.model import Expectation, Submission
from pytest_veris.results.case import Verdict

from .files import Files
from .schema import Demands, SubmissionEntry
from .tags import expected_results, may_not_compile, verdicts

NOTES = (".md", ".txt", ".pdf", ".h", ".hpp")
BUILT = (".exe", ".bin", ".out", ".o", ".class", ".pyc")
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
        usual = verdicts((LEGACY_FOLDERS[kind],)) if kind in LEGACY_FOLDERS else None
        if required := expected_results(files, path, usual) or usual:
            rule = Expectation(required=required, bound=LEGACY_BOUNDS.get(kind) if required == usual else None)
            yield Submission(name, Code(path, stands_alone=True), _kind(path, rule), (rule,))
        else:
            files.warn(path, f"is not judged; the known folders are {', '.join(LEGACY_FOLDERS)}")


def _kind(path: Path, rule: Expectation) -> str:
    """One whose tag lets it fail is not held up as accepted."""
    return "mixed" if path.parent.name == "accepted" and rule.bound != "lower" else path.parent.name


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
        kind = path.parent.name
        usual = verdicts(MODERN_FOLDERS[kind].get("required", ["AC"])) if kind in MODERN_FOLDERS else None
        tagged = expected_results(files, path, usual)
        matching = [entry for glob, entry in parsed.items() if matches(glob, name)]
        if tagged and tagged != usual:
            rule = Expectation(permitted=tagged | {Verdict.AC}, required=tagged)
            kept = (entry for glob, entry in parsed.items() if matches(glob, name) and (glob != kind or glob in given))
            matching, kind = [(SubmissionEntry(), [rule]), *kept], _kind(path, rule)
        if not matching:
            files.warn(path, "has no expected verdict; give its folder a rule in submissions.yaml")
        language = next((entry.language for entry, _ in reversed(matching) if entry.language), None)
        start = next((entry.entrypoint for entry, _ in reversed(matching) if entry.entrypoint), None)
        rules = tuple(rule for _, rules in matching for rule in rules)
        yield Submission(name, Code(path, language, start, stands_alone=True), kind, rules)


def main_solution(root: Path) -> Code | None:
    """The model solution, or else the first accepted one."""
    quiet = Files(root)
    given = quiet.load(root / "submissions/submissions.yaml")
    models = [glob for glob, keys in given.items() if isinstance(keys, dict) and keys.get("model_solution") == "true"]
    accepted = [path for path in quiet.entries(root / "submissions/accepted") if path.suffix not in NOTES + BUILT]
    accepted.sort(key=lambda path: not any(matches(glob, f"accepted/{path.name}") for glob in models))
    return Code(accepted[0], stands_alone=True) if accepted else None


def _programs(files: Files) -> Iterator[tuple[str, Path]]:
    for folder in files.entries(files.root / "submissions"):
        if folder.is_file() and folder.name != "submissions.yaml":
            files.warn(folder, "is not judged; a submission belongs in a folder such as submissions/accepted")
        for path in files.entries(folder):
            if path.suffix in BUILT and path.is_file():
                files.warn(path, "is not judged, as it is a compiler's output")
            elif may_not_compile(path):
                files.warn(path, "is not judged, as its @EXPECTED_RESULTS@ allows a compile error")
            else:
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
    permitted, required = verdicts(demands.permitted), verdicts(demands.required)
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
