"""Making a checker or an interactor out of a user's source."""

import re
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.judge.build import Program
from pytest_veris.judge.environment import Environment

from .programs import ProgramChecker
from .protocols import CONVENTIONS, CheckerProtocol

NAMED_BY_USERS = ("kattis", "testlib", "cms", "cms-fifo", "sio2", "codejam", "atcoder")
DEFINES_CHECK = re.compile(rb"^def\s+check\s*\(", re.MULTILINE)
LACKS_TESTLIB = re.compile(r"testlib\.h'?:? (?:No such file|file not found)")
# What the copies that speak another protocol have, and what makes a stock one renumber its exit codes.
PATCHED_TESTLIB = re.compile(rb"OK_EXIT_CODE\s+42|\bCMS\b|translate:success")
RENUMBERING = re.compile(rb"#\s*define\s+(?:EJUDGE|CONTESTER|TESTSYS)\b")


def load(environment: Environment, program: Program, protocol: str | None, role: str) -> ProgramChecker:
    """`role` is "checker" or "interactor". The protocol is never guessed from an exit code."""
    source = program.source.path
    if not program.build.ok:
        if LACKS_TESTLIB.search(program.build.output):
            cure = f"Get it from https://github.com/MikeMirzayanov/testlib and put it in {source.parent}."
            raise SetupError(f"The {role} {source.name} needs testlib.h.\n{cure}")
        raise SetupError(f"The {role} {source.name} does not compile:\n{program.build.output}")
    chosen = CheckerProtocol(protocol) if protocol else _evident_protocol(program)
    allowed = [name for name, convention in CONVENTIONS.items() if getattr(convention, role) is not None]
    if chosen is None or chosen not in allowed:
        names = ", ".join(name for name in allowed if name in NAMED_BY_USERS)
        raise SetupError(f"Cannot tell how to call the {role} {source.name}.\nSay so with --veris-protocol: {names}.")
    return ProgramChecker(environment, program, chosen)


def _evident_protocol(program: Program) -> CheckerProtocol | None:
    main = Path(program.main)
    text = main.read_bytes() if program.language.compile else b""
    if main.suffix == ".py" and DEFINES_CHECK.search(text):
        return CheckerProtocol.FUNCTION
    headers = [Path(file) for file in program.build.files if Path(file).name == "testlib.h"]
    if headers and not RENUMBERING.search(text) and not PATCHED_TESTLIB.search(headers[0].read_bytes()):
        return CheckerProtocol.TESTLIB
    return CheckerProtocol.ATCODER if main.stem == "vis" and b'"Score = ' in text else None
