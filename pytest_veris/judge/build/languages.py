"""Languages as data: the built-in table, users' additions, and choosing one for a source."""

import os
import re
import shlex
import string
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text, read_chunks
from pytest_veris.files.directories import config_home

BUILT_IN = Path(__file__).with_name("languages.toml")
PLACEHOLDERS = {
    *("tool", "flags", "run_flags", "sources", "main", "class", "binary", "build", "origin"),
    *("support", "tool_cache", "memory_mib", "heap_mib", "stack_mib", "stack_kib"),
    *("current", "libraries", "source_path"),
}
RULES, NEEDS = "veris.d", "veris.needs"
"""The files in which a command lists what it read."""
GOES_WITH: dict[str, dict[str, object]] = {
    "compile": {"dependencies": "", "reads": "", "in_place": False, "project": "", "reaches_out": "", "precompile": ""},
    "run": {"precompiled_run_flags": ""},
    "debug_flags": {"debug_choices": []},
}
"""A table that replaces one of these keys does not inherit those that describe the old value."""
PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\x00")


class Language(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    run: Annotated[str, msgspec.Meta(pattern=r"\S")]
    title: str = ""
    aliases: list[str] = []
    extensions: list[str] = []
    headers: list[str] = []
    shebang: str = ""
    tool: str = ""
    locate: str = ""
    identify: str = ""
    gather: str = ""
    compile: str = ""
    dependencies: str = ""
    reads: str = ""
    reaches_out: str = ""
    in_place: bool = False
    project: Literal["", "Cargo.toml", "go.mod"] = ""
    search_variables: list[str] = []
    link_flags: str = ""
    prelude: str = ""
    precompile: str = ""
    precompiled_flags: str = ""
    precompiled_run_flags: str = ""
    flags: str = ""
    extra_flags: str = ""
    debug_flags: str = ""
    run_flags: str = ""
    debug_run_flags: str = ""
    choices: list[list[str]] = []
    release_choices: list[list[str]] = []
    debug_choices: list[list[str]] = []
    system_choices: dict[str, list[list[str]]] = {}
    probe: str = "int main(void) { return 0; }"
    environment: dict[str, str] = {}
    time_factor: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 1.0
    imports: str = ""
    modules: str = ""
    declares: str = ""
    names_file_after_class: bool = False
    crash: str = ""
    out_of_memory: str = ""
    hints: dict[str, str] = {}

    def __post_init__(self) -> None:
        precompiled = self.precompiled_flags, self.precompiled_run_flags
        for template in (*self.commands(), *precompiled, *self.environment.values()):
            for _, name, _, _ in string.Formatter().parse(template):
                if name is not None and name not in PLACEHOLDERS:
                    raise ValueError(f"unknown placeholder {{{name}}}; known: {', '.join(sorted(PLACEHOLDERS))}")

    def commands(self) -> tuple[str, ...]:
        return self.identify, self.gather, self.compile, self.dependencies, self.precompile, self.run

    def recipe(self) -> object:
        """All that decides what a source is built into."""
        return self.commands(), self.environment, self.reads, self.reaches_out, self.in_place

    @property
    def lists_needs(self) -> bool:
        """Whether a script lists the modules that a program loads when it runs."""
        return NEEDS in self.gather + self.compile

    @property
    def lists_reads(self) -> bool:
        return self.lists_needs or RULES in self.compile or bool(self.reads)

    def reaches_out_of(self, texts: Iterable[bytes]) -> bool:
        """Whether they can bring in a file that the tools do not list."""
        pattern = self.reaches_out.encode()
        return bool(pattern) and any(re.search(pattern, text, re.MULTILINE) for text in texts)

    def is_code(self, path: Path) -> bool:
        return self.owns(path) or path.suffix in self.headers

    def owns(self, path: Path) -> bool:
        return path.suffix.lower() in map(str.lower, self.extensions)

    def hint_for(self, printed: str) -> str:
        return next((hint for pattern, hint in self.hints.items() if re.search(pattern, printed, re.MULTILINE)), "")

    def crash_in(self, stderr: str) -> str:
        """The uncaught exception or failed check that standard error reports, if any."""
        found = re.search(self.crash, stderr, re.MULTILINE) if self.crash else None
        said = next(filter(None, found.groups()), found[0]) if found else ""
        return re.sub(r" *\n", " ", said)  # libstdc++ wraps its sentences


class Languages:
    def __init__(self, tables: Iterable[Path] = ()) -> None:
        """The built-in languages, overridden key by key: first by the user's own table, then by `tables`."""
        users = config_home() / "languages.toml"
        self._entries: dict[str, dict[str, Any]] = tomllib.loads(BUILT_IN.read_text("utf-8"))
        self._languages = self._convert()
        for table in [*filter(os.path.exists, [users]), *tables]:
            self._override(table)

    def __iter__(self) -> Iterator[Language]:
        return iter(self._languages)

    def named(self, name: str) -> Language:
        for language in self:
            if name.lower() in (language.name.lower(), *language.aliases):
                return language
        raise SetupError(f"Unknown language {name!r}.\nKnown: {', '.join(language.name for language in self)}.")

    def of(self, source: Path) -> Language:
        """The language of a file, or of the sources in a folder."""
        if source.is_dir():
            return self._of_folder(source)
        start = next(read_chunks(source), b"")
        first_line = start.partition(b"\n")[0].decode(errors="replace") if start.startswith(b"#!") else ""
        by_shebang = [language for language in self if language.shebang and re.search(language.shebang, first_line)]
        if start.startswith(PROGRAM_MAGIC):
            return self.named("executable")
        if language := next(iter(by_shebang), None) or self.by_extension(source):
            return language
        if first_line:
            return self.named("executable")
        known = ", ".join(
            f"{' '.join(language.extensions)} ({language.name})" for language in self if language.extensions
        )
        raise SetupError(f"Cannot tell the language of {source.name}. Name it with --veris-language.\nKnown: {known}.")

    def by_extension(self, path: Path) -> Language | None:
        latest_first = self._languages[::-1]  # a user's language wins an extension
        exact = (language for language in latest_first if path.suffix in language.extensions)
        return next(exact, None) or next((language for language in latest_first if language.owns(path)), None)

    def _of_folder(self, folder: Path) -> Language:
        if (folder / "build").is_file() or (folder / "run").is_file():
            return self.named("executable")
        if packaged := [each for each in self if each.project and (folder / each.project).is_file()]:
            return packaged[0]
        found = {self.of(path).name for path in folder.rglob("[!.]*") if path.is_file() and self.by_extension(path)}
        found -= {"executable"} | ({"python"} if "python2" in found else set())
        found = found - {"bash"} or found  # a script beside other sources is their helper
        if len(found) != 1:
            problem = f"sources in {' and '.join(sorted(found))}" if found else "no source in a known language"
            raise SetupError(f"{folder} holds {problem}. Name one file, or the language with --veris-language.")
        return self.named(found.pop())

    def _override(self, table: Path) -> None:
        try:
            for name, keys in msgspec.convert(tomllib.loads(cleaned_text(table)), dict[str, dict[str, Any]]).items():
                self._entries[name] = self._entries.get(name, {}) | _with_resets(keys)
            self._languages = self._convert()
            for language in self:
                _check_syntax(language)
        except (OSError, ValueError, re.error, msgspec.ValidationError, RecursionError) as error:
            raise SetupError(f"Cannot use the language table {table}: {error}") from error

    def _convert(self) -> list[Language]:
        languages = []
        for name in self._entries:
            try:
                languages.append(msgspec.convert({"title": name, **self._keys(name), "name": name}, Language))
            except msgspec.ValidationError as error:
                raise ValueError(f"[{name}] {error}") from error
        return languages

    def _keys(self, name: str) -> dict[str, Any]:
        keys = dict(self._entries[name])
        if (base := keys.pop("based_on", None)) is None:
            return keys
        if not isinstance(base, str) or base not in self._entries:
            raise ValueError(f"[{name}] is based on the unknown language {base!r}")
        return self._keys(base) | {"title": name, "aliases": [], "extensions": [], "shebang": ""} | keys


def _with_resets(keys: dict[str, Any]) -> dict[str, Any]:
    return {name: value for key in keys for name, value in GOES_WITH.get(key, {}).items()} | keys


def _check_syntax(language: Language) -> None:
    of_sources = (language.shebang, language.imports, language.modules, language.declares, language.link_flags)
    for pattern in (*of_sources, language.reads, language.crash, language.out_of_memory, *language.hints):
        re.compile(pattern)
    re.compile(language.reaches_out.encode())
    flags = (language.flags, language.extra_flags, language.debug_flags, language.run_flags, language.debug_run_flags)
    for line in (*language.commands(), language.locate, *flags):
        shlex.split(line)


def fill(template: str, values: Mapping[str, str | list[str]]) -> list[str]:
    """Split first and fill second, so that a path with spaces stays one word. A list stands for several words."""
    words: list[str] = []
    for word in shlex.split(template):
        value = values.get(word[1:-1]) if word.startswith("{") and word.endswith("}") else None
        words += value if isinstance(value, list) else [word.format_map(values)]
    return words
