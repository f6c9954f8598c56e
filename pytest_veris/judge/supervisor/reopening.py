"""Noticing that a program opens its standard output again, which on Linux would empty the file.

A pipe has no such trouble, but makes printing slower. So the file is leased, which holds up anyone who opens it.
"""

import sys

CAN_REOPEN = sys.platform == "linux"

if sys.platform == "linux":
    import _signal  # type: ignore[import-not-found]
    import fcntl

    def guard(file: int) -> bool:
        """False if the file system has no leases."""
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, _signal.SIGURG)  # it is ignored, whereas SIGIO would end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            return False
        return True

    def is_reopened(file: int) -> bool:
        return fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK

else:

    def guard(file: int) -> bool:
        return False

    def is_reopened(file: int) -> bool:
        return False
