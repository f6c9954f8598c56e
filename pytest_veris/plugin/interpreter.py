"""How the interpreter behaves while veris runs. Every change is undone afterwards."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

SWITCH_INTERVAL = 0.0002


class _WithoutRewriting:
    """Keeps pytest from rewriting the assertions in our modules.

    Where it cannot cache the result, as in a read-only environment, that would cost every run a tenth of a second.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_veris.") else None


def adjust_interpreter(undo: Callable[[Callable[[], Any]], None]) -> None:
    sys.meta_path.insert(0, finder := _WithoutRewriting())
    undo(partial(sys.meta_path.remove, finder))
    if threading.current_thread() is threading.main_thread():
        undo(partial(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)))
    # After each system call, a thread that feeds a core would wait up to 5 ms for pytest to hand back the GIL.
    undo(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(SWITCH_INTERVAL)
    # Items and records live to the end, so searching them for garbage is wasted.
    undo(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(100_000)


def freeze() -> None:
    """pytest searches all objects for garbage on its way out, and so does Python: a tenth of a short run."""
    gc.freeze()
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def thaw() -> None:
    gc.unfreeze()
