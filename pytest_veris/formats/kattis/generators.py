"""Reads BAPCtools' generators/generators.yaml: which cases there are, by which names, in which groups."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.problem.cases import Code, Recipe

from .files import FILE_NAME, Files, Loader
from .rules import CASE_KEYS, INHERITED, Rules, counts
from .submissions import main_solution

MANIFEST = "generators/generators.yaml"
MISPLACED = ("generators/generators.yml", "generators/generator.yaml", "generators/gen.yaml", "generators.yaml")
UNJUDGED = ("testing_tool_test", "fuzz")
ANSWERED = ("sample", "secret", "fuzz")
TESTS = ("invalid_output", "invalid_answer", "invalid_input", "valid_output")
TOP_FOLDERS = ("sample", "secret", *(name + plural for name in TESTS for plural in ("", "s")), *UNJUDGED)
"""In the order in which their cases are numbered."""
SETTINGS = ("test_group.yaml", "testdata.yaml")
GROUP_KEYS = ("data", "include", *SETTINGS, *INHERITED)
IDLE_KEYS = ("visualizer", "parallel", "gitignore_generated")
"""BAPCtools has dropped them, and they never changed a case."""
MAX_CASES = 100_000


class Plan(Struct):
    """Cases are known by the paths of their inputs."""

    solution: Code | None
    is_dialogue: bool
    recipes: dict[Path, Recipe] = {}
    seeded: dict[Path, Recipe] = {}
    spare: dict[Path, Recipe] = {}
    """Those that are not judged."""
    children: dict[Path, set[str]] = {}
    """The names of each folder's inputs and subfolders."""

    def answering(self, path: Path) -> Recipe:
        """For an input that was made by hand."""
        answerer = None if self.is_dialogue else self.solution
        return Recipe(given=((".in", path),), answerer=answerer, empty_answer=self.is_dialogue)


def read_plan(files: Files, constants: dict[str, str], is_dialogue: bool) -> Plan:
    """Its faults become the package's errors, so that the cases on disk can still be judged."""
    plan, file = Plan(main_solution(files.root), is_dialogue), files.root / MANIFEST
    if file.is_file():
        try:
            _Planner(files, plan, constants, files.parse(file, file.read_bytes(), _RuleLoader)).read()
        except SetupError as error:
            files.errors.append(str(error))
        except RecursionError:
            files.error(file, "holds itself")
    else:
        for stray in filter(Path.is_file, (files.root / name for name in MISPLACED)):
            files.warn(stray, f"is not read, so its cases are not made; only {MANIFEST} is")
    return plan


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = Loader.yaml_implicit_resolvers

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


class _RuleLoader(Loader):
    """Keeps the settings files within it as text, with their quotes, since they are written out."""

    keeps_nulls = True

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        is_case = any(key.value in ("generate", "copy", "in") for key, _ in node.value)
        for index, (key, value) in enumerate(node.value):
            if key.value in (("yaml",) if is_case else SETTINGS) and isinstance(value, yaml.MappingNode):
                text = yaml.serialize(value, Dumper=_Dumper, width=2**30, allow_unicode=True)
                node.value[index] = key, yaml.ScalarNode("tag:yaml.org,2002:str", text)
        return super().construct_mapping(node, deep)


class _Planner:
    def __init__(self, files: Files, plan: Plan, constants: dict[str, str], top: dict[str, Any]) -> None:
        self._files, self._plan, self._top = files, plan, top
        self._rules = Rules(files, constants, top.pop("generators", None) or {}, plan.solution, plan.is_dialogue)
        self._known: dict[str, list[list[Path]]] = defaultdict(list)
        """For each key, the cases of each entry that has it."""
        self._origins: dict[Path, Path] = {}
        self._seeded: set[Recipe] = set()
        self._numbers = itertools.count(1)
        numbered = sum(1 for _ in itertools.islice(self._numbered_cases(top), MAX_CASES + 1))
        self._width = len(str(numbered))

    def read(self) -> None:
        self._top.pop("version", None)
        if isinstance(self._top.get("data"), list):
            raise self._fault("data", "the top level cannot be a list")
        self._group(self._files.root / "data", self._top, {})
        if self._top.get("solution"):
            with suppress(ValueError):  # its cases have said so
                self._plan.solution = self._rules.solution(self._top)

    def _fault(self, where: str, text: str) -> SetupError:
        return SetupError(f"{MANIFEST}: {where}: {text}")

    def _entries(self, group: dict[str, Any], where: str = "data") -> list[tuple[str, Any]]:
        data = group.get("data") or {}
        if isinstance(data, dict):
            return sorted(((key or "", rule) for key, rule in data.items()), key=lambda entry: entry[0])
        if not isinstance(data, list) or not all(isinstance(each, dict) and len(each) == 1 for each in data):
            raise self._fault(where, "`data` has to be a mapping, or a list of entries with one key each")
        return [(key or "", rule) for each in data for key, rule in each.items()]

    def _numbered_cases(self, group: dict[str, Any]) -> Iterator[object]:
        for key, rule in self._entries(group):
            if _is_group(rule):
                yield from self._numbered_cases(rule)
            elif isinstance(group["data"], list):
                yield from self._counts(key, rule)

    def _counts(self, where: str, rule: Any) -> list[tuple[int | None, str]]:
        try:
            return counts(rule)
        except ValueError as error:
            raise self._fault(where, str(error)) from None

    def _group(self, folder: Path, own: dict[str, Any], inherited: dict[str, Any]) -> list[Path]:
        """Returns all its cases."""
        where, is_top = self._files.name(folder), folder == self._files.root / "data"
        # Older versions of BAPCtools had each group say that it is one.
        known = (*GROUP_KEYS, "type") if own.get("type") == "directory" else GROUP_KEYS
        self._check_keys("the top level" if is_top else where, own, known)
        inherited = inherited | {key: own[key] for key in INHERITED if key in own}
        for name in SETTINGS:
            self._dictate(folder / name, own.get(name))
        included, entries = self._included(where, own.get("include") or []), self._entries(own, where)
        if is_top:
            self._check_keys(where, dict(entries), TOP_FOLDERS)
            entries = [(name, rule) for name in TOP_FOLDERS for key, rule in entries if key == name and rule]
        is_numbered, group_numbers = isinstance(own.get("data"), list), itertools.count(1)
        width, cases = len(str(sum(_is_group(rule) for _, rule in entries))), []
        for key, rule in entries:
            if _is_group(rule):
                name = _numbered(next(group_numbers), width, key) if is_numbered else key
                self._known[key].append(inside := self._group(self._child(folder, name), rule, inherited))
                cases += inside
                continue
            for count, suffix in self._counts(f"{where}/{key}", rule):
                name = _numbered(next(self._numbers), self._width, key) if is_numbered else key
                made = self._case(self._child(folder, name and f"{name}{suffix}.in"), rule, inherited, count)
                self._known[key].append(made)
                cases += made
        return [*(path for origin in included for path in self._include(origin, folder / origin.name)), *cases]

    def _check_keys(self, where: str, own: dict[str, Any], known: tuple[str, ...]) -> None:
        for key in own:
            if key in IDLE_KEYS:
                self._files.warnings.append(f"{MANIFEST}: {where}: the key {key} is ignored")
            elif key not in known:
                self._files.errors.append(f"{MANIFEST}: {where}: the key {key} is not supported")

    def _child(self, folder: Path, name: str) -> Path:
        if not FILE_NAME.fullmatch(name) or name == "test_group.in":
            raise self._fault(self._files.name(folder), f"{name!r} cannot be the name of a case or a group")
        if len(self._origins) > MAX_CASES:
            raise self._fault("data", f"there are more than {MAX_CASES:,} cases")
        return folder / name

    def _case(self, path: Path, rule: Any, inherited: dict[str, Any], count: int | None) -> list[Path]:
        where = self._files.name(path).removesuffix(".in")
        if isinstance(rule, str):
            rule = {"copy": rule.removesuffix(".in")} if rule.endswith(".in") else {"generate": rule}
        try:
            if not isinstance(rule, dict):
                raise ValueError("a case needs `generate`, `copy` or `in`")
            self._check_keys(where, rule, (*CASE_KEYS, *INHERITED))
            recipe, seeded = self._rules.recipe(inherited | rule, count, where.split("/")[1] in ANSWERED)
        except ValueError as error:
            self._files.errors.append(str(self._fault(where, str(error))))
            return []
        if seeded and seeded not in self._seeded:
            self._seeded.add(seeded)
            self._plan.seeded[path] = seeded
        self._origins[path] = path
        self._add(path, recipe)
        return [path]

    def _add(self, path: Path, recipe: Recipe) -> None:
        given, top = dict(recipe.given), self._files.root / "data"
        settings = given.pop(".yaml", None)
        self._dictate(path.with_suffix(".yaml"), cleaned_text(settings) if isinstance(settings, Path) else settings)
        recipe = replace(recipe, given=tuple(given.items()))
        if path.relative_to(top).parts[0] in UNJUDGED or not (recipe.generator or ".in" in given):
            self._plan.spare[path] = recipe
            return
        self._plan.recipes[path] = recipe
        for each in (path, *path.parents[: len(path.relative_to(top).parts) - 1]):
            self._plan.children.setdefault(each.parent, set()).add(each.name)

    def _included(self, where: str, keys: Any) -> list[Path]:
        paths = []
        for key in keys if isinstance(keys, list) else [keys]:
            if len(found := self._known.get(str(key), [])) != 1:
                raise self._fault(
                    where, f"`include` names {key}, but {len(found)} earlier cases or groups have that key"
                )
            paths += [self._origins[path] for path in found[0]]
        return paths

    def _include(self, origin: Path, path: Path) -> list[Path]:
        if self._origins.setdefault(path, origin) != origin:
            raise self._fault(self._files.name(path.parent), f"two cases are called {path.stem}")
        self._add(path, self._plan.recipes.get(origin) or self._plan.spare[origin])
        self._dictate(path.with_suffix(".yaml"), self._files.dictated.get(origin.with_suffix(".yaml")))
        return [path]

    def _dictate(self, path: Path, text: Any) -> None:
        """A file on disk that says the same in other words is left alone."""
        if not text:
            return
        if not isinstance(text, str):
            raise self._fault(self._files.name(path), "has to be a mapping")
        if path.is_file() and self._files.parse(path, path.read_bytes()) == self._files.parse(path, text.encode()):
            text = path.read_bytes().decode(errors="replace")
        elif path.is_file() and path not in self._files.dictated:
            self._files.error(path, "is not what generators.yaml says (delete it, or run `veris generate`)")
        self._files.dictated[path] = text


def _is_group(rule: Any) -> bool:
    return isinstance(rule, dict) and not any(key in rule for key in CASE_KEYS)


def _numbered(number: int, width: int, key: str) -> str:
    return f"{number:0{width}}-{key}" if key else f"{number:0{width}}"
