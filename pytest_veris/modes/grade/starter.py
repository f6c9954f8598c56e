"""Starting one of a skeleton's commands in a working copy."""

import os
import re
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, StartError
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Command, Limits, Run
from pytest_veris.judge.run.launcher import LauncherBuild
from pytest_veris.judge.run.sandbox import STEADY
from pytest_veris.skeleton import words
from pytest_veris.skeleton.matching import as_text
from pytest_veris.skeleton.model import SkeletonTest

from .programs import Programs
from .working_copy import WorkingCopy

DEFAULT_TIMEOUT = 60
FILE_BYTES, FOLDER_BYTES, STACK_BYTES = 64 * MIB, 1024 * MIB, 8 * MIB
# What a shell or a version manager's shim says of a program.
NOT_FOUND = re.compile(r": ([\w.+-]{1,80}): (?:command )?not found")
UNSTARTED = (b"prlimit: failed to execute", b"keeper: failed to execute")
RUNS_PYTEST = re.compile(r"\bpytest(?:\s|$)")


class UnstartedError(Exception):
    """`absent` names a program that was not there, which need not be the student's fault."""

    def __init__(self, reason: str, absent: str = "") -> None:
        super().__init__(f"cannot start: {reason.strip()}")
        self.absent = absent


class Launch(Struct, frozen=True):
    run: Run
    limits: Limits
    printed: bytes


class Starter:
    """Safe to share between threads."""

    def __init__(self, environment: Environment, programs: Programs, limits: Limits) -> None:
        self._environment, self._programs = environment, programs
        self._limits = replace(limits, stack=STACK_BYTES, disk=FOLDER_BYTES, counts_threads=False)
        self._keeper = LauncherBuild(environment.runner, environment.cache, "keeper")

    def launch(self, check: SkeletonTest, target: str | None, copy: WorkingCopy, case: Path | None = None) -> Launch:
        """With a `case` for its input, standard error is kept apart."""
        programs, sandbox = self._programs, self._environment.sandbox
        filled = words.fill(programs.templates[check.name], target, include_filetype=check.include_filetype)
        name, *args = words.expand(check, filled, copy.folder)
        if not (program := programs.locate(check.name, name, copy.folder)):
            program, args = programs.locate(check.name, check.command, copy.folder), list(check.args)
        if not program:
            raise UnstartedError(f"there is no program {name}", "" if programs.is_students_own(check.name) else name)
        limits = replace(self._limits, time=float(check.timeout or DEFAULT_TIMEOUT))
        try:
            launch = self._run([program, *args], case or check.input, limits, copy)
        except StartError as error:
            if os.path.isabs(name) or name in programs.installed:
                raise
            raise UnstartedError(str(error)) from None
        status, start = launch.run.status, (launch.run.stderr if case else launch.printed)[:200]
        if sandbox and status in (126, 127) and start.startswith(UNSTARTED):
            raise UnstartedError(as_text(start), name if name in programs.installed else "")
        if sandbox and status == 1 and start.startswith(b"bwrap: "):
            raise JudgeError(f"the sandbox failed: {as_text(start)}")
        return launch

    def not_found(self, check: SkeletonTest, status: int, said: str, copy: WorkingCopy) -> str:
        """A program that a shim, or the test's own script, did not find. A student may print the same words."""
        template, named = self._programs.templates[check.name], set[str](NOT_FOUND.findall(said))
        if status == 127 and template[0] in named:
            return template[0]
        for name in named.intersection(words.called_by_script(template) if named else ()):
            if self._run([template[0], "-c", 'command -v "$0"', name], "", self._limits, copy).run.status:
                return name
        return ""

    def _run(self, argv: list[str], given: str | Path, limits: Limits, copy: WorkingCopy) -> Launch:
        # Each run has its own input file: a program can open its standard input again, for writing.
        stdin, stdout = copy.home / "input" if given else None, copy.home / "output"
        if stdin:
            stdin.unlink(missing_ok=True)
            shutil.copyfile(given, stdin) if isinstance(given, Path) else stdin.write_bytes(given.encode())
            stdin.chmod(0o644)  # under root, the sandbox's user is not its owner
        roomy = replace(limits, output=max(limits.output, FILE_BYTES))  # a file may be larger than the output
        merges = isinstance(given, str)
        command = Command(argv=argv, folder=copy.folder, limits=roomy, stdin=stdin, stdout=stdout, merge_stderr=merges)
        variables = {} if self._environment.sandbox else dict(STEADY)
        if RUNS_PYTEST.search(line := " ".join(argv)) and "--veris" not in line:
            # An inner pytest has no use for this plugin, whose source the sandbox may hide.
            variables["PYTEST_ADDOPTS"] = "-p no:veris"
        run = self._environment.runner.run(self._confined(replace(command, environment=variables)))
        with open(stdout, "rb") as file:
            printed = file.read(min(run.printed, limits.output))
        stdout.unlink()  # ext4 flushes a file that is truncated and written again
        unnamed = replace(run, stderr=_without_folder(run.stderr, copy.folder))
        return Launch(unnamed, limits, _without_folder(printed, copy.folder))

    def _confined(self, command: Command) -> Command:
        """To make a sandbox takes longer than a small test does, so one serves a student until a test soils it."""
        confined, sandbox = self._environment.confine(command), self._environment.sandbox
        if not sandbox or not (keeper := self._keeper.path()):
            return confined
        variables = [f"{name}={value}" for name, value in command.environment.items()]
        argv = ["env", *variables, *command.argv] if variables else command.argv
        return replace(confined, keeper=(sandbox.kept(keeper, Path(command.folder)), argv))


def _without_folder(output: bytes, folder: Path) -> bytes:
    """The folder's name is random, and its digits must never decide a test."""
    return output.replace(os.fsencode(folder) + os.sep.encode(), b"").replace(os.fsencode(folder), b".")
