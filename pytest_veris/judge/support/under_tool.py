"""Stands for the solution under a testing tool, and notes how it ended: under_tool.py LOG STDERR SECONDS COMMAND.

Given only LOG, it waits until all that write to it have ended.
"""

import fcntl
import os
import resource
import select
import signal
import stat
import sys
import termios

assert sys.platform != "win32"

if not sys.argv[2:]:
    fcntl.flock(os.open(sys.argv[1], os.O_WRONLY), fcntl.LOCK_EX)
    os._exit(0)
log, stderr, seconds, *argv = sys.argv[1:]
os.dup2(os.open(stderr, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)  # its words must not pass for the tool's
with open(log, "a", buffering=1) as notes:
    fcntl.flock(notes, fcntl.LOCK_SH)
    print("started", file=notes)
    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds) + 1))
    pid = os.posix_spawnp(argv[0], argv, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    _, status, usage = os.wait4(pid, 0)
    # This process holds the pipes too, so the tool cannot know yet. If it has hung up, it gave up first.
    output = select.poll()
    output.register(1, 0)
    code, memory = os.waitstatus_to_exitcode(status), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(code, usage.ru_utime + usage.ru_stime, memory, len(output.poll(0)), file=notes)
# Many tools fail a solution that has ended before they read its last line, as it may have on a busy machine.
for _ in range(1000 * stat.S_ISFIFO(os.fstat(1).st_mode)):
    if not any(fcntl.ioctl(1, termios.FIONREAD, bytes(4))) or output.poll(1):
        break
os._exit(128 - code if code < 0 else code)
