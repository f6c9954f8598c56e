"""Reads a problem of Library Checker (judge.yosupo.jp) from its info.toml, by the rules of its generate.py."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import SEED, Case, Code, Group, Recipe
from pytest_veris.problem.model import Expectation, Problem, Submission, Timing
from pytest_veris.results.case import Verdict
from pytest_veris.text import some

from .listing import entries

MANIFEST = "info.toml"
MAIN, HEADER, HASHES = "correct.cpp", "params.h", "hash.json"
VERDICTS = {"WA": {Verdict.WA, Verdict.OLE}, "RE": {Verdict.RE, Verdict.MLE}, "TLE": {Verdict.TLE}, "AC": {Verdict.AC}}
MEMORY_LIMIT, OUTPUT_LIMIT = 1024 * MIB, 1024 * MIB
FileName = Annotated[str, Meta(pattern=r"^[^/\\]+$")]


class _Tests(Struct, forbid_unknown_fields=True):
    name: FileName
    number: Annotated[int, Meta(ge=0, le=10_000)]


class _Solution(Struct, forbid_unknown_fields=True):
    name: FileName
    expect: Literal["AC", "WA", "RE", "TLE"] | None = None
    allow_wa: bool = False
    allow_re: bool = False
    allow_tle: bool = False
    function: bool = False
    wrong: bool = False
    number: int = 0
    """Published problems have these two, which generate.py does not read."""


class _Info(Struct, forbid_unknown_fields=True):
    timelimit: Annotated[float, Meta(gt=0, le=1e6)]
    tests: list[_Tests]
    title: str = ""
    forum: str = ""
    checker: str = "checker.cpp"
    verifier: str = "verifier.cpp"
    solutions: list[_Solution] = []
    params: dict[str, int | float | str] = {}


def detect(root: Path) -> bool:
    return (root / MANIFEST).is_file() and (root / "gen").is_dir()


def read(root: Path) -> Problem:
    try:
        info = msgspec.toml.decode(cleaned_text(root / MANIFEST), type=_Info)
    except msgspec.DecodeError as error:
        raise SetupError(f"{MANIFEST}: {error}") from None
    return _LibraryReader(root, info).package()


class _LibraryReader:
    def __init__(self, root: Path, info: _Info) -> None:
        self.root, self.info = root, info
        self.errors: list[str] = []
        self.warnings: list[str] = []
        common = (folder / "common" for folder in root.absolute().parents)
        self.flags = ("-std=c++17", *[f"-I{folder}" for folder in common if (folder / "testlib.h").is_file()][:1])
        self.main = self._code(f"sol/{MAIN}")

    def package(self) -> Problem:
        info, cases = self.info, self._with_hashes(list(self._cases()))
        header = "".join(f"#define {name} {_literal(value)}\n" for name, value in info.params.items())
        is_written = (self.root / HEADER).is_file()
        if is_written and cleaned_text(self.root / HEADER) != header:
            self.errors.append(f"{HEADER}: differs from {MANIFEST}, and the compiler would use it (delete it)")
        self._note_unused("gen", ".in", {f"{case.name}.in" for case in cases} | {each.name for each in info.tests})
        self._note_unused("sol", ".py", {MAIN, *(each.name for each in info.solutions)})
        return Problem(
            root=self.root,
            format="library-checker",
            comparison=NoChecker(),
            advises=False,
            answers_are_outputs=True,
            cleans_inputs=False,
            cleans_answers=False,
            data=Group(children=tuple(cases)),
            timing=Timing(info.timelimit, resolution=0.001),
            memory_limit=MEMORY_LIMIT,
            output_limit=OUTPUT_LIMIT,
            checkers=(replace(self._code(info.checker), protocol="testlib"),),
            validators=(replace(self._code(info.verifier), protocol="testlib"),),
            answerer=self.main,
            submissions=tuple(self._submissions()),
            seeded=tuple(_seeded(cases)),
            headers={HEADER: header},
            errors=self.errors,
            warnings=self.warnings,
        )

    def _code(self, name: str) -> Code:
        path = self._existing(name)
        return Code(path, flags=("-UONLINE_JUDGE", *self.flags) if path.suffix == ".cpp" else ())

    def _existing(self, name: str) -> Path:
        if not (self.root / name).is_file():
            raise SetupError(f"{MANIFEST} needs {name}, which is missing.")
        return self.root / name

    def _cases(self) -> Iterator[Case]:
        for tests in self.info.tests:
            for number in range(tests.number):
                name = f"{Path(tests.name).stem}_{number:02}"
                if tests.name.endswith(".in"):
                    recipe = Recipe(given=((".in", self._existing(f"gen/{name}.in")),), answerer=self.main)
                else:
                    recipe = Recipe(self._code(f"gen/{tests.name}"), (str(number),), answerer=self.main)
                answer = self.root / f"out/{name}.out"
                yield Case(
                    name=name,
                    input=self.root / f"in/{name}.in",
                    answer=answer if answer.is_file() else None,
                    answer_target=answer,
                    recipe=recipe,
                    is_sample=name.startswith("example_"),
                )

    def _with_hashes(self, cases: list[Case]) -> list[Case]:
        if len({case.name for case in cases}) < len(cases):
            raise SetupError(f"{MANIFEST}: two entries of `tests` give their cases the same names.")
        if not (file := self.root / HASHES).is_file():
            self.warnings.append(f"{HASHES}: is missing, so the generated data is unchecked")
            return cases
        try:
            hashes = msgspec.json.decode(cleaned_text(file), type=dict[str, str])
        except msgspec.DecodeError as error:
            raise SetupError(f"{HASHES}: {error}") from None
        if odd := sorted(hashes.keys() ^ {case.name + kind for case in cases for kind in (".in", ".out")}):
            self.errors.append(f"{HASHES} and {MANIFEST} disagree on whether these files exist: {some(odd)}")

        def with_hash(case: Case) -> Case:
            assert case.recipe
            names = {".in": f"{case.name}.in", ".ans": f"{case.name}.out"}
            own = tuple((kind, hashes[name]) for kind, name in names.items() if name in hashes)
            return replace(case, recipe=replace(case.recipe, hashes=own))

        return list(map(with_hash, cases))

    def _submissions(self) -> Iterator[Submission]:
        right = Expectation(permitted=frozenset({Verdict.AC}), bound="lower")
        yield Submission(MAIN, self.main, "main", (right,))
        for each in self.info.solutions:
            allowed = {"AC": True, "WA": each.allow_wa, "RE": each.allow_re, "TLE": each.allow_tle}
            permitted = frozenset().union(*(VERDICTS[name] for name in allowed if allowed[name] or name == each.expect))
            rule = Expectation(permitted=permitted, required=frozenset(VERDICTS.get(each.expect or "", permitted)))
            code = replace(self._code(f"sol/{each.name}"), stands_alone=True)
            if each.function:
                grader = self._existing("grader/grader.cpp")
                code = replace(code, beside=(grader,), flags=(*code.flags, f"-I{grader.absolute().parent}"))
            is_right = permitted == right.permitted
            if each.name != MAIN:
                yield Submission(each.name, code, "accepted" if is_right else "other", (right if is_right else rule,))

    def _note_unused(self, folder: str, suffix: str, used: set[str]) -> None:
        for path in entries(self.root / folder):
            if path.suffix in (".cpp", suffix) and path.name not in used:
                self.warnings.append(f"{folder}/{path.name}: {MANIFEST} does not list it, so it is not used")


def _seeded(cases: list[Case]) -> Iterator[Case]:
    """A generator's one argument is a seed where its name says so. Others take it as the index of a fixed case."""
    for case in cases:
        if case.recipe and case.recipe.args == ("0",) and "random" in case.name:
            yield replace(case, answer=None, recipe=replace(case.recipe, args=(SEED,), hashes=()))


def _literal(value: float | str) -> str:
    return f'"{value}"' if isinstance(value, str) else f"(long long){value}" if isinstance(value, int) else str(value)
