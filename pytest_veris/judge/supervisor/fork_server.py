"""Run by the program's own Python: `python -B fork_server.py SCRIPT`. It forks a copy of itself for each run.

`forking.py` is the other side, at the socket that stands for standard error. Anything else that is said there, such
as a warning, or a traceback from a Python that is too old for this, means that the script gets fresh processes.
"""

# ruff: noqa: E402
import sys

AT_START = set(sys.modules)

import _ast
import _socket
import _thread
import atexit
import builtins
import gc
import marshal
import os
import resource
import time

assert sys.platform == "linux" and sys.implementation.name == "cpython"

LOADED_AHEAD = {
    *("__future__", "argparse", "array", "bisect", "cmath", "collections", "copy", "dataclasses", "datetime"),
    *("decimal", "enum", "fractions", "functools", "graphlib", "heapq", "itertools", "json", "math", "operator"),
    *("pathlib", "queue", "random", "re", "resource", "statistics", "string", "struct", "threading", "types", "typing"),
    *("checktestdata", "locale", "shutil"),
}
"""They keep nothing of the process that loaded them. `random` seeds itself anew after a fork."""
SHOWING_HASHES = {"set", "frozenset", "hash", "id", "keys", "items", "exec", "eval"}
SHORT_RUN = 0.02
"""Seconds. After a longer run, the time that Python takes to free its memory may matter."""
LONGEST_REQUEST = 1 << 16


def imports_of(tree: _ast.Module) -> list[str]:
    """Those that every run makes."""
    names = []
    for node in tree.body:
        if isinstance(node, _ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, _ast.ImportFrom) and not node.level:
            names.append(node.module or "")
    return names


def may_show_hashes(tree: _ast.Module) -> bool:
    pending: list[object] = [tree]
    for node in pending:
        if isinstance(node, (_ast.Set, _ast.SetComp)) or (isinstance(node, str) and node in SHOWING_HASHES):
            return True
        if isinstance(node, (_ast.AST, list)):
            pending += node if isinstance(node, list) else vars(node).values()
    return False


def prepare(script: str) -> tuple[object, bool]:
    """Do what every run would do first. Gives the code, and whether its output may depend on the hash seed."""
    with open(script, "rb") as file:
        tree = compile(file.read(), script, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, _ast.Module)
    for name in set(sys.modules) - AT_START:
        del sys.modules[name]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    folders = filter(os.path.isdir, [sys.path[0], *os.environ.get("PYTHONPATH", "").split(":")])
    own = {name.partition(".")[0] for folder in folders for name in os.listdir(folder)}
    if own.isdisjoint(sys.stdlib_module_names):
        for name in imports_of(tree):
            if name.partition(".")[0] in LOADED_AHEAD:
                __import__(name)
    has_modules = bool(own - {os.path.basename(script).partition(".")[0]})
    return compile(tree, script, "exec", dont_inherit=True), has_modules or may_show_hashes(tree)


def serve(socket: _socket.socket, shows_hashes: bool) -> None:
    """Returns in each copy. A message has the next copy's process id, and how the last one ended."""
    with open("/proc/self/status", "rb") as file:
        mapped = int(file.read().partition(b"RssFile:")[2].split()[0])
    # A copy is charged for the start that it was spared, and for the libraries that it has not touched.
    news: tuple[object, ...] = shows_hashes, time.process_time(), mapped
    is_ours = sys.modules.setdefault("resource", resource) is resource and "resource" not in AT_START  # for wait4
    gc.freeze()
    while pid := os.fork():
        socket.send(marshal.dumps((pid, news)))  # type: ignore[arg-type]
        _, status, usage = os.wait4(pid, 0)
        news = status, tuple(usage)
    if is_ours:
        del sys.modules["resource"]


def become_program(socket: _socket.socket, script: str) -> dict[str, object]:
    """Wait for a request. Gives the globals of a new main module."""
    os.setpgid(0, 0)
    request, attached, _, _ = socket.recvmsg(LONGEST_REQUEST, _socket.CMSG_SPACE(12))
    if not request:
        os._exit(0)
    socket.close()
    for number, stream in enumerate(memoryview(attached[0][2]).cast("i")):
        os.dup2(stream, number)
        os.close(stream)
    folder, argv, variables = marshal.loads(request)
    os.chdir(folder)
    for name, value in variables.items():
        os.environ[name] = value
    sys.orig_argv, sys.argv = argv, argv[2:]
    __loader__.path = script  # type: ignore[name-defined]
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main).update(GLOBALS, __file__=script)
    return vars(main)


def leave_early(status: int, modules: int) -> None:
    """Python's own way out takes longer than a small run does. It is skipped if all it would do is flush."""
    if time.process_time() > SHORT_RUN or len(sys.modules) != modules or _thread._count() or atexit._ncallbacks():
        return
    if (sys.stdout, sys.stderr) != STREAMS or any(hasattr(kind, "__del__") for kind in {*map(type, gc.get_objects())}):
        return
    try:
        for stream in STREAMS:
            stream.flush()
    except OSError:
        status = 120
    except ValueError:  # it was closed or detached
        return
    os._exit(status & 255)


SERVER, STREAMS = sys.modules["__main__"], (sys.stdout, sys.stderr)
GLOBALS: dict[str, object] = {name: globals()[name] for name in ("__loader__", "__cached__") if name in globals()}
GLOBALS |= {"__builtins__": builtins, **({"__annotations__": {}} if sys.version_info < (3, 14) else {})}
script = sys.argv[1]
code, shows_hashes = prepare(script)
socket = _socket.socket(fileno=os.dup(2))
serve(socket, shows_hashes)
modules = len(sys.modules)
try:
    exec(code, become_program(socket, script))  # type: ignore[arg-type]
except SystemExit as leaving:
    if leaving.code is None or isinstance(leaving.code, int):
        leave_early(leaving.code or 0, modules)
    raise
except BaseException as error:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # without this file's line
    sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(1)
else:
    leave_early(0, modules)
finally:
    gc.unfreeze()  # or this module would outlive Python's way out, and keep the streams from their last flush
