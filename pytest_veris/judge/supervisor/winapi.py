"""The few parts of Windows's API that a job object needs, as winnt.h and psapi.h declare them."""

import ctypes
import sys
from ctypes import c_int64, c_size_t
from ctypes.wintypes import DWORD, HANDLE
from typing import Any, TypeVar

assert sys.platform == "win32"

CREATE_SUSPENDED = 4
DIE_ON_UNHANDLED_EXCEPTION, KILL_ON_JOB_CLOSE = 0x400, 0x2000
QUERY_AND_READ = 0x1010
UNITS_PER_SECOND = 10_000_000

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
kernel32.CreateJobObjectW.restype = kernel32.OpenProcess.restype = HANDLE
ntdll = ctypes.WinDLL("ntdll")


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class JobAccounting(ctypes.Structure):
    KIND = 1
    _fields_ = (
        *_fields(c_int64, "user_time kernel_time period_user_time period_kernel_time"),
        *_fields(DWORD, "page_faults processes active_processes terminated_processes"),
    )


class JobProcesses(ctypes.Structure):
    KIND = 3
    _fields_ = (*_fields(DWORD, "assigned listed"), ("pids", c_size_t * 1024))


class JobBasicLimits(ctypes.Structure):
    _fields_ = (
        *_fields(c_int64, "process_time job_time"),
        ("flags", DWORD),
        *_fields(c_size_t, "least_working_set most_working_set"),
        ("active_processes", DWORD),
        ("affinity", c_size_t),
        *_fields(DWORD, "priority_class scheduling_class"),
    )


class JobLimits(ctypes.Structure):
    KIND = 9
    _fields_ = (
        ("basic", JobBasicLimits),
        ("io_counters", c_int64 * 6),
        *_fields(c_size_t, "process_memory job_memory peak_process_memory peak_job_memory"),
    )


class MemoryCounters(ctypes.Structure):
    _fields_ = (
        *_fields(DWORD, "size page_faults"),
        *_fields(c_size_t, "peak_working_set working_set"),
        ("pools_and_page_file", c_size_t * 6),
    )


Facts = TypeVar("Facts", JobAccounting, JobProcesses, JobLimits)


def check(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def query(job: HANDLE, kind: type[Facts]) -> Facts:
    facts = kind()
    kernel32.QueryInformationJobObject(job, kind.KIND, ctypes.byref(facts), ctypes.sizeof(facts), None)
    return facts


def memory_of(process: HANDLE) -> MemoryCounters:
    counters = MemoryCounters()
    kernel32.K32GetProcessMemoryInfo(process, ctypes.byref(counters), ctypes.sizeof(counters))
    return counters
