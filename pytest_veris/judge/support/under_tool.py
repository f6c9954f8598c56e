"""Stands for the solution when a testing tool starts it, and notes how it ended: under_tool.py LOG SECONDS COMMAND."""

import os
import resource
import select
import signal
import sys

assert sys.platform != "win32"

log, seconds, *argv = sys.argv[1:]
with open(log, "a", buffering=1) as notes:
    print("started", file=notes)
    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds) + 1))
    pid = os.posix_spawnp(argv[0], argv, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    _, status, usage = os.wait4(pid, 0)
    # This process holds the pipes too, so the tool cannot know yet. If it has hung up, it gave up first.
    pipes = select.poll()
    for stream in (0, 1):
        pipes.register(stream, 0)
    code, memory = os.waitstatus_to_exitcode(status), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(code, usage.ru_utime + usage.ru_stime, memory, len(pipes.poll(0)), file=notes)
os._exit(128 - code if code < 0 else code)
