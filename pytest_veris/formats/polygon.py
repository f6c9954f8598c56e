"""Reads a Polygon package, full or standard, from its problem.xml."""

import graphlib
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import EVERY_VALIDATOR, ROOT, SEED, Case, Code, Group, Recipe
from pytest_veris.problem.model import ANY, Expectation, Problem, Submission, Timing, ValidatorTest
from pytest_veris.results.case import Verdict

MANIFEST = "problem.xml"
AC, WA, TLE, MLE = Verdict.AC, Verdict.WA, Verdict.TLE, Verdict.MLE
TAGS = {
    "main": Expectation(permitted=frozenset({AC}), bound="lower"),
    "accepted": Expectation(permitted=frozenset({AC}), bound="lower"),
    "wrong-answer": Expectation(permitted=frozenset({AC, WA}), required=frozenset({WA})),
    "presentation-error": Expectation(permitted=frozenset({AC, WA}), required=frozenset({WA})),
    "time-limit-exceeded": Expectation(permitted=frozenset({AC, TLE}), required=frozenset({TLE}), bound="upper"),
    "memory-limit-exceeded": Expectation(permitted=frozenset({AC, MLE}), required=frozenset({MLE})),
    "time-limit-exceeded-or-accepted": Expectation(permitted=frozenset({AC, TLE})),
    "time-limit-exceeded-or-memory-limit-exceeded": Expectation(
        permitted=frozenset({AC, TLE, MLE}), required=frozenset({TLE, MLE})
    ),
    "rejected": Expectation(required=ANY - {AC}),
    "failed": Expectation(required=ANY - {AC}),
}
CHECKER_VERDICTS = {"ok": AC, "crashed": Verdict.IE}
# Other source types are told by their file's extension.
LANGUAGES = {"python.2": "python2", "python.pypy2": "python2", "python.pypy3": "pypy3"}
STANDARD = re.compile(r"\+\+(11|14|17|20)")
ASKS_FOR_GROUP = re.compile(rb"checker\s*\.\s*(group|testset)|--(group|testset)")
IS_32_BIT = re.compile(r"c\.gcc|cpp\.g\+\+(11|14|17)?")
X87 = (
    "It was written for a 32-bit compiler, whose x87 floats carry extra precision. "
    "If it relies on that, give it `long double`."
)
OUTPUT_LIMIT = 256 * MIB
"""Polygon states none."""


def detect(root: Path) -> bool:
    return (root / MANIFEST).is_file() and (root / "files").is_dir()


def read(root: Path) -> Problem:
    try:
        return _PolygonReader(root, ElementTree.parse(root / MANIFEST).getroot()).package()
    except (ElementTree.ParseError, ValueError, TypeError, LookupError, OverflowError) as error:
        raise SetupError(f"problem.xml is not as Polygon writes it: {error}") from None


class _PolygonReader:
    def __init__(self, root: Path, xml: Element) -> None:
        self.root, self.xml = root, xml
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.resources = xml.findall("files/resources/file")

    def package(self) -> Problem:
        judging = _child(self.xml, "judging")
        if int(judging.get("run-count", "1")) > 1:
            raise SetupError("problem.xml: problems that run a solution twice are supported in the Kattis format only.")
        testsets = {testset.get("name"): testset for testset in judging.findall("testset")}
        testset = testsets.pop("tests") if "tests" in testsets else _child(judging, "testset")
        self.warnings += [f"the testset {name} is not judged" for name, x in testsets.items() if x is not testset]
        submissions = tuple(self._submissions())
        main = next((submission.source for submission in submissions if submission.kind == "main"), None)
        data = self._data(testset, main)
        if not main and not all(case.answer for case in data.cases()):
            raise SetupError("The package has no answers, and no solution tagged main to make them.")
        if not main:
            self.errors.append("problem.xml: no solution is tagged main")
        if not (validators := self._sources("assets/validators/validator")):
            self.warnings.append("problem.xml: there is no validator, so the inputs are unchecked")
        time_limit, memory_limit = (int(_text(testset, key)) for key in ("time-limit", "memory-limit"))
        if min(time_limit, memory_limit) <= 0:
            raise ValueError("a limit is not positive")
        return Problem(
            root=self.root,
            format="polygon",
            comparison=NoChecker(),
            advises=False,
            answers_are_outputs=True,
            errors=self.errors,
            warnings=self.warnings,
            data=data,
            timing=Timing(time_limit / 1000, resolution=0.001),
            memory_limit=memory_limit,
            output_limit=OUTPUT_LIMIT,
            submissions=submissions,
            validators=validators,
            validator_tests=tuple(self._validator_tests()),
            checkers=(self._source(_child(self.xml, "assets/checker")),),
            interactor=next(iter(self._sources("assets/interactor")), None),
            answerer=main,
            seeded=tuple(self._seeded(testset, data)),
            scoring=testset.find("tests/test[@points]") is not None,
            input_file=_stream(judging.get("input-file"), "stdin"),
            output_file=_stream(judging.get("output-file"), "stdout"),
        )

    def _path(self, relative: str) -> Path:
        if PurePosixPath(relative).is_absolute() or ".." in PurePosixPath(relative).parts:
            raise SetupError(f"problem.xml: {relative} lies outside the package.")
        return self.root / relative

    def _source(self, program: Element) -> Code:
        source = _child(program, "source")
        path, kind = self._path(source.attrib["path"]), source.get("type", "")
        if not path.is_file():
            raise SetupError(f"problem.xml names {source.get('path')}, which is missing.")
        language = next((name for prefix, name in LANGUAGES.items() if kind.startswith(prefix)), None)
        beside = (self._path(file.attrib["path"]) for file in self.resources if _serves(file, program.tag, kind))
        files = tuple(file for file in beside if file.is_file() and file != path)
        flags = (f"-std=gnu++{found[1]}",) if (found := STANDARD.search(kind)) else ()
        return Code(path, language, None, flags, files, protocol="testlib", stands_alone=program.tag == "solution")

    def _sources(self, query: str) -> tuple[Code, ...]:
        return tuple(map(self._source, self.xml.findall(query)))

    def _submissions(self) -> Iterator[Submission]:
        for solution in self.xml.findall("assets/solutions/solution"):
            tag = solution.attrib["tag"]
            if tag in TAGS:
                source = self._source(solution)
                expectation = replace(TAGS[tag], points_reject=WA in TAGS[tag].required)
                is_x87 = IS_32_BIT.fullmatch(_child(solution, "source").get("type", ""))
                hint = X87 if is_x87 and re.search(rb"\b(double|float)\b", source.path.read_bytes()) else ""
                yield Submission(source.path.name, source, tag, (expectation,), hint)
            elif tag != "do-not-run":
                self.errors.append(f"problem.xml: unknown solution tag {tag}")

    def _numbered(self, testset: Element, kind: str, number: int) -> Path:
        return self._path(_text(testset, f"{kind}-path-pattern") % number)

    def _data(self, testset: Element, main: Code | None) -> Group:
        in_percent = _child(self.xml, "judging").get("treat-points-from-checker-as-percent") == "true"
        # An older testlib.h refuses these arguments, and so does an interactor, which would get them too.
        checker = self._source(_child(self.xml, "assets/checker")).path
        reads_group = ASKS_FOR_GROUP.search(checker.read_bytes()) and self.xml.find("assets/interactor") is None
        members: dict[str, list[Case]] = {}
        for number, element in enumerate(testset.findall("tests/test"), 1):
            group, path = element.get("group", ""), self._numbered(testset, "input", number)
            generated = element.get("method") == "generated"
            if not generated and not path.is_file():
                self.errors.append(f"{path.relative_to(self.root).as_posix()}: this manual test is missing")
                continue
            flags = ("--testset", testset.get("name", "tests"), *(("--group", group) if group else ()))
            answer = self._numbered(testset, "answer", number)
            test = Case(
                name=path.name,
                input=path,
                answer=answer if answer.is_file() else None,
                answer_target=answer,
                is_sample=element.get("sample") == "true",
                checker_args=flags if reads_group else (),
                checker_scores="percent" if in_percent else "free",
                validator_args={EVERY_VALIDATOR: flags},
                points=float(element.get("points", "0")),
                recipe=None if path.is_file() else replace(self._recipe(element, number), answerer=main),
            )
            members.setdefault(group, []).append(test)
        loose = members.pop("", [])
        policies = {group.get("name"): group for group in testset.findall("groups/group")}
        groups = [_group(name, tests, policies.get(name, Element("group"))) for name, tests in members.items()]
        graphlib.TopologicalSorter({group.name: group.requires for group in groups}).prepare()
        best = sum(group.bounds[1] for group in groups) + sum(test.points for test in loose)
        return Group(name=ROOT, children=(*loose, *groups), bounds=(0, best), enforces_bounds=False)

    def _recipe(self, test: Element, number: int) -> Recipe:
        name, *args = shlex.split(test.attrib["cmd"])
        for executable in self.xml.findall("files/executables/executable"):
            if PurePosixPath(_child(executable, "source").attrib["path"]).stem == name:
                return Recipe(self._source(executable), tuple(args), test.get("from-file"))
        raise SetupError(f"problem.xml: test {number} needs the generator {name}, which is not among the executables.")

    def _seeded(self, testset: Element, data: Group) -> Iterator[Case]:
        """testlib takes its seed from all the arguments, so one more gives another input."""
        cases = {case.input: case for case in data.cases()}
        for number, element in enumerate(testset.findall("tests/test"), 1):
            if element.get("method") == "generated" and not element.get("from-file"):
                with suppress(SetupError):  # a full package need not have its generators
                    recipe = self._recipe(element, number)
                    case = cases[self._numbered(testset, "input", number)]
                    yield replace(case, answer=None, recipe=replace(recipe, args=(*recipe.args, SEED)))

    def _validator_tests(self) -> Iterator[ValidatorTest]:
        for role, query in (
            ("validator", "assets/validators/validator/testset"),
            ("checker", "assets/checker/testset"),
        ):
            for index, testset in enumerate(self.xml.findall(query), 1):
                for number, element in enumerate(testset.findall("tests/test"), 1):
                    name = f"{role}-tests{'' if index == 1 else index}/{number:02}"
                    yield self._validator_test(name, testset, element, number)

    def _validator_test(self, name: str, testset: Element, element: Element, number: int) -> ValidatorTest:
        path, verdict = self._numbered(testset, "input", number), element.get("verdict", "")
        if name.startswith("checker"):
            test = Case(name=name, input=path, answer=self._numbered(testset, "answer", number))
            return ValidatorTest(
                test, None, self._numbered(testset, "output", number), CHECKER_VERDICTS.get(verdict, WA)
            )
        flags = tuple(
            word for key in ("testset", "group") if element.get(key) for word in (f"--{key}", element.attrib[key])
        )
        test = Case(name=name, input=path, answer=None, validator_args={EVERY_VALIDATOR: flags})
        return ValidatorTest(test, valid_input=verdict == "valid")


def _group(name: str, tests: list[Case], policy: Element) -> Group:
    complete = policy.get("points-policy") == "complete-group"
    total = sum(test.points for test in tests)
    return Group(
        name=f"group {name}",
        children=tuple(tests),
        aggregation="pass-fail" if complete else "sum",
        bounds=(0, float(policy.get("points", total)) if complete else total),
        enforces_bounds=False,
        requires=tuple(f"group {needed.get('group')}" for needed in policy.findall("dependencies/dependency")),
    )


def _serves(resource: Element, role: str, source_type: str) -> bool:
    """Whether a resource is built with a program: graders name their users, and headers serve all but solutions."""
    if for_types := resource.get("for-types"):
        family = source_type.partition(".")[0]
        assets = {asset.get("name") for asset in resource.findall("assets/asset")}
        return role in assets and family in {kind.strip().partition(".")[0] for kind in for_types.split(";")}
    return role != "solution" and resource.attrib["path"].endswith((".h", ".hpp"))


def _stream(name: str | None, standard: str) -> str | None:
    if name and PurePosixPath(name).name != name:
        raise SetupError(f"problem.xml: {name} must be a plain file name.")
    return name if name and name != standard else None


def _child(parent: Element, query: str) -> Element:
    child = parent.find(query)
    if child is None:
        raise ValueError(f"<{parent.tag}> has no <{query}>")
    return child


def _text(parent: Element, query: str) -> str:
    return (_child(parent, query).text or "").strip()
