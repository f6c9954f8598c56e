"""A build's flags and search paths. The user gives them for the current folder, and the compiler runs in another."""

import os
import re
import shlex
from collections.abc import Container
from glob import glob

from .program import SUPPORT, Source
from .toolchain import Toolchains

PATH_OPTION = r"-(?:[IL]|F[uilo]|i(?:quote|system|dirafter|nclude|macros)?|r:|lib:|cp|classpath|Wl,-rpath[,=])|@"
WITH_PATH = re.compile(rf"({PATH_OPTION}|\w+=|)(.+)", re.DOTALL)
IN_EVERY_TOOLCHAIN = ("-lm", "-lpthread", "-lstdc++")


class Flags:
    def __init__(self, source: Source, toolchains: Toolchains, staged: Container[str] = ()) -> None:
        language = source.language
        own = shlex.split(f"{language.flags} {language.debug_flags if source.debug else ''} {language.extra_flags}")
        own = [word.replace("{support}", str(SUPPORT)) for word in own]
        self.paths: list[str] = []
        """The files and folders that the flags and the search variables name."""
        given = self._anchored([*own, *source.flags], staged)
        self.linked = [flag for flag in given if language.link_flags and re.fullmatch(language.link_flags, flag)]
        """They go last, as a linker takes from a library only what is wanted by then."""
        self.has_libraries = any(flag not in IN_EVERY_TOOLCHAIN for flag in self.linked)
        chosen = _not_overruled(toolchains.choose_flags(language, source.debug), given, self.has_libraries)
        self.words = [*chosen, *(flag for flag in given if flag not in self.linked)]
        self.search = {
            name: [os.path.abspath(entry) for entry in os.environ[name].split(os.pathsep)]
            for name in language.search_variables
            if os.environ.get(name)
        }
        for entry in (entry for entries in self.search.values() for entry in entries):
            self.paths += sorted(glob(entry)) if entry.endswith("*") else [entry]

    def _anchored(self, flags: list[str], staged: Container[str]) -> list[str]:
        words: list[str] = []
        for before, flag in zip(["", *flags], flags, strict=False):
            option, path = found.groups() if (found := WITH_PATH.fullmatch(flag)) else ("", "")
            is_path = option.startswith(("-", "@")) or re.search(r"[./\\]", path) or re.fullmatch(PATH_OPTION, before)
            if before == "-l":
                words[-1] += flag
            elif is_path and os.path.exists(path) and path not in staged:
                self.paths.append(os.path.abspath(path))
                # `-I.` may as well mean the program's own folder.
                words += [flag] if option.startswith("-") and os.path.isdir(path) and not os.path.isabs(path) else []
                words.append(option + self.paths[-1])
            else:
                words.append(flag)
        return words


def _not_overruled(chosen: list[str], given: list[str], has_libraries: bool) -> list[str]:
    """A user's `-std=` replaces ours. A sanitizer cannot be linked statically, nor can every library."""
    names = {flag.partition("=")[0] for flag in given}
    names |= {"-static"} if has_libraries or "-fsanitize" in names else set()
    return [flag for flag in chosen if flag.partition("=")[0] not in names]
