"""cargo-compete's test suites: `testcases/a.yml` goes with `src/bin/a.rs`."""

import os
import re
from pathlib import Path

from msgspec import Struct, field

from pytest_veris.judge.check import DiffChecker, EpsilonChecker, TokenChecker
from pytest_veris.judge.check.styles import ExactChecker, LineByLineChecker
from pytest_veris.problem.cases import Case, Group, natural_key
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT, Checker, Problem, Timing

from .manifest import DataManifest, Figure, Seconds, text_of
from .request import Request

SIGN = r"""^\W*type\W+(?:Batch|Interactive|Unsubmittable)\b|^timelimit:"""
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "msec": 1e-3, "s": 1, "sec": 1, "seconds": 1, "m": 60, "min": 60}
DURATION = r"([0-9]+(?:\.[0-9]+)?) ?([a-z]+) ?"
MATCHES: dict[str, Checker] = {"Exact": ExactChecker(), "SplitWhitespace": TokenChecker(), "Lines": DiffChecker()}


class _Tolerance(Struct):
    relative_error: Figure = 0
    absolute_error: Figure = 0


class _Match(Struct, rename="pascal"):
    float: _Tolerance | None = None


class _Overrides(Struct, kw_only=True):
    timelimit: str | None = None
    match: str | _Match | None = None


class _CargoCase(_Overrides):
    given: str = field(name="in")
    out: str | None = None
    name: str = ""


class _Extension(_Overrides):
    type: str
    path: str = "."
    given: str = field(name="in", default="")
    out: str = ""


class _Suite(_Overrides):
    type: str
    cases: list[_CargoCase] = []
    extend: list[_Extension] = []


def detect(request: Request) -> bool:
    return _find(request) is not None


def read(request: Request) -> Problem:
    manifest = _find(request)
    assert manifest
    suite = manifest.load(_Suite)
    if suite.type != "Batch":
        raise manifest.unsupported(f"a suite of type {suite.type}, which has no cases")
    cases = manifest.written([(each.name or str(n), each.given, each.out) for n, each in enumerate(suite.cases, 1)])
    parts: list[_Overrides] = [*suite.cases]
    for extension in suite.extend:
        if more := _extended(manifest, extension):
            cases += more
            parts.append(extension)
    limit = manifest.only([_seconds(manifest, part.timelimit or suite.timelimit) for part in parts or [suite]], "time")
    match = manifest.only([part.match or suite.match or "Lines" for part in parts or [suite]], "checker")
    return manifest.problem(
        lambda: Group(children=tuple(cases)), timing=Timing(limit), comparison=_comparison(manifest, match)
    )


def _find(request: Request) -> DataManifest | None:
    paths = [os.fspath(request.path)] if request.path.suffix in (".yml", ".yaml") else []
    for solution in request.solutions:
        places = [request.path, request.path / "testcases"]
        if not request.was_named and solution.parts[-3:-1] == ("src", "bin"):
            places.append(solution.parents[2] / "testcases")
        paths += [os.path.join(place, f"{solution.stem}.yml") for place in places]
    found = (Path(path) for path in filter(os.path.isfile, paths) if re.search(SIGN, text_of(Path(path)), re.MULTILINE))
    return next((DataManifest(request, path) for path in found), None)


def _extended(manifest: DataManifest, extension: _Extension) -> list[Case]:
    """Its files pair by their stems."""
    if extension.type != "Text":
        raise manifest.unsupported(f"`extend` of type {extension.type}. Download the cases, and name their folder")
    base = manifest.folder / extension.path
    inputs, answers = (_by_stem(manifest, base, glob) for glob in (extension.given, extension.out))
    if orphans := answers.keys() - inputs.keys():
        raise manifest.error(f"{answers[min(orphans)]} has no input.")
    return [Case(name=stem, input=inputs[stem], answer=answers.get(stem)) for stem in sorted(inputs, key=natural_key)]


def _by_stem(manifest: DataManifest, base: Path, glob: str) -> dict[str, Path]:
    """As in .gitignore, a glob without a slash matches at any depth."""
    try:
        paths = [path for path in base.glob(glob.lstrip("/") if "/" in glob else f"**/{glob}") if path.is_file()]
    except (ValueError, IndexError) as error:
        raise manifest.error(error) from None
    if len(found := {path.stem: path for path in paths}) < len(paths):
        raise manifest.error(f"{glob} matches two files with the same name.")
    return found


def _seconds(manifest: DataManifest, text: str | None) -> float:
    if text is None:
        return DEFAULT_TIME_LIMIT
    parts = re.findall(DURATION, text)
    if re.sub(DURATION, "", text) or any(unit not in SECONDS_IN for _, unit in parts):
        raise manifest.error(f"the timelimit has to be a duration such as 2s 500ms, not {text!r}.")
    return manifest.convert(sum(float(count) * SECONDS_IN[unit] for count, unit in parts), Seconds)


def _comparison(manifest: DataManifest, match: str | _Match) -> Checker:
    if isinstance(match, str) and match in MATCHES:
        return MATCHES[match]
    if isinstance(match, _Match) and (tolerance := match.float):
        return LineByLineChecker(EpsilonChecker(absolute=tolerance.absolute_error, relative=tolerance.relative_error))
    manifest.refuse(f"`match: {match if isinstance(match, str) else 'Checker'}`", "checker")
    return TokenChecker()
