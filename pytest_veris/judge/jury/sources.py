"""From a problem's programs to sources that the builder takes: their languages, flags, included files and constants."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import Cache, digest
from pytest_veris.judge.build import Source
from pytest_veris.judge.build.languages import Language, Languages
from pytest_veris.problem.cases import Code
from pytest_veris.problem.model import Problem

CHECKTESTDATA = Language(
    name="checktestdata",
    reaches_out="(?!)",
    extensions=[".ctd"],
    run=f"{shlex.quote(sys.executable)} -B {{support}}/check_testdata.py {{main}}",
)
# Kattis knows these too. A program in one must be reported, and not be taken for a stray file.
FOREIGN = {
    extension: name
    for name, extensions in {
        "ada": ".adb",
        "algol68": ".a68",
        "apl": ".apl",
        "cobol": ".cob",
        "crystal": ".cr",
        "d": ".d",
        "dart": ".dart",
        "elixir": ".ex",
        "erlang": ".erl",
        "forth": ".fth .4th .forth .frt",
        "fortran": ".f90",
        "fsharp": ".fs",
        "gerbil": ".ss",
        "julia": ".jl",
        "lisp": ".lisp .cl",
        "lua": ".lua",
        "modula2": ".mod",
        "nim": ".nim",
        "objectivec": ".m",
        "ocaml": ".ml",
        "odin": ".odin",
        "perl": ".pm",
        "php": ".php",
        "prolog": ".pl",
        "racket": ".rkt",
        "ruby": ".rb",
        "scala": ".scala",
        "simula": ".sim",
        "smalltalk": ".st",
        "snobol": ".sno",
        "swift": ".swift",
        "typescript": ".ts",
        "visualbasic": ".vb",
        "zig": ".zig",
        "viva": ".viva",
    }.items()
    for extension in extensions.split()
}
UNCLEAR = "unclear"
"""Stands for the language of a folder with sources in several."""
KATTIS_CODES = {"pypy": "python3", "python": "python3", "cgmp": "c", "cppgmp": "cpp"}


class Sources:
    def __init__(self, problem: Problem, languages: Languages, cache: Cache) -> None:
        self._problem, self._languages = problem, languages
        self._header_flags = _header_flags(problem.headers, cache) if problem.headers else ()

    def language_name(self, code: Code, is_submission: bool = False) -> str | None:
        """None for a file that is no program. A submission has to show by its extension that it is one."""
        if code.language:
            return canonical(code.language, self._languages) or code.language
        files = [path for path in code.path.rglob("[!.]*") if path.is_file()] if code.path.is_dir() else [code.path]
        if code.path.suffix in CHECKTESTDATA.extensions:
            return CHECKTESTDATA.name
        if not is_submission or any(map(self._languages.by_extension, files)):
            try:
                name = self._languages.of(code.path).name
                return self._problem.dialects.get(name, name)
            except (SetupError, OSError):
                if any(map(self._languages.by_extension, files)):
                    return UNCLEAR
        return next((FOREIGN[path.suffix] for path in files if path.suffix in FOREIGN), None)

    def of(self, code: Code, is_submission: bool = False) -> Source:
        problem, language = self._problem, self._language(code, is_submission)
        overlay = _by_name(code.beside)
        included: dict[str, Path] = {}
        if is_submission:
            for folder in ("default", KATTIS_CODES.get(language.name), language.name):
                included |= _by_name(problem.includes.get(folder or "", ()))
        # In a contestant's own code, `{{n}}` is just code.
        constants = problem.constants if overlay or included or code.path.is_relative_to(problem.root) else {}
        headers = self._header_flags if language.name == "cpp" and code.path.is_relative_to(problem.root) else ()
        return Source(
            path=code.path,
            language=language,
            flags=(*problem.flags.get(language.name, ()), *code.flags, *headers),
            overlay=overlay,
            included=included,
            stands_alone=code.stands_alone,
            brings_files=bool(included) or (code.stands_alone and code.path.is_dir()),
            entry=code.entry or "",
            substitutions={f"{{{{{name}}}}}": text for name, text in constants.items()},
        )

    def _language(self, code: Code, is_submission: bool) -> Language:
        name = self.language_name(code, is_submission)
        if name == CHECKTESTDATA.name:
            return CHECKTESTDATA
        if name in (None, UNCLEAR):
            return self._languages.of(code.path)  # it says what is unclear
        if not any(language.name == name for language in self._languages):
            raise SetupError(f"veris cannot run {name}. Add the language to a table, with --veris-languages=PATH.")
        language = self._languages.named(name)
        # A dialect such as PyPy claims no extension, yet has to know its sources in a folder.
        extensions = language.extensions or self._languages.named(KATTIS_CODES.get(name, name)).extensions
        return replace(language, extensions=extensions)


def canonical(name: str, languages: Languages) -> str | None:
    """The one name of a language that a package may use."""
    name = name.lower()
    own = next((language.name for language in languages if name in (language.name.lower(), *language.aliases)), None)
    return own or (name if name in (CHECKTESTDATA.name, *FOREIGN.values()) else None)


def _header_flags(headers: dict[str, str], cache: Cache) -> tuple[str, ...]:
    """Both "params.h" and "../params.h" lead to the cache, so the package's folder is left as it is."""

    def write(folder: Path) -> None:
        (folder / "below").mkdir()
        for name, text in headers.items():
            (folder / name).write_bytes(text.encode())
            (folder / "below" / name).write_bytes(text.encode())

    return (f"-I{cache.folder(digest('headers', headers), write) / 'below'}",)


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    return {
        file.relative_to(path.parent).as_posix(): file
        for path in paths
        for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path])
        if file.is_file()
    }
