"""A CMS manager, which reaches the solution through two named FIFOs and prints its verdict."""

import os
import shutil
import sys
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import JudgeError
from pytest_veris.judge.build.program import SUPPORT
from pytest_veris.judge.run import Command

from .protocols import PRINTED

TO_MANAGER, TO_SOLUTION = ".to-manager", ".to-solution"


def managed(solution: Command, manager: Command, given: Path, opens_fifos: bool) -> tuple[Command, Command]:
    """The two commands, changed so that they can be joined as any solution and interactor are.

    The FIFOs lie in the solution's folder, which is the one that it can reach from a sandbox.
    """
    if sys.platform == "win32":
        raise JudgeError("a CMS manager needs FIFOs, which Windows lacks")
    fifos = [os.path.join(solution.folder, name) for name in (TO_MANAGER, TO_SOLUTION)]
    for fifo in fifos:
        os.mkfifo(fifo)
        os.chmod(fifo, 0o666)
    shutil.copyfile(given, Path(manager.folder, "input.txt"))
    start = ["sh", str(SUPPORT / "manage.sh"), "fifos" if opens_fifos else "streams", *fifos, PRINTED]
    args = [TO_SOLUTION, TO_MANAGER] if opens_fifos else []
    return replace(solution, argv=[*solution.argv, *args]), replace(manager, argv=[*start, *manager.argv])
