"""The judge's side of the supervisors."""

import os
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from pytest_veris.errors import JudgeError, StartError
from pytest_veris.judge.supervisor import wire

from .copying import copies_of
from .records import Command, Dialogue, Recording, Run

BOOT = "import sys; sys.path += sys.argv[2:]; from pytest_veris.judge.supervisor.serve import main; main(sys.argv[1])"
# Secrets, and settings that make a program behave as it would on no real judge.
WITHHELD_VARIABLES = (
    *("CANVAS_", "PYTEST_", "COV_CORE_", "COVERAGE_"),
    *("PYTHONUNBUFFERED", "PYTHONOPTIMIZE", "PYTHONINSPECT", "PYTHONWARNINGS", "PYTHONDEVMODE", "PYTHONSAFEPATH"),
    *("PYTHONIOENCODING", "PYTHONINTMAXSTRDIGITS", "PYTHONTRACEMALLOC", "LANGUAGE", "LC_"),
    *("_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "NODE_OPTIONS", "MONO_ENV_OPTIONS", "GHCRTS"),
    *("RUST_MIN_STACK", "GOGC", "GOMEMLIMIT", "GODEBUG"),
)
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# Windows has no such locale, and there Python would read its input in the ANSI code page.
JUDGES_VARIABLES = {"PYTHONUTF8": "1"} if sys.platform == "win32" else {"LANG": LOCALE, "LC_ALL": LOCALE}


def back_end() -> str:
    has_full_proc = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
    return "linux" if has_full_proc and os.environ.get("VERIS_BACK_END") != "portable" else "portable"


class Supervisor:
    def __init__(self) -> None:
        psutil = find_spec("psutil")
        assert psutil is not None and psutil.origin
        import_path = [Path(__file__).parents[3], Path(psutil.origin).parents[1]]
        kept = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD_VARIABLES)}
        self.is_dismissed = False
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", BOOT, back_end(), *import_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=kept | JUDGES_VARIABLES,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def ask(self, request: dict[str, Any]) -> Any:
        assert self._process.stdin and self._process.stdout
        wire.send(self._process.stdin, request)
        return wire.receive(self._process.stdout)

    def dismiss(self) -> None:
        """Make it end what it runs, and go."""
        assert self._process.stdin
        self.is_dismissed = True
        with suppress(OSError):
            self._process.stdin.close()

    def join(self) -> None:
        watchdog = threading.Timer(10, self._process.kill)  # Popen's own time-out would poll, and cost milliseconds
        watchdog.start()
        self._process.wait()
        watchdog.cancel()
        if self._process.returncode != 0:
            self._kill_session()
        assert self._process.stdout
        self._process.stdout.close()

    def _kill_session(self) -> None:
        """It was killed or frozen, perhaps by a solution, so it could not end its children."""
        import psutil

        if sys.platform != "win32":
            killed = []
            for process in psutil.process_iter():
                with suppress(psutil.Error, OSError, SystemError):
                    if os.getsid(process.pid) == self._process.pid:
                        process.kill()
                        killed.append(process)
            psutil.wait_procs(killed, timeout=2)


class Runner:
    """Runs commands, from any number of threads. It raises JudgeError when a command cannot be started."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Supervisor] = []
        self._busy: dict[int, Supervisor] = {}
        self._is_closed = False
        self._thread = threading.local()

    def run(self, command: Command) -> Run:
        with copies_of(command):
            return Run(**self._ask({"command": _plain(command) | {"may_fork": self.is_forking}}))

    def run_batch(
        self, generator: Command, arguments: list[list[str]], readers: list[Command]
    ) -> list[list[tuple[Run, bytes]]]:
        """Run the generator with each list of arguments, and the readers on what it prints. See `batches.py`."""
        first, *others = (_plain(command) | {"may_fork": self.is_forking} for command in (generator, *readers))
        rounds = self._ask({"generator": first, "arguments": arguments, "readers": others})["rounds"]
        return [[(Run(**facts), printed) for facts, printed in runs] for runs in rounds]

    @contextmanager
    def forking(self, is_on: bool = True) -> Iterator[None]:
        """Meanwhile this thread's Python scripts may be forked. That is for searches: it never gives a verdict."""
        was_on, self._thread.is_forking = self.is_forking, is_on
        try:
            yield
        finally:
            self._thread.is_forking = was_on

    @property
    def is_forking(self) -> bool:
        return getattr(self._thread, "is_forking", False)

    def converse(
        self, solution: Command, interactor: Command, accepting_codes: Collection[int], recording: Recording = "whole"
    ) -> Dialogue:
        """Join the two by their standard streams. The solution is stopped if the interactor does not accept."""
        request = {"command": _plain(solution), "interactor": _plain(interactor), "accepting_codes": [*accepting_codes]}
        with copies_of(solution), copies_of(interactor):
            return msgspec.convert(self._ask({**request, "recording": recording}), Dialogue)

    def warm_up(self, count: int) -> None:
        """Start supervisors ahead of need."""
        with self._lock:
            while not self._is_closed and len(self._idle) + len(self._busy) < count:
                self._idle.append(Supervisor())

    def interrupt(self, thread: int | None = None) -> None:
        """End what one thread is running, or all threads. Their calls raise JudgeError."""
        with self._lock:
            for owner, supervisor in self._busy.items():
                if thread in (None, owner):
                    supervisor.dismiss()

    def close(self) -> None:
        """End all that runs, and refuse anything further."""
        with self._lock:
            self._is_closed = True
            supervisors = [*self._idle, *self._busy.values()]
            self._idle.clear()
        for supervisor in supervisors:
            supervisor.dismiss()
        for supervisor in supervisors:
            supervisor.join()

    def _ask(self, request: dict[str, Any]) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._is_closed:
                raise JudgeError("the run was stopped")
            if (last := getattr(self._thread, "supervisor", None)) in self._idle:  # it has this thread's interpreters
                self._idle.append(self._idle.pop(self._idle.index(last)))
            supervisor = self._thread.supervisor = self._busy[thread] = self._idle.pop() if self._idle else Supervisor()
        try:
            reply = supervisor.ask(request)
        except BaseException as error:
            with self._lock:
                del self._busy[thread]
            supervisor.dismiss()
            supervisor.join()
            if isinstance(error, EOFError | OSError | ValueError):
                raise JudgeError("the process that watched the program was ended") from error
            raise
        with self._lock:
            del self._busy[thread]
            if not supervisor.is_dismissed:
                self._idle.append(supervisor)
        if "error" in reply:
            raise StartError(f"cannot run the program: {reply['error']}")
        return reply


def _plain(command: Command) -> Any:
    return msgspec.to_builtins(command, enc_hook=os.fspath)
