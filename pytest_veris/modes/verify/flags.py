"""Compiler flags for some of a package's submissions, from --veris-flags-for."""

import shlex
from collections.abc import Iterable

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.problem.globs import matches
from pytest_veris.problem.model import Problem, Submission


class FlagRules:
    def __init__(self, rules: Iterable[str]) -> None:
        self._rules = [_read(rule) for rule in rules]
        self._unused = {glob for glob, _ in self._rules}

    def applied(self, problem: Problem) -> Problem:
        """A glob may start with the package's folder."""
        submissions = tuple(self._with_flags(each, problem.root.name) for each in problem.submissions)
        changed = {old.source: new.source for old, new in zip(problem.submissions, submissions, strict=True)}
        answerer = problem.answerer and changed.get(problem.answerer, problem.answerer)
        return replace(problem, submissions=submissions, answerer=answerer)

    def refuse_unused(self) -> None:
        if self._unused:
            raise SetupError(
                f"--veris-flags-for: no submission is called {min(self._unused)}. Name it as the matrix does."
            )

    def _with_flags(self, submission: Submission, package: str) -> Submission:
        source = submission.source
        for glob, flags in self._rules:
            if matches(glob, submission.name) or matches(glob, f"{package}/{submission.name}"):
                source = replace(source, flags=(*source.flags, *flags))
                self._unused.discard(glob)
        return replace(submission, source=source)


def _read(rule: str) -> tuple[str, list[str]]:
    glob, _, flags = rule.partition(":")
    try:
        if words := shlex.split(flags):
            return glob.strip(), words
    except ValueError:
        pass
    raise SetupError(f"--veris-flags-for={rule}: write a submission and its flags, as in accepted/a.cpp:-std=gnu++14.")
