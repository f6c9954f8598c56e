"""Reads a whole Kattis package."""

from itertools import chain
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.listing import entries
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import CheckerScores, Code, Group
from pytest_veris.problem.model import Problem, Timing

from .contest import with_contest_limit, with_languages
from .data import LegacyData, ModernData
from .default_validator import DefaultChecker, checker_for
from .files import Files
from .folders import DataFolders
from .generators import read_plan
from .schema import Arguments, KattisLimits, LegacyMetadata, License, Metadata, ModernMetadata
from .submissions import legacy_submissions, modern_submissions
from .tags import note_expected_scores, with_expected_grades

LEGACY = ("legacy", "legacy-icpc")
DRAFTS = ("2023-07-draft", "2023-07")
MODERN = (*DRAFTS, "2025-09-draft", "2025-09")
TYPES = ("pass-fail", "scoring", "interactive", "multi-pass")
FLAGS = {"c": ("-UONLINE_JUDGE", "-std=gnu17"), "cpp": ("-UONLINE_JUDGE",)}


def read_kattis(root: Path) -> Problem:
    files, file = Files(root), root / "problem.yaml"
    keys = files.load(file)
    version = keys.get("problem_format_version", "legacy")
    if version not in LEGACY + MODERN:
        raise SetupError(f"problem.yaml: unknown problem_format_version {version}. Known: {', '.join(LEGACY + MODERN)}")
    if not file.is_file():
        files.warn(file, "is missing")
    if version in LEGACY:
        package = _legacy(files, files.convert(file, keys, LegacyMetadata))
    else:
        package = _modern(files, files.convert(file, keys, ModernMetadata))
    if not package.grader and any(group.grader_args is not None for group in package.data.groups()):
        raise SetupError("A testdata.yaml says `grading: custom`, but graders/ holds no program.")
    if not package.checkers and not package.interactor:
        for args in {case.checker_args for case in package.cases}:
            checker_for(args)
    _check_contents(files, package)
    note_expected_scores(files, package)
    comparison = NoChecker() if package.interactor else package.comparison
    timing = with_contest_limit(files, package.timing)
    submissions = tuple(with_expected_grades(files, package))
    return with_languages(files, replace(package, comparison=comparison, timing=timing, submissions=submissions))


def _legacy(files: Files, problem: LegacyMetadata) -> Problem:
    validation, scoring = problem.validation.split(), problem.type == "scoring"
    limits, is_dialogue = problem.limits, "interactive" in validation or "multi-pass" in validation
    older = _programs(files, folder := files.root / "output_validators")
    checkers = older or _output_validator(files)  # DOMjudge takes either name
    if "custom" in validation and not checkers:
        raise SetupError("problem.yaml says `validation: custom`, but output_validators/ holds no program.")
    if "default" in validation and checkers:
        unused = folder if older else files.root / "output_validator"
        files.warn(unused, "is unused, as problem.yaml lacks `validation: custom`")
    submissions, flags = tuple(legacy_submissions(files)), tuple(problem.validator_flags.split())
    plan = read_plan(files, {}, is_dialogue)
    folders = DataFolders(files, plan)
    scores: CheckerScores = "required" if "score" in validation else "forbidden"
    data = LegacyData(files=files, folders=folders, scoring=scoring, checker_flags=flags, checker_scores=scores).read()
    top = Arguments(output_validator_args=flags)
    tests = ModernData(files=files, folders=folders, scoring=False, reads_testdata=True, top=top)
    return Problem(
        **_common(files, problem, limits),
        validator_tests=tuple(tests.validator_tests()),
        **_generation(folders, data),
        timing=Timing(None, limits.time_multiplier, limits.time_safety_margin, contest=limits.time_limit),
        submissions=submissions,
        checkers=checkers if "custom" in validation and "interactive" not in validation else (),
        interactor=checkers[0] if "interactive" in validation else None,
        passes=limits.validation_passes if "multi-pass" in validation else 1,
        scoring=scoring,
        minimize=problem.grading.objective == "min",
        overall_only=True,
    )


def _modern(files: Files, problem: ModernMetadata) -> Problem:
    root, limits, types = files.root, problem.limits, _types(problem)
    scoring, checkers, constants = "scoring" in types, _output_validator(files), _constants(problem)
    if not checkers and types & {"interactive", "multi-pass"}:
        raise SetupError("An interactive or multi-pass problem needs a program in output_validator/.")
    if entries(root / "static_validator"):
        files.error(root / "static_validator", "static validators are not supported, so it was not run")
    for key in ("name", "uuid"):
        if not getattr(problem, key):
            files.warn(root / "problem.yaml", f"the key {key} is missing")
    # Drafts were written for problemtools, which kept the legacy rules, unless they use the files that replace them.
    is_draft, is_dialogue = problem.problem_format_version in DRAFTS, bool(types & {"interactive", "multi-pass"})
    plan = read_plan(files, constants, is_dialogue)
    newer = chain(root.glob("submissions/submissions.yaml"), root.glob("data/**/test_group.yaml"))
    as_legacy = is_draft and not any(newer) and not any(path.name == "test_group.yaml" for path in files.dictated)
    folders = DataFolders(files, plan)
    modern = ModernData(files=files, folders=folders, scoring=scoring, constants=constants, reads_testdata=is_draft)
    if as_legacy:
        scores: CheckerScores = "free" if scoring else "forbidden"
        data = LegacyData(files=files, folders=folders, scoring=scoring, checker_flags=(), checker_scores=scores).read()
    else:
        data = modern.read()
    names = [test.name for test in data.cases()]
    factors = limits.time_multipliers
    return Problem(
        **_common(files, problem, limits),
        validator_tests=tuple(modern.validator_tests()),
        **_generation(folders, data),
        timing=Timing(limits.time_limit, factors.ac_to_time_limit, factors.time_limit_to_tle, limits.time_resolution),
        submissions=tuple(legacy_submissions(files) if as_legacy else modern_submissions(files, names)),
        checkers=() if "interactive" in types else checkers,
        interactor=checkers[0] if "interactive" in types else None,
        passes=limits.validation_passes if "multi-pass" in types else 1,
        scoring=scoring,
        overall_only=as_legacy,
        constants=constants,
        counts_stderr=not as_legacy,
        shows_submission=bool(checkers),
        answers_are_outputs=bool(plan.recipes) and problem.ans_is_output and not is_dialogue,
    )


def _common(files: Files, problem: Metadata, limits: KattisLimits) -> dict[str, Any]:
    root = files.root
    if problem.license not in get_args(License):
        files.warn(root / "problem.yaml", f"unknown license {problem.license}")
    for path in root.glob("submissions/*/*"):
        if path.is_file() and path.stat().st_size > limits.code * 1024:
            files.warn(path, f"is larger than the code limit of {limits.code:g} KiB")
    return {
        "root": root,
        "format": problem.problem_format_version,
        "comparison": DefaultChecker(),
        "cleans_inputs": False,
        "cleans_answers": False,
        "advises": False,
        "flags": FLAGS,
        "errors": files.errors,
        "warnings": files.warnings,
        "memory_limit": int(limits.memory * MIB),
        "output_limit": int(limits.output * MIB),
        "validators": _programs(files, root / "input_validators") + _programs(files, root / "input_format_validators"),
        "answer_validators": _programs(files, root / "answer_validators"),
        "derived_files": files.dictated,
        "grader": next(iter(_programs(files, root / "graders")), None),
        "includes": {folder.name: tuple(entries(folder)) for folder in entries(root / "include")},
    }


def _generation(folders: DataFolders, data: Group) -> dict[str, Any]:
    plan, (data, spare) = folders.plan, folders.split(data)
    seeded = [replace(x, answer=None, recipe=plan.seeded[x.input]) for x in data.cases() if x.input in plan.seeded]
    return {"data": data, "answerer": plan.solution, "seeded": tuple(seeded), "spare_cases": spare}


def _types(problem: ModernMetadata) -> set[str]:
    types = set(problem.type.split() if isinstance(problem.type, str) else problem.type)
    if unknown := types.difference(TYPES):
        raise SetupError(f"problem.yaml: the type {min(unknown)} is not supported. Known: {', '.join(TYPES)}")
    if {"pass-fail", "scoring"} <= types:
        raise SetupError("problem.yaml: the type is either pass-fail or scoring, not both.")
    return types


def _constants(problem: ModernMetadata) -> dict[str, str]:
    constants: dict[str, str] = {}
    for name, given in problem.constants.items():
        variants = given if isinstance(given, dict) else {"value": given}
        if "value" not in variants:
            raise SetupError(f"problem.yaml: the constant {name} has variants, so it needs the key `value` too.")
        constants |= {name: variants["value"]} | {f"{name}.{variant}": text for variant, text in variants.items()}
    return constants


def _programs(files: Files, folder: Path) -> tuple[Code, ...]:
    return tuple(Code(path, protocol="kattis") for path in files.entries(folder))


def _output_validator(files: Files) -> tuple[Code, ...]:
    folder = files.root / "output_validator"
    inside = _programs(files, folder)
    if not inside and (older := _programs(files, files.root / "output_validators")):
        files.warn(files.root / "output_validators", "this version calls it output_validator, and it is the program")
        return older
    if len(inside) == 1 and inside[0].path.is_dir():
        return inside
    return (Code(folder, protocol="kattis"),) if inside else ()


def _check_contents(files: Files, package: Problem) -> None:
    root = files.root
    statements = root / ("problem_statement" if package.format in LEGACY else "statement")
    places = [statements, root / "problem_statement"] if package.format in DRAFTS else [statements]
    if not any(path.name.startswith("problem.") for place in places for path in entries(place)):
        files.warn(statements, "holds no statement")
    if not package.validators:
        files.warn(root / "input_validators", "holds no validator, so the inputs are unchecked")
    for group in package.data.groups():
        if group.name.startswith("secret/") and not group.children:
            files.error(root / "data" / group.name, "this group holds no case")
