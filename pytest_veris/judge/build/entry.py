"""Which file of a program starts, and the name under which a driver expects the solution."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from pytest_veris.errors import SetupError

from .languages import Language
from .program import Source

MAIN_STEMS = ("__main__", "main", "solution", "sol")
DRIVER_STEMS = ("__main__", "main", "grader", "stub")
DEFINES_MAIN = re.compile(rb"\bmain\s*[(:=]|__main__|(?i:^[ \t]*program\b)", re.MULTILINE)

Files = Mapping[str, bytes]


def driver_among(source: Source, files: Files, own: list[str], given: list[str]) -> str | None:
    """The given file that starts in place of the solution. One that a package includes is known by its name alone."""
    if source.entry in files:
        return source.entry if source.entry in given else None
    named = [name for name in given if Path(name).stem.lower() in DRIVER_STEMS]
    defining = [
        name
        for name in given
        if name not in source.included
        and DEFINES_MAIN.search(files[name])
        and not any(_imports(source.language, files[each], name) for each in own)
    ]
    return next(iter(named + defining), None)


def main_among(source: Source, files: Files, sources: list[str]) -> str:
    sources = [name for name in sources if name not in source.included] or sources
    if not sources:
        raise SetupError(f"{source.path} holds no {source.language.title} source.")
    named = [name for stem in MAIN_STEMS for name in sources if Path(name).stem.lower() == stem]
    if not source.path.is_dir():
        return sources[0]
    if named:
        return named[0]
    # The main file of a folder is the one that no other mentions.
    defining = [name for name in sources if DEFINES_MAIN.search(files[name])]
    tops = [a for a in sources if not any(_imports(source.language, files[b], a) for b in sources if a != b)]
    for candidates in (defining, tops, sources):
        if len(candidates) == 1 or (candidates and "{main}" not in source.language.run):
            return candidates[0]
    example = "main" + Path(sources[0]).suffix
    raise SetupError(f"Cannot tell which file in {source.path} to run. Name that file, or call it {example}.")


def name_for_driver(language: Language, files: Files, own: str, driver: str) -> str:
    """The solution stands for the one module that the driver wants and nothing else provides, as in CMS."""
    if not language.modules:
        return own
    if language.declares and (declared := re.search(language.declares, _text(files[own]), re.MULTILINE)):
        return declared[1].replace(".", "/") + Path(own).suffix
    wanted = {each for name in files if name != own for each in _modules(language, files[name])}
    if Path(own).stem in wanted:
        return own
    provided = {Path(name).parts[0].partition(".")[0] for name in files} | _modules(language, files[own])
    wanted -= provided | ({*sys.stdlib_module_names, "numpy", "scipy"} if language.owns(Path("a.py")) else set())
    if len(wanted) > 1:
        raise SetupError(
            f"Cannot tell whether {driver} expects {own} as {' or as '.join(sorted(wanted))}.\n"
            "Give the solution that name, or pass the other files as graders too."
        )
    return wanted.pop() + Path(own).suffix if wanted else own


def is_called(language: Language, files: Files, own: str) -> bool:
    """Whether another file names the solution's module, or one of its classes."""
    names = {Path(own).stem.lower()}
    if language.names_file_after_class:
        names = set(re.findall(r"\b(?:class|interface|enum|record)\s+(\w+)", _text(files[own]).lower()))
    others = " ".join(_text(data) for name, data in files.items() if name != own).lower()
    return any(re.search(rf"\b{re.escape(name)}\b", others) for name in names)


def _modules(language: Language, data: bytes) -> set[str]:
    lists = (next(filter(None, found.groups()), "") for found in re.finditer(language.modules, _text(data), re.M))
    return {part.split()[0].partition(".")[0] for names in lists for part in names.split(",") if part.strip(" \t.")}


def _imports(language: Language, data: bytes, name: str) -> bool:
    # A cut line keeps a pattern such as `.*import.*` from taking minutes on generated code.
    text = "\n".join(line[:500] for line in _text(data).splitlines())
    lines = "\n".join(found[0] for found in re.finditer(language.imports or "(?!)", text, re.MULTILINE)).lower()
    return Path(name).stem.lower() in {*re.findall(r"\w+", lines), *re.findall(r"[\w-]+", lines)}


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
