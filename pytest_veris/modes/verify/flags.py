"""Compiler flags for some of a package's programs, from --veris-flags-for."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.problem.cases import Code
from pytest_veris.problem.globs import matches
from pytest_veris.problem.model import Problem


class FlagRules:
    def __init__(self, rules: Iterable[str]) -> None:
        self._rules = [_read(rule) for rule in rules]
        self._unused = {glob for glob, _ in self._rules}

    def applied(self, problem: Problem) -> Problem:
        """A submission goes by its name, and any other program by its path in the package."""
        if not self._rules:
            return problem
        names = {each.source.path: each.name for each in problem.submissions}

        def changed(code: Code) -> Code:
            name = names.get(code.path) or Path(os.path.relpath(code.path, problem.root)).as_posix()
            for glob, flags in self._rules:
                if matches(glob, name) or matches(glob, f"{problem.root.name}/{name}"):
                    code = replace(code, flags=(*code.flags, *flags))
                    self._unused.discard(glob)
            return code

        return replace(
            problem,
            submissions=tuple(replace(each, source=changed(each.source)) for each in problem.submissions),
            validators=tuple(map(changed, problem.validators)),
            answer_validators=tuple(map(changed, problem.answer_validators)),
            checkers=tuple(map(changed, problem.checkers)),
            interactor=problem.interactor and changed(problem.interactor),
            answerer=problem.answerer and changed(problem.answerer),
        )

    def refuse_unused(self) -> None:
        if self._unused:
            raise SetupError(
                f"--veris-flags-for: no program is called {min(self._unused)}. Write a name such as accepted/a.cpp."
            )


def _read(rule: str) -> tuple[str, list[str]]:
    glob, _, flags = rule.partition(":")
    try:
        if words := shlex.split(flags):
            return glob.strip(), words
    except ValueError:
        pass
    raise SetupError(f"--veris-flags-for={rule}: write a program and its flags, as in accepted/a.cpp:-std=gnu++14.")
