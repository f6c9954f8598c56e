"""Runs a program, and writes its innermost own line to the file VERIS_SAMPLES every 10 ms: sample_lines.py SOURCE."""

import os
import runpy
import signal
import sys
from types import FrameType

del sys.argv[0]
sys.path[0] = HOME = os.path.dirname(sys.argv[0])
SAMPLES = os.open(os.environ["VERIS_SAMPLES"], os.O_WRONLY | os.O_APPEND)


def sample(number: int, frame: "FrameType | None") -> None:
    while frame and not frame.f_code.co_filename.startswith(HOME):
        frame = frame.f_back
    if frame:
        # A loop's jump back has no line of its own.
        code, at = frame.f_code, frame.f_lasti
        line = frame.f_lineno or [each for start, _, each in code.co_lines() if each and start <= at][-1]
        os.write(SAMPLES, os.fsencode(f"{code.co_filename}:{line}\n"))


if sys.platform != "win32":
    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
runpy.run_path(sys.argv[0], run_name="__main__")
