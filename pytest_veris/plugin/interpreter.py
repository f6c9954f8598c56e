"""How the interpreter behaves while veris runs."""

import gc
import signal
import sys
import threading
from contextlib import ExitStack

SWITCH_INTERVAL = 0.0002


def adjust_interpreter(cleanup: ExitStack) -> None:
    """`cleanup` puts the settings back."""
    if threading.current_thread() is threading.main_thread():
        cleanup.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
    # After each system call, a thread that feeds a core would wait up to 5 ms for pytest to hand back the GIL.
    cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(SWITCH_INTERVAL)
    # Items and records live to the end, so searching them for garbage is wasted.
    cleanup.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(100_000)


def spare_the_last_collection() -> None:
    """pytest and the interpreter each search all objects once more on the way out."""
    gc.freeze()
