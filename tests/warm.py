"""Real pytest in a process of its own, forked from one that has imported the libraries. Those are half of a short run.

veris itself is imported afresh each time. A test that changes how Python starts gets a new interpreter.
"""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys

from _pytest.config import default_plugins

LIBRARIES = ["pytest", "pdb", "jinja2", "msgspec", "psutil", "yaml", "tomllib", "rich.cells"]
LIBRARIES += [f"_pytest.{name}" for name in default_plugins]


def start_settings():
    return {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


USUAL = start_settings()
if sys.platform == "linux":
    import multiprocessing.popen_forkserver  # now, as pytester forgets what a test imports, and the server with it


def can_serve(command):
    return command[1] == "-mpytest" and start_settings() == USUAL and sys.platform == "linux"


class Forked:
    """As much of Popen as pytester uses."""

    stdin = None

    def __init__(self, command, stdout, stderr, **_):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(LIBRARIES)
        self._process = context.Process(target=_main, args=(command[2:], dict(os.environ), stdout.name, stderr.name))
        self._process.start()
        self.kill = self._process.kill

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired("pytest", timeout)
        return self._process.exitcode


def _main(args, environment, stdout, stderr):
    os.environ.clear()
    os.environ.update(environment, PYTHONPATH=os.getcwd())
    for number, (path, flags) in enumerate([(os.devnull, os.O_RDONLY), (stdout, os.O_WRONLY), (stderr, os.O_WRONLY)]):
        os.dup2(os.open(path, flags), number)
    sys.argv[1:], sys.path[:0] = args, [os.getcwd()]
    try:
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()
