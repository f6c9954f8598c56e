"""The one pool that work runs on, and the means to have the machine to oneself."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from queue import SimpleQueue
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
A = TypeVar("A")
T = TypeVar("T")


def default_jobs(memory_per_job: int) -> int:
    """The physical cores that this process may use, or fewer if free memory is short."""
    import psutil

    logical = psutil.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
    physical = min(allowed, psutil.cpu_count(logical=False) or logical)
    return max(1, min(physical, psutil.virtual_memory().available // memory_per_job))


def as_done(futures: Collection[Future[T]]) -> Iterator[Future[T]]:
    """Unlike `as_completed`, it does not wait for ever for a task that `Scheduler.cancel` has dropped."""
    done: SimpleQueue[Future[T]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    return (done.get() for _ in futures)


class Scheduler:
    """Runs tasks in the order given, `jobs` at a time. A task must never wait for one that was submitted after it."""

    def __init__(self, jobs: int, neighbours: Path | None = None) -> None:
        """`neighbours` is a lock file shared with other processes that judge on this machine."""
        self.jobs = jobs
        self.is_crowded = jobs > 1 or neighbours is not None
        self._pool = ThreadPoolExecutor(jobs, thread_name_prefix="veris")
        self._coordinators = ThreadPoolExecutor(jobs + 1, thread_name_prefix="veris-coordinator")
        self._changed = threading.Condition()
        self._working: set[int] = set()
        self._claims = 0
        self._turn = threading.Lock()
        self._neighbours = None
        if neighbours:
            from filelock import ReadWriteLock

            self._neighbours = ReadWriteLock(neighbours)

    def submit(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        def task() -> T:
            self._enter()
            try:
                return work(*args, **kwargs)
            finally:
                self._leave()

        return self._pool.submit(task)

    def map(self, work: Callable[[A], T], each: Iterable[A]) -> list[T]:
        """It waits, so it is not for a task."""
        futures = [self.submit(work, one) for one in each]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def coordinate(self, work: Callable[[], object]) -> None:
        """Start work that only submits tasks and waits for them, and so takes no core."""
        self._coordinators.submit(work)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait until no task is at work, and start none meanwhile. A task may call this too."""
        is_task = threading.get_ident() in self._working
        with self._changed:
            self._claims += 1
        if is_task:
            self._leave()
        try:
            with self._turn:
                with self._changed:
                    self._changed.wait_for(lambda: not self._working)
                with self._neighbours.write_lock() if self._neighbours else nullcontext():
                    yield
        finally:
            with self._changed:
                self._claims -= 1
                self._changed.notify_all()
            if is_task:
                self._enter()

    def cancel(self) -> None:
        """Drop the tasks that have not started."""
        self._coordinators.shutdown(wait=False, cancel_futures=True)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def join(self) -> None:
        self._pool.shutdown()
        self._coordinators.shutdown()

    def _enter(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._claims)
            self._working.add(threading.get_ident())
        if self._neighbours:
            self._neighbours.acquire_read()

    def _leave(self) -> None:
        if self._neighbours:
            self._neighbours.release()
        with self._changed:
            self._working.discard(threading.get_ident())
            self._changed.notify_all()
