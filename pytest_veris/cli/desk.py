"""One solution with its settings and its problem, for the commands that need no pytest."""

import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import NoCasesError, UnclearDataError
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.languages import Languages
from pytest_veris.judge.check import TokenChecker
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.modes.mode import Context
from pytest_veris.modes.overrides import request_for, solution_source, with_options
from pytest_veris.options import OPTIONS, Option
from pytest_veris.plugin.ini_files import ini_files
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem
from pytest_veris.results.naming import case_called
from pytest_veris.settings import Settings, read_values
from pytest_veris.text import some, visible

from .obvious import the_solution


class ErrorConsole:
    """Standard output is left to the program."""

    can_ask = False

    def say(self, text: str) -> None:
        print(visible(text), file=sys.stderr, flush=True)

    def ask(self, prompt: str) -> str:
        return ""

    def progress(self, text: str) -> None:
        pass


class Desk:
    def __init__(self, source: str | None, given: list[tuple[str, str]]) -> None:
        folder, typed = Path.cwd(), dict[Option, Any]()
        for name, text in [*given, *([("solution", source)] if source else [])]:
            option = next(each for each in OPTIONS if each.name == name)
            typed[option] = [*typed.get(option, []), text] if option.repeats else text
        chosen = read_values(typed, folder, False)
        places = [chosen["data"]] if "data" in chosen else []
        places.append(chosen["solution"][0].parent if source else folder)
        ini, from_file = next((found for place in places for found in ini_files(place)), (None, {}))
        self.settings = settings = Settings(**read_values(from_file, ini.parent if ini else folder, True) | chosen)
        if settings.sandbox == "on":
            raise SetupError(f"{ini} asks for the sandbox, which only judging has.")
        self.solution = settings.solution[0] if len(settings.solution) == 1 else the_solution(folder)
        self.environment = Environment(1, filter(None, [settings.languages]))
        self.context = Context(
            settings=replace(settings, solution=(self.solution,)),
            environment=self.environment,
            console=ErrorConsole(),
            folder=folder,
            ini=ini,
        )

    @cached_property
    def loaded(self) -> LoadedProblem:
        """It need not have cases."""
        request = request_for(self.context)
        problem = Problem(root=request.path, comparison=TokenChecker())
        with suppress(NoCasesError, UnclearDataError):
            problem = read_problem(request)
        return LoadedProblem(with_options(problem, self.settings), self.environment)

    def case(self, wanted: str) -> Case:
        cases = {case.name: case for case in self.loaded.problem.cases}
        if not (name := case_called(wanted, [*cases])):
            raise SetupError(f"There is no file or case {wanted}." + f" Try {some([*cases], 3)}." * bool(cases))
        return next(case for case in self.loaded.cases() if case.name == name)

    def build(self) -> Program:
        """The compiler's words are shown when they are new."""
        program = self.environment.builder.build(solution_source(self.solution, self.settings, self.loaded))
        if not (build := program.build).ok:
            raise SetupError(f"{self.solution.name} does not compile:\n{build.output}\n{build.hint}".strip())
        if build.output and not build.cached:
            self.context.console.say(build.output)
        return program

    def close(self) -> None:
        self.environment.close()


def is_source(word: str) -> bool:
    """As opposed to an input or the name of a case."""
    return Languages().by_extension(Path(word)) is not None or Path(word).is_dir()
