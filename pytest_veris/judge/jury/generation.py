"""The one way to generate an input, and the one way to make an answer."""

import shlex
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.judge.build import Program
from pytest_veris.judge.build.program import BINARY
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.diagnostics import describe_failure
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.run import MIB, Command, Limits
from pytest_veris.problem.cases import Case, Recipe, Words
from pytest_veris.results.case import CaseResult, Verdict

TOOL_LIMITS = Limits(time=60, output=1024 * MIB)
"""For validators, generators and graders."""
ANSWERED = ".answered"
STDERR_SHOWN = 1000


def compiled(program: Program) -> Program:
    """For a program without which the work cannot go on."""
    if not program.build.ok:
        raise SetupError(f"{program.source.path.name} does not compile:\n{program.build.output}")
    return program


def generate(
    environment: Environment,
    generator: Program,
    args: Words,
    folder: Path,
    printed: Path,
    limits: Limits = TOOL_LIMITS,
    stdin: Path | None = None,
    answers: bool = False,
) -> None:
    """Run it in `folder`, where it may write files. Raises JudgeError if it fails.

    If it `answers`, all of its standard error is left there, as `ANSWERED`.
    """
    command = replace(generator_command(environment, generator, args, folder, limits), stdin=stdin, stdout=printed)
    if answers:
        command = replace(command, argv=["sh", "-c", f'exec "$@" 2>{ANSWERED}', "sh", *command.argv])
    run = environment.runner.run(command)
    if not run.succeeded:
        line, stderr = shlex.join([generator.source.path.stem, *args]), generator.shorten(run.stderr)
        message = f"the generator {generator.source.path.name} failed: {describe_failure(run, generator)}"
        raise JudgeError(_told(f"{message}\nThe generator failed on `{line}`.", stderr))


def generator_command(
    environment: Environment, generator: Program, args: Words, folder: Path, limits: Limits
) -> Command:
    command = environment.command(generator, folder, limits, args)
    if Path(command.argv[0]).name == BINARY:
        # A validator that is built on BAPCtools' validation.h generates only under a name like this.
        with suppress(OSError):
            link = environment.scratch.path(f"-generator-{BINARY}")
            link.symlink_to(command.argv[0])
            command = replace(command, argv=[str(link), *command.argv[1:]])
    return command


def generated_input(recipe: Recipe, folder: Path, printed: Path) -> Path:
    """The input among what the recipe's generator left in `folder`, or `printed`."""
    assert recipe.generator
    name = recipe.generator.path.name
    if recipe.file:
        for path in sorted(folder.iterdir()):
            if path.name.lstrip("0") == recipe.file.lstrip("0"):
                return path
        raise SetupError(f"{name} did not write the file {recipe.file}.")
    if recipe.stem and (written := folder / f"{recipe.stem}.in").is_file():
        return written
    if recipe.stem and not printed.stat().st_size:
        raise SetupError(f"`{shlex.join([name, *recipe.args])}` printed nothing, and did not write {recipe.stem}.in.")
    return printed


def answering(judge: Judge, seconds: float) -> Judge:
    """The judge for a trusted solution, whose output is kept and not checked."""
    return replace(judge, checker=NoChecker(), time=seconds, problem=replace(judge.problem, allows_streams=True))


def make_answer(judge: Judge, program: Program, case: Case, target: Path, role: str) -> CaseResult:
    """`judge` is an `answering` one. Raises JudgeError if the program fails."""
    result = judge.judge(program, case, save_output=target)
    if result.verdict is not Verdict.AC:
        message = (
            f"the {role} {program.source.path.name} failed{f' on {case.name}' * bool(case.name)}: {result.message}"
        )
        raise JudgeError(_told(message, result.evidence.stderr))
    return result


def _told(message: str, stderr: bytes) -> str:
    return f"{message}\n{stderr[-STDERR_SHOWN:].decode(errors='replace')}".strip()
