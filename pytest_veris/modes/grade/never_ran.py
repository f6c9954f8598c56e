"""Telling work that failed from work that never ran. The second gets no grade, but a person's look."""

import os
import re
from pathlib import Path, PurePosixPath

from pytest_veris.skeleton import words
from pytest_veris.skeleton.error_reports import missed_files
from pytest_veris.skeleton.model import SkeletonTest
from pytest_veris.text import some

from .needs import MAKEFILES, FileNeeds
from .submissions import StudentWork, beginning

RUNS_CODE = re.compile(
    r"(?:python|pypy|gcc|g\+\+|clang|clang\+\+)[0-9.-]*|cc|c\+\+|javac?|node|ruby|rustc|go|(?:ba)?sh"
)
NOT_THERE = re.compile(r"No such file|not found|can(?:not|'t) open|Cannot find module|Invalid filename", re.IGNORECASE)
MAKE_LACKS_PROGRAM = re.compile(
    r"^\S+: (?:(?:line )?[0-9]+: )?([^\s:.][^\s:]*): (?:No such file or directory|(?:[Cc]ommand )?not found)\n"
    r"make\S*: \*\*\* .*Error 127",
    re.MULTILINE,
)
MAKE_LACKS_FILE = re.compile(
    r"^make\S*: \*\*\* No (?:rule to make target .(.+?)., needed by|targets spec|rule)", re.MULTILINE
)
NO_MODULE = re.compile(r"(?:ModuleNotFoundError|python[0-9.]*): No module named '?([\w.]+)")
NO_CLASS = re.compile(r"^Error: Could not find or load main class (?:\S+\.)?(\w+)$", re.MULTILINE)
# Such work may well have run on the student's own machine.
ELSEWHERE = {
    NO_MODULE: "the module {} is neither submitted nor installed",
    re.compile(r"fatal error: '?([^\s:']+)(?:: No such file|' file not found)"): (
        "the header {} is neither submitted nor installed"
    ),
    re.compile(r"ld[\w.]*: cannot find -l([^\s:]+)"): "the library {} is not installed",
    re.compile(r"error: package (?!java\.)([\w.]+) does not exist\n\s*import (?:static )?\1\."): (
        "the package {} is neither submitted nor installed"
    ),
    re.compile(r"error: duplicate class: (\S+)"): "two files hold the class {}",
    re.compile(
        r"error: \w+ (\w+) is public, should be declared in a file"
    ): "the class {} is in a file of another name",
    re.compile(r"TclError: (?:no display name|couldn't connect to display)|java\.awt\.HeadlessException"): (
        "the program opens a window"
    ),
}
NOT_UTF8 = re.compile(r"Non-UTF-8 code|\(unicode error\) 'utf-8' codec|unmappable character|contain null bytes")


class Inquest:
    """About one test of one student. It is made before the test runs."""

    def __init__(
        self, needs: FileNeeds, work: StudentWork, check: SkeletonTest, target: str | None, folder: Path
    ) -> None:
        self._needs, self._work, self._check, self._target, self._folder = needs, work, check, target, folder
        self._fills = any(words.WILDCARD in word for word in needs.mentioned[check.name])
        self._is_target_named = self._fills and bool(check.target_file)
        self._names = [*needs.files[check.name], *([target] if self._fills and target else [])]
        self._absent = [name for name in self._names if not _exists(folder, name)]

    def reason(self, said: str, has_passed: bool) -> str:
        """Why the total is withheld, if it is. `said` is what the command printed."""
        submitted = f"; submitted {some(list(self._work.files))}"
        if self._fills and self._target is None:
            return f"nothing says which file %s stands for{submitted}"
        is_doubtful = not has_passed or self._check.negate_match
        if missing := [name for name in self.missed(said, is_doubtful) if not self._is_product(name)]:
            return f"{some(missing)} is missing{submitted}"
        if is_doubtful and self._is_target_odd():
            return f"%s stood for {self._target}, which is not source code{submitted}"
        return self._from_tools(said) if is_doubtful else ""

    def missed(self, said: str, is_doubtful: bool) -> list[str]:
        """A word such as stdio.h need not be a file, so it takes a complaint, or no source at all."""
        if not (absent := [name for name in self._absent if not _exists(self._folder, name)]):
            return []
        needs, called = self._needs, self._needs.called[self._check.name]
        by_tools = "\n".join(missed_files(called).findall(said))
        by_anyone = "\n".join(filter(NOT_THERE.search, said.splitlines())) * is_doubtful
        sources = [name for name in self._names if needs.is_source(name) or name == self._target]
        program = needs.mentioned[self._check.name][0]
        runs_own = program.startswith("./") and not needs.is_source(program)
        has_none = is_doubtful and not runs_own and all(name in absent for name in sources)
        return [
            name
            for name in absent
            if name in by_tools
            or (name == self._target and self._is_target_named)
            or (needs.is_source(name) and (has_none or name in by_anyone))
        ]

    def _is_product(self, name: str) -> bool:
        """Whether the student's program or an earlier test should have made it."""
        needs = self._needs
        if needs.is_source(name) or self._check is needs.skeleton.tests[0]:
            return False
        if not needs.is_students(name) or PurePosixPath(name).suffix in (".o", ".class", ".jar", ".exe"):
            return True
        code = (beginning(path) for own, path in self._work.files.items() if needs.is_code(own))
        return needs.is_named_earlier(name, self._check.name) or any(name in text for text in code)

    def _is_target_odd(self) -> bool:
        needs, name, target = self._needs, self._check.name, self._target or ""
        if not self._fills or self._is_target_named or self._check.ask_for_target or needs.is_source(target):
            return False
        is_run = any(map(RUNS_CODE.fullmatch, needs.called[name])) and not any(
            map(needs.is_source, needs.mentioned[name])
        )
        return bool(PurePosixPath(target).suffix) and (is_run or any(map(needs.is_source, self._work.files)))

    def _from_tools(self, said: str) -> str:
        if found := MAKE_LACKS_PROGRAM.search(said):
            return f"the Makefile calls {found[1]}, which this machine lacks"
        if found := MAKE_LACKS_FILE.search(said):
            if not any(_exists(self._folder, f"**/{name}") for name in MAKEFILES):
                return f"Makefile is missing; submitted {some(list(self._work.files))}"
            if found[1]:
                return f"make needs {found[1]}, which is missing"
        for pattern, reason in ELSEWHERE.items():
            if found := pattern.search(said):
                return reason.format(*found.groups())
        if found := NO_CLASS.search(said):
            if _exists(self._folder, f"**/{found[1]}.class"):
                return f"the class {found[1]} is in another package than the test expects"
            if self._is_undeclared(found[1]):
                return f"the class {found[1]} is missing; submitted {some(list(self._work.files))}"
        if NOT_UTF8.search(said) and (
            legacy := [name for name, text in self._sources().items() if "\ufffd" in text or "\0" in text]
        ):
            return f"{some(legacy)} is not saved as UTF-8"
        return ""

    def _is_undeclared(self, name: str) -> bool:
        """A class that has a source is missing because it did not compile."""
        declaration = re.compile(rf"\bclass\s+{name}\b")
        return not _exists(self._folder, f"**/{name}.java") and not any(
            map(declaration.search, self._sources().values())
        )

    def _sources(self) -> dict[str, str]:
        return {name: beginning(path) for name, path in self._work.files.items() if self._needs.is_source(name)}


def _exists(folder: Path, name: str) -> bool:
    return (
        any(folder.glob(name))
        if name.startswith("**/") or words.PATTERN.fullmatch(name)
        else os.path.lexists(folder / name)
    )
