"""One entry of generators.yaml as a recipe, with the seeds that BAPCtools gives it."""

import hashlib
import re
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from pytest_veris.problem.cases import SEED, Code, Recipe, Words

from .files import Files, fill_constants

TEXTS = ("in", "ans", "out", "in.statement", "ans.statement", "in.download", "ans.download", "interaction", "yaml")
PICTURES = ("png", "jpg", "svg", "pdf")
CASE_KEYS = ("generate", "copy", "count", "match", *TEXTS)
INHERITED = ("solution", "random_salt", "retries")
STEM = "testcase"
ANY_SEED = re.compile(r"\{seed(:[0-9]+)?\}")
SEEDS = 2**31
MAX_COUNT = 100


class _Keys(Struct):
    generate: Annotated[str, Meta(pattern=r"\S")] | None = None
    copy: str | None = None
    match: str | Words | dict[str, str | Words] | None = None
    random_salt: str = ""
    retries: Annotated[int, Meta(ge=1, le=10_000)] = 1


def counts(rule: Any) -> list[tuple[int | None, str]]:
    """The cases that an entry stands for: each one's `{count}`, and the end of its name."""
    given = rule.get("count") if isinstance(rule, dict) else None
    if given is None:
        return [(None, "")]
    fault = f"count has to give 1 to {MAX_COUNT} different numbers, as 5, [2, 3] and 2..=6 do"
    low, _, high = ("", "", "0") if isinstance(given, list) else str(given).rpartition("..=")
    try:
        listed = given if isinstance(given, list) else range(int(low or 1), int(high) + 1)
        values = [int(value) for value in listed[: MAX_COUNT + 1]]
    except (ValueError, TypeError):
        raise ValueError(fault) from None
    if not 1 <= len(values) == len(set(values)) <= MAX_COUNT:
        raise ValueError(fault)
    width = max(len(str(value)) for value in values) if max(values) - min(values) == len(values) - 1 else 0
    return [(value, f"-{value:0{width}}") for value in values]


class Rules:
    def __init__(
        self, files: Files, constants: dict[str, str], parts: object, default: Code | None, is_dialogue: bool
    ) -> None:
        self._root, self._constants, self._default, self._is_dialogue = files.root, constants, default, is_dialogue
        self._parts = files.convert(files.root / "generators/generators.yaml", parts, dict[str, Words])
        # BAPCtools prefers PyPy, which orders sets in its own way, and so can make other data.
        self._python = "pypy" if shutil.which("pypy3") else None

    def recipe(self, rule: dict[str, Any], count: int | None, is_answered: bool) -> tuple[Recipe, Recipe | None]:
        """Also the recipe with its seed left open, if it takes one. Raises ValueError for a faulty entry."""
        try:
            keys = msgspec.convert(rule, _Keys, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(error) from None
        given, links = self._copies(keys.copy), {}
        for kind in TEXTS:
            if isinstance(text := rule.get(kind), str):
                given[f".{kind}"] = text if text.endswith("\n") or not text else f"{text}\n"
            elif text in [{"link": other} for other in TEXTS]:
                links[f".{kind}"] = f".{rule[kind]['link']}"
            elif text is not None:
                raise ValueError(f"{kind} has to be a text or a link")
        if not keys.generate and not given.keys() & {".in", ".in.statement", ".interaction"}:
            raise ValueError("a case needs `generate`, `copy` or `in`")
        recipe = Recipe(
            given=tuple(given.items()),
            links=tuple(links.items()),
            answerer=self.solution(rule) if is_answered and not self._is_dialogue else None,
            empty_answer=is_answered and self._is_dialogue,
            patterns=_patterns(keys),
        )
        return self._generating(recipe, keys, count) if keys.generate else (recipe, None)

    def solution(self, rule: dict[str, Any]) -> Code | None:
        if not rule.get("solution"):
            return None if "solution" in rule else self._default
        if not str(rule["solution"]).startswith("/"):
            raise ValueError("the solution's path starts at the package, as in /submissions/accepted/sol.cpp")
        return Code(self._existing(rule["solution"].strip().lstrip("/")), stands_alone=True)

    def _generating(self, recipe: Recipe, keys: _Keys, count: int | None) -> tuple[Recipe, Recipe | None]:
        command = fill_constants((keys.generate or "").encode(), self._constants).decode()
        command = command if count is None else command.replace("{count}", str(count))
        name, *words = shlex.split(command)
        salt = keys.random_salt if count is None or count == 1 else f"{keys.random_salt}:{count - 1}"
        seed = int.from_bytes(hashlib.sha512((salt + command.strip()).encode()).digest())
        template = tuple(ANY_SEED.sub(SEED, word.replace("{name}", STEM)) for word in words)
        first, *retries = (
            tuple(word.replace(SEED, str((seed + retry) % SEEDS)) for word in template) for retry in range(keys.retries)
        )
        recipe = replace(recipe, generator=self._generator(name), args=first, retries=tuple(retries), stem=STEM)
        is_seeded = first != template and ".in" not in dict(recipe.given)
        return recipe, Recipe(recipe.generator, template, stem=STEM, answerer=recipe.answerer) if is_seeded else None

    def _generator(self, name: str) -> Code:
        main, *others = (self._existing(f"generators/{part}") for part in self._parts.get(name) or [name])
        is_python = main.suffix == ".py" or (main.is_dir() and any(main.glob("*.py")) and not any(main.glob("run")))
        entry = main.name if others and is_python else None
        return Code(main, self._python if is_python else None, entry, beside=tuple(others))

    def _copies(self, stem: str | None) -> dict[str, Path | str]:
        paths = {f".{kind}": self._root / f"generators/{stem}.{kind}" for kind in (*TEXTS, *PICTURES) if stem}
        found: dict[str, Path | str] = {kind: path for kind, path in paths.items() if path.is_file()}
        if stem and not found:
            raise ValueError(f"generators/{stem}.in is missing")
        return found

    def _existing(self, name: str) -> Path:
        if not (self._root / name).exists():
            raise ValueError(f"{name} is missing")
        return self._root / name


def _patterns(keys: _Keys) -> tuple[tuple[str, str], ...]:
    by_kind = keys.match if isinstance(keys.match, dict) else {"in": keys.match or ()}
    pairs = [(f".{kind}", one) for kind, each in by_kind.items() for one in ([each] if isinstance(each, str) else each)]
    for kind, pattern in pairs:
        if kind not in (".in", ".ans"):
            raise ValueError(f"the key match{kind} is not supported")
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    return tuple(pairs)
