"""Testing tools and interactors as contests hand them out."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.formats.request import NoCasesError, Request
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.testing_tool import INPUT, SOLUTION
from pytest_veris.problem.cases import Case, Code, Group, Words
from pytest_veris.problem.model import Problem

from .mode import Context
from .overrides import with_options

Reader = Callable[[Request], Problem]
NO_INPUT = ".no-input"
PYTHON = (".py", ".py3")
STARTS = re.compile(rb"subprocess|popen|pexpect|\b(?:system|fork(?:pty)?|exec[lv]p?e?|\w*spawn\w*)\(")
CAN_FAIL = re.compile(rb"(?:exit|quit|SystemExit)\((?!0?\))|^\s*(?:assert|raise)\b", re.MULTILINE)
TAKES_FILE = re.compile(rb"""["']-f["']""")
READS_INPUT = re.compile(rb"\bsys\.stdin\b|(?<![\w.])input\(")


def interactive_problem(context: Context, request: Request, read: Reader = read_problem) -> Problem:
    """Where the program takes no input, or there is none, it has one case."""
    settings = context.settings
    if settings.tool and (settings.interactor or settings.checker or settings.write_answers or settings.command):
        raise SetupError("A testing tool starts a source and gives the verdict itself. Drop the options for that.")
    if settings.interactor_args and not settings.interactor:
        raise SetupError("--veris-interactor-args needs --veris-interactor=PATH.")
    path, args = settings.interactor or Path(settings.tool[0]), settings.interactor_args or settings.tool[1:]
    if settings.protocol == "codejam" or (not settings.protocol and SOLUTION not in args and _is_code_jams(path)):
        problem = _read(context, request, read, path, args, takes_input=False)
        problem = with_options(problem, replace(settings, interactor=path, protocol="codejam"))
    elif settings.interactor:
        problem = _read(context, request, read, path, args, takes_input=True) if args else read(request)
        problem = with_options(problem, settings)
    else:
        return _with_tool(context, request, read, path, args)
    return replace(problem, data=problem.data.mapped(lambda case: replace(case, checker_args=args)))


def _with_tool(context: Context, request: Request, read: Reader, path: Path, args: Words) -> Problem:
    if sys.platform == "win32" or context.settings.sandbox == "on":
        raise SetupError("A testing tool that starts the solution cannot be used on Windows, or in the sandbox.")
    text = path.read_bytes()
    wants_file = INPUT not in args and "-f" not in args and bool(TAKES_FILE.search(text)) and path.suffix in PYTHON
    takes_input = INPUT in args or wants_file or path.suffix not in PYTHON or bool(READS_INPUT.search(text))
    problem = with_options(_read(context, request, read, path, args, takes_input), context.settings)
    has_inputs = problem.cases[0].input.name != NO_INPUT
    words = (*("-f", INPUT) * (wants_file and has_inputs), *args, *[SOLUTION] * (SOLUTION not in args))
    data = problem.data.mapped(lambda case: replace(case, checker_args=words))
    return replace(problem, data=data, tool=Code(path), interactor=None, checkers=(), comparison=NoChecker())


def _read(context: Context, request: Request, read: Reader, program: Path, args: Words, takes_input: bool) -> Problem:
    problem = Problem(root=request.path, comparison=NoChecker())
    try:
        problem = read(replace(request, needs_answers=False, overridden=[*request.overridden, "checker"]))
    except NoCasesError:
        if request.was_named:
            raise
    if problem.cases and takes_input:
        return problem
    (nothing := context.environment.scratch.root / NO_INPUT).touch()
    name = "-".join([program.stem, *re.findall(r"\w+", " ".join(args))])[:60]
    notes = [f"{program.name} takes no input file, so it was run once, and the cases here were not used."]
    data = Group(children=(Case(name=name, input=nothing),))
    return replace(problem, data=data, scoring=False, errors=[], notes=notes * bool(problem.cases))


def _is_code_jams(path: Path) -> bool:
    """Its tools have Kattis's name, but they start no program: they talk on their own standard streams."""
    if path.suffix not in PYTHON or "testing_tool" not in path.stem or STARTS.search(text := path.read_bytes()):
        return False
    if not CAN_FAIL.search(text):
        raise SetupError(
            f"{path.name} starts no solution, so its exit code has to give the verdict, but it always exits with 0.\n"
            "Make it call sys.exit(1) for a wrong solution, or say how it is called with --veris-protocol."
        )
    return True
