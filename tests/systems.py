"""Marks for tests that not every system can run."""

import ctypes
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork, signals or /dev")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="it is about Windows")
not_wine = pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"), reason="Wine counts no CPU time"
)
