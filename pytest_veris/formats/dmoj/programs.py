"""The checkers, interactors and graders of an `init.yml`."""

import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from msgspec import Meta, Struct

from pytest_veris.files.cache import digest, file_digest
from pytest_veris.formats.manifest import DataManifest, text_of
from pytest_veris.judge.check import DiffChecker, EpsilonChecker, NoChecker
from pytest_veris.judge.check.styles import AnyOrderChecker, ExactChecker, LineByLineChecker
from pytest_veris.problem.cases import Code
from pytest_veris.problem.model import Checker

PROTOCOLS = {"default": "dmoj", "coci": "dmoj", "testlib": "dmoj-testlib"}
ERROR_MODES = {"floatsabs": "absolute", "floatsrel": "relative"}


class DmojProgram(Struct):
    files: str | list[str] = ""
    source: str | list[str] = ""
    """A generator calls its files so."""
    flags: list[str] = []
    args: list[str] = []
    type: str = "default"
    args_format_string: str = ""


class _NamedChecker(Struct):
    name: str
    args: dict[str, Any] = {}


class _CheckerArguments(Struct):
    precision: Annotated[int, Meta(ge=-99, le=99)] = 6
    error_mode: Literal["default", "absolute", "relative"] = "default"
    split_on: Literal["lines", "whitespace"] = "lines"
    filter_new_line: str = ""


class _Signature(Struct):
    entry: str
    header: str


def deciders(manifest: DataManifest, top: dict[str, Any], is_binary: bool) -> dict[str, Any]:
    """The problem's fields, and the `keywords` for a checker that is a Python function."""
    if "checker" in manifest.request.overridden:
        return {}
    if "custom_judge" in top:
        manifest.refuse("custom_judge, which is written against DMOJ's own classes", "checker")
    if "interactive" in top:
        return {"comparison": NoChecker(), "interactor": _bridged(manifest, top["interactive"])}
    stated = top["checker"] or "standard"
    checker = _NamedChecker(stated) if isinstance(stated, str) else manifest.convert(stated, _NamedChecker)
    if checker.name == "bridged":
        return {"checkers": (_bridged(manifest, checker.args),)}
    if "." in checker.name:
        code = Code(manifest.file(checker.name), "python", protocol="dmoj-function")
        return {"checkers": (code,), "keywords": _typed_arguments(manifest, checker)}
    return {"comparison": _comparison(manifest, checker, is_binary), "advises": False}


def grader(manifest: DataManifest, top: dict[str, Any]) -> dict[str, Any]:
    """The problem's fields for a signature grader, whose entry is compiled in the solution's language."""
    if "signature_grader" not in top:
        return {}
    stated = manifest.convert(top["signature_grader"], _Signature)
    entry, header = manifest.file(stated.entry), manifest.file(stated.header)
    if other := [path for path in manifest.request.solutions if path.suffix not in (".c", ".cpp", ".cc", ".cxx")]:
        raise manifest.error(f"a signature_grader takes C and C++ only, not {other[0].name}.")

    def copy(draft: Path) -> None:
        for language in ("c", "cpp"):
            shutil.copyfile(entry, draft / f"signature-grader.{language}")

    folder = manifest.request.cache.folder(digest("signature grader", file_digest(entry)), copy)
    return {
        "includes": {language: (folder / f"signature-grader.{language}", header) for language in ("c", "cpp")},
        "flags": dict.fromkeys(("c", "cpp"), ("-DSIGNATURE_GRADER", "-include", header.name)),
    }


def code_of(manifest: DataManifest, program: DmojProgram, protocol: str | None = None) -> Code:
    names = program.files or program.source or ""
    main, *others = map(manifest.file, [names] if isinstance(names, str) else names)
    return Code(main, flags=tuple(program.flags), beside=tuple(others), protocol=protocol)


def _bridged(manifest: DataManifest, keys: object) -> Code:
    program = manifest.convert(keys, DmojProgram)
    if program.args_format_string or program.type not in PROTOCOLS:
        manifest.refuse("args_format_string" if program.args_format_string else f"`type: {program.type}`", "checker")
    return code_of(manifest, program, PROTOCOLS[program.type])


def _comparison(manifest: DataManifest, checker: _NamedChecker, is_binary: bool) -> Checker:
    given = manifest.convert(checker.args, _CheckerArguments)
    mode, epsilon = ERROR_MODES.get(checker.name, given.error_mode), 10.0**-given.precision
    floats = EpsilonChecker(absolute=epsilon * (mode != "relative"), relative=epsilon * (mode != "absolute"))
    known: dict[str, Checker] = {
        "standard": LineByLineChecker(skips_blank_lines=True),
        **dict.fromkeys(("floats", *ERROR_MODES), LineByLineChecker(floats, skips_blank_lines=True)),
        "identical": ExactChecker(ends_answer=not is_binary),
        "rstripped": DiffChecker(ignore_trailing_whitespace=True),
        "sorted": AnyOrderChecker("line" if given.split_on == "lines" else "token"),
        "unordered": AnyOrderChecker("token"),
        "easy": AnyOrderChecker("character"),
    }
    if checker.name not in known or given.filter_new_line.lower() in ("true", "yes"):
        manifest.refuse("filter_new_line" if checker.name in known else f"the checker {checker.name}", "checker")
    return known[checker.name]


def _typed_arguments(manifest: DataManifest, checker: _NamedChecker) -> dict[str, Any]:
    """A function gets numbers as numbers, which the schemas' reader leaves as they were typed."""
    if not checker.args:
        return {}
    stated = yaml.safe_load(text_of(manifest.path)).get("checker")
    if not isinstance(stated, dict) or stated.get("args", {}).keys() != checker.args.keys():
        raise manifest.unsupported("a Python checker's args anywhere but at the top")
    return dict(stated["args"])
